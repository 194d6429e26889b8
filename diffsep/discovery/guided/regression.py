"""Many small regressions at once, in each environment, from the covariance matrices alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diffsep.equality.slopes import RIDGE
from diffsep.tables.samples import Floats, Samples

_BATCH = 128


class Summary(NamedTuple):
    """Both environments' moments, each variable divided by its pooled `scale`.

    `means`, shape (2, p), are measured from `centre`, the point at which intercepts are compared. Both are
    zero if the means are unknown.
    """

    covariances: Floats
    means: Floats
    centre: Floats
    sizes: Floats
    scale: Floats


class Fits(NamedTuple):
    """Arrays by environment and regression, then by regressor (padded with zeros) where that applies."""

    slopes: Floats
    variances: Floats  # of the slopes, for noise of constant variance
    noise: Floats  # the residual variance
    degrees: Floats
    intercepts: Floats
    intercept_variances: Floats


def summarise(samples: Samples) -> Summary:
    covariances, sizes, scale = samples.moments
    means = np.zeros((2, len(scale)))
    if samples.rows is not None:
        means = np.array([rows.mean(axis=0) for rows in samples.rows])
    centre = means.mean(axis=0)
    for name, side in samples.fixed.items():  # its effect is known only at the value that it was held at
        centre[samples.variables.index(name)] = means[side - 1, samples.variables.index(name)]
    return Summary(covariances, (means - centre) / scale, centre / scale, np.array(sizes, dtype=float), scale)


def regress(summary: Summary, regressions: Sequence[Sequence[int]]) -> Fits:
    """Fit each (response, *regressors) by least squares with an intercept."""
    count, width = len(regressions), max(map(len, regressions), default=1) - 1
    fits = Fits(*np.zeros((2, 2, count, width)), *np.zeros((4, 2, count)))
    sizes = summary.sizes[:, None]
    for start in range(0, count, _BATCH):
        batch, part = regressions[start : start + _BATCH], slice(start, start + _BATCH)
        longest = max(map(len, batch))
        padded = np.array([[*columns, *[-1] * (longest - len(columns))] for columns in batch])
        is_real = padded >= 0
        block = summary.covariances[:, padded[:, :, None], padded[:, None, :]]
        block *= is_real[:, :, None] & is_real[:, None, :]
        diagonal = np.arange(longest)
        block[..., diagonal, diagonal] = np.where(is_real, block[..., diagonal, diagonal] * (1 + RIDGE), 1)
        precision = np.linalg.inv(block[..., 1:, 1:])
        slopes = (precision @ block[..., 1:, :1])[..., 0]
        unexplained = block[..., 0, 0] - np.sum(slopes * block[..., 0, 1:], axis=-1)
        degrees = sizes - is_real.sum(axis=1)
        noise = np.maximum(unexplained, RIDGE * block[..., 0, 0]) * (sizes - 1) / degrees
        precision *= (noise / (sizes - 1))[..., None, None] * is_real[:, None, 1:]
        means = summary.means[:, padded] * is_real
        fits.slopes[:, part, : longest - 1] = slopes
        fits.variances[:, part, : longest - 1] = abs(np.diagonal(precision, axis1=2, axis2=3))
        fits.noise[:, part], fits.degrees[:, part] = noise, degrees
        fits.intercepts[:, part] = means[..., 0] - np.sum(slopes * means[..., 1:], axis=-1)
        spread = np.einsum("erj,erjk,erk->er", means[..., 1:], precision, means[..., 1:])
        fits.intercept_variances[:, part] = noise / sizes + abs(spread)
    return fits
