"""Rows that were recorded more than once. A copy adds no evidence, but would be counted as if it did."""

import numpy as np
import pandas as pd

from diffsep.arrays import Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.notices import Notice
from diffsep.samples.samples import Samples


def without_copies(samples: Samples) -> Samples:
    """Count a repeated row once, unless its values are common enough to repeat by chance."""
    environments, notices = list(samples.environments), []
    for side, environment in enumerate(samples.environments):
        copies = copied_rows(samples, side)
        if len(copies):
            environments[side] = environment.take(np.delete(np.arange(environment.n), copies))
            message = (
                f"Left out {len(copies):,} of {environment.n:,} rows of {environment.label}, which are exact "
                "copies of earlier rows."
            )
            notices.append(Notice("copies", message))
    return samples.having(environments, *notices) if notices else samples


def copied_rows(samples: Samples, side: int) -> Indices:
    """The positions of one table's rows that copy an earlier one."""
    rows, names = samples.environments[side].rows, samples.variables
    # A fixed variable's stand-in is noise, which would make every row unique.
    real = [k for k, name in enumerate(names) if samples.fixed.get(name) != side + 1]
    numeric = [k for k in real if names[k] not in samples.categories]
    if rows is None or len(numeric) < 2:
        return np.empty(0, np.intp)
    groups = _equal_rows(rows, real)
    if groups is None:
        return np.empty(0, np.intp)
    counts = np.bincount(groups)
    turns = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    # Chance does not repeat each of many different rows a multiple of the same number of times.
    times = (
        np.gcd.reduce(counts)
        if len(counts) >= GUIDED.prepare.fewest_rows and counts.min() < counts.max()
        else 1
    )
    is_rare = _chance_copies(rows, numeric, np.flatnonzero(turns == 0)) < GUIDED.prepare.coincidence
    return np.flatnonzero(turns >= np.where(is_rare, 1, counts // times)[groups])


def _equal_rows(rows: Floats, columns: list[int]) -> Indices | None:
    """A number for each distinct row, in order of appearance; None as soon as all are seen to differ."""
    groups = np.zeros(len(rows), dtype=np.intp)
    for k in columns:
        codes, values = pd.factorize(rows[:, k], use_na_sentinel=False)
        if len(values) < len(rows):
            groups = pd.factorize(groups * len(values) + codes)[0]
        if len(values) == len(rows) or groups[-1] == len(rows) - 1:
            return None
    return groups


def _chance_copies(rows: Floats, columns: list[int], originals: Indices) -> Floats:
    """For each distinct row, how many others would equal it by chance.

    Columns can be dependent, so the shares of its values are not all multiplied. Either its few rarest values
    are trusted to be a coincidence, or all of them at half their weight.
    """
    shares = []
    for k in columns:
        codes = pd.factorize(rows[:, k], use_na_sentinel=False)[0]
        shares.append(np.log((np.bincount(codes)[codes[originals]] - 1 + 1e-9) / len(rows)))
    rarest = np.sort(shares, axis=0)[: GUIDED.prepare.telling_columns].sum(axis=0)
    return np.asarray(len(rows) * np.exp(np.minimum(rarest, np.sum(shares, axis=0) / 2)))
