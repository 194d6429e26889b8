"""A perfect test of equal Gaussian information, which answers from a model."""

import math
from collections.abc import Sequence
from typing import Any

from diffsep.algebra.oracle import ExactOracle
from diffsep.equality.information.independence import InformationTest
from diffsep.equality.protocol import Comparison
from diffsep.model.model import Model


class InformationOracle(InformationTest):
    """I = -log(1 - ρ²) / 2, so the informations are equal exactly when the squared correlations are."""

    seconds_per_test = 5e-5

    def __init__(self, model: Model, seed: int = 0) -> None:
        self.variables: Sequence[str] = sorted(model.variables)
        self._exact = ExactOracle(model, self.variables, seed)

    def p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        first, second = self._exact.squared_correlations(x, y, given)
        return float(first == second)

    def independence_p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        return float(all(value == 0 for value in self._exact.squared_correlations(x, y, given)))

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        p_value = self.p_value(response, regressor, given)
        if not self._exact.is_numeric:
            return Comparison(p_value)
        first, second = map(_information, self._exact.squared_correlations(response, regressor, given))
        return Comparison(p_value, first, second)


def _information(squared_correlation: Any) -> float:
    numerator, denominator = int(squared_correlation.p), int(squared_correlation.q)
    return (math.log(denominator) - math.log(denominator - numerator)) / 2
