"""Finding the table in a file's rows: its header and its index."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from statistics import mean, median, mode
from typing import Any, NamedTuple

import numpy as np

from diffsep.errors import TableError, counted, listing, option
from diffsep.notices import Notice
from diffsep.tables.cells import is_missing, is_number, is_word, number
from diffsep.tables.names import stacked_names, text_of
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Table, default_names, is_unnamed

HEAD_ROWS = 100  # the header is looked for among this many

_SAMPLE_ROWS = 7
_SAMPLE_COLUMNS = 40
_MEASURE = r"[kcmµμunp]?(?:g|m|l|L|s|M|mol|Hz|Pa|V|W|J)[23²³]?|dL|dl|min|h|yrs?|°?C|%|ppm|mmHg|a\.?u\.?|I?U"
_UNIT = re.compile(rf"[(\[].*[)\]]|-|(?:{_MEASURE})(?:/(?:{_MEASURE}))*")
_SURE_RUN = 8  # so many numbers in rising order are no observation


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


def find_layout(head: Sequence[Row], title: str, line_word: str, options: TableOptions) -> Layout:
    """Find the header among the first rows that are not blank.

    The last of them show which columns hold numbers. The header is the row with most names above the first
    row of numbers; the rest up there are titles.
    """
    if not head:
        raise TableError(f"{title} is empty.")
    if "header" in options:
        return _stated(options["header"], head, title)
    transposed = bool(options.get("transpose"))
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
    if len(block := _header_block(head, best, () if transposed else numeric)) > 1:
        return _below(_joined(block), head, title)
    under = head[best + 1]
    words = [under.cells[k] for k in numeric if k < len(under.cells) and is_word(under.cells[k])]
    if transposed or numbers(under) or len(words) < 2:
        return layout
    if _is_units(words) or names(under) < names(head[best]):
        message = f"Skipped {line_word} {under.line} of {title}, under the header: it holds no numbers."
        return Layout(header, under.line + 1, (Notice("skipped", message, rows=(str(under.line),)),))
    return layout


def _stated(rows: Any, head: Sequence[Row], title: str) -> Layout:
    if rows == "none":
        return Layout(Row(0, default_names(len(head[0].cells))), head[0].line)
    if max(rows) >= len(head):
        raise TableError(f"{title} has no row {max(rows)} for {option('header')}, counting from 0.")
    return _below(_joined([head[k] for k in rows]), head, title)


def _joined(block: Sequence[Row]) -> Row:
    if len(block) == 1:
        return block[0]
    return Row(block[-1].line, stacked_names(list(zip_longest(*(row.cells for row in block), fillvalue=""))))


def _header_block(head: Sequence[Row], best: int, numeric: Sequence[int]) -> Sequence[Row]:
    """The header and the rows next to it that belong to it, as merged cells and pandas leave them."""
    width, cells = len(head[best].cells), head[best].cells

    def count(row: Row) -> int:
        return sum(not is_blank([cell]) for cell in row.cells)

    def is_level(row: Row) -> bool:
        is_comment = str(row.cells[0]).startswith("#")
        return len(row.cells) == width and count(row) > 1 and not is_comment and not _is_units(row.cells)

    def holds_words(row: Row) -> bool:
        return any(is_word(row.cells[k]) for k in numeric if k < len(row.cells))

    top, end = best, best + 1
    while top and head[top - 1].line == head[top].line - 1 and is_level(head[top - 1]):
        top -= 1
    while end < len(head) - 1 and is_level(head[end]) and holds_words(head[end]):
        if any(map(is_number, head[end].cells[:_SAMPLE_COLUMNS])):
            break
        end += 1
    # Under several rows of names, pandas gives the name of the index a row of its own.
    if end - top > 1 and end < len(head) - 1 and is_word(head[end].cells[0]) and count(head[end]) == 1:
        return head[top : end + 1]
    named = [text_of(cell) for cell in cells if not is_blank([cell])]
    blank = [k for k, cell in enumerate(cells) if is_blank([cell])]
    is_partial = len(set(named)) < len(named) or any(
        not is_blank([row.cells[k] for k in blank]) for row in head[top:end]
    )
    is_outdone = end > best + 1 and len(set(head[end - 1].cells)) >= len(set(cells))
    return head[top:end] if is_partial or is_outdone else head[best : best + 1]


def _could_be_data(values: Sequence[float], body: Sequence[Row]) -> bool:
    below = [value for row in body for cell in row.cells if (value := number(cell, ".")) is not None]
    is_whole = bool(below) and all(value.is_integer() for value in below)
    return is_whole and min(below) <= min(values) and max(values) <= max(below)


def _rises(row: Row) -> bool:
    values = [value for cell in row.cells[:_SAMPLE_COLUMNS] if (value := number(cell, ".")) is not None]
    return all(before <= after for before, after in pairwise(values))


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
    is_run = whole and steps == {1}
    if is_run and len(cells) == len(values) < _SURE_RUN and _could_be_data(values, rows[1:]):
        raise TableError(
            f"The first row of {title} ({listing(map(text_of, cells))}) may be names or data. "
            f"Say which with {option('header')}: 0 if it names them, or none."
        )
    if len(set(values)) == len(values) and (
        is_run
        or (whole and (fractions >= 1.5 * len(values) > 0 or is_blank(cells[:1])))
        or (len(values) >= _SURE_RUN and min(steps) > 0 and not all(map(_rises, rows[1:3])))
        or _stands_apart(cells, [row.cells for row in rows[1:]])
        or (not transposed and any(map(is_word, cells)))
    ):
        return _below(top, rows, title)
    if not transposed and any(map(is_word, cells)):
        raise TableError(
            f"{title} has no header. Add a first row that names the columns, "
            f"or set {option('header')} to none."
        )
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
