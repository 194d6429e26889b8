"""Counts, as Poisson draws whose log rates are linearly related and share each row's depth.

Each column's own counts give the mean and variance of its log rate. A count is then replaced by a score that
is the log rate plus an error unrelated to it. The errors' covariance is known, so it can be taken out of the
moments and of every regression. No step needs a matrix for each row, so hundreds of genes stay cheap.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import inverse
from diffsep.samples.depth import depth_weights
from diffsep.samples.probing import filled, probe_rows
from diffsep.samples.samples import Environment, Samples, bearable

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_NEWTON_STEPS = 6


def count_columns(samples: Samples) -> Flags:
    """The columns of counts, if the table is one of counts.

    Ages, prices and blood pressures can be as whole and as skewed, but share no depth and have no noise of
    counting. Unlike them, counts fill the table, and either reach down to almost nothing or are very many.
    """
    width, limits = len(samples.variables), GUIDED.prepare
    none = np.zeros(width, dtype=bool)
    if samples.rows is None or "transform" in samples.options:
        return none
    whole = np.all([_is_whole(rows[:100]) for rows in samples.rows], axis=0)
    if whole.sum() < limits.count_share * width:
        return none
    whole &= np.all([_is_whole(rows) for rows in samples.rows], axis=0)
    tables = [filled(probe_rows(rows, range(width))) for rows in samples.rows]
    is_quantity = ~whole | np.any([rows.max(axis=0) > 1 for rows in tables], axis=0)
    is_quantity &= [name not in samples.categories for name in samples.variables]
    counts = whole & is_quantity & np.any([_is_like_a_poisson(rows) for rows in tables], axis=0)
    is_scarce = np.any([rows.min(axis=0) <= limits.scarce_count for rows in tables], axis=0)
    telling = counts if counts.sum() >= limits.many_counts else counts & is_scarce
    needed = max(limits.fewest_counts, limits.count_share * is_quantity.sum())
    return counts if telling.sum() >= needed else none


def _is_like_a_poisson(rows: Floats) -> Flags:
    """A Poisson has variance = mean and third moment = variance² / mean. Mixing raises both."""
    mean, variance, slack = rows.mean(axis=0), rows.var(axis=0), GUIDED.prepare.count_slack
    third = np.mean((rows - mean) ** 3, axis=0)
    return np.asarray(
        (variance >= slack * mean) & (third * mean >= slack * variance**2) & (rows.max(axis=0) > 1)
    )


def _is_whole(rows: Floats) -> Flags:
    return np.asarray(~((rows < 0) | (np.floor(rows) < rows)).any(axis=0))


def as_log_rates(samples: Samples, counts: Flags) -> Samples:
    """Replace these columns by scores of their log rates, with the rows' depths taken out."""
    varying = [counts & [samples.fixed.get(name) != side for name in samples.variables] for side in (1, 2)]
    pairs = list(zip(samples.environments, varying, strict=True))
    tables, covariances, errors = zip(
        *(_scored(own.cells, marked, counts) for own, marked in pairs), strict=True
    )
    if (both := varying[0] & varying[1]).any():
        depths = depth_weights(covariances, list(map(bearable, covariances, errors)), samples.sizes, both)
        for rows, marked, weights in zip(tables, varying, depths, strict=True):
            full = filled(rows)
            rows[:, marked] -= ((full - full.mean(axis=0)) @ weights)[:, None]
        # Most rates stay as they were, so their median shift is the depth's.
        first, second = (filled(rows[:, both]).mean(axis=0) for rows in tables)
        tables[1][:, counts] -= np.median(second - first)
    environments = map(_with_errors, samples.environments, tables, errors, varying)
    names = samples.named(counts)
    message = (
        f"Modelled as counts, with a depth for each row: {listing(names)}. Slopes are between log rates. To "
        'keep the counts, use --transform none (transform="none" in Python).'
    )
    return samples.having(
        environments, Notice("counts", message, names), transforms=dict.fromkeys(names, "log rate")
    )


def _scored(cells: Floats, varying: Flags, counts: Flags) -> tuple[Floats, Floats, Floats]:
    """The rows with scores in the place of the counts, their covariance, and that of the scores' errors."""
    rows, columns = cells.copy(order="F"), np.flatnonzero(varying)
    rows[:, counts & ~varying] = np.log(rows[:, counts & ~varying] + 0.5)
    covariance, errors = np.zeros((2, len(counts), len(counts)))
    if len(columns):
        variances, bends = _score(rows, columns)
        covariance, block = _covariance(rows), np.ix_(columns, columns)
        # A score is slightly curved in its log rate, so the errors of two related columns are related.
        squares = np.minimum(covariance[block] ** 2, np.outer(variances, variances))
        errors[block] = np.outer(bends, bends) * squares / 2
        errors[columns, columns] = np.maximum(np.diag(covariance)[columns] - variances, 0)
    return rows, covariance, errors


def _with_errors(environment: Environment, rows: Floats, errors: Floats, varying: Flags) -> Environment:
    if not varying.any():
        return replace(environment, rows=rows)
    covariance = _covariance(rows)
    # Without a ridge, many columns would predict each other too well by chance.
    ridge = np.diag(np.diag(covariance)) * len(varying) / len(rows)
    # The share of what is new in a score that is signal. A slope's information falls with that of its two
    # ends, and again with that of what it is adjusted for.
    reliability = 1 - np.diag(errors)[varying] * np.diag(inverse(covariance + ridge))[varying]
    worth = float(np.clip(np.mean(reliability), 0.01, 1)) ** 3
    return replace(
        environment, rows=rows, errors=bearable(covariance, errors), worth=environment.worth * worth
    )


def _covariance(rows: Floats) -> Floats:
    """Enlarged by what filling the gaps with means takes away."""
    present = np.mean(~np.isnan(rows), axis=0)
    return np.asarray(np.cov(filled(rows).T) / (np.outer(present, present) + np.diag(present - present**2)))


def _score(rows: Floats, columns: Indices) -> tuple[Floats, Floats]:
    """Replace counts by scores in place. Gives each log rate's variance, and the score's mean curvature."""
    distinct = [np.unique(rows[:, k], return_inverse=True, return_counts=True) for k in columns]
    owner = np.repeat(np.arange(len(columns)), [len(values) for values, _, _ in distinct])
    values = np.concatenate([values for values, _, _ in distinct])
    shares = np.concatenate([counts for _, _, counts in distinct]) * ~np.isnan(values)
    shares = shares / np.bincount(owner, shares)[owner]
    empty, values = np.isnan(values), np.nan_to_num(values)

    def mean_of(cells: Floats) -> Floats:
        return np.asarray(np.bincount(owner, shares * cells))

    first = mean_of(values)
    variance = np.log(np.maximum(mean_of(values * (values - 1)) / first**2, 1.1))
    mean = np.log(first) - variance / 2
    for _ in range(GUIDED.prepare.most_rounds):
        expected, doubt = _posterior(values, mean[owner], variance[owner])
        # Fisher scoring: the steps of EM, over the share of the information that the counts hold.
        away = expected - mean[owner]
        held = np.clip(1 - mean_of(doubt) / variance, 0.05, 1)
        step = (mean_of(away**2 + doubt) / variance - 1) / np.maximum(
            held**2, mean_of((away**2 + doubt - variance[owner]) ** 2) / (2 * variance**2)
        )
        before = variance
        variance = np.maximum(variance * np.exp(np.clip(step, -0.5, 0.5)), GUIDED.prepare.least_rate_variance)
        mean = mean + np.clip(mean_of(away) / held, -1, 1) - (1 - held) * (variance - before) / 2
        if np.max(abs(np.log(variance / before))) ** 2 < GUIDED.prepare.settled / len(rows):
            break
    expected, doubt = _posterior(values, mean[owner], variance[owner])
    away = expected - mean_of(expected)[owner]
    slopes = mean_of(away**2) / variance  # of the expected log rate on the true one
    scores = np.where(empty, np.nan, mean[owner] + away / slopes[owner])
    for k, own, (_, places, _) in zip(
        columns, np.split(scores, np.flatnonzero(np.diff(owner)) + 1), distinct, strict=True
    ):
        rows[:, k] = own[places]
    return variance, mean_of(away * (away**2 + doubt)) / slopes / variance**2


def _posterior(counts: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a normal log rate given its count, by quadrature around the mode."""
    mode = np.maximum(np.log(counts + 0.5), mean)  # from above, Newton's steps cannot overshoot
    for _ in range(_NEWTON_STEPS):
        rate = np.exp(mode)
        mode += (counts - rate - (mode - mean) / variance) / (rate + 1 / variance)
    offsets = _NODES[:, None] / np.sqrt(np.exp(mode) + 1 / variance)
    logs = counts * offsets - np.exp(mode) * np.expm1(offsets) - (mode + offsets - mean) ** 2 / (2 * variance)
    weights = special.softmax(logs + (np.log(_WEIGHTS) + _NODES**2 / 2)[:, None], axis=0)
    shift = np.sum(weights * offsets, axis=0)
    return mode + shift, np.sum(weights * (offsets - shift) ** 2, axis=0)
