"""Rows in time order: regressing on the past, so that what is left is new in each row.

There are two ways. Lagged copies of the columns become further regressors, which suits a short memory and
shows changed lagged effects. A long memory that all columns share, as in unlabelled batches, would need too
many of those. It is taken out by one filter for every column, which leaves each linear relation as it was.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.errors import OptionError, counted, listing, option
from diffsep.notices import Notice
from diffsep.regression.dependence import autocorrelations
from diffsep.regression.least_squares import inverse
from diffsep.samples.memory import Past, in_time_order, lagged_columns, with_a_past
from diffsep.samples.probing import filled, standardised
from diffsep.samples.samples import Environment, Samples
from diffsep.samples.screening import MAX_CELLS, MAX_VARIABLES


def timed(samples: Samples) -> Samples:
    """Put the rows in order and number their steps, before any is set aside."""
    if samples.rows is None or samples.options.get("lags") == 0:
        return samples
    return samples.having(map(in_time_order, samples.environments))


def remembers(environment: Environment) -> bool:
    """Whether rows that were `timed` depend on earlier ones. A short group's dependence is a cluster's."""
    groups = environment.groups
    if groups is not None and len(groups) < GUIDED.prepare.rows_per_level * len(np.unique(groups)):
        return False
    return Past(environment, GUIDED.prepare.tested_lags).has_memory()


def with_lags(samples: Samples) -> tuple[Samples, Floats | None]:
    """Add the lagged copies that the rows need, and give the weights of the filter if they need one.

    Rows that turn out to be independent lose their `steps`.
    """
    environments, asked = samples.environments, samples.options.get("lags")
    if environments[0].steps is None:
        return samples, None
    weights = None
    if asked:
        if (asked + 1) * len(samples.variables) > min(2 * MAX_VARIABLES, MAX_CELLS / max(samples.sizes)):
            raise OptionError(
                f"{counted(asked, 'lag')} of every column are too many. Lower {option('lags')}."
            )
        lagged = [(column, lag) for lag in range(1, asked + 1) for column in range(len(samples.variables))]
    elif not any(map(remembers, environments)):
        return samples.having(replace(own, steps=None) for own in environments), None
    else:
        weights = _shared_filter(environments)
        rest = environments if weights is None else _filtered(environments, weights)
        lagged = lagged_columns(rest) if weights is None or any(map(remembers, rest)) else []
    names = samples.variables
    lagged = [(k, lag) for k, lag in lagged if f"{names[k]}[t-{lag}]" not in names]  # the user's own copy
    return _with_copies(samples, lagged).noting(_notice(samples, lagged, weights)), weights


def _notice(samples: Samples, lagged: Sequence[tuple[int, int]], weights: Floats | None) -> Notice:
    names = samples.named(np.isin(np.arange(len(samples.variables)), [column for column, _ in lagged]))
    done = (
        [] if weights is None else [f"what each row shares with the {len(weights)} before it was taken out"]
    )
    if lagged:
        depth = counted(max(lag for _, lag in lagged), "step")
        done.append(f"the past of {listing(names, 4)} was adjusted for, up to {depth} back")
    order = f"the order of {samples.clock}" if samples.clock else "their order"
    done.append("the errors allow for their dependence")
    message = f"The rows are a series in {order}: {'; '.join(done)}."
    if not samples.options.get("lags"):
        message += " If they are independent, use --lags 0 (lags=0 in Python)."
    return Notice("series", message, names)


def _with_copies(samples: Samples, lagged: Sequence[tuple[int, int]]) -> Samples:
    if not lagged:
        return samples
    width, depth = len(samples.variables), max(lag for _, lag in lagged)
    sources = [*((column, 0) for column in range(width)), *lagged]
    names = [samples.variables[column] + (f"[t-{lag}]" if lag else "") for column, lag in sources]
    exogenous = {name: samples.variables[k] for name, (k, lag) in zip(names, sources, strict=True) if lag}
    columns, lags = np.array(sources).T
    environments = []
    for own in samples.environments:
        places = with_a_past(own, depth)
        rows = np.array([own.cells[places - lag, column] for column, lag in sources]).T
        errors = (
            None if own.errors is None else own.errors[np.ix_(columns, columns)] * (lags == lags[:, None])
        )
        environments.append(replace(own.take(places), rows=rows, errors=errors))
    fixed = {name: samples.fixed[source] for name, source in exogenous.items() if source in samples.fixed}
    return samples.having(
        environments,
        variables=tuple(names),
        exogenous=exogenous,
        fixed={**samples.fixed, **fixed},
        entangled=samples.entangled
        | {name for name, source in exogenous.items() if source in samples.entangled},
    )


def _stretch(environment: Environment) -> Floats:
    """Enough successive rows to show a memory's shape, standardised."""
    return standardised(environment.cells[: GUIDED.prepare.memory_rows])


def _shared_filter(environments: Sequence[Environment]) -> Floats | None:
    """The weights of earlier rows, if one set for all columns predicts better than the last row does."""
    length = min(
        GUIDED.prepare.filter_length, min(own.n for own in environments) // GUIDED.prepare.rows_per_weight
    )
    if length < 2 or environments[0].groups is not None:
        return None
    stretches = list(map(_stretch, environments))
    correlations = np.vstack([autocorrelations(rows.T, length) for rows in stretches])
    correlations = correlations[correlations[:, 0] > 0].mean(axis=0)
    lags = np.arange(length)
    weights: Floats = inverse(correlations[abs(lags - lags[:, None])]) @ correlations[1:]  # Yule and Walker
    gains = []
    for rows in stretches:
        varies = rows.any(axis=0)
        rows = rows[:, varies]
        by_filter = _innovations(rows, weights)[length:].var(axis=0)
        by_last = _unpredicted(rows[length:], rows[length - 1 : -1]).var(axis=0)
        gains.append(np.median(np.log((by_last + 1e-12) / (by_filter + 1e-12))))
    return weights if np.mean(gains) > GUIDED.prepare.filter_gain else None


def _unpredicted(rows: Floats, earlier: Floats) -> Floats:
    """What the row before leaves: all of it where there are rows enough, or else each column's own cell."""
    rows, earlier = rows - rows.mean(axis=0), earlier - earlier.mean(axis=0)
    n, width = earlier.shape
    if n < GUIDED.prepare.rows_per_lag * width:
        slopes = np.sum(rows * earlier, axis=0) / (np.sum(earlier * earlier, axis=0) + 1e-300)
        return np.asarray(rows - earlier * slopes)
    left = rows - earlier @ (inverse(earlier.T @ earlier) @ (earlier.T @ rows))
    return np.asarray(left * np.sqrt(n / (n - width)))


def _innovations(centred: Floats, weights: Floats) -> Floats:
    taps = np.concatenate([[1], -weights])
    return np.array([np.convolve(column, taps)[: len(column)] for column in centred.T]).T


def _filtered(environments: Sequence[Environment], weights: Floats) -> list[Environment]:
    tables = [filled(own.cells) for own in environments]
    centre = np.mean([rows.mean(axis=0) for rows in tables], axis=0)
    found = []
    for own, rows in zip(environments, tables, strict=True):
        places = with_a_past(own, 1)
        mixed = own.mixed(centre + _innovations(rows - centre, weights), float(1 + weights @ weights))
        found.append(mixed.take(places[places >= len(weights)]))
    return found


def with_memory_weighed(samples: Samples, weights: Floats | None) -> Samples:
    """Apply the filter, and lower the worth of a row by the dependence that the last row cannot explain."""
    environments: Sequence[Environment] = samples.environments
    if environments[0].steps is None or environments[0].groups is not None:
        return samples
    if weights is not None:
        environments = _filtered(environments, weights)
    present = [name not in samples.exogenous for name in samples.variables]
    weighed = []
    for own in environments:
        rows = _stretch(own)[:, present]
        left = _unpredicted(rows[1:], rows[:-1]) if samples.exogenous else rows
        length = min(GUIDED.prepare.filter_length, len(left) // GUIDED.prepare.rows_per_lag)
        # Bartlett's variance of a correlation between two such series, less what chance adds to the squares.
        squares = np.mean(autocorrelations(left.T, length)[:, 1:] ** 2, axis=0) - 1 / max(1, len(left))
        weighed.append(replace(own, worth=own.worth / max(1, 1 + 2 * float(squares.sum()))))
    return samples.having(weighed)
