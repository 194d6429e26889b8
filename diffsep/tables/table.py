"""One table as it was read, before any column is chosen or checked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Flags, Floats
from diffsep.errors import LimitError
from diffsep.notices import Notice

MAX_COLUMNS = 250_000

# A NumPy or pandas array. In `Table.columns` it may also be a function that makes one, so that a sparse
# matrix is never dense all at once.
Column = Any

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+|_level_\d+)?|\.\.\.\d+|__index_level_\d+__")
_BLOCK_ROWS = 8192
_LISTED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length.

    Attributes
    ----------
    label, title
        A short name for results, and a full one for messages.
    ids, lines
        Each row's id, and its line in the file, where there are such.
    column_lines
        Each column's line in the file, after transposing.
    decimal
        The decimal mark, where the file shows it.
    selection
        The positions in `columns` of the rows that belong to this table; None for all.
    annotations
        Columns that are variables only when asked for.
    positional
        Whether the names are only positions: X0, X1, ...
    summary
        The covariance matrix, where there are no rows.
    """

    label: str
    title: str
    names: Sequence[str]
    columns: Sequence[Column | Callable[[], Column]]
    n: int
    ids: NDArray[Any] | None = None
    lines: NDArray[Any] | None = None
    column_lines: NDArray[Any] | None = None
    line_word: str = "line"
    decimal: str | None = None
    selection: NDArray[np.intp] | None = None
    annotations: frozenset[str] = frozenset()
    positional: bool = False
    summary: Floats | None = None
    path: str | None = None
    notices: tuple[Notice, ...] = ()

    def column(self, position: int) -> Column:
        column = self.columns[position]
        column = column() if callable(column) else column
        return column if self.selection is None else column[self.selection]

    def is_numeric(self, position: int) -> bool:
        column = self.columns[position]
        return callable(column) or (isinstance(column, np.ndarray) and column.dtype.kind in "iuf")

    def take(self, rows: NDArray[np.intp]) -> Table:
        """Only these rows. No column is copied until it is asked for."""
        return replace(
            self,
            n=len(rows),
            selection=rows if self.selection is None else self.selection[rows],
            ids=None if self.ids is None and self.lines is not None else self.row_ids[rows],
            lines=None if self.lines is None else self.lines[rows],
        )

    def keeping(self, positions: Sequence[int]) -> Table:
        """Only these columns."""
        return replace(
            self,
            names=[self.names[k] for k in positions],
            columns=[self.columns[k] for k in positions],
            column_lines=None if self.column_lines is None else self.column_lines[list(positions)],
        )

    @property
    def row_ids(self) -> NDArray[Any]:
        """Each row's id, or else its line, or else its position."""
        if self.ids is not None:
            return self.ids
        return np.arange(self.n) if self.lines is None else self.lines

    def some_ids(self, marked: Flags) -> tuple[str, ...]:
        """The ids of the first marked rows, for a notice."""
        return tuple(map(str, self.row_ids[marked][:_LISTED_ROWS]))

    def place(self, row: int, position: int) -> str:
        """Where a cell is in the user's file, for a message."""
        name = self.names[position]
        if self.column_lines is not None:
            line = self.column_lines[position]
            return f"{self.title}, {self.line_word} {line} ({name}), column {self.row_ids[row]!r}"
        where = f"row {self.row_ids[row]}" if self.lines is None else f"{self.line_word} {self.lines[row]}"
        return f"{self.title}, {where}, column {name!r}"


def stacked(columns: Sequence[Column], n: int) -> Floats:
    """Numeric columns as a new column-major array."""
    matrix = np.empty((n, len(columns)), order="F")
    for start in range(0, n, _BLOCK_ROWS):  # in blocks, so that a row-major source is read only once
        for target, column in zip(matrix.T, columns, strict=True):
            target[start : start + _BLOCK_ROWS] = column[start : start + _BLOCK_ROWS]
    return matrix


def is_unnamed(name: str) -> bool:
    """Whether a header is empty, or is what pandas, readr or Arrow call an empty one."""
    return _UNNAMED.fullmatch(name) is not None


def default_names(count: int) -> list[str]:
    return [f"X{position}" for position in range(count)]


def require_width(title: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise LimitError(f"{title} has {width:,} columns, past the limit of {MAX_COLUMNS:,}.")
