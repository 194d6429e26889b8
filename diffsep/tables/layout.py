"""Finding the table in a file's rows: its header, its index, and rows that are not observations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import mean, median, mode
from typing import Any, NamedTuple

import numpy as np

from diffsep.errors import TableError, counted
from diffsep.notices import Notice
from diffsep.tables.cells import is_missing, is_number, is_word, number
from diffsep.tables.names import text_of
from diffsep.tables.table import Table, default_names, is_unnamed

HEAD_ROWS = 100  # the header is looked for among this many

_SAMPLE_ROWS = 7
_SAMPLE_COLUMNS = 40
_MEASURE = r"[kcmµμunp]?(?:g|m|l|L|s|M|mol|Hz|Pa|V|W|J)[23²³]?|dL|dl|min|h|yrs?|°?C|%|ppm|mmHg|a\.?u\.?|I?U"
_UNIT = re.compile(rf"[(\[].*[)\]]|-|(?:{_MEASURE})(?:/(?:{_MEASURE}))*")
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|median)s?:?", re.IGNORECASE)
# These can name an observation too, so they count only beside one of the above.
_SPREAD = re.compile(r"(s\.?d\.?|std|stdev|sem?|cv|var|variance|n|count|min|max)(imum)?:?", re.IGNORECASE)
_MOST_SUMMARY_ROWS = 8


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

    def merit(row: Row) -> float:
        """A comment, or a row wider than the body, loses to a header but still beats a title."""
        cells = row.cells[:_SAMPLE_COLUMNS]
        is_doubtful = not is_blank(cells[width:]) or str(cells[0]).startswith("# ")
        return min(names(row), width) - 1.5 * is_doubtful

    best = 0
    for k in range(1, first):
        gain = merit(head[k]) - merit(head[best])
        after_gap = head[k].line > head[k - 1].line + 1
        is_units = _is_units(head[k].cells) and names(head[best]) >= max(2, len(numeric) - 1)
        if (gain > 0 or (gain == 0 and after_gap)) and not is_units:
            best = k
    if first == 0 or (names(head[best]) < 2 and not _heads(head[best], head[first], numeric)):
        return _numeric_header(head[first:], title, transposed)

    header = head[best]
    if header.cells[0] == "#" and len(header.cells) == len(head[first].cells) + 1:  # as numpy.savetxt writes
        header = Row(header.line, header.cells[1:])
    layout = _below(header, head, title)
    under = head[best + 1]
    words = [under.cells[k] for k in numeric if k < len(under.cells) and is_word(under.cells[k])]
    if transposed or numbers(under) or len(words) < 2:
        return layout
    if _is_units(words) or names(under) < names(head[best]):
        message = f"Skipped {line_word} {under.line} of {title}, under the header: it holds no numbers."
        return Layout(header, under.line + 1, (Notice("skipped", message, rows=(str(under.line),)),))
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
        or _stands_apart(cells, [row.cells for row in rows[1:]])
        or (not transposed and any(map(is_word, cells)))
    ):
        return _below(top, rows, title)
    if not transposed and any(map(is_word, cells)):
        raise TableError(f"{title} has no header. Add a first row that names the columns.")
    message = f"{title} has no header, so its columns are named X0, X1, ..."
    notices = () if transposed else (Notice("no-header", message),)
    return Layout(Row(0, default_names(len(top.cells))), top.line, notices)


def _stands_apart(top: Sequence[Any], body: Sequence[Sequence[Any]]) -> bool:
    """Whether in every column the top number is far from those below, or has far fewer digits."""

    def differs(cell: Any, below: Sequence[Any]) -> bool:
        value, values = number(cell, "."), [v for other in below if (v := number(other, ".")) is not None]
        if value is None or len(values) < _SAMPLE_ROWS:
            return False
        is_far = abs(value - median(values)) > 2 * (max(values) - min(values))
        return is_far or (round(value, 1) == value and mean(round(v, 2) != v for v in values) > 0.8)

    return len(top) > 1 and all(
        differs(cell, [row[k] for row in body if k < len(row)]) for k, cell in enumerate(top)
    )


def without_unnamed(table: Table) -> Table:
    """Make an unnamed first column the index, and leave out other unnamed columns."""
    unnamed = [k for k, name in enumerate(table.names) if is_unnamed(name)]
    if not unnamed:
        return table
    filled = [k for k in unnamed if not all(map(is_missing, table.column(k)))]
    kept = sorted(set(range(len(table.names))) - set(unnamed))
    if filled and filled[0] < min(kept, default=len(table.names)):
        ids = np.asarray(table.column(filled.pop(0)))
        table = replace(table, ids=ids)
        if ids.dtype.kind == "f" and (np.round(ids) < ids).any():
            message = f"The first column of {table.title} has no name, so it was taken as row ids."
            table = replace(table, notices=(*table.notices, Notice("unnamed", message)))
    if filled:
        message = f"Left out {counted(filled, 'column')} with no name in {table.title}."
        table = replace(table, notices=(*table.notices, Notice("unnamed", message)))
    return table.keeping(kept)


def without_totals(table: Table) -> Table:
    """Leave out the rows of totals or means with which a spreadsheet often ends."""
    count, is_sure = table.n, False
    while count > max(2, table.n - _MOST_SUMMARY_ROWS):
        is_summary = _is_labelled(table, count - 1, _SUMMARY) or _is_sum(table, count - 1)
        if not (is_summary or _is_labelled(table, count - 1, _SPREAD)):
            break
        count, is_sure = count - 1, is_sure or is_summary
    if not is_sure or table.lines is None:
        return table
    lines = tuple(map(str, table.lines[count:]))
    message = (
        f"Skipped {table.line_word} {' and '.join(lines)} of {table.title}: a summary of the rows above."
    )
    return replace(
        table,
        n=count,
        columns=[column[:count] for column in map(table.column, range(len(table.names)))],
        ids=None if table.ids is None else table.ids[:count],
        lines=table.lines[:count],
        notices=(*table.notices, Notice("skipped", message, rows=lines)),
    )


def _is_labelled(table: Table, row: int, labels: re.Pattern[str]) -> bool:
    """Whether a row has one of these labels, unlike any row above it."""
    columns = [table.column(k) for k in range(min(len(table.names), _SAMPLE_COLUMNS))]
    return any(
        isinstance(column[row], str)
        and labels.fullmatch(column[row].strip())
        and column[row] not in list(column[:row])
        for column in [*columns, *([] if table.ids is None else [table.ids])]
    )


def _is_sum(table: Table, row: int) -> bool:
    columns = [table.column(k) for k in range(min(len(table.names), _SAMPLE_COLUMNS))]
    numeric = [c for k, c in enumerate(columns) if table.is_numeric(k) and c[row] and np.isfinite(c[row])]
    with np.errstate(all="ignore"):
        return (
            len(numeric) >= 2
            and all(abs(np.nansum(column[:row]) / column[row] - 1) < 1e-4 for column in numeric)
            and any((abs(column[:row]) < abs(column[row]) / 2).all() for column in numeric)
        )
