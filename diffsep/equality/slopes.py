"""The F test of equal regression coefficients, which needs only covariances."""

from collections.abc import Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.equality.protocol import Advance, Comparison, EqualityTest, Finding, Question
from diffsep.equality.sweep import Closest, sweep
from diffsep.errors import TableError
from diffsep.regression.least_squares import residual_covariances
from diffsep.samples.samples import Samples

FEWEST_ROWS = 6


class Slopes(NamedTuple):
    """The coefficients, and (b1 - b2)² / (se1² + se2²)."""

    first: Floats
    second: Floats
    statistic: Floats


def largest_testable_set(samples: Samples) -> int:
    """Half of the rows are left to estimate the noise. With fewer, no test rejects and all edges go."""
    smaller = min(samples.environments, key=lambda environment: environment.n)
    if smaller.n < FEWEST_ROWS:
        raise TableError(
            f"{smaller.label} has {smaller.n} usable rows, and a test needs at least {FEWEST_ROWS}."
        )
    return smaller.n // 2 - 2


def compare_slopes(residuals: Floats, degrees: tuple[int, int]) -> Slopes:
    """Regress x on y, from `residual_covariances` whose third axis is the environment."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = residuals[0, 1] / residuals[1, 1]
        spread = residuals[0, 0] / residuals[1, 1] - slopes**2
        statistic = (slopes[0] - slopes[1]) ** 2 / (spread[0] / degrees[0] + spread[1] / degrees[1])
    return Slopes(slopes[0], slopes[1], statistic)


class SlopeTest(EqualityTest):
    """What the tests of equal coefficients share. Each regression has its own intercept and noise."""

    def __init__(self, samples: Samples) -> None:
        self.variables = samples.variables
        self.largest_set = largest_testable_set(samples)
        self.moments, self.sizes = samples.moments, samples.sizes

    def residual_degrees(self, size: int) -> tuple[int, int]:
        return self.sizes[0] - size - 2, self.sizes[1] - size - 2

    def in_user_units(
        self, p_value: SupportsFloat, first: float, second: float, response: int, regressor: int
    ) -> Comparison:
        unit = self.moments.scale[response] / self.moments.scale[regressor]
        return Comparison(float(p_value), float(first * unit), float(second * unit))


class FTest(SlopeTest):
    """(b1 - b2)² / (se1² + se2²) against F(1, n1 + n2 - 2(|Z| + 2)). It assumes homoskedastic noise."""

    seconds_per_test = 2e-8

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        degrees = self.residual_degrees(len(given))
        residuals = residual_covariances(
            self.moments.covariances.transpose(1, 2, 0), response, regressor, given
        )
        first, second, statistic = map(float, compare_slopes(residuals, degrees))
        return self.in_user_units(
            special.fdtrc(1, sum(degrees), statistic), first, second, response, regressor
        )

    def scan(
        self, questions: Sequence[Question], size: int, alpha: float, advance: Advance
    ) -> list[Finding | None]:
        closest = self.closest_sets(questions, size, self.critical_value(size, alpha), 1, advance)
        return self.nearest_findings(closest)

    def critical_value(self, size: int, alpha: float) -> float:
        return float(special.stdtrit(sum(self.residual_degrees(size)), alpha / 2) ** 2) if alpha < 1 else 0.0

    def closest_sets(
        self, questions: Sequence[Question], size: int, stop_below: float, keep: int, advance: Advance
    ) -> Closest:
        covariances, degrees = self.moments.covariances, self.residual_degrees(size)
        return sweep(covariances, degrees, questions, size, stop_below=stop_below, keep=keep, advance=advance)

    def nearest_findings(self, closest: Closest) -> list[Finding | None]:
        statistics = closest.statistics[:, 0]
        p_values = special.fdtrc(1, sum(self.residual_degrees(closest.sets.shape[2])), statistics)
        return [
            Finding(tuple(given), p_value) if found else None
            for given, p_value, found in zip(
                closest.sets[:, 0].tolist(), p_values.tolist(), np.isfinite(statistics), strict=True
            )
        ]
