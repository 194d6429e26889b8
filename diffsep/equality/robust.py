"""The test of equal coefficients that stays calibrated under heteroskedastic or heavy-tailed noise."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from diffsep.arrays import Floats
from diffsep.equality.protocol import Advance, Comparison, Finding, Question
from diffsep.equality.slopes import FTest
from diffsep.regression.robust import robust_contrasts
from diffsep.samples.samples import Samples

# HC3 is run on this many of a pair's closest sets of each size...
_SETS_RETESTED = 4
# ...unless F is so far from its critical value, by these factors, that HC3 would agree.
_CLEARLY_EQUAL, _CLEARLY_DIFFERENT = 1 / 4, 200
# A p-value this far below alpha on a closer set spares the retests on the farther ones.
_HOPELESS = 1e-6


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
        contrast = robust_contrasts(columns[[response, regressor, *given]] for columns in self._columns)[0]
        return self.in_user_units(contrast.p_value, contrast.first, contrast.second, response, regressor)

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
