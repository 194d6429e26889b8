"""The test of equal coefficients that stays calibrated under heteroskedastic or heavy-tailed noise."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.equality.protocol import Advance, Comparison, Finding, Question
from diffsep.equality.slopes import RIDGE, FTest
from diffsep.tables.samples import Floats, Samples

# HC3 is run on this many of a pair's closest sets of each size...
_SETS_RETESTED = 4
# ...unless F is so far from its critical value, by these factors, that HC3 would agree.
_CLEARLY_EQUAL, _CLEARLY_DIFFERENT = 1 / 4, 200
# A p-value this far below alpha on a closer set spares the retests on the farther ones.
_HOPELESS = 1e-6


class RobustFit(NamedTuple):
    """A least-squares fit with an intercept: its slopes, their HC3 covariance, the residuals, and how far
    each row moves each slope."""

    coefficients: Floats
    covariance: Floats
    residuals: Floats
    influence: Floats


def robust_fit(regressors: Floats, response: Floats) -> RobustFit:
    """Regress a centred response, shape (n,), on centred regressors, shape (k, n)."""
    gram = regressors @ regressors.T
    gram.flat[:: len(gram) + 1] *= 1 + RIDGE  # so that dependent regressors cannot make it singular
    weights = np.linalg.inv(gram) @ regressors
    coefficients = weights @ response
    residuals = response - coefficients @ regressors
    leverage = np.einsum("kn,kn->n", weights, regressors) + 1 / len(response)
    weights *= residuals / np.maximum(1 - leverage, 1e-12)
    return RobustFit(coefficients, weights @ weights.T, residuals, weights)


def welch_degrees(variances: Sequence[float], degrees: Sequence[int]) -> float:
    """The degrees of freedom of a sum of estimated variances. A small environment lowers them."""
    total = sum(variances)
    return 1 / sum(
        (variance / total) ** 2 / degree for variance, degree in zip(variances, degrees, strict=True)
    )


class RobustTest(FTest):
    """A Wald test with HC3 standard errors. The F sweep picks the sets on which it is worth running."""

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        assert samples.rows is not None
        self._rows = samples.rows

    @cached_property
    def _columns(self) -> list[Floats]:
        return [
            np.ascontiguousarray(((rows - rows.mean(axis=0)) / self.moments.scale).T) for rows in self._rows
        ]

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        fits = [robust_fit(columns[[regressor, *given]], columns[response]) for columns in self._columns]
        first, second = (fit.coefficients[0] for fit in fits)
        variances = [fit.covariance[0, 0] for fit in fits]
        degrees = welch_degrees(variances, self.residual_degrees(len(given)))
        p_value = special.fdtrc(1, degrees, (first - second) ** 2 / sum(variances))
        return self.in_user_units(p_value, first, second, response, regressor)

    def scan(
        self, questions: Sequence[Question], size: int, alpha: float, advance: Advance
    ) -> list[Finding | None]:
        critical = self.critical_value(size, alpha)
        equal, different = critical * _CLEARLY_EQUAL, critical * _CLEARLY_DIFFERENT if critical else np.inf
        closest = self.closest_sets(questions, size, equal, _SETS_RETESTED, advance)
        findings = self.nearest_findings(closest)
        nearest = closest.statistics[:, 0]
        for index in np.flatnonzero((nearest >= equal) & (nearest < different)).tolist():
            sets = closest.sets[index, closest.statistics[index] < different]
            findings[index] = self._retest(questions[index], list(map(tuple, sets.tolist())), alpha)
        return findings

    def _retest(self, question: Question, sets: list[tuple[int, ...]], alpha: float) -> Finding:
        tried = []
        for given in sets:
            tried.append(Finding(given, self.p_value(question.x, question.y, given)))
            if not alpha * _HOPELESS < tried[-1].p_value <= alpha:
                break
        return max(tried, key=lambda finding: finding.p_value)
