"""Codes that stand for a missing cell: those that the user names, and those that give themselves away."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.errors import counted, listing
from diffsep.notices import Notice
from diffsep.samples.samples import Environment
from diffsep.samples.variables import Variables
from diffsep.tables.cells import levels_of, number
from diffsep.tables.table import Column, Table

_NINES = re.compile(r"(-9|-?9[9.]*9)")


def without_codes(table: Table, codes: Sequence[str]) -> Table:
    """The table with every cell emptied that holds one of the codes, as text or as a number."""
    if not codes or table.summary is not None:
        return table
    whole = replace(table, selection=None)
    values = [value for code in codes if (value := number(code, ".")) is not None]

    def numbers(position: int) -> Floats:
        column = whole.column(position)
        held = np.array(values, dtype=column.dtype if column.dtype.kind == "f" else float)
        return np.where(np.isin(column, held), np.nan, column)

    def cells(position: int) -> Column:
        column = whole.column(position)
        places, levels = levels_of(column)
        coded = [k for k, level in enumerate(levels) if level in codes or number(level, ".") in values]
        if coded:
            column = np.array(column, dtype=object)
            column[np.isin(places, coded)] = None
        return column

    positions = range(len(table.names))
    return replace(
        table, columns=[partial(numbers, k) if table.is_numeric(k) else cells(k) for k in positions]
    )


def blank_codes(
    variables: Variables, names: Sequence[str], environments: Sequence[Environment], low: Floats, high: Floats
) -> bool:
    """Empty the cells that hold a repeated value far from all the rest, and say whether there were any.

    `low` and `high`, shape (2, p), are the columns' ranges.
    """
    if any(environment.rows is None for environment in environments):
        return False
    tables = [environment.cells for environment in environments]
    suspect = np.zeros(len(names), dtype=bool)
    for end in np.fmin.reduce(low), np.fmax.reduce(high):
        suspect |= (end != 0) & (sum(np.count_nonzero(rows == end, axis=0) for rows in tables) > 1)
    found: dict[float, list[str]] = defaultdict(list)
    emptied = 0
    for k in np.flatnonzero(suspect).tolist():
        codes = [] if names[k] in variables.categories else _codes([rows[:, k] for rows in tables])
        for code in codes:
            found[code].append(names[k])
        for side, rows in enumerate(tables if codes else ()):
            coded = np.isin(rows[:, k], codes)
            rows[coded, k] = np.nan
            variables.converted[side, names[k]] = rows[:, k].copy()
            emptied += int(coded.sum())
    if found:
        places = "; ".join(f"{code:g} in {listing(columns)}" for code, columns in found.items())
        message = (
            f"Took {counted(emptied, 'cell')} as missing, for a repeated value far from the rest: {places}."
        )
        named = tuple(dict.fromkeys(name for columns in found.values() for name in columns))
        variables.notices.append(Notice("missing-codes", message, named))
    return bool(found)


def blanked(column: Floats) -> Floats:
    """One column with such cells emptied."""
    return np.where(np.isin(column, _codes([column])), np.nan, column)


def _codes(parts: Sequence[Floats]) -> list[float]:
    """The most values at the two ends of a column that can all be codes. It has a part in each table."""
    column = np.concatenate(parts)
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    ends = range(GUIDED.prepare.most_codes + 1)
    for below, above in sorted(((a, b) for a in ends for b in ends if a + b), key=sum, reverse=True):
        rest = values[below : max(0, len(values) - above)]
        outer = [*range(below), *range(len(values) - above, len(values))]
        if len(rest) > 1 and all(counts[k] > 1 and _is_code(values[k], rest, parts) for k in outer):
            return [float(values[k]) for k in outer]
    return []


def _is_code(value: float, rest: Floats, parts: Sequence[Floats]) -> bool:
    distance = max(rest[0] - value, value - rest[-1]) / (rest[-1] - rest[0])
    if _NINES.fullmatch(f"{value:g}"):
        return bool(distance > GUIDED.prepare.nines_distance or value < 0 <= rest[0])
    if value == 0 or distance < GUIDED.prepare.code_distance or len(rest) < GUIDED.prepare.fewest_varying:
        return False  # zero is a reading, and a column of few values may be a dose
    # One unbroken run is a stuck sensor.
    return any((np.diff(np.flatnonzero(part == value)) > 1).any() for part in parts)
