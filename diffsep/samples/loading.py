"""From what the user brings to two aligned, checked samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.errors import LimitError, OptionError, TableError, listing, option
from diffsep.notices import Notice
from diffsep.samples.alignment import align, refuse_repeats
from diffsep.samples.codes import without_codes
from diffsep.samples.collinearity import without_related
from diffsep.samples.complete import MIN_ROWS, complete_rows
from diffsep.samples.fixed import with_stand_ins, without_constants
from diffsep.samples.roles import take_roles
from diffsep.samples.samples import Samples
from diffsep.samples.screening import gather, keep_top
from diffsep.samples.variables import Variables, leave_out_bookkeeping, read_cells
from diffsep.tables.options import TableOptions, checked_options, listed_names
from diffsep.tables.reshaping import refuse_variables_in_rows
from diffsep.tables.sources import read_tables
from diffsep.tables.table import Table


def read_samples(first: Any, second: Any = None, **options: Unpack[TableOptions]) -> Samples:
    """Read two tables for the guided method, with every row and gap, and with their covariates.

    The arguments and errors are those of `load_samples`.
    """
    return _samples(first, second, None, checked_options(options), adjusts=True)


def load_samples(
    first: Any,
    second: Any = None,
    *,
    categorical: Sequence[str] | None = None,
    **options: Unpack[TableOptions],
) -> Samples:
    """Read two tables, align their columns by name, and keep complete rows with no exact relations.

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
    for key in ("adjust", "cluster", "lags"):
        if options.get(key):
            raise OptionError(
                f"This method takes the rows as they are. For {option(key)}, use the guided method."
            )
    declared = None if categorical is None else listed_names("categorical", categorical)
    samples = _samples(first, second, declared, options, adjusts=False)
    if isinstance(first, Samples):
        return samples
    assert samples.recorded is not None
    samples = without_related(without_constants(complete_rows(samples, samples.recorded.tables), MIN_ROWS))
    if len(samples.variables) < 2:
        raise _too_few_variables(samples.listed, samples.notices)
    return with_stand_ins(_with_levels_in_use(samples))


def _samples(
    first: Any, second: Any, categorical: Sequence[str] | None, options: TableOptions, *, adjusts: bool
) -> Samples:
    if isinstance(first, Samples):
        if second is not None or options:
            raise OptionError(
                "These samples are already read, so they take no second table and no table options."
            )
        return first
    try:
        return samples_of(read_tables(first, second, options), options, categorical, adjusts=adjusts)
    except MemoryError:
        raise LimitError("The tables do not fit in memory. Use fewer rows or columns.") from None


def samples_of(
    tables: tuple[Table, Table],
    options: TableOptions,
    categorical: Sequence[str] | None = None,
    *,
    adjusts: bool = True,
) -> Samples:
    """What `read_samples` makes of two tables that are already read."""
    codes = [str(code) for code in options.get("missing") or ()]
    tables = without_codes(tables[0], codes), without_codes(tables[1], codes)
    columns, exclude, by = options.get("columns"), options.get("exclude"), options.get("by")
    if by is not None:  # it is no variable, and naming it does no harm
        columns, exclude, categorical = (_without(by, names) for names in (columns, exclude, categorical))
    elif columns is None and not options.get("transpose"):
        refuse_variables_in_rows(*tables)
    positions, unmatched = align(*tables, columns, exclude or ())
    notices = [*dict.fromkeys(tables[0].notices + tables[1].notices), *unmatched]
    variables = Variables(tables, positions, notices=notices)
    if not options.get("top"):
        refuse_repeats(tables, positions)
    roles = take_roles(variables, options, adjusts=adjusts)
    read_cells(variables, categorical=categorical, asked=columns is not None, decimal=options.get("decimal"))
    if columns is None:
        leave_out_bookkeeping(variables, roles.clock)
    transform = None if options.get("transform") == "none" else options.get("transform")
    if top := options.get("top"):
        keep_top(variables, top, transform)
        refuse_repeats(tables, variables.positions)
    if not variables.positions:
        raise _too_few_variables((), variables.notices)
    environments = gather(variables, transform)
    samples = Samples(
        tuple(sorted(variables.positions)),
        tuple(variables.positions),
        (roles.given_to(environments[0], 0), roles.given_to(environments[1], 1)),
        variables.categories,
        notices=tuple(variables.notices),
        options=options,
        recorded=variables,
        adjusted=tuple(roles.covariates),
        cluster=roles.cluster,
        clock=roles.clock,
    )
    return without_constants(samples, GUIDED.prepare.fewest_rows)


def _too_few_variables(names: Sequence[str], notices: Sequence[Notice]) -> TableError:
    remains = f"only {listing(names)}" if names else "none"
    reasons = "".join(f" {notice.message}" for notice in notices)
    return TableError(f"Two variables are needed, but {remains} remains.{reasons}")


def _without(by: str, names: Sequence[str] | None) -> Sequence[str] | None:
    return None if names is None else [name for name in names if name != by]


def _with_levels_in_use(samples: Samples) -> Samples:
    """Keep only the levels that occur in the rows that are left, and number them anew."""
    categories = {}
    for name in sorted(samples.categories):
        codes = [own.cells[:, samples.variables.index(name)] for own in samples.environments]
        used = np.unique(np.concatenate(codes))
        for cells in codes:
            cells[:] = np.searchsorted(used, cells)
        categories[name] = tuple(samples.categories[name][int(code)] for code in used)
    return replace(samples, categories=categories)
