"""Text files of separated values."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice, pairwise

import numpy as np
import pandas as pd

from diffsep.arrays import Integers
from diffsep.errors import TableError, counted, option
from diffsep.tables.cells import MISSING, decimal_mark, is_number
from diffsep.tables.frames import pandas_columns
from diffsep.tables.layout import HEAD_ROWS, Layout, Row, find_layout, is_blank
from diffsep.tables.names import fold
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Table, require_width

_SEPARATORS = list("\t;|, ")
_HEAD_BYTES = 1_000_000
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 12, 1000
_WIDE = 1000
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[\t;,]*\n')
_QUOTED = re.compile(rb'"[^"\n]*"')
_THREE_DECIMALS = re.compile(rb"\.\d{3}(?!\d)")


def read_delimited(data: bytes, label: str, title: str, options: TableOptions) -> Table:
    """`data` is UTF-8, with plain line ends."""
    if b"\0" in data:
        raise TableError(f"{title} is not a text file, or needs its {option('encoding')} named.")
    if declared := _SEP_LINE.match(data):
        data = data[declared.end() - 1 :]  # its line stays, blank, so that line numbers hold
    filled = (line for line in io.BytesIO(data).readlines(_HEAD_BYTES) if line.strip(b"\t;,| \n"))
    lines = [line.decode() for line in islice(filled, HEAD_ROWS)]
    separator = options.get("separator") or (declared[1].decode() if declared else _find_separator(lines))
    require_width(title, max((line.count(separator) + 1 for line in lines), default=0))

    def first_rows() -> list[Row]:
        rows = (row for row in _rows(data, separator, title) if not is_blank(row.cells))
        return list(islice(rows, len(lines) + 1))

    head = first_rows()
    if (squared := _squared(data, separator, head)) is not data:
        data = squared
        head = first_rows()
    layout = find_layout(head, title, "line", options)
    body = [row for row in head if row.line >= layout.start]
    if not body:
        raise TableError(f"{title} has a header but no rows.")
    names = _names(layout, body)
    decimal = options.get("decimal") or decimal_mark(cell for row in body for cell in row.cells)
    # Beside semicolons or tabs, 1.234 may be a whole number. Then only all of a column's cells can tell.
    as_text = decimal is None and separator != "," and _THREE_DECIMALS.search(data) is not None
    # Groups are labels, so 1.1 and 1.10 are two, and NA may be one.
    by = options.get("by")
    labels = [k for k, name in enumerate(names) if by and fold(name) == fold(by)]

    row_lines, width = _row_lines(data, separator, layout, names, title)
    stream = io.BytesIO(data)
    for _ in range(layout.start - 1):
        stream.readline()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if separator == " " else separator,
                names=range(width),
                skiprows=np.flatnonzero(row_lines == 0).tolist(),
                decimal="." if decimal in (None, separator) else str(decimal),
                dtype={k: object for k in range(width) if k not in labels} if as_text else None,
                converters=dict.fromkeys(labels, str),
                na_values=list(MISSING),
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=width < _WIDE,
            )
    except (ValueError, OverflowError) as error:
        raise TableError(f"{title} cannot be read as a table: {str(error).strip()}") from error
    row_lines = row_lines[row_lines > 0]
    if len(frame) != len(row_lines):
        raise TableError(f"{title} cannot be read as a table: its quotation marks do not pair up.")
    columns = pandas_columns(frame)[: len(names)]
    return Table(
        label, title, names, columns, len(frame), lines=row_lines, decimal=decimal, notices=layout.notices
    )


def _find_separator(lines: Sequence[str]) -> str:
    """From the last of the first lines, since titles come before them."""
    import clevercsv

    sample = "\n".join(
        line[:_SNIFFED_CHARACTERS].rstrip("\n") for line in lines[len(lines) // 3 :][-_SNIFFED_LINES:]
    )
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return getattr(dialect, "delimiter", "") or ","  # a single column has none


def _rows(data: bytes, separator: str, title: str) -> Iterator[Row]:
    """Each row, with the line on which it starts."""
    lines: Iterator[str] = map(bytes.decode, io.BytesIO(data))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(
            f"{title}, line {line}: a quotation mark is not closed, or the separator is not {separator!r} "
            f"({error}). Mend the line, or set {option('separator')}."
        ) from None


def _names(layout: Layout, body: Sequence[Row]) -> list[str]:
    names = [str(cell).strip() for cell in layout.header.cells]
    # R's write.table puts no cell above the row names.
    if all(len(row.cells) == len(names) + 1 for row in body) and not is_blank(
        [row.cells[-1] for row in body]
    ):
        ids = [row.cells[0] for row in body]
        numbered = all(cell.isdecimal() for cell in ids) and ids == sorted(ids, key=lambda s: (len(s), s))
        if len(set(ids)) == len(ids) > 1 and (numbered or not any(map(is_number, ids))):
            return ["", *names]
    return names


def _squared(data: bytes, separator: str, head: Sequence[Row]) -> bytes:
    """The lower triangle of a matrix, each row one cell longer than the last, with its rows filled up."""
    widths = [len(row.cells) for row in head[1:]]
    if len(widths) < 2 or any(after != before + 1 for before, after in pairwise(widths)) or widths[0] > 2:
        return data
    lines = data.split(b"\n")
    rows = [row for row in _rows(data, separator, "") if not is_blank(row.cells)]
    width = max(len(row.cells) for row in rows)
    for row in rows:
        lines[row.line - 1] += f'{separator}""'.encode() * (width - len(row.cells))
    return b"\n".join(lines)


def _row_lines(
    data: bytes, separator: str, layout: Layout, names: Sequence[str], title: str
) -> tuple[Integers, int]:
    """The line of each row of the body, or 0 if it is blank; and the most cells in one.

    pandas numbers no lines, and pads a short row without a word, so the rows are counted here.
    """
    width, lines = len(names), []
    if count := _regular_rows(data, separator, layout.start - 1, width):
        return np.arange(layout.start, layout.start + count), width
    named, most = max((k + 1 for k, name in enumerate(names) if name), default=0), width
    for line, cells in dropwhile(lambda row: row.line < layout.start, _rows(data, separator, title)):
        lines.append(0 if is_blank(cells) else line)
        if lines[-1] and (len(cells) < named or not is_blank(cells[width:])):
            reference = f"the header on line {layout.header.line}" if layout.header.line else "the first row"
            raise TableError(
                f"{title}, line {line}: the row has {counted(len(cells), 'cell')}, but {reference} has "
                f"{width}. Mend the line, or set {option('separator')} if it is not {separator!r}."
            )
        most = max(most, len(cells))
    return np.array(lines), most


def _regular_rows(data: bytes, separator: str, skipped: int, width: int) -> int:
    """The number of rows under the skipped lines, if each is a filled line of `width` cells; else 0."""
    mark = separator.encode()
    is_padded = separator == " " and (b"  " in data or b" \n" in data or b"\n " in data)
    if is_padded or re.search(rb'\n[\t "%s]+(?:\n|$)' % re.escape(mark), data):
        return 0
    outline = data.translate(None, bytes(byte for byte in range(256) if byte not in mark + b'"\n'))
    outline = _QUOTED.sub(b"", outline.replace(b'""', b""))
    *above, outline = outline.split(b"\n", skipped)
    ending = data[-HEAD_ROWS:]
    outline = outline.removesuffix(ending[len(ending.rstrip(b"\n")) :]) + b"\n"
    count = len(outline) // width
    return count if b'"' not in b"".join(above) and outline == (mark * (width - 1) + b"\n") * count else 0
