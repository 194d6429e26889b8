"""From chosen variables to two environments of finite numbers that can be compared."""

from collections.abc import Callable, Sequence

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.errors import LimitError, OptionError, TableError, option
from diffsep.notices import Notice
from diffsep.samples.codes import blank_codes
from diffsep.samples.fixed import is_constant, ranges
from diffsep.samples.samples import Environment
from diffsep.samples.variables import Variables

MAX_VARIABLES = 5_000
MAX_CELLS = 500_000_000
MAX_MAGNITUDE = 1e70  # and its inverse for a spread, so that a product of two variances stays finite

# Each with the value that a cell must exceed.
TRANSFORMS: dict[str, tuple[Callable[..., Floats], int]] = {"log": (np.log, 0), "log1p": (np.log1p, -1)}

_CHUNK_CELLS = 1 << 20


def keep_top(variables: Variables, count: int, transform: str | None) -> None:
    """Keep the numeric columns whose variance within the tables is largest, after the transform."""
    names = sorted(name for name in variables.positions if name not in variables.categories)
    if len(names) <= count:
        return
    variances = np.array([_variances(variables, side, names, transform) for side in (0, 1)])
    # A column that is constant in one table can have no edge, so it ranks last.
    ranked = np.lexsort((-variances.mean(axis=0), (variances == 0).any(axis=0)))
    rest = {names[k] for k in ranked[count:]}
    message = f"Kept the {count:,} most variable of {len(names):,} numeric columns."
    variables.notices.append(Notice("top", message))
    variables.positions = {name: pair for name, pair in variables.positions.items() if name not in rest}


def _variances(variables: Variables, side: int, names: Sequence[str], transform: str | None) -> Floats:
    """A column that the transform cannot take ranks first, so that it is refused and not passed over."""
    table = variables.tables[side]
    if table.summary is not None:
        return np.diag(table.summary)[[variables.positions[name][side] for name in names]]
    step, found = max(1, _CHUNK_CELLS // table.n), []
    for start in range(0, len(names), step):
        rows = variables.matrix(side, names[start : start + step])
        low, high = np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)
        missing = np.isnan(rows)
        with np.errstate(all="ignore"):
            if transform:
                TRANSFORMS[transform][0](rows, out=rows)
            variance = (
                np.ma.array(rows, mask=missing).var(axis=0).filled(np.inf)
                if missing.any()
                else rows.var(axis=0)
            )
        found.append(np.where(low < high, np.nan_to_num(variance, nan=np.inf, posinf=np.inf), 0))
    return np.concatenate(found)


def gather(variables: Variables, transform: str | None) -> list[Environment]:
    """The variables' numbers, in the order of their sorted names, once they are checked and transformed."""
    names = sorted(variables.positions)
    _require_size(variables)
    environments = [_environment(variables, side, names) for side in (0, 1)]
    low, high = ranges(environments)

    def refuse(columns: Flags, is_faulty: Callable[[Floats], Flags], complaint: str) -> None:
        """Name the first faulty cell of the first column marked in `columns`, which has shape (2, p)."""
        for side, k in np.argwhere(columns)[:1]:
            cells = environments[side].cells[:, k]
            row = int(np.argmax(is_faulty(cells)))
            place = variables.tables[side].place(row, variables.positions[names[k]][side])
            raise TableError(f"{place}: {cells[row]:g} {complaint}")

    refuse(np.isinf(low) | np.isinf(high), np.isinf, "is not a finite number. Mend the cell, or empty it.")
    if blank_codes(variables, names, environments, low, high):
        low, high = ranges(environments)
    if transform:
        if any(environment.rows is None for environment in environments):
            raise OptionError(f"A covariance matrix has no cells for {option('transform')} to change.")
        function, floor = TRANSFORMS[transform]
        chosen = np.array([name not in variables.categories for name in names])
        chosen &= ~is_constant(low, high).all(axis=0)
        lowest = np.fmin.reduce(low[:, chosen], axis=None, initial=np.inf)
        advice = "Use log1p for counts with zeros" if lowest == 0 else "Use no transform"
        refuse(
            (low <= floor) & chosen,
            lambda column: column <= floor,
            f"has no {transform}. {advice}, or leave the column out with {option('exclude')}.",
        )
        for environment in environments:
            function(environment.rows, out=environment.rows, where=chosen)
        low, high = ranges(environments)
    constant = is_constant(low, high)
    large = (np.maximum(-low, high) > MAX_MAGNITUDE) & ~constant.all(axis=0)
    for side, k in np.argwhere(large | ((high < low + 1 / MAX_MAGNITUDE) & ~constant))[:1]:
        raise TableError(
            f"{variables.tables[side].title}, column {names[k]!r}: the values are too "
            f"{'large' if large[side, k] else 'small'} to compute with. Change the column's units."
        )
    return environments


def _require_size(variables: Variables) -> None:
    count = len(variables.positions)
    advice = f"Choose some with {option('columns')}, or the most variable with {option('top')}."
    if count > MAX_VARIABLES:
        raise LimitError(f"{count:,} variables are past the limit of {MAX_VARIABLES:,}. {advice}")
    for table in variables.tables:
        if table.summary is None and table.n * count > MAX_CELLS:
            raise LimitError(f"{table.title} is past the limit of {MAX_CELLS:,} cells. {advice}")


def _environment(variables: Variables, side: int, names: Sequence[str]) -> Environment:
    table = variables.tables[side]
    if table.summary is None:
        return Environment(
            table.label, table.n, variables.matrix(side, names), table.row_ids, path=table.path
        )
    positions = [variables.positions[name][side] for name in names]
    return Environment(table.label, table.n, summary=table.summary[np.ix_(positions, positions)])
