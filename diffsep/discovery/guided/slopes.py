"""The test that confirms a changed coefficient, and the retest that allows for curvature."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.discovery.guided.cleaning import probe_rows
from diffsep.discovery.guided.regression import Summary, regress
from diffsep.equality.robust import robust_fit, welch_degrees
from diffsep.tables.samples import Floats, Samples

_CURVATURE_LEVEL = 0.01
# In a curved relation, a change must keep this many standard errors, and residual standard deviations.
_LEAST_Z, _LEAST_EFFECT = 3.0, 0.1
_MOST_MULTIPLIED, _ROWS_PER_PRODUCT = 10, 50
_NEGLIGIBLE, _TINY = 1e-9, 1e-300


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
            blocks = [self._centred(rows, [response, *regressors]) for rows in self._rows]
            robust = [robust_fit(block[1:], block[0]) for block in blocks]
            slopes = np.array([fit.coefficients for fit in robust])
            variances = np.array([fit.covariance.diagonal() for fit in robust])
            degrees = np.minimum(
                degrees,
                [
                    _effective_degrees(np.linalg.pinv(b[1:] @ b[1:].T) @ b[1:] * f.residuals)
                    for b, f in zip(blocks, robust)
                ],
            )
        return [
            Contrast(first, second, math.sqrt(sum(both)), welch_degrees(both, own))
            for (first, second), both, own in zip(
                slopes.T.tolist(), (variances.T + _TINY).tolist(), degrees.T.tolist(), strict=True
            )
        ]

    def kurtosis(self, response: int, regressors: Sequence[int], slopes: Floats) -> Floats:
        """Of the residuals in each environment, given the slopes there. That of a Gaussian without rows."""
        if self._rows is None:
            return np.full(2, 3.0)
        blocks = [self._centred(probe_rows(rows), [response, *regressors]) for rows in self._rows]
        squares = [(block[0] - own @ block[1:]) ** 2 for block, own in zip(blocks, slopes, strict=True)]
        return np.array([len(each) * (each @ each) / max(each.sum() ** 2, _TINY) for each in squares])

    def explained_by_curvature(self, response: int, regressors: Sequence[int]) -> list[bool]:
        """For each regressor, whether its change fades once squares and cubes, shared by both, are fitted."""
        count = len(regressors)
        if self._rows is None or 4 * count + 2 >= self._summary.sizes.sum() / 2:
            return [False] * count
        columns = [response, *regressors]
        # A curve in a sum of regressors, as in a saturating sensor, needs their products as well.
        products = list(combinations(range(count), 2))
        if count > _MOST_MULTIPLIED or _ROWS_PER_PRODUCT * len(products) > self._summary.sizes.sum():
            products = []
        sides = [_Powers.of(self._standardised(probe_rows(rows), columns), products) for rows in self._rows]
        gram = sides[0].gram + sides[1].gram
        # A column with two or three values has no square or cube of its own, so some directions are empty.
        values, directions = np.linalg.eigh(gram[1:, 1:])
        is_real = values > _NEGLIGIBLE * sum(np.vdot(side.powers, side.powers) for side in sides)
        directions = directions[:, is_real] / np.sqrt(values[is_real])
        gain, added = np.sum((gram[0, 1:] @ directions) ** 2), int(is_real.sum())
        degrees = sum(len(side.response) for side in sides) - 2 * count - 2 - added
        left = max(gram[0, 0] - gain, _NEGLIGIBLE)
        if not added or special.fdtrc(added, degrees, gain / added * degrees / left) > _CURVATURE_LEVEL:
            return [False] * count
        return _faded_changes(sides, directions)

    def _standardised(self, rows: Floats, columns: list[int]) -> Floats:
        block: Floats = rows.T[columns] / self._summary.scale[columns, None]
        block -= self._summary.centre[columns, None]
        return block

    def _centred(self, rows: Floats, columns: list[int]) -> Floats:
        block: Floats = rows.T[columns]
        block -= block.mean(axis=1, keepdims=True)
        block /= self._summary.scale[columns, None]
        return block


def _effective_degrees(influence: Floats) -> Floats:
    """The degrees of freedom of each HC3 variance, which are few where a few rows decide a slope.

    This is half of Satterthwaite's estimate, which is too high when the rarest rows are not in the sample.
    """
    shares = influence * influence + _TINY
    shares /= shares.sum(axis=1, keepdims=True)
    degrees: Floats = 1 / np.maximum(np.einsum("kn,kn->k", shares, shares) - 1 / shares.shape[1], _TINY)
    return degrees


class _Powers(NamedTuple):
    """One environment's centred columns, divided by the residual standard deviation of the straight fit."""

    response: Floats
    regressors: Floats
    powers: Floats
    gram: Floats  # of the response and the powers, after regressing them on the regressors
    deviation: float

    @classmethod
    def of(cls, block: Floats, products: Sequence[tuple[int, int]]) -> "_Powers":
        count, squares = len(block) - 1, block[1:] * block[1:]
        crossed = [block[1 + a] * block[1 + b] for a, b in products]
        columns = np.vstack([block[1:], block[0], squares, squares * block[1:], *crossed])
        columns -= columns.mean(axis=1, keepdims=True)
        gram = columns @ columns.T
        straight = np.linalg.lstsq(gram[:count, :count], gram[:count, count:])[0]
        left = gram[count:, count:] - gram[count:, :count] @ straight
        noise = max(left[0, 0], 1e-13 * gram[count, count], _TINY) / columns.shape[1]
        columns /= math.sqrt(noise)
        return cls(columns[count], columns[:count], columns[count + 1 :], left / noise, math.sqrt(noise))


def _faded_changes(sides: Sequence[_Powers], directions: Floats) -> list[bool]:
    first, second = sides
    design = np.block(
        [
            [np.zeros_like(first.regressors), second.regressors],
            [first.regressors, second.regressors],
            [directions.T @ first.powers, directions.T @ second.powers],
        ]
    )
    fit, count = robust_fit(design, np.concatenate([first.response, second.response])), len(first.regressors)
    changes = abs(fit.coefficients[:count])
    errors = np.sqrt(fit.covariance.diagonal()[:count])
    # The spread of each regressor that the others leave, in the larger residual standard deviation.
    linear = np.hstack([side.regressors * side.deviation for side in sides]) / max(
        first.deviation, second.deviation
    )
    spreads = (len(fit.residuals) * np.linalg.pinv(linear @ linear.T).diagonal()) ** -0.5
    faded: list[bool] = ((changes < _LEAST_Z * errors) | (changes * spreads < _LEAST_EFFECT)).tolist()
    return faded
