"""Columns that hardly vary, whose slopes would rest on a few rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from diffsep.constants.guided import GUIDED
from diffsep.errors import TableError, listing
from diffsep.notices import Notice
from diffsep.samples.fixed import with_stand_ins
from diffsep.samples.samples import Environment, Samples


def without_flat_columns(samples: Samples) -> Samples:
    """Leave out columns that hardly vary in both environments. One that does so in one counts as fixed."""
    flat = np.array([_is_flat(environment, len(samples.variables)) for environment in samples.environments])
    if not flat.any():
        return samples
    names = np.array(samples.variables, dtype=object)
    named = tuple(names[flat.any(axis=0)])
    for name, side in samples.fixed.items():
        flat[side - 1, samples.variables.index(name)] = True
    cause = f"fewer than {GUIDED.prepare.fewest_varying} values off the median in a table"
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
        head = environment.rows[: 2 * GUIDED.prepare.fewest_varying + 1]
        median = np.sort(head, axis=0)[len(head) // 2]
        suspects = np.sum(head != median, axis=0) < GUIDED.prepare.fewest_varying
        flat[suspects] = (
            np.sum(environment.rows[:, suspects] != median[suspects], axis=0) < GUIDED.prepare.fewest_varying
        )
    return flat


def _with_columns(environment: Environment, columns: NDArray[np.intp]) -> Environment:
    if environment.rows is None:
        return replace(environment, summary=environment.covariance[np.ix_(columns, columns)])
    return replace(environment, rows=environment.rows[:, columns])
