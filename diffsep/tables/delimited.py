"""Text files of separated values."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from diffsep.errors import TableError, counted
from diffsep.files import decode
from diffsep.tables.cells import MISSING, decimal_mark, is_number
from diffsep.tables.frames import pandas_columns
from diffsep.tables.layout import HEAD_ROWS, Layout, Row, find_layout, is_blank
from diffsep.tables.names import fold
from diffsep.tables.samples import TableOptions
from diffsep.tables.table import Table, option, require_width

_SEPARATORS = "\t;|, "
_HEAD_BYTES = 200_000
_WIDE = 1000
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[\t;,]*\n')
_CELL_TEXT = re.compile(r"[^\t;,| ]+")
_QUOTED_CELL = re.compile(r'"(?<![^\t;,| \n"]")[^"]*"')  # not an inch mark
_QUOTED = re.compile(rb'"[^"\n]*"')
_FRACTION = re.compile(r"\d+\.\d*[1-9]\d*")
_THREE_DECIMALS = re.compile(rb"\.\d{3}(?!\d)")


def read_delimited(data: bytes, label: str, title: str, options: TableOptions) -> Table:
    data = _as_utf8(data, title, options.get("encoding"))
    declared = _SEP_LINE.match(data)
    if declared:
        data = data[declared.end() - 1 :]  # its line stays, blank, so that line numbers hold
    lines = _first_lines(data)
    separator = options.get("separator") or (declared[1].decode() if declared else _find_separator(lines))
    require_width(title, max((line.count(separator) + 1 for line in lines), default=0))
    head = list(islice(_rows(data, separator, title), len(lines)))
    layout = find_layout(head, title, line_word="line", transposed=bool(options.get("transpose")))
    body = [row for row in head if row.line >= layout.start]
    if not body:
        raise TableError(f"{title} has a header but no rows.")
    names = _names(layout, body)
    decimal = options.get("decimal") or decimal_mark(cell for row in body for cell in row.cells)
    # Beside semicolons or tabs, 1.234 may be a whole number. Then only all of a column's cells can tell.
    as_text = decimal is None and separator != "," and _THREE_DECIMALS.search(data) is not None

    count = _regular_rows(data, separator, layout.start - 1, len(names))
    row_lines: NDArray[Any] = np.arange(layout.start, layout.start + count)
    # Groups are labels, so 1.1 and 1.10 are two.
    by = options.get("by")
    labels = [k for k, name in enumerate(names) if by and fold(name) == fold(by) and _has_fractions(body, k)]
    dtype = object if as_text else dict.fromkeys(labels, object) or None
    parse = partial(_parse, width=len(names), decimal=decimal, dtype=dtype, title=title)
    frame = parse(data, separator, layout.start - 1) if count else None
    if frame is None or frame.shape != (count, len(names)) or _has_empty_row(frame):
        data, row_lines = _tidied(data, separator, layout, names, title)
        frame = parse(data, "\t", 0)
    columns = pandas_columns(frame)
    return Table(
        label, title, names, columns, len(frame), lines=row_lines, decimal=decimal, notices=layout.notices
    )


def _as_utf8(data: bytes, title: str, encoding: str | None) -> bytes:
    """The text as UTF-8, with no byte-order mark and with one kind of line end."""
    if encoding or not data.isascii() or b"\0" in data:
        data = decode(data, title, encoding).encode(errors="replace")
    if b"\0" in data:
        raise TableError(f"{title} is not a text file, or needs its {option('encoding')} named.")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _first_lines(data: bytes) -> list[str]:
    """The first lines that are not blank; fewer if they are very long."""
    lines: list[str] = []
    stream = io.BytesIO(data)
    for line in stream:
        if line.strip(b"\t;,| \n"):
            lines.append(line.decode())
        if len(lines) == HEAD_ROWS or (len(lines) >= 8 and stream.tell() > _HEAD_BYTES):
            break
    return lines


def _find_separator(lines: Sequence[str]) -> str:
    # The cells' own text would only mislead the sniffer, and titles are in the first half.
    lines = _QUOTED_CELL.sub("x", "".join(lines)).split("\n")
    sample = [line[:_HEAD_BYTES] for line in lines[(len(lines) - 1) // 2 :] if line][-8:]
    sample = [re.sub(" +", " ", _CELL_TEXT.sub("x", line)).strip(" ") for line in sample]
    outline = "\n".join(sample)
    sniffer = csv.Sniffer()
    # Where several fit, the most frequent wins. Decimal commas outnumber their separator by one a line.
    marks = sorted(";|,", key=lambda mark: len(sample) * (mark == ",") - outline.count(mark))
    sniffer.preferred = ["\t", *marks, " "]
    likeliest = max(sniffer.preferred, key=lambda mark: sum(mark in line for line in sample))
    try:
        return sniffer.sniff(outline, _SEPARATORS.strip(" ") + likeliest).delimiter
    except csv.Error:  # one column, or a ragged row, which is named later
        return likeliest


def _rows(data: bytes, separator: str, title: str) -> Iterator[Row]:
    """The rows that are not blank, each with the line on which it starts."""
    lines: Iterator[str] = map(bytes.decode, io.BytesIO(data))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if not is_blank(cells):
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


def _has_fractions(rows: Sequence[Row], position: int) -> bool:
    return any(_FRACTION.fullmatch(cell) for row in rows for cell in row.cells[position : position + 1])


def _regular_rows(data: bytes, separator: str, skipped: int, width: int) -> int:
    """The number of rows under the skipped lines, if each is one line of `width` cells; otherwise 0.

    pandas pads a short row without a word, so this is checked here, on the separators alone.
    """
    mark = separator.encode()
    if separator == " " and (b"  " in data or b" \n" in data or b"\n " in data):
        return 0
    outline = data.translate(None, bytes(byte for byte in range(256) if byte not in mark + b'"\n'))
    outline = _QUOTED.sub(b"", outline.replace(b'""', b""))
    *above, outline = outline.split(b"\n", skipped)
    outline = outline.rstrip(b"\n") + b"\n"
    count = len(outline) // width
    return count if b'"' not in b"".join(above) and outline == (mark * (width - 1) + b"\n") * count else 0


def _has_empty_row(frame: pd.DataFrame) -> bool:
    """Such a row may be blank, or may be an observation of missing values. Only its text can tell."""
    suspects = np.flatnonzero(pd.isna(frame[0].to_numpy()))
    return len(suspects) > 0 and bool(frame.iloc[suspects].isna().all(axis=1).any())


def _tidied(
    data: bytes, separator: str, layout: Layout, names: Sequence[str], title: str
) -> tuple[bytes, NDArray[Any]]:
    """The body written again with tabs, without blank rows or trailing separators, and each row's line."""
    width, lines = len(names), []
    named = max((k + 1 for k, name in enumerate(names) if name), default=0)
    tidy = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(tidy, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
    for line, cells in _rows(data, separator, title):
        if line < layout.start:
            continue
        if len(cells) != width:
            if len(cells) < named or not is_blank(cells[width:]):
                reference = (
                    f"the header on line {layout.header.line}" if layout.header.line else "the first row"
                )
                raise TableError(
                    f"{title}, line {line}: the row has {counted(len(cells), 'cell')}, but {reference} has "
                    f"{width}. Mend the line, or set {option('separator')} if it is not {separator!r}."
                )
            cells = [*cells, *[""] * width][:width]
        writer.writerow(cells)
        lines.append(line)
    return tidy.detach().getvalue(), np.array(lines)


def _parse(
    data: bytes, separator: str, skipped: int, *, width: int, decimal: str | None, dtype: Any, title: str
) -> pd.DataFrame:
    stream = io.BytesIO(data)
    for _ in range(skipped):
        stream.readline()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=separator,
                header=None,
                decimal="." if decimal in (None, separator) else str(decimal),
                dtype=dtype,
                na_values=list(MISSING),
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=width < _WIDE,
            )
    except (ValueError, OverflowError) as error:
        raise TableError(f"{title} cannot be read as a table: {str(error).strip()}") from error
