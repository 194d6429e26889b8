"""Each row's depth, which multiplies all its counts, taken out of their log rates.

A weighted mean of a row holds the depth, and a little of the rates themselves. Shrinking that mean to its
part from the rates lowers every covariance by the depth's variance. Both tables get the same weights and keep
the same part, since any difference that chance made in either would look like a change in every relation.
"""

from collections.abc import Sequence

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.regression.least_squares import inverse
from diffsep.samples.probing import probe_places

_SHARES = np.geomspace(1e-3, 1, 100)
_TINY = 1e-12  # gaps and few rows can leave an estimated variance negative


def depth_weights(
    covariances: Sequence[Floats], errors: Sequence[Floats], sizes: Sequence[int], counts: Flags
) -> list[Floats]:
    """For each table, the weights of the sum that is to be taken from each of a row's scores."""
    columns = np.flatnonzero(counts)
    block = np.ix_(columns, columns)
    pooled = np.average(covariances, axis=0, weights=sizes)[block]
    # Without a ridge, many columns would predict each other, and the depth, too well by chance.
    pooled += np.diag(np.diag(pooled)) * len(columns) / sum(sizes)
    weights = np.zeros(len(counts))
    weights[columns] = inverse(pooled).sum(axis=1)
    weights /= weights.sum()

    totals, noises = (
        np.array([weights @ each @ weights for each in parts]) for parts in (covariances, errors)
    )
    kept = _SHARES[:, None] * max(0.0, np.min(totals - noises))
    taken = 1 - np.sqrt(np.clip((kept + noises) / np.maximum(totals, _TINY), 0, 1))
    pairs = np.transpose(np.triu_indices(len(columns), 1))
    x, y = columns[pairs[probe_places(len(pairs), GUIDED.prepare.probe_rows)]].T
    support = np.zeros(len(taken))
    for part, covariance, error, total, n in zip(taken.T, covariances, errors, totals, sizes, strict=True):
        # Most pairs share nothing but the depth, so the right part leaves the most of them unrelated.
        along, part = covariance @ weights, part[:, None]
        left = covariance[x, y] - error[x, y] - part * (along[x] + along[y]) + part**2 * total
        spreads = np.maximum(np.diag(covariance) - 2 * part * along + part**2 * total, _TINY)
        support += np.exp(-n * left**2 / (spreads[:, x] * spreads[:, y]) / 2).sum(axis=1) / len(sizes)
    if support.max() <= GUIDED.prepare.depth_pairs:
        return [np.zeros_like(weights) for _ in sizes]
    return [part * weights for part in taken[support.argmax()]]
