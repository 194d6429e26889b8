"""Perfect tests, which answer from a model: p is 1 where the measure is equal and 0 where it is not."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from diffsep.algebra.oracle import ExactOracle
from diffsep.equality.protocol import Comparison, EqualityTest
from diffsep.model.model import Model

if TYPE_CHECKING:
    from diffsep.separation.reading import Reading


class CoefficientOracle(EqualityTest):
    """Exact equality of regression coefficients."""

    seconds_per_test = 5e-5

    def __init__(self, model: Model, seed: int = 0) -> None:
        self.variables: Sequence[str] = sorted(model.variables)
        self._exact = ExactOracle(model, self.variables, seed)

    def p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        return float(self._is_equal(x, y, given) or self._is_equal(y, x, given))

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        first, second = self._exact.coefficients(response, regressor, given)
        values = (_rounded(first), _rounded(second)) if self._exact.is_numeric else (None, None)
        return Comparison(float(first == second), *values)

    def _is_equal(self, response: int, regressor: int, given: tuple[int, ...]) -> bool:
        first, second = self._exact.coefficients(response, regressor, given)
        return bool(first == second)


def _rounded(rational: Any) -> float | None:
    try:
        return int(rational.p) / int(rational.q)
    except OverflowError:
        return None


class DiffSeparationOracle(EqualityTest):
    """What the paper's Assumption 3 takes equality to be."""

    symmetric = True

    def __init__(self, model: Model, reading: "Reading") -> None:
        self.variables: Sequence[str] = sorted(model.variables)
        self._model, self._reading = model, reading

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        from diffsep.separation.diff_separation import is_diff_separated

        x, y, *names = (self.variables[index] for index in (response, regressor, *given))
        return Comparison(float(is_diff_separated(self._model, x, y, names, reading=self._reading)))
