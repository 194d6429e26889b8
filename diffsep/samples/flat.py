"""Columns that hardly vary, or are nearly empty, whose slopes would rest on a few rows."""

from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags
from diffsep.constants.guided import GUIDED
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.samples.samples import Environment, Samples


def without_flat_columns(samples: Samples) -> Samples:
    """Leave out columns that hardly vary in both environments. One that does so in one counts as fixed."""
    samples = _without_scarce(samples)
    flat = np.array([_is_flat(environment, len(samples.variables)) for environment in samples.environments])
    held = np.array(
        [[samples.fixed.get(name) == side for name in samples.variables] for side in (1, 2)], bool
    )
    if not (flat & ~held).any():
        return samples
    named = samples.named((flat & ~held).any(axis=0))
    message = (
        f"Not fitted, having fewer than {GUIDED.prepare.fewest_varying} values off the median in a table: "
        f"{listing(named)}. No edge of theirs is reported."
    )
    flat |= held
    fixed = {samples.variables[k]: int(side) + 1 for side, k in np.argwhere(flat)}
    gone = [samples.variables[k] for k in np.flatnonzero(flat.all(axis=0))]
    return replace(samples, fixed=fixed).without(gone, Notice("flat", message, named))


def _without_scarce(samples: Samples) -> Samples:
    """A column that one table hardly recorded still varies there unseen, so it is left out of both."""
    fewest, scarce = GUIDED.prepare.fewest_varying, np.zeros(len(samples.variables), dtype=np.bool_)
    for rows in (own.rows for own in samples.environments if own.rows is not None):
        gappy = np.flatnonzero(np.isnan(rows[:fewest]).any(axis=0))
        scarce[gappy] |= np.sum(~np.isnan(rows[:, gappy]), axis=0) < fewest
    if not (names := samples.named(scarce)):
        return samples
    message = f"Not fitted, having fewer than {fewest} recorded cells in a table: {listing(names)}."
    return samples.without(names, Notice("empty", message, names))


def _is_flat(environment: Environment, width: int) -> Flags:
    flat, fewest = np.zeros(width, dtype=np.bool_), GUIDED.prepare.fewest_varying
    if environment.rows is not None:
        # Most columns show enough different values in their first rows.
        head = np.sort(environment.rows[: 2 * fewest + 1], axis=0)
        for k in np.flatnonzero(np.sum(np.diff(head, axis=0) > 0, axis=0) < fewest):
            cells = environment.rows[:, k]
            cells = cells[~np.isnan(cells)]
            flat[k] = np.sum(cells != np.median(cells)) < fewest
    return flat
