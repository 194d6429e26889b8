"""From what the user brings to two aligned, checked samples."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, cast

import numpy as np

from diffsep.errors import LimitError, OptionError, listing, require_choice, require_whole
from diffsep.tables.cells import text_of
from diffsep.tables.collinearity import refuse_collinear
from diffsep.tables.fixed import with_stand_ins
from diffsep.tables.names import align
from diffsep.tables.reshaping import refuse_variables_in_rows
from diffsep.tables.samples import Environment, Notice, Samples, TableOptions
from diffsep.tables.screening import TRANSFORMS, Screen, keep_top
from diffsep.tables.sources import read_tables
from diffsep.tables.table import option
from diffsep.tables.variables import Variables, leave_out_bookkeeping, read_cells

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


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
    options = _checked(options)
    if isinstance(first, Samples):
        if second is not None or options:
            raise OptionError(
                "These samples are already read, so they take no second table and no table options."
            )
        return first
    try:
        return _load(
            first, second, None if categorical is None else _names("categorical", categorical), options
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
    if top := options.get("top"):
        keep_top(variables, top, options.get("transform"))

    screen = Screen(variables, options.get("transform"))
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


def _checked(given: Mapping[str, Any]) -> TableOptions:
    """The options that were given, as plain lists, strings and numbers."""
    for key in given:
        require_choice("option", key, TableOptions.__annotations__)
    options = {key: given[key] for key in TableOptions.__annotations__ if given.get(key) is not None}
    for key in options.keys() & {"columns", "exclude", "groups", "sheet"}:
        options[key] = _names(key, options[key])
    if "by" in options:
        options["by"] = options["by"].strip() if isinstance(options["by"], str) else text_of(options["by"])
    if "groups" in options and (len(options["groups"]) != 2 or "by" not in options):
        raise OptionError(f"{option('groups')} must name two values of the column given as {option('by')}.")
    if "transpose" in options:
        if options["transpose"] not in (True, False):
            raise OptionError(f"transpose must be True or False, not {options['transpose']!r}.")
        options["transpose"] = bool(options["transpose"])
    if "transform" in options:
        require_choice("transform", options["transform"], TRANSFORMS)
    if "top" in options:
        require_whole("top", options["top"], 2)
        options["top"] = int(options["top"])
    if "separator" in options:
        separator = options["separator"] = _SEPARATOR_NAMES.get(
            str(options["separator"]), options["separator"]
        )
        if not (isinstance(separator, str) and len(separator) == 1 and separator in "\t ,;|:^~!/&*#@"):
            raise OptionError(f"The separator must be one punctuation mark, tab or space, not {separator!r}.")
    if options.get("decimal", ".") not in (".", ","):
        raise OptionError(f"The decimal mark must be '.' or ',', not {options['decimal']!r}.")
    try:
        "a".encode(options.get("encoding", "utf-8"))
    except (LookupError, TypeError, ValueError):
        raise OptionError(f"Unknown encoding {options['encoding']!r}. Try utf-8, cp1250 or gbk.") from None
    return cast(TableOptions, {key: value for key, value in options.items() if value or key == "columns"})


def _names(key: str, value: object) -> list[str]:
    if isinstance(value, str | numbers.Real):
        value = [value]
    if not isinstance(value, Iterable):
        raise OptionError(f"{key} must be a name or a list of names, not {value!r}.")
    names = [name.strip() if isinstance(name, str) else text_of(name) for name in value]
    return sorted(names) if isinstance(value, set | frozenset) else names
