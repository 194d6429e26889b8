"""From the user's one or two arguments to two tables."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diffsep.errors import OptionError, TableError, option
from diffsep.files import located
from diffsep.tables.covariance import with_matrices
from diffsep.tables.formats import open_file
from diffsep.tables.frames import table_of
from diffsep.tables.layout import without_unnamed
from diffsep.tables.options import TableOptions
from diffsep.tables.reshaping import split, transposed
from diffsep.tables.summaries import without_summaries
from diffsep.tables.table import Table

if TYPE_CHECKING:
    from diffsep.tables.workbooks import Workbook


def read_tables(first: Any, second: Any, options: TableOptions) -> tuple[Table, Table]:
    """Two tables, or the two groups or two sheets of one."""
    by, sheets = options.get("by"), list(options.get("sheet") or ())
    if by is not None and second is not None:
        raise OptionError(f"{option('by')} splits one table, but two were given.")
    sources = [first] if second is None else [first, second]
    wanted = 1 if by is not None else 2
    advice = (
        f"Give two tables, or one and the column that splits it, as {option('by')}. "
        "For a model, use --model (Model.load in Python)."
    )
    try:
        opened = [_open(*named, options) for named in zip(sources, *_labels(sources), strict=True)]
    except TableError as error:
        raise (TableError(f"{error} {advice}") if len(sources) < wanted else error) from None
    books = [source for source in opened if not isinstance(source, Table)]
    if len(opened) < wanted and not books:
        raise OptionError(advice)
    if sheets and not books:
        raise OptionError(f"{option('sheet')} is for workbooks, and none was given.")
    if len(opened) < wanted:
        opened, books = opened * 2, books * 2
        sheets = sheets or books[0].choose(2)
    elif len(sheets) == 1:
        sheets *= len(books)
    if sheets and len(sheets) != len(books):
        raise OptionError(f"{option('sheet')} must name {'one sheet' if len(books) == 1 else 'two sheets'}.")

    tables = _tables(opened, sources, sheets, options)
    if by is not None:
        return split(tables[0], by, options.get("groups"))
    if tables[0].label == tables[1].label:
        tables = [replace(table, label=f"{table.label} ({k})") for k, table in enumerate(tables, 1)]
    return tables[0], tables[1]


def read_table(source: Any, label: str, title: str, options: TableOptions) -> Table:
    """One of many tables."""
    return _tables([_open(source, label, title, options)], [source], options.get("sheet") or (), options)[0]


def _tables(
    opened: "Sequence[Table | Workbook]", sources: list[Any], sheets: Sequence[str], options: TableOptions
) -> list[Table]:
    tables = []
    differ, remaining, flip = len(set(sheets)) > 1, iter(sheets), bool(options.get("transpose"))
    for source, given in zip(opened, sources * 2, strict=False):
        if not isinstance(source, Table):
            sheet = next(remaining) if sheets else source.choose(1)[0]
            source = source.table(sheet, named=differ, options=options)
        table = without_unnamed(replace(source, path=os.fsdecode(given) if _is_path(given) else None))
        if not table.n:
            raise TableError(f"{table.title} has no rows.")
        tables.append(table)
    if "layer" in options and not any(n.kind == "layer" for table in tables for n in table.notices):
        raise OptionError(f"{option('layer')} is for AnnData, and none was given.")
    tables = with_matrices(
        tables if flip else list(map(without_summaries, tables)), options.get("covariance")
    )
    return list(map(transposed, tables)) if flip else tables


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _labels(sources: Sequence[Any]) -> tuple[list[str], list[str]]:
    """A short name and a full one for each source. Files of one name get their folders too."""
    titles = [
        os.fsdecode(source) if _is_path(source) else f"table {k}" if len(sources) > 1 else "the table"
        for k, source in enumerate(sources, 1)
    ]
    for depth in (1, 2):
        labels = ["/".join(Path(title).parts[-depth:]) for title in titles]
        if len(set(labels)) == len(labels):
            return labels, titles
    return [Path(title).name for title in titles], titles


def _open(source: Any, label: str, title: str, options: TableOptions) -> "Table | Workbook":
    if _is_path(source):
        return open_file(located(source), label, title, options)
    return table_of(source, label, title, options)
