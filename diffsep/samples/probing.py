"""A bounded number of a long table's rows, for judging the shape of its distribution."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED


def probe_rows(rows: Floats, columns: Sequence[int]) -> Floats:
    """These columns in enough rows to show a distribution's shape."""
    return (
        rows[:, columns]
        if len(rows) <= GUIDED.prepare.probe_rows
        else rows[_probe(len(rows))[:, None], columns]
    )


@functools.lru_cache(4)
def _probe(size: int) -> NDArray[np.int64]:
    """A fixed random draw. Evenly spaced rows could all fall on one level of a cyclic design."""
    return np.sort(np.random.default_rng(0).choice(size, GUIDED.prepare.probe_rows, replace=False))
