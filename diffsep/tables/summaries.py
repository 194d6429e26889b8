"""Rows that summarise other rows, such as totals, means and SDs. They are no observations.

A summary is known by its numbers, in any language: every one of them is the same statistic of the rows above,
more closely than chance would have it. A few common labels mark those whose numbers cannot be checked.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from diffsep.arrays import Floats, Integers
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.tables.table import Column, Table, stacked

_SUMMARY = re.compile(r"(grand |sub.?)?(total|sum|mean|average|avg|median)s?[.:]?", re.IGNORECASE)
# These can name an observation too, so they count only beside a sure summary.
_SPREAD = re.compile(r"(s\.?d\.?|std|stdev|sem?|cv|var|variance|n|count|min|max)(imum)?:?", re.IGNORECASE)
_MOST_LAST_ROWS = 12
_MOST_ROWS, _MOST_COLUMNS = 10_000_000, 40
_MOST_DECIMALS = 6
_LONGEST_RUN, _MOST_SUSPECTS = 20_000, 30  # limits of the search for the next subtotal
_CHANCE = 1e-7  # that an observation agrees so well with a statistic
_SLACK = 1e-4  # the rows may have been rounded after the statistic was taken

Statistic = Callable[..., Any]


def _quantile(rows: Floats, axis: int, share: float) -> Any:
    """`np.nanquantile`, without its Python loop over the columns."""
    ordered, place = np.sort(rows, axis), share * ((~np.isnan(rows)).sum(axis, keepdims=True) - 1)
    low, high = (np.take_along_axis(ordered, end(place).astype(int), axis) for end in (np.floor, np.ceil))
    return (low + (high - low) * (place % 1)).squeeze(axis)


_STATISTICS: tuple[Statistic, ...] = (
    np.nansum,
    np.nanmean,
    *(partial(spread, ddof=ddof) for spread in (np.nanstd, np.nanvar) for ddof in (1, 0)),
    lambda rows, axis: np.isfinite(rows).sum(axis),
    lambda rows, axis: np.nanstd(rows, axis, ddof=1) / np.sqrt(np.isfinite(rows).sum(axis)),
    *(partial(_quantile, share=share) for share in (0, 0.25, 0.5, 0.75, 1)),
)


def without_summaries(table: Table) -> Table:
    """Leave out subtotals between the rows, and the totals, means, SDs and the like below them."""
    if table.summary is not None or not 3 <= table.n <= _MOST_ROWS or any(map(callable, table.columns[:1])):
        return table
    numeric: list[Column] = []
    labels = [] if table.ids is None else [table.ids]
    for k in range(min(len(table.names), _MOST_COLUMNS)):
        (numeric if table.is_numeric(k) else labels).append(table.column(k))
    kept = np.ones(table.n, dtype=bool)
    with warnings.catch_warnings(action="ignore"):  # about empty columns and overflows
        numbers = _Numbers(numeric)
        kept[list(numbers.subtotals(lambda row: _is_labelled(labels, row, _SUMMARY, since=row - 2)))] = False
        rows = np.flatnonzero(kept)
        kept[rows[_end(labels, numbers, rows) :]] = False
    if kept.all():
        return table
    places = tuple(map(str, (table.row_ids if table.lines is None else table.lines)[~kept]))
    word = "row" if table.lines is None else table.line_word
    message = f"Skipped {word} {listing(places)} of {table.title}: a summary of the rows above."
    return replace(
        table,
        n=int(kept.sum()),
        columns=[table.column(k)[kept] for k in range(len(table.names))],
        ids=None if table.ids is None else table.ids[kept],
        lines=None if table.lines is None else table.lines[kept],
        notices=(*table.notices, Notice("skipped", message, rows=places)),
    )


def _end(labels: list[Column], numbers: "_Numbers", rows: Integers) -> int:
    """How many of these rows are observations, before the summaries with which the table ends."""
    first = max(2, len(rows) - _MOST_LAST_ROWS)
    labelled = {k for k in range(first, len(rows)) if _is_labelled(labels, rows[k], _SUMMARY)}
    possible = numbers.possible_ends(rows, first)
    for end in sorted({*possible, *range(first, max(labelled, default=-1) + 1)}):
        is_sure = False
        for k in range(end, len(rows)):
            chance = 0.0 if k in labelled else numbers.chance(rows[k], rows[:end], _STATISTICS)
            allowed = 1 if end in possible or k > end else _CHANCE
            if chance > allowed and not _is_labelled(labels, rows[k], _SPREAD):
                break
            is_sure = is_sure or chance <= _CHANCE
        else:
            if is_sure:
                return end
    return len(rows)


def _is_labelled(labels: list[Column], row: int, words: re.Pattern[str], since: int = 0) -> bool:
    """Whether a row has one of these words as a label, unlike the rows above it from `since` on."""
    return any(
        isinstance(column[row], str)
        and words.fullmatch(column[row].strip())
        and column[row] not in list(column[since:row])
        for column in labels
    )


class _Numbers:
    """A table's numeric columns. Two of them are searched for suspects, which are then checked on all."""

    def __init__(self, columns: list[Column]) -> None:
        self._columns = columns
        # Summaries often leave a column of ids or dates empty, and those come first.
        varying = (column for column in columns[::-1] if len(np.unique(column[:_MOST_COLUMNS])) > 2)
        self._probes = np.array(list(islice(varying, 2)), dtype=float)

    def subtotals(self, is_labelled: Callable[[int], bool]) -> Iterator[int]:
        """Rows that hold the sum or the mean of the rows since the last such row."""
        start, n = 0, self._probes.shape[-1]
        while start < n:
            probes = self._probes[:, start : start + _LONGEST_RUN]
            sums, counts = np.nancumsum(probes, axis=1), np.cumsum(~np.isnan(probes), axis=1)
            cells = probes[:, 2:]
            gaps = np.minimum(abs(cells - sums[:, 1:-1]), abs(cells - (sums / counts)[:, 1:-1]))
            suspects = np.flatnonzero((gaps <= _tolerance(cells)).all(axis=0))[:_MOST_SUSPECTS] + start + 2
            for row in suspects[suspects < (n if start else n - _MOST_LAST_ROWS)].tolist():
                chance = self.chance(row, np.arange(start, row), (np.nansum, np.nanmean))
                if chance * (row - start) <= _CHANCE or (chance <= 1 and is_labelled(row)):
                    yield row
                    start = row + 1
                    break
            else:
                return

    def possible_ends(self, rows: Integers, first: int) -> list[int]:
        """The numbers of rows, from `first` on, whose sum or mean stands in a later row."""
        if not self._probes.size or first >= len(rows):
            return []
        probes = self._probes[:, rows]
        sums, counts = (np.nancumsum(x, axis=1)[:, first - 1 : -1, None] for x in (probes, ~np.isnan(probes)))
        cells = probes[:, None, first:]
        fits = np.minimum(abs(cells - sums), abs(cells - sums / counts)) <= _tolerance(cells)
        return list(first + np.flatnonzero(np.triu(fits.all(axis=0)).any(axis=1)))

    def chance(self, row: int, above: Integers, statistics: Iterable[Statistic]) -> float:
        """How likely an observation is to match one of the statistics as this row does. inf if none fits."""
        cells = np.array([column[row] for column in self._columns], dtype=float)
        filled = np.flatnonzero(np.isfinite(cells))
        if len(filled) < 2:
            return np.inf
        rows, cells = stacked([self._columns[k][above] for k in filled], len(above)), cells[filled]
        tolerance = _tolerance(cells)
        if not any(np.all(abs(statistic(rows, axis=0) - cells) <= tolerance) for statistic in statistics):
            return np.inf
        near = abs(rows - cells) <= tolerance
        each = np.fmax(near.mean(axis=0), np.fmin(tolerance / np.nanstd(rows, axis=0), 1))
        return float(max(each.prod(), near.all(axis=1).mean()))


def _tolerance(cells: Floats) -> Floats:
    """Half a unit in the last decimal that each number shows, and a little more."""
    step = np.zeros(cells.shape)
    for decimals in range(_MOST_DECIMALS, -1, -1):
        step[np.round(cells, decimals) == cells] = 10.0**-decimals
    return 0.51 * step + _SLACK * abs(cells)
