"""A part of a report as plain text, which the terminal and the page each lay out in their own way."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from diffsep.errors import listing


class Section(NamedTuple):
    """A titled table, which may have no columns, and the sentences below it. `numeric` names columns."""

    title: str
    columns: Mapping[str, Sequence[str]]
    notes: Sequence[str] = ()
    numeric: Collection[str] = ()

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def filled(columns: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """Without the columns that have nothing in them."""
    listed = {header: list(cells) for header, cells in columns.items()}
    return {header: cells for header, cells in listed.items() if any(cells)}


def short_list(names: Sequence[str], most: int) -> str:
    """One name more takes no more room than "and 1 more"."""
    return listing(names, most + (len(names) == most + 1))
