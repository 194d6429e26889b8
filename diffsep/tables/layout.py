"""Finding the table in a file's rows: its header, its index, and rows that are not observations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from diffsep.errors import TableError
from diffsep.tables.cells import is_missing, is_number, is_word, number, text_of
from diffsep.tables.samples import Notice
from diffsep.tables.table import Table, counted, default_names, is_unnamed

HEAD_ROWS = 100  # the header is looked for among this many

_SAMPLE_ROWS = 7
_SAMPLE_COLUMNS = 40
_UNIT = re.compile(r"[(\[].*[)\]]")
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average)s?:?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]


class Layout(NamedTuple):
    """The header, whose line is 0 where the file has none, and the line on which the body starts."""

    header: Row
    start: int
    notices: tuple[Notice, ...] = ()


def is_blank(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def find_layout(head: Sequence[Row], title: str, *, line_word: str, transposed: bool) -> Layout:
    """Find the header among the first rows that are not blank.

    The last of them show which columns hold numbers. The header is the row with most names above the first
    row of numbers; the rest up there are titles.
    """
    if not head:
        raise TableError(f"{title} is empty.")
    sample = [row.cells[:_SAMPLE_COLUMNS] for row in head[len(head) // 2 :][-_SAMPLE_ROWS:]]
    width = mode(map(len, sample))
    sample = [cells for cells in sample if len(cells) == width]
    numeric = [k for k, cells in enumerate(zip(*sample, strict=True)) if _mostly_numbers(cells)]
    filled = max(sum(not is_missing(cell) for cell in cells) for cells in sample)

    def numbers(row: Row) -> int:
        return sum(k < len(row.cells) and is_number(row.cells[k]) for k in numeric)

    def names(row: Row) -> int:
        cells = row.cells[:_SAMPLE_COLUMNS]
        return len({text_of(cell) for cell in cells if is_word(cell)}) - numbers(row)

    if not numeric:
        header = next((row for row in head if names(row) >= max(2, filled - 1)), head[0])
        return _below(header, head, title)

    first = next((k for k, row in enumerate(head) if 2 * numbers(row) > len(numeric)), len(head) - 1)
    best = 0
    for k in range(1, first):
        gain = names(head[k]) - names(head[best])
        after_gap = head[k].line > head[k - 1].line + 1
        if (gain > 0 or (gain == 0 and after_gap)) and not _is_units(head[k].cells):
            best = k
    if first == 0 or (names(head[best]) < 2 and not _heads(head[best], head[first], numeric)):
        return _numeric_header(head[first:], title, transposed)

    layout = _below(head[best], head, title)
    under = head[best + 1]
    words = [under.cells[k] for k in numeric if k < len(under.cells) and is_word(under.cells[k])]
    if transposed or numbers(under) or len(words) < 2:
        return layout
    if _is_units(words) or names(under) < names(head[best]):
        message = f"Skipped {line_word} {under.line} of {title}, under the header: it holds no numbers."
        return Layout(head[best], under.line + 1, (Notice("skipped", message, rows=(str(under.line),)),))
    return layout


def _mostly_numbers(cells: Sequence[Any]) -> bool:
    balance = sum(1 if is_number(cell) else -1 for cell in cells if not is_missing(cell))
    return balance > 0


def _is_units(cells: Sequence[Any]) -> bool:
    return 2 * sum(_UNIT.fullmatch(text_of(cell)) is not None for cell in cells) > len(cells)


def _heads(row: Row, body: Row, numeric: Sequence[int]) -> bool:
    """Whether a row with a single name is still a header, as in "x,x" or "x", and not a title."""
    filled = sum(not is_blank([cell]) for cell in row.cells)
    return filled >= min(len(numeric), 2) and len(row.cells) >= len(body.cells) - 1


def _below(header: Row, head: Sequence[Row], title: str) -> Layout:
    following = next((row for row in head if row.line > header.line), None)
    if following is None:
        raise TableError(f"{title} has a header but no rows.")
    return Layout(header, following.line)


def _numeric_header(rows: Sequence[Row], title: str, transposed: bool) -> Layout:
    """The first row is mostly numbers: are they names, such as years or wavelengths, or data?"""
    top = rows[0]
    cells = top.cells[:_SAMPLE_COLUMNS]
    values = [value for cell in cells if (value := number(cell, ".")) is not None]
    steps = {after - before for before, after in pairwise(values)}
    below = [number(cell, ".") for row in rows[1:3] for cell in row.cells[:_SAMPLE_COLUMNS]]
    fractions = sum(value is not None and not value.is_integer() for value in below)
    whole = all(text_of(cell).isdigit() for cell in cells if is_number(cell))
    if len(set(values)) == len(values) and (
        (whole and (steps == {1} or fractions >= 1.5 * len(values) > 0 or is_blank(cells[:1])))
        or (len(values) >= 8 and min(steps) > 0)
        or (not transposed and any(map(is_word, cells)))
    ):
        return _below(top, rows, title)
    if not transposed and any(map(is_word, cells)):
        raise TableError(f"{title} has no header. Add a first row that names the columns.")
    message = f"{title} has no header, so its columns are named X0, X1, ..."
    notices = () if transposed else (Notice("no-header", message),)
    return Layout(Row(0, default_names(len(top.cells))), top.line, notices)


def without_unnamed(table: Table) -> Table:
    """Make an unnamed first column the index, and leave out other unnamed columns."""
    unnamed = [k for k, name in enumerate(table.names) if is_unnamed(name)]
    if not unnamed:
        return table
    filled = [k for k in unnamed if not all(map(is_missing, table.column(k)))]
    kept = sorted(set(range(len(table.names))) - set(unnamed))
    if filled and filled[0] < min(kept, default=len(table.names)):
        table = replace(table, ids=np.asarray(table.column(filled.pop(0))))
    if filled:
        message = f"Left out {counted(filled, 'column')} with no name in {table.title}."
        table = replace(table, notices=(*table.notices, Notice("unnamed", message)))
    return table.keeping(kept)


def without_totals(table: Table) -> Table:
    """Leave out the rows of totals or means with which a spreadsheet often ends."""
    count = table.n
    while count > max(2, table.n - 3) and _is_summary(table, count - 1):
        count -= 1
    if count == table.n or table.lines is None:
        return table
    lines = tuple(map(str, table.lines[count:]))
    message = f"Skipped {table.line_word} {' and '.join(lines)} of {table.title}: a total or a mean."
    return replace(
        table,
        n=count,
        columns=[column[:count] for column in map(table.column, range(len(table.names)))],
        ids=None if table.ids is None else table.ids[:count],
        lines=table.lines[:count],
        notices=(*table.notices, Notice("skipped", message, rows=lines)),
    )


def _is_summary(table: Table, row: int) -> bool:
    """Whether a row is labelled as a summary, unlike any above it, or is the sum of those above."""
    columns = [table.column(k) for k in range(min(len(table.names), _SAMPLE_COLUMNS))]
    for column in [*columns, *([] if table.ids is None else [table.ids])]:
        label = column[row]
        if isinstance(label, str) and _SUMMARY.fullmatch(label.strip()) and label not in list(column[:row]):
            return True
    numeric = [c for k, c in enumerate(columns) if table.is_numeric(k) and c[row] and np.isfinite(c[row])]
    with np.errstate(all="ignore"):
        return (
            len(numeric) >= 2
            and all(abs(np.nansum(column[:row]) / column[row] - 1) < 1e-4 for column in numeric)
            and any((abs(column[:row]) < abs(column[row]) / 2).all() for column in numeric)
        )
