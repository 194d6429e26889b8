"""Matching the columns of two tables by name."""

from collections.abc import Sequence

from diffsep.errors import OptionError, TableError, counted, listing, suggestion
from diffsep.notices import Notice
from diffsep.tables.names import NameIndex
from diffsep.tables.table import Table

# Each variable's position in the two tables, in the user's order.
Positions = dict[str, tuple[int, int]]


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
