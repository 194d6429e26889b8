"""The first step: from samples as they were read to rows whose moments can be trusted."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.errors import TableError, counted
from diffsep.notices import Notice
from diffsep.samples.clusters import with_clusters_weighed
from diffsep.samples.collinearity import without_related
from diffsep.samples.copies import without_copies
from diffsep.samples.counts import as_log_rates, count_columns
from diffsep.samples.covariates import with_covariates_removed
from diffsep.samples.fixed import with_stand_ins
from diffsep.samples.flat import without_flat_columns
from diffsep.samples.gaps import with_gaps_filled, without_empty_rows
from diffsep.samples.outliers import without_outliers
from diffsep.samples.probing import filled, probe_rows
from diffsep.samples.samples import Environment, Samples
from diffsep.samples.scales import on_chosen_scales, with_binary_marked
from diffsep.samples.series import timed, with_lags, with_memory_weighed


def prepare(
    samples: Samples, *, keep_outliers: bool, scaled: Callable[[Samples], Samples] | None = None
) -> tuple[Samples, Samples]:
    """A description of every variable, for the result; and the rows and columns that can be fitted.

    If the second says that it cannot be fitted, a notice gives the cause. A survey chooses the scales once
    for all its conditions, and gives the step that applies them as `scaled`.
    """
    if samples.is_prepared:  # a subsample, whose columns may have become flat
        fitted = _through(samples, without_flat_columns, with_stand_ins)
    else:
        fitted = _through(
            samples,
            without_empty_rows,
            without_copies,
            timed,
            without_flat_columns,
            without_related,
            with_binary_marked,
            scaled or _on_scales,
        )
        are_counts = fitted.environments[0].errors is not None
        if fitted.transforms and not are_counts:  # a table may hold a column beside its logarithm
            fitted = _through(fitted, without_related)
        if not keep_outliers and not are_counts:  # a count's score has no wild values
            fitted = _through(fitted, without_outliers, without_flat_columns)
        fitted = _through(fitted, _as_independent_rows, with_stand_ins)
    fitted = replace(fitted, is_prepared=True) if fitted.can_fit else _unfit(fitted)
    return _with_every_variable(fitted, samples), fitted


def _through(samples: Samples, *steps: Callable[[Samples], Samples]) -> Samples:
    """Take these steps for as long as there is something to fit."""
    for step in steps:
        if samples.can_fit:
            samples = step(samples)
    return samples


def _on_scales(samples: Samples) -> Samples:
    counts = count_columns(samples)
    return as_log_rates(samples, counts) if counts.any() else on_chosen_scales(samples)


def _as_independent_rows(samples: Samples) -> Samples:
    """Lagged copies come first, as they help to predict gaps. Rows with gaps cannot be mixed."""
    samples, weights = with_lags(samples)
    return _through(
        samples,
        with_gaps_filled,
        with_covariates_removed,
        with_clusters_weighed,
        partial(with_memory_weighed, weights=weights),
    )


def _unfit(samples: Samples) -> Samples:
    """Samples in which no edges can be sought, with a notice that says why."""
    fewest, short = GUIDED.prepare.fewest_rows, min(samples.environments, key=lambda own: own.n)
    if short.n < fewest:
        cause = f"{short.label} has {counted(short.n, 'row')}, and edges need {fewest}"
        notice = Notice("few-rows", f"No edges were sought: {cause}.")
    else:
        notice = Notice("few-columns", "No edges were sought: fewer than two columns can be compared.")
    if samples.rows is None:  # and so there is nothing to rank either
        raise TableError(notice.message)
    return samples.having((replace(own, rows=filled(own.cells)) for own in samples.environments), notice)


def _with_every_variable(fitted: Samples, read: Samples) -> Samples:
    """The fitted samples' sizes and notices, and the spread of each variable, whether fitted or not."""
    if fitted.listed == read.listed:
        return fitted
    scales = dict(zip(fitted.variables, fitted.moments.scale, strict=True))
    rest = [k for k, name in enumerate(read.variables) if name not in scales]
    variances = [
        np.diag(own.covariance)[rest] if own.rows is None else filled(probe_rows(own.rows, rest)).var(axis=0)
        for own in read.environments
    ]
    scales.update(zip((read.variables[k] for k in rest), np.sqrt(np.mean(variances, axis=0)), strict=True))
    names = tuple(sorted(scales))
    summary = np.diag([scales[name] ** 2 for name in names])
    described = (Environment(own.label, own.n, summary=summary, path=own.path) for own in fitted.environments)
    return fitted.having(described, variables=names, listed=read.listed)
