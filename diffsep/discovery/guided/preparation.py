"""The first step: from samples as they were read to rows whose moments can be trusted."""

from dataclasses import replace

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.errors import TableError, counted
from diffsep.notices import Notice
from diffsep.samples.collinearity import without_related
from diffsep.samples.fixed import with_stand_ins
from diffsep.samples.flat import without_flat_columns
from diffsep.samples.gaps import with_gaps_filled, without_empty_rows
from diffsep.samples.outliers import without_outliers
from diffsep.samples.probing import filled, probe_rows
from diffsep.samples.samples import Environment, Samples


def prepare(samples: Samples, *, keep_outliers: bool) -> tuple[Samples, Samples]:
    """A description of every variable, for the result; and the rows and columns that can be fitted.

    If the second says that it cannot be fitted, a notice gives the cause.
    """
    steps = [
        without_empty_rows,
        without_flat_columns,
        without_related,
        *([] if keep_outliers else [without_outliers, without_flat_columns]),
        with_gaps_filled,
        with_stand_ins,
    ]
    fitted = samples
    for step in steps:
        if fitted.can_fit:
            fitted = step(fitted)
    if not fitted.can_fit:
        fitted = _unfit(fitted)
    return _with_every_variable(fitted, samples), fitted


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
