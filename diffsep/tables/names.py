"""Matching the columns of two tables by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from diffsep.errors import OptionError, TableError, counted, listing, suggestion
from diffsep.tables.samples import Notice
from diffsep.tables.table import Table, option

# Each variable's position in the two tables, in the user's order.
Positions = dict[str, tuple[int, int]]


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


def align(
    first: Table, second: Table, columns: Sequence[str] | None, exclude: Sequence[str]
) -> tuple[Positions, list[Notice]]:
    """The chosen columns that both tables have. They take the first table's spelling."""
    tables = first, second
    if first.positional and second.positional and len(first.names) != len(second.names) and columns is None:
        raise TableError(
            f"{first.title} has {counted(first.names, 'column')} and {second.title} has "
            f"{len(second.names)}, with no names to match them by."
        )
    indexes = NameIndex(first), NameIndex(second)
    for name in [*exclude, *(columns or ())]:
        if not any(index.find_all(name) for index in indexes):
            known = dict.fromkeys([*first.names, *second.names])
            raise OptionError(f"There is no column {name!r}. {suggestion(name, known)}")
    excluded = [{k for name in exclude for k in index.find_all(name)} for index in indexes]
    offered = [
        [name for k, name in enumerate(table.names) if k not in unwanted and name not in table.annotations]
        for table, unwanted in zip(tables, excluded, strict=True)
    ]
    positions: Positions = {}
    for name in offered[0] if columns is None else columns:
        if not excluded[0].isdisjoint(indexes[0].find_all(name)):
            continue
        left, right = (index.find(name) for index in indexes)
        if left is not None and right is not None and indexes[0].find(second.names[right]) == left:
            positions[first.names[left]] = left, right
        elif columns is not None:
            lacking = first if left is None else second
            raise TableError(f"{lacking.title} has no column {name!r}. {suggestion(name, lacking.names)}")
    if columns is not None:
        return positions, []

    matched = set(positions), {second.names[right] for _, right in positions.values()}
    alone = [
        [name for name in names if name not in both] for names, both in zip(offered, matched, strict=True)
    ]
    if len(positions) < 2 and any(alone):
        raise TableError(
            f"The tables have {counted(positions, 'column')} in common, and two are needed. "
            + " ".join(f"{t.title} has {listing(t.names, 6) or 'none'}." for t in tables)
        )
    return positions, [
        Notice("one-table", f"Left out, as found only in {table.label}: {listing(names)}.", tuple(names))
        for table, names in zip(tables, alone, strict=True)
        if names
    ]
