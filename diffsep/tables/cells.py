"""What a cell holds: a number however it is written, a word, or nothing."""

import math
import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.errors import TableError, option
from diffsep.tables.names import text_of
from diffsep.tables.table import Column, Table

MISSING = frozenset({"", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})

_PROBE_CELLS = 200
_TRUTH = {"true": 1.0, "false": 0.0}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_PLAIN = str.maketrans("−－．’\u00a0\u202f\u2009", "--.'   ", "$€£¥")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")  # as accountants write it


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.strip() in MISSING
    return cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell))


def number(cell: object, decimal: str) -> float | None:
    """The cell's value under this decimal mark; None if it is not a number."""
    if not isinstance(cell, str):
        if isinstance(cell, bool) or not isinstance(cell, numbers.Real | Decimal):
            return None
        try:
            return float(cell)
        except (OverflowError, ValueError):
            return None
    text, factor = cell.translate(_PLAIN).strip(), 1.0
    if text.endswith("%"):
        text, factor = text[:-1].rstrip(), 0.01
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if _NUMBER[decimal].fullmatch(text):
        for grouping in " ',.".replace(decimal, ""):
            text = text.replace(grouping, "")
        return factor * float(text.replace(",", "."))
    return float(text) if _INFINITY.fullmatch(text) else None


def is_number(cell: object) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_word(cell: object) -> bool:
    return not is_missing(cell) and not is_number(cell)


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that most of the first telling cells show. 1,5 tells; 1,234 does not."""
    votes: list[str] = []
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            marks = [mark for mark in ".," if number(cell, mark) is not None]
            if len(marks) == 1:
                votes += marks
            if len(votes) == 15:
                break
    return mode(votes) if votes else None


def distinct_cells(column: Column) -> tuple[NDArray[np.intp], list[Any]]:
    """The distinct cells in order of appearance, and each row's position among them; -1 where missing."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, ValueError, NotImplementedError):  # cells that cannot be hashed, such as lists
        codes, found = pd.factorize(np.array([str(cell) for cell in column], dtype=object))
    cells = list(found)
    present = np.array([not is_missing(cell) for cell in cells] + [False])
    positions = np.where(present, np.cumsum(present) - 1, -1)
    return positions[codes], [cell for cell, keep in zip(cells, present, strict=False) if keep]


def levels_of(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Like `distinct_cells`, with the cells as text."""
    codes, cells = distinct_cells(column)
    positions: dict[str, int] = {}
    merged = [positions.setdefault(text_of(cell), len(positions)) for cell in cells]
    return np.array([*merged, -1])[codes], list(positions)


def is_text(column: Column) -> bool:
    """Whether a column plainly holds no measurements, by its type or by a spread of its cells."""
    if isinstance(column, pd.Categorical):
        return True
    if column.dtype.kind in "iuf":
        return False
    cells = [cell for cell in column[:: max(1, len(column) // _PROBE_CELLS)] if not is_missing(cell)]
    return bool(cells) and not any(map(is_number, cells))


def truth_values(column: Column) -> Floats | None:
    """A column of true and false as 1 and 0; None if it holds anything else."""
    if isinstance(column, pd.Categorical) or not (is_missing(column[0]) or _is_truth(column[0])):
        return None
    codes, levels = levels_of(column)
    if not all(map(_is_truth, levels)):
        return None
    return np.array([*(_TRUTH[level.lower()] for level in levels), np.nan])[codes]


def _is_truth(cell: object) -> bool:
    return text_of(cell).lower() in _TRUTH


def numbers_in(table: Table, position: int, decimal: str | None) -> Floats | None:
    """A column of cells as numbers, with NaN where missing; None if it is text.

    Raises
    ------
    TableError
        If the column is numbers but for some words, or if its decimal mark cannot be told.
    """
    column, name = table.column(position), table.names[position]
    if is_text(column):
        return None
    codes, cells = distinct_cells(column)
    mark = decimal or decimal_mark(cells) or table.decimal
    values = [number(cell, mark or ".") for cell in cells]

    def fault(index: int, complaint: str) -> TableError:
        place = table.place(int(np.argmax(codes == index)), position)
        return TableError(f"{place}: {str(cells[index]).strip()[:40]!r} {complaint}")

    if words := [index for index, value in enumerate(values) if value is None]:
        plain = [index for index in words if not is_number(cells[index])]
        if 2 * len(plain) > len(cells) and 2 * np.isin(codes, plain).sum() > (codes >= 0).sum():
            return None
        if not plain:
            raise fault(
                words[0],
                f"is not a number where the decimal mark is {mark or '.'!r}. Mend the cell, "
                f"or set {option('decimal')}.",
            )
        if text_of(cells[plain[0]]) == name:
            raise fault(plain[0], "repeats the header. Delete that row.")
        raise fault(
            plain[0],
            "is not a number, in a column of numbers. Mend the cell, name it with "
            f"{option('missing')} if it stands for a missing value, name the column with {option('adjust')} "
            f"if it holds a few categories, or leave it out with {option('exclude')}.",
        )
    if mark is None and (doubtful := _ambiguous(cells)) is not None:
        raise fault(
            doubtful,
            f"is ambiguous: the mark may be a decimal one or may group thousands. Say which is the decimal "
            f"mark, '.' or ',', with {option('decimal')}.",
        )
    return np.array([*values, np.nan], dtype=float)[codes]


def _ambiguous(cells: list[Any]) -> int | None:
    """The first cell whose mark could be either kind. 1.234 is a fraction if every cell is written so."""
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    bare = any(text and "." not in text for text in texts)
    return next((k for k, text in enumerate(texts) if "," in text or (bare and "." in text)), None)
