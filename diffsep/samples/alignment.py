"""Matching the columns of two tables by name."""

from collections.abc import Sequence

from diffsep.errors import OptionError, TableError, counted, listing, option, suggestion
from diffsep.notices import Notice
from diffsep.tables.names import NameIndex
from diffsep.tables.table import Table

# Each variable's position in the two tables, in the user's order.
Positions = dict[str, tuple[int, int]]


_REPEAT = "\0"


def refuse_repeats(tables: Sequence[Table], positions: Positions) -> None:
    """Raise TableError if a name that a table repeats is still among the variables."""
    names = list(dict.fromkeys(key.partition(_REPEAT)[0] for key in positions if _REPEAT in key))
    for table in tables if names else ():
        index = NameIndex(table)
        repeated = [name for name in names if len(index.find_all(name)) > 1]
        if len(repeated) > 1:
            raise TableError(
                f"{table.title} repeats the names {listing(map(repr, repeated), 200)}. Rename the "
                f"duplicates, or leave them out with {option('exclude')}."
            )
        for name in repeated:
            index.find(name)  # which raises, and says where


def align(
    first: Table, second: Table, columns: Sequence[str] | None, exclude: Sequence[str]
) -> tuple[Positions, list[Notice]]:
    """The chosen columns that both tables have. They take the first table's spelling.

    Each column of a repeated name gets a key of its own, since it may yet be left out. `refuse_repeats` must
    follow.
    """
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
        found = [index.find_all(name) for index in indexes]
        if all(found) and max(map(len, found)) > 1:
            for turn in range(max(map(len, found))):
                one, other = (each[min(turn, len(each) - 1)] for each in found)
                positions[f"{name}{_REPEAT}{turn}"] = one, other
            continue
        left, right = (next(iter(each), None) for each in found)
        if left is not None and right is not None and indexes[0].find(second.names[right]) == left:
            positions[first.names[left]] = left, right
        elif columns is not None:
            lacking = first if left is None else second
            raise TableError(f"{lacking.title} has no column {name!r}. {suggestion(name, lacking.names)}")
    if columns is not None:
        return positions, []

    matched = (
        {first.names[left] for left, _ in positions.values()},
        {second.names[right] for _, right in positions.values()},
    )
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
