"""Cells as names, and finding a table's columns by name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from diffsep.errors import TableError, listing, option
from diffsep.tables.table import Table, is_unnamed

_TRUTHS = ("true", "false")


def text_of(cell: object) -> str:
    """A cell as a name or a level, so that 1, 1.0 and " 1" are one."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer() and abs(float(cell)) < 1e15:
        return str(int(cell))
    if isinstance(cell, tuple):
        return " ".join(map(text_of, cell)).strip()
    text = str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell).strip()
    return text.capitalize() if text.lower() in _TRUTHS else unicodedata.normalize("NFC", text)


def name_of(header: object) -> str:
    """A column's name as the user wrote it, but for outer spaces."""
    return header.strip() if isinstance(header, str) else text_of(header)


def stacked_names(headers: Sequence[Sequence[object]]) -> list[str]:
    """Names from each column's header cells, top to bottom.

    A column keeps its own name, the lowest, and takes those of its groups for as long as it would repeat. An
    empty cell above a name continues the group on its left, as a merged cell does.
    """
    paths: list[list[str]] = []
    left: list[str] = []
    for header in headers:
        cells = ["" if is_unnamed(text := name_of(cell)) else text for cell in header]
        while cells and not cells[-1]:
            cells.pop()
        for level in range(min(len(cells), len(left)) - 1):
            if cells[level]:
                break
            cells[level] = left[level]
        paths.append([cell for cell in cells if cell])
        left = cells
    names = [" ".join(path[-1:]) for path in paths]
    for depth in range(2, max(map(len, paths), default=0) + 1):
        counts = Counter(names)
        names = [
            " ".join(path[-depth:]) if counts[n] > 1 else n for n, path in zip(names, paths, strict=True)
        ]
    return names


def fold(name: str) -> str:
    """A name without its case, its outer spaces, or its way of encoding accents."""
    return unicodedata.normalize("NFC", name).strip().casefold()


class NameIndex:
    """Finds a table's columns by their exact names, or failing that by their folded ones."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._folded: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(table.names):
            self._folded[fold(name)].append(position)

    def find_all(self, name: str) -> list[int]:
        alike = self._folded.get(fold(name), [])
        return [k for k in alike if self._table.names[k] == name.strip()] or alike

    def find(self, name: str) -> int | None:
        found = self.find_all(name)
        if len(found) > 1:
            table = self._table
            where = "its header"
            if table.column_lines is not None:
                where = f"{table.line_word}s {listing(table.column_lines[found])}"
            raise TableError(
                f"{table.title} repeats the name {name!r} in {where}. Rename the duplicate, or "
                f"leave it out with {option('exclude')}."
            )
        return found[0] if found else None
