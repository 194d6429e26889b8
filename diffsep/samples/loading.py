"""From what the user brings to two aligned, checked samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from diffsep.errors import LimitError, OptionError, listing
from diffsep.notices import Notice
from diffsep.samples.alignment import align
from diffsep.samples.collinearity import refuse_collinear
from diffsep.samples.fixed import with_stand_ins
from diffsep.samples.samples import Environment, Samples
from diffsep.samples.screening import Screen, keep_top
from diffsep.samples.variables import Variables, leave_out_bookkeeping, read_cells
from diffsep.tables.options import TableOptions, checked_options, listed_names
from diffsep.tables.reshaping import refuse_variables_in_rows
from diffsep.tables.sources import read_tables


def load_samples(
    first: Any,
    second: Any = None,
    *,
    categorical: Sequence[str] | None = None,
    **options: Unpack[TableOptions],
) -> Samples:
    """Read two tables, align their columns by name, and check their numbers.

    Parameters
    ----------
    first, second
        Paths, data frames, arrays, AnnData or `Covariance`. `first` alone is a table to split with `by`, a
        workbook of two sheets, or a `Samples`, which is returned as it is.
    categorical
        None for a method that needs numbers: text columns are left out. Otherwise text columns are
        categories, and so are the numeric columns named here.
    **options
        See `TableOptions`.

    Raises
    ------
    TableError, OptionError, LimitError
        With the cause and, for a cell, its place.
    """
    options = checked_options(options)
    if isinstance(first, Samples):
        if second is not None or options:
            raise OptionError(
                "These samples are already read, so they take no second table and no table options."
            )
        return first
    try:
        return _load(
            first, second, None if categorical is None else listed_names("categorical", categorical), options
        )
    except MemoryError:
        raise LimitError("The tables do not fit in memory. Use fewer rows or columns.") from None


def _load(first: Any, second: Any, categorical: Sequence[str] | None, options: TableOptions) -> Samples:
    tables = read_tables(first, second, options)
    columns, exclude, by = options.get("columns"), options.get("exclude"), options.get("by")
    if by is not None:  # it is no variable, and naming it does no harm
        columns, exclude, categorical = (_without(by, names) for names in (columns, exclude, categorical))
    elif columns is None and not options.get("transpose"):
        refuse_variables_in_rows(*tables)
    positions, unmatched = align(*tables, columns, exclude or ())
    notices = [*dict.fromkeys(tables[0].notices + tables[1].notices), *unmatched]
    variables = Variables(tables, positions, notices=notices)
    read_cells(variables, categorical=categorical, asked=columns is not None, decimal=options.get("decimal"))
    if columns is None:
        leave_out_bookkeeping(variables)
    transform = None if options.get("transform") == "none" else options.get("transform")
    if top := options.get("top"):
        keep_top(variables, top, transform)

    recorded = replace(variables, positions=dict(variables.positions))
    screen = Screen(variables, transform)
    names, fixed, environments = screen.names, screen.fixed, screen.environments
    categories = {
        name: _compact(variables.categories[name], k, environments)
        for k, name in enumerate(names)
        if name in variables.categories
    }
    for side, table in enumerate(tables):
        numeric = [k for k, name in enumerate(names) if name not in categories]
        varying = [k for k in numeric if fixed.get(names[k]) != side + 1]
        refuse_collinear(environments[side], names, varying, table.title)
        constant = sorted(set(numeric) - set(varying))
        environments[side] = with_stand_ins(environments[side], constant, environments[1 - side])
        if held := tuple(name for name in variables.positions if fixed.get(name) == side + 1):
            message = (
                f"Fixed at one value in {table.label}, as by an intervention: {listing(held)}. The edges of "
                "a fixed variable cannot be compared, so none is reported."
            )
            variables.notices.append(Notice("fixed", message, held))
    return Samples(
        tuple(names),
        tuple(variables.positions),
        (environments[0], environments[1]),
        categories,
        fixed,
        tuple(variables.notices),
        options,
        recorded=recorded,
    )


def _without(by: str, names: Sequence[str] | None) -> Sequence[str] | None:
    return None if names is None else [name for name in names if name != by]


def _compact(levels: Sequence[str], column: int, environments: Sequence[Environment]) -> tuple[str, ...]:
    """Keep only the levels that occur in the rows that are left, and number them anew."""
    codes = [environment.rows[:, column] for environment in environments if environment.rows is not None]
    used = np.unique(np.concatenate(codes))
    for cells in codes:
        cells[:] = np.searchsorted(used, cells)
    return tuple(levels[int(code)] for code in used)
