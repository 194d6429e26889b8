"""The test that confirms a changed coefficient."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.discovery.guided.curvature import explained_by_curvature
from diffsep.discovery.guided.regression import Summary, regress
from diffsep.equality.robust import robust_fit, welch_degrees
from diffsep.tables.probing import probe_rows
from diffsep.tables.samples import Floats, Samples

# Satterthwaite's formula has 2. That is too many when the rarest rows of a heavy tail are not in the sample.
_SATTERTHWAITE = 1.5
_TINY = 1e-300


class Contrast(NamedTuple):
    """One coefficient in both environments, in standardised units, and the error of its change."""

    first: float
    second: float
    error: float
    degrees: float

    @property
    def z(self) -> float:
        return (self.second - self.first) / self.error

    @property
    def p_value(self) -> float:
        return float(2 * special.stdtr(self.degrees, -abs(self.z)))


class SlopeTests:
    """Regressions of one variable on others in both environments. Variables are given by position."""

    def __init__(self, samples: Samples, summary: Summary) -> None:
        self._rows, self._summary = samples.rows, summary

    def contrasts(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        """One for each regressor, with HC3 errors; with classical ones if there are no rows."""
        degrees = np.repeat(self._summary.sizes[:, None] - len(regressors) - 1, len(regressors), axis=1)
        if self._rows is None:
            fits = regress(self._summary, [(response, *regressors)])
            slopes, variances = fits.slopes[:, 0], fits.variances[:, 0]
        else:
            columns = [response, *regressors]
            blocks = (self._centred(rows.T[columns], columns) for rows in self._rows)
            robust = [robust_fit(block[1:], block[0]) for block in blocks]
            slopes = np.array([fit.coefficients for fit in robust])
            variances = np.array([fit.covariance.diagonal() for fit in robust])
            degrees = np.minimum(degrees, [effective_degrees(fit.influence) for fit in robust])
        return [
            Contrast(first, second, math.sqrt(sum(both)), welch_degrees(both, own))
            for (first, second), both, own in zip(
                slopes.T.tolist(), (variances.T + _TINY).tolist(), degrees.T.tolist(), strict=True
            )
        ]

    def residuals(self, response: int, regressors: Sequence[int], slopes: Floats) -> list[Floats]:
        """Enough to show their shape in each environment, given the slopes there. None without rows."""
        columns = [response, *regressors]
        blocks = [self._centred(probe_rows(rows, columns).T, columns) for rows in self._rows or ()]
        return [block[0] - own @ block[1:] for block, own in zip(blocks, slopes, strict=False)]

    def explained_by_curvature(self, response: int, regressors: Sequence[int]) -> list[bool]:
        if self._rows is None:
            return [False] * len(regressors)
        columns = [response, *regressors]
        scale, centre = self._summary.scale[columns, None], self._summary.centre[columns, None]
        return explained_by_curvature(*(probe_rows(rows, columns).T / scale - centre for rows in self._rows))

    def _centred(self, block: Floats, columns: list[int]) -> Floats:
        """Standardises, in place, a copy that has a row for each of these columns."""
        block -= block.mean(axis=1, keepdims=True)
        block /= self._summary.scale[columns, None]
        return block


def effective_degrees(influence: Floats) -> Floats:
    """The degrees of freedom of each row's sum of squares, which are few where a few terms decide it."""
    shares = influence * influence + _TINY
    shares /= shares.sum(axis=1, keepdims=True)
    unevenness = np.einsum("kn,kn->k", shares, shares) - 1 / shares.shape[1]
    degrees: Floats = _SATTERTHWAITE / np.maximum(unevenness, _TINY)
    return degrees
