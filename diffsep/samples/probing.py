"""A bounded number of a long table's rows, for judging the shape of its distribution."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED


def probe_rows(rows: Floats, columns: Sequence[int], most: int = GUIDED.prepare.probe_rows) -> Floats:
    """These columns in enough rows to show a distribution's shape."""
    return rows[:, columns] if len(rows) <= most else rows[probe_places(len(rows), most)[:, None], columns]


@functools.lru_cache(8)
def probe_places(size: int, most: int) -> NDArray[np.intp]:
    """A fixed random draw. Evenly spaced rows could all fall on one level of a cyclic design."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, most, replace=False))


def filled(rows: Floats) -> Floats:
    """The rows with each gap filled by its column's mean, which is good enough for a first look."""
    missing = np.isnan(rows)
    if not missing.any():
        return rows
    means = np.where(missing, 0, rows).sum(axis=0) / np.maximum(1, len(rows) - missing.sum(axis=0))
    return np.where(missing, means, rows)


def standardised(rows: Floats) -> Floats:
    """Each column with mean 0 and variance 1. Gaps and constant columns are 0."""
    rows = filled(rows)
    centred = rows - rows[0]  # first, so that a constant is exactly zero
    centred -= centred.mean(axis=0)
    spread = np.sqrt(np.einsum("nk,nk->k", centred, centred) / len(rows))
    centred /= np.where(spread > 1e-15 * abs(rows[0]), spread, np.inf)
    return np.asarray(centred)
