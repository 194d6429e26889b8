"""Rows and columns that would mislead least squares: a few wild rows, and columns that hardly vary."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from diffsep.errors import TableError, listing
from diffsep.tables.fixed import with_stand_ins
from diffsep.tables.probing import probe_rows
from diffsep.tables.samples import Environment, Floats, Notice, Samples
from diffsep.tables.table import option

# In robust standard deviations. A later limit applies if too many rows are past the earlier ones.
_LIMITS = (6, 18, 54, math.inf)
_MOST_WILD_SHARE = 0.03
_FEW_ROWS = 5  # may be wild even in a small table
_TAIL_SHARE = 0.025
_ALIKE = 1.5
_FEWEST_VARYING = 10


def without_outliers(samples: Samples) -> Samples:
    """Set aside the rows that lie far out in some column, as long as they are few."""
    tables = [
        np.empty((0, len(samples.variables))) if each.rows is None else each.rows
        for each in samples.environments
    ]
    medians, spreads = np.array([_median_and_spread(rows) for rows in tables]).swapaxes(0, 1)
    # Cutting two like tables at different points would make them differ.
    spreads = np.where(spreads[::-1] < _ALIKE * spreads, spreads.max(axis=0), spreads)
    extremes = list(map(_extremes, tables, medians, spreads))
    allowed = [max(_few(n), _MOST_WILD_SHARE * n) for n in samples.sizes]
    limit = next(
        limit
        for limit in _LIMITS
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
    if limit > _LIMITS[0]:
        kept = np.concatenate([columns[(far > _LIMITS[0]) & (far <= limit)] for far, columns in extremes])
        names = _by_frequency(samples, kept)
        message = (
            f"{len(kept):,} rows lie far out in {listing(names)}. They are too many to be outliers, and were "
            f"kept. A transform, such as log or log1p with {option('transform')}, may suit these columns."
        )
        notices.append(Notice("heavy-tails", message, names))
    if len(notices) == len(samples.notices):
        return samples
    return replace(samples, environments=(environments[0], environments[1]), notices=tuple(notices))


def _few(rows: int) -> int:
    return min(_FEW_ROWS, rows // 10)


def _by_frequency(samples: Samples, columns: NDArray[np.intp]) -> tuple[str, ...]:
    distinct, counts = np.unique(columns, return_counts=True)
    return tuple(samples.variables[column] for column in distinct[np.argsort(-counts, kind="stable")])


def _extremes(rows: Floats, median: Floats, spread: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """For each row past the first limit, its largest distance and the column of it. Other rows get zeros."""
    far, columns = np.zeros(len(rows)), np.zeros(len(rows), dtype=np.intp)
    reach = _LIMITS[0] * spread
    suspects = np.flatnonzero(((rows < median - reach) | (rows > median + reach)).any(axis=1))
    distances = abs(rows[suspects] - median) / spread
    far[suspects], columns[suspects] = distances.max(axis=1), distances.argmax(axis=1)
    return far, columns


def _median_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    """The spread comes from the central 95% range, which skewed and zero-heavy columns fill out."""
    if not len(rows):
        return np.zeros(rows.shape[1]), np.full(rows.shape[1], np.inf)
    ranked = np.sort(probe_rows(rows, range(rows.shape[1])).T, axis=1)
    n = ranked.shape[1]
    tail = max(_few(n), math.ceil(_TAIL_SHARE * n))
    median = ranked[:, n // 2]
    spread = (ranked[:, -1 - tail] - ranked[:, tail]) / (-2 * special.ndtri((tail + 1) / (n + 1)))
    # Where most cells hold one value, the others are the column's whole signal, and set its scale.
    for column in np.flatnonzero((ranked[:, n // 4] == median) | (ranked[:, -1 - n // 4] == median)):
        others = abs(ranked[column, ranked[column] != median[column]] - median[column])
        spread[column] = max(spread[column], np.median(others)) if len(others) else np.inf
    return median, spread


def without_flat_columns(samples: Samples) -> Samples:
    """Leave out columns that hardly vary in both environments. One that does so in one counts as fixed."""
    flat = np.array([_is_flat(environment, len(samples.variables)) for environment in samples.environments])
    if not flat.any():
        return samples
    names = np.array(samples.variables, dtype=object)
    named = tuple(names[flat.any(axis=0)])
    for name, side in samples.fixed.items():
        flat[side - 1, samples.variables.index(name)] = True
    cause = f"fewer than {_FEWEST_VARYING} values off the median in a table"
    if np.sum(~flat.any(axis=0)) < 2:
        raise TableError(
            f"Fewer than two columns can be compared, since these have {cause}: {listing(named)}."
        )
    kept = np.flatnonzero(~flat.all(axis=0))
    names, flat = names[kept], flat[:, kept]
    environments = [_with_columns(environment, kept) for environment in samples.environments]
    for side, environment in enumerate(environments):
        if environment.rows is not None:
            columns = np.flatnonzero(flat[side]).tolist()
            environment.rows[:, columns] = np.median(environment.rows[:, columns], axis=0)
            environments[side] = with_stand_ins(environment, columns, environments[1 - side])
    message = f"Not fitted, having {cause}: {listing(named)}. No edge of theirs is reported."
    variables = set(names)
    return replace(
        samples,
        variables=tuple(names),
        listed=tuple(name for name in samples.listed if name in variables),
        environments=(environments[0], environments[1]),
        fixed={name: side + 1 for side in range(2) for name in names[flat[side]]},
        notices=(*samples.notices, Notice("flat", message, named)),
    )


def _is_flat(environment: Environment, width: int) -> NDArray[np.bool_]:
    flat = np.zeros(width, dtype=np.bool_)
    if environment.rows is not None:
        # In a flat column, most of the first rows hold the median.
        head = environment.rows[: 2 * _FEWEST_VARYING + 1]
        median = np.sort(head, axis=0)[len(head) // 2]
        suspects = np.sum(head != median, axis=0) < _FEWEST_VARYING
        flat[suspects] = np.sum(environment.rows[:, suspects] != median[suspects], axis=0) < _FEWEST_VARYING
    return flat


def _with_columns(environment: Environment, columns: NDArray[np.intp]) -> Environment:
    if environment.rows is None:
        return replace(environment, summary=environment.covariance[np.ix_(columns, columns)])
    return replace(environment, rows=environment.rows[:, columns])
