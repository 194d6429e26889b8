"""The few wild rows that would mislead least squares."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.samples.probing import probe_rows
from diffsep.samples.samples import Samples


def without_outliers(samples: Samples) -> Samples:
    """Set aside the rows that lie far out in some column, as long as they are few."""
    tables = [
        np.empty((0, len(samples.variables))) if each.rows is None else each.rows
        for each in samples.environments
    ]
    medians, spreads = np.array([median_and_spread(rows) for rows in tables]).swapaxes(0, 1)
    # Cutting two like tables at different points would make them differ.
    spreads = np.where(spreads[::-1] < GUIDED.prepare.alike_spreads * spreads, spreads.max(axis=0), spreads)
    extremes = list(map(_extremes, tables, medians, spreads))
    allowed = [max(_few(n), GUIDED.prepare.most_outlier_share * n) for n in samples.sizes]
    limit = next(
        limit
        for limit in GUIDED.prepare.outlier_limits
        if all(np.sum(far > limit) <= most for (far, _), most in zip(extremes, allowed, strict=True))
    )
    environments, notices = list(samples.environments), list(samples.notices)
    for side, (far, columns) in enumerate(extremes):
        environment, wild = environments[side], np.flatnonzero(far > limit)
        if len(wild):
            names = _by_frequency(samples, columns[wild])
            ids = tuple(map(str, wild if environment.row_ids is None else environment.row_ids[wild]))
            message = (
                f"Set aside {len(wild):,} of {environment.n:,} rows of {environment.label}, more than "
                f"{limit} robust standard deviations out in {listing(names)}. To keep them, use "
                "--keep-outliers (keep_outliers=True in Python)."
            )
            notices.append(Notice("outliers", message, names, ids))
            environments[side] = environment.take(np.flatnonzero(far <= limit))
    if limit > GUIDED.prepare.outlier_limits[0]:
        kept = np.concatenate(
            [columns[(far > GUIDED.prepare.outlier_limits[0]) & (far <= limit)] for far, columns in extremes]
        )
        names = _by_frequency(samples, kept)
        reach = (
            f"from {GUIDED.prepare.outlier_limits[0]} to {limit}"
            if limit < math.inf
            else f"over {GUIDED.prepare.outlier_limits[0]}"
        )
        message = (
            f"{len(kept):,} rows lie {reach} robust standard deviations out in {listing(names)}. "
            "So many are a heavy tail, and were kept."
        )
        notices.append(Notice("heavy-tails", message, names))
    if len(notices) == len(samples.notices):
        return samples
    return replace(samples, environments=(environments[0], environments[1]), notices=tuple(notices))


def _few(rows: int) -> int:
    return min(GUIDED.prepare.few_outliers, rows // 10)


def _by_frequency(samples: Samples, columns: NDArray[np.intp]) -> tuple[str, ...]:
    distinct, counts = np.unique(columns, return_counts=True)
    return tuple(samples.variables[column] for column in distinct[np.argsort(-counts, kind="stable")])


def _extremes(rows: Floats, median: Floats, spread: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """For each row past the first limit, its largest distance and the column of it. Other rows get zeros."""
    far, columns = np.zeros(len(rows)), np.zeros(len(rows), dtype=np.intp)
    reach = GUIDED.prepare.outlier_limits[0] * spread
    suspects = np.flatnonzero(((rows < median - reach) | (rows > median + reach)).any(axis=1))
    distances = np.nan_to_num(abs(rows[suspects] - median) / spread, posinf=np.inf)
    far[suspects], columns[suspects] = distances.max(axis=1), distances.argmax(axis=1)
    return far, columns


def median_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    """The spread comes from the central 95% range, which skewed and zero-heavy columns fill out."""
    if not len(rows):
        return np.zeros(rows.shape[1]), np.full(rows.shape[1], np.inf)
    ranked = np.sort(probe_rows(rows, range(rows.shape[1])).T, axis=1)
    n = ranked.shape[1]
    if np.isnan(ranked[:, -1]).any():  # gaps are sorted last; stretch the other cells over them
        counts = np.sum(~np.isnan(ranked), axis=1, keepdims=True)
        ranked = np.nan_to_num(np.take_along_axis(ranked, np.arange(n) * counts // n, axis=1))
    tail = max(_few(n), math.ceil(GUIDED.prepare.tail_share * n))
    median = ranked[:, n // 2]
    spread = (ranked[:, -1 - tail] - ranked[:, tail]) / (-2 * special.ndtri((tail + 1) / (n + 1)))
    # Where most cells hold one value, the others are the column's whole signal, and set its scale.
    for column in np.flatnonzero((ranked[:, n // 4] == median) | (ranked[:, -1 - n // 4] == median)):
        others = abs(ranked[column, ranked[column] != median[column]] - median[column])
        spread[column] = max(spread[column], np.median(others)) if len(others) else np.inf
    return median, spread
