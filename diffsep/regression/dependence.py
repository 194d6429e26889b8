"""The variance of a sum whose terms come in groups, or follow each other in time."""

import numpy as np

from diffsep.arrays import Floats, Indices
from diffsep.regression.least_squares import inverse

_TINY = 1e-300


def group_sums(terms: Floats, groups: Indices) -> Floats:
    """Each row of `terms`, shape (k, n), summed within the groups, which are numbered from 0."""
    return np.array([np.bincount(groups, row) for row in terms])


def autocorrelations(series: Floats, most: int) -> Floats:
    """Those of each centred row of `series`, at the lags from 0 to `most`."""
    length = 1 << (series.shape[1] + most).bit_length()
    spectrum = np.fft.rfft(series, length)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, length)[:, : most + 1]
    return np.asarray(products / (products[:, :1] + _TINY))


def serial_inflation(series: Floats) -> tuple[Floats, Floats]:
    """By how much dependence multiplies the variance of each row's sum, and its degrees of freedom.

    Autocorrelations are summed in pairs for as long as the pairs are positive (Geyer, 1992). The factor is
    never below 1.
    """
    n = series.shape[1]
    correlations = autocorrelations(series - series.mean(axis=1, keepdims=True), 2 * (n // 8) + 1)
    pairs = np.minimum.accumulate(correlations[:, ::2] + correlations[:, 1::2], axis=1)
    factors = np.maximum(1, 2 * np.maximum(pairs, 0).sum(axis=1) - 1)
    return factors, n / (4 * np.maximum(1, np.sum(pairs > 0, axis=1)) - 1)


def stretch_variances(block: Floats, count: int) -> Floats:
    """The jackknife variance of each slope, leaving out in turn each of `count` stretches of the rows.

    The block has the response in its first row and a regressor in each other.
    """
    parts = np.array_split(np.vstack([block, np.ones(block.shape[1])]), count, axis=1)
    grams = np.array([part @ part.T for part in parts])
    grams = grams.sum(axis=0) - grams
    slopes = (inverse(grams[:, 1:, 1:]) @ grams[:, 1:, :1])[:, :-1, 0]
    return np.asarray((count - 1) * slopes.var(axis=0))
