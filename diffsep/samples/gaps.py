"""Incomplete rows: the moments that make the observed cells most likely, found by EM."""

from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.errors import counted, listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import inverse
from diffsep.samples.probing import filled, probe_rows, standardised
from diffsep.samples.samples import Environment, Samples

_BATCH_CELLS = 1 << 22


def without_empty_rows(samples: Samples) -> Samples:
    """A row in which no variable was recorded says nothing."""
    if not samples.variables:
        return samples
    environments = list(samples.environments)
    for side, own in enumerate(environments):
        if own.rows is not None and np.isnan(own.rows[:, 0]).any():
            environments[side] = own.take(np.flatnonzero(~np.isnan(own.rows).all(axis=1)))
    return samples.having(environments) if all(own.n for own in environments) else samples


def with_gaps_filled(samples: Samples) -> Samples:
    """Predict each empty cell from the rest of its row. The moments allow for the doubt that remains."""
    masks = [None if own.rows is None else np.isnan(own.rows) for own in samples.environments]
    found = [
        (mask, own)
        for mask, own in zip(masks, samples.environments, strict=True)
        if mask is not None and mask.any()
    ]
    if not found:
        return samples
    names = samples.named(np.any([mask.any(axis=0) for mask, _ in found], axis=0))
    amounts = " and ".join(
        f"{counted(int(mask.any(axis=1).sum()), 'incomplete row')} of {own.label}" for mask, own in found
    )
    message = (
        f"Used {amounts}, with gaps in {listing(names)}. This assumes that whether a cell is empty does not "
        "depend on its own value."
    )
    return samples.having(
        (
            own if mask is None or not mask.any() else _completed(own, mask)
            for mask, own in zip(masks, samples.environments, strict=True)
        ),
        Notice("gaps", message, names),
    )


def _completed(environment: Environment, gaps: Flags) -> Environment:
    rows = filled(environment.cells)
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread[spread == 0] = 1
    width = len(centre)
    # Covariates help to predict a cell, and may be why it is empty.
    known = (
        np.empty((environment.n, 0))
        if environment.covariates is None
        else standardised(environment.covariates)
    )
    standard = np.hstack([(environment.cells - centre) / spread, known])
    mean, precision = _fit(probe_rows(standard, range(standard.shape[1])))
    predicted, doubt = _expect(standard, mean, precision)
    coverage = 1 - gaps.mean()
    return replace(
        environment,
        rows=np.asfortranarray(np.where(gaps, predicted[:, :width] * spread + centre, rows)),
        gaps=gaps,
        shortfall=doubt[:width, :width] * np.outer(spread, spread),
        worth=environment.worth * coverage**2,  # a slope needs both of its cells
    )


def _fit(rows: Floats) -> tuple[Floats, Floats]:
    """The mean and the precision matrix of standardised rows with gaps."""
    n, width = rows.shape
    # Without a ridge, many columns would predict each other perfectly by chance.
    ridge = GUIDED.prepare.gap_ridge * (width / n) ** 2 * np.eye(width)
    predicted, doubt = filled(rows), np.diag(np.isnan(rows).mean(axis=0))
    for _ in range(GUIDED.prepare.most_rounds):
        mean = predicted.mean(axis=0)
        centred = predicted - mean
        precision = inverse(centred.T @ centred / n + doubt + ridge)
        before, (predicted, doubt) = predicted, _expect(rows, mean, precision)
        if np.mean((predicted - before) ** 2) < GUIDED.prepare.settled / n:
            break
    return mean, precision


def _expect(rows: Floats, mean: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """The rows with each gap's expected value, and the mean covariance of what that leaves unknown."""
    missing, width = np.isnan(rows), len(mean)
    centred = np.where(missing, 0, rows - mean)
    pull, counts, doubt = centred @ precision, missing.sum(axis=1), np.zeros(width * width)
    for count in np.unique(counts[counts > 0]).tolist():  # rows with equally many gaps are solved together
        alike = np.flatnonzero(counts == count)
        for batch in np.array_split(alike, 1 + len(alike) * count * count // _BATCH_CELLS):
            columns = np.nonzero(missing[batch])[1].reshape(-1, count)
            cells = columns[:, :, None] * width + columns[:, None, :]
            unknown = inverse(precision.ravel()[cells])
            centred[batch[:, None], columns] = -(unknown @ pull[batch[:, None], columns, None])[..., 0]
            doubt += np.bincount(cells.ravel(), unknown.ravel(), len(doubt))
    return centred + mean, doubt.reshape(width, width) / len(rows)
