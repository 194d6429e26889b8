"""Rows that were recorded twice. A copy is its original's nearest neighbour, which looks like dependence."""

from dataclasses import replace

import numpy as np

from diffsep.arrays import Floats, Indices
from diffsep.notices import Notice
from diffsep.samples.samples import Samples

# Columns can be dependent, so only a row's few rarest values are trusted to be a coincidence.
_TELLING_COLUMNS = 3
_COINCIDENCE = 0.05


def without_copies(samples: Samples) -> Samples:
    """Count a repeated row once, unless its values are common enough to repeat by chance."""
    numeric = [k for k, name in enumerate(samples.variables) if name not in samples.categories]
    environments, notices = list(samples.environments), list(samples.notices)
    for side, environment in enumerate(samples.environments):
        assert environment.rows is not None
        # A fixed variable's stand-in is noise, which would make every row unique.
        real = [k for k, name in enumerate(samples.variables) if samples.fixed.get(name) != side + 1]
        copies = _copies(environment.rows[:, real], [place for place, k in enumerate(real) if k in numeric])
        if len(copies):
            environments[side] = environment.take(np.delete(np.arange(environment.n), copies))
            message = (
                f"Left out {len(copies):,} of {environment.n:,} rows of {environment.label}, which are exact "
                "copies of earlier rows and would look like dependence."
            )
            notices.append(Notice("copies", message))
    return replace(samples, environments=(environments[0], environments[1]), notices=tuple(notices))


def _copies(rows: Floats, numeric: list[int]) -> Indices:
    if len(numeric) < 2 or any(len(np.unique(rows[:, k])) == len(rows) for k in numeric):
        return np.empty(0, np.intp)
    _, originals, groups = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    shares = []
    for column in rows.T[numeric]:
        _, values, counts = np.unique(column, return_inverse=True, return_counts=True)
        shares.append((counts[values] - 1) / len(rows))
    by_chance = len(rows) * np.sort(shares, axis=0)[:_TELLING_COLUMNS].prod(axis=0)
    return np.flatnonzero((by_chance < _COINCIDENCE) & (originals[groups] != np.arange(len(rows))))
