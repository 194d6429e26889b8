"""Least squares from covariance or Gram matrices.

A singular matrix is met in one way throughout: each regressor's variance is raised by the share `RIDGE`, so
that regressors which repeat each other share their effect, and a constant one gets none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats

RIDGE = 1e-13
_LEAST_VARIANCE = 1e-9
_BATCH = 128


class Moments(NamedTuple):
    """Both environments' moments, each variable divided by its pooled `scale`.

    `covariances` has the shape (2, p, p). `means`, shape (2, p), are measured from `centre`, the point at
    which intercepts are compared. Both are zero if the means are unknown. `dispersion` is how many times
    more a slope varies between samples than it would with normal noise of constant variance, and
    `noise_odds` are the prior odds that a noise variance changed.
    """

    covariances: Floats
    means: Floats
    centre: Floats
    sizes: Floats
    scale: Floats
    dispersion: float = 1.0
    noise_odds: float = 1.0


class Fits(NamedTuple):
    """Arrays by environment and regression, then by regressor (padded with zeros) where that applies."""

    slopes: Floats
    variances: Floats  # of the slopes, for noise of constant variance
    noise: Floats  # the residual variance
    degrees: Floats
    intercepts: Floats
    intercept_variances: Floats


def inverse(gram: Floats) -> Floats:
    """The inverse of a covariance or Gram matrix, or of each in a stack."""
    ridged = gram.copy()
    diagonal = np.einsum("...kk->...k", ridged)
    diagonal[...] = np.where(diagonal > 0, diagonal * (1 + RIDGE), 1)
    return np.asarray(np.linalg.inv(ridged))


def definite(covariance: Floats) -> Floats:
    """Of standardised variables, with some variance in each direction that rounding left none or less."""
    values, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.maximum(values, _LEAST_VARIANCE)[..., None, :] @ axes.mT)


def partial_out(covariance: Floats, given: Sequence[int]) -> tuple[Floats, Floats]:
    """Every variable's slopes on the `given` ones, a row for each of those, and the residual covariances."""
    across = covariance[..., given, :]
    slopes = inverse(across[..., given]) @ across
    return slopes, covariance - across.mT @ slopes


def regress(moments: Moments, regressions: Sequence[Sequence[int]]) -> Fits:
    """Fit each (response, *regressors) by least squares with an intercept."""
    count, width = len(regressions), max(map(len, regressions), default=1) - 1
    fits = Fits(*np.zeros((2, 2, count, width)), *np.zeros((4, 2, count)))
    sizes = moments.sizes[:, None]
    for start in range(0, count, _BATCH):
        batch, part = regressions[start : start + _BATCH], slice(start, start + _BATCH)
        longest = max(map(len, batch))
        padded = np.array([[*columns, *[-1] * (longest - len(columns))] for columns in batch])
        is_real = padded >= 0
        block = moments.covariances[:, padded[:, :, None], padded[:, None, :]]
        block *= is_real[:, :, None] & is_real[:, None, :]
        precision = inverse(block[..., 1:, 1:])
        slopes = (precision @ block[..., 1:, :1])[..., 0]
        unexplained = block[..., 0, 0] * (1 + RIDGE) - np.sum(slopes * block[..., 0, 1:], axis=-1)
        degrees = sizes - is_real.sum(axis=1)
        noise = np.maximum(unexplained, RIDGE * block[..., 0, 0]) * (sizes - 1) / degrees
        precision *= (noise / (sizes - 1))[..., None, None] * is_real[:, None, 1:]
        means = moments.means[:, padded] * is_real
        fits.slopes[:, part, : longest - 1] = slopes
        fits.variances[:, part, : longest - 1] = abs(np.diagonal(precision, axis1=2, axis2=3))
        fits.noise[:, part], fits.degrees[:, part] = noise, degrees
        fits.intercepts[:, part] = means[..., 0] - np.sum(slopes * means[..., 1:], axis=-1)
        spread = np.einsum("erj,erjk,erk->er", means[..., 1:], precision, means[..., 1:])
        fits.intercept_variances[:, part] = noise / sizes + abs(spread)
    return fits


def residual_covariances(covariances: Floats, x: int, y: int, given: tuple[int, ...]) -> Floats:
    """The 2 by 2 covariance of x and y given a set. Axes after the first two are carried along.

    For thousands of small matrices, eliminating one variable at a time is far faster than `partial_out`.
    """
    kept = np.array([x, y, *given])
    block: Floats = covariances[kept[:, None], kept]
    for last in range(len(kept) - 1, 1, -1):
        left = block[last, last] + RIDGE * covariances[kept[last], kept[last]]
        block = block[:last, :last] - block[:last, last, None] * (
            block[last, :last] / np.where(left > 0, left, np.inf)
        )
    return block
