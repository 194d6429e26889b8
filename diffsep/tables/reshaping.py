"""Turning a table on its side, and splitting one into two groups."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from diffsep.arrays import Integers
from diffsep.errors import OptionError, TableError, counted, listing, option, suggestion
from diffsep.notices import Notice
from diffsep.tables.cells import is_missing, is_number, is_text, number
from diffsep.tables.names import NameIndex, fold, text_of
from diffsep.tables.table import Column, Table, default_names, require_width, stacked

_OBSERVATION = re.compile(
    r"(s|r|row|obs|observation|sample|cell|patient|subject|id|rep|replicate|gsm|srr)?[ _.-]?\d+"
)
_SAMPLE = re.compile(r"(sample|cell|patient|subject|rep|replicate|gsm|srr)[ _.-]?\d+")
_NAMING = re.compile(r"(.*[ _.-])?id|(gene|entrez|probe|feature|var|variable|name)[ _.-]?(id|name)?")
_WHOLE = re.compile(r"-?\d+(\.0*)?")
_NUMBERED = re.compile(r"(\D{3,}?)[ _.-]?(\d+)")
_FEW_ROWS = 12  # with ten times as many nameless columns, these are hardly observations


def transposed(table: Table) -> Table:
    """Rows become variables, named by the index or else by the first column of text."""
    if table.summary is not None:
        return table
    require_width(f"{table.title}, transposed,", table.n)
    positions = [k for k, name in enumerate(table.names) if name not in table.annotations]
    names = _row_names(table)
    if (naming := _naming_column(table)) is not None:
        positions = [k for k in positions if k != naming]
    text = [k for k in positions if not table.is_numeric(k) and is_text(table.column(k))]
    notices = table.notices
    if text and len(text) < len(positions):  # such as a description beside each gene
        message = (
            f"Left out as text before transposing {table.title}: {listing(table.names[k] for k in text)}."
        )
        notices += (Notice("text", message),)
        positions = sorted(set(positions) - set(text))
    if all(map(table.is_numeric, positions)):
        cells = stacked([table.column(k) for k in positions], table.n)
    else:
        cells = np.column_stack([np.asarray(table.column(k), dtype=object) for k in positions])
    return replace(
        table,
        names=names or default_names(table.n),
        columns=list(cells),
        n=len(positions),
        ids=np.array([table.names[k] for k in positions], dtype=object),
        lines=None,
        column_lines=table.lines,
        annotations=frozenset(),
        positional=names is None,
        notices=notices,
    )


def _row_names(table: Table) -> list[str] | None:
    if table.ids is not None:
        return list(map(text_of, table.ids))
    naming = _naming_column(table)
    return None if naming is None else list(map(text_of, table.column(naming)))


def _naming_column(table: Table) -> int | None:
    """The column that names the rows of a table with no index. It may hold numbers, as gene ids are."""
    if table.ids is not None or not table.names:
        return None
    text = (k for k in range(len(table.names)) if not table.is_numeric(k) and is_text(table.column(k)))
    return next(text, 0 if _NAMING.fullmatch(fold(table.names[0])) else None)


def refuse_variables_in_rows(first: Table, second: Table) -> None:
    if first.summary is None and second.summary is None and _seem_transposed(first, second):
        raise TableError(
            f"The variables seem to be in rows: {first.title} has {counted(first.n, 'row')} and "
            f"{counted(first.names, 'column')} ({listing(first.names, 3)}). If so, use --transpose "
            f"(transpose=True in Python). If not, name the variables with {option('columns')}."
        )


def _seem_transposed(first: Table, second: Table) -> bool:
    """More columns than rows is not enough, nor are equal row names: subjects may be measured twice."""
    columns = [set(map(fold, table.names)) for table in (first, second)]
    shared, widest = len(columns[0] & columns[1]), max(map(len, columns))
    wide = all(len(table.names) > table.n for table in (first, second))
    if shared >= 2 and not wide and not all(_SAMPLE.fullmatch(fold(name)) for name in first.names[1:]):
        return False
    rows = [
        {fold(name) for name in _row_names(table) or () if not name.isdigit()} for table in (first, second)
    ]
    if shared >= 2 and all(map(_count_observations, rows)):
        return False
    numbered = all(_OBSERVATION.fullmatch(fold(name)) for name in first.names[1:])
    if 2 * len(rows[0] & rows[1]) > max(min(first.n, second.n), 2):
        return shared < 2 or numbered or (first.n == second.n and shared < widest / 2)
    if not (wide and first.n == second.n):
        return False
    if first.positional or numbered:
        return shared < widest or first.n < min(_FEW_ROWS, widest / 10)
    return shared < 2


def _count_observations(names: Collection[str]) -> bool:
    """Whether row names are a word and a running number, as in trial0, trial1, and not gene0, gene1."""
    parts = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if not parts or len(parts) < len(names) or len({part[1] for part in parts}) > 1:
        return False
    counts = [int(part[2]) for part in parts]
    return max(counts) - min(counts) < 2 * len(counts) and not _NAMING.fullmatch(parts[0][1])


def split(table: Table, by: str, groups: Sequence[str] | None) -> tuple[Table, Table]:
    """The rows of two groups of the column `by`, which is then no variable."""
    position = _splitting_column(table, by)
    by = table.names[position]
    codes, levels = _groups_in(table.column(position), are_named=groups is not None)
    if groups is None:
        groups = (
            sorted(levels, key=lambda level: number(level, ".") or 0)
            if all(map(is_number, levels))
            else levels
        )
        if len(groups) != 2:
            advice = f" Choose two with {option('groups')}." if len(groups) > 2 else ""
            raise OptionError(
                f"Column {by!r} of {table.title} has {counted(groups, 'group')}, not two: "
                f"{listing(groups, 12) or 'it is empty'}.{advice}"
            )
    chosen = [_find_group(group, levels, by) for group in groups]
    if chosen[0] == chosen[1]:
        raise OptionError(f"{option('groups')} must name two different groups.")
    first, second = _parts(table, position, codes, levels, chosen)
    return first, second


def split_all(table: Table, by: str, first: str, others: Sequence[str] | None) -> dict[str, Table]:
    """The group `first`, and then the `others` or all the rest, each under its value of the column."""
    position = _splitting_column(table, by)
    codes, levels = _groups_in(table.column(position), are_named=True)
    rest = levels if others is None else others
    chosen = list(dict.fromkeys(_find_group(group, levels, by) for group in (first, *rest)))
    parts = _parts(table, position, codes, levels, chosen)
    return {levels[code]: part for code, part in zip(chosen, parts, strict=True)}


def _splitting_column(table: Table, by: str) -> int:
    if table.summary is not None:
        raise OptionError(f"A covariance matrix has no rows to split with {option('by')}.")
    position = NameIndex(table).find(by)
    if position is None:
        raise OptionError(f"{table.title} has no column {by!r}. {suggestion(by, table.names)}")
    return position


def _parts(table: Table, position: int, codes: Integers, levels: list[str], chosen: list[int]) -> list[Table]:
    by, notices = table.names[position], table.notices
    if missing := int((codes < 0).sum()):
        message = f"Dropped {counted(missing, 'row')} with no value of {by}."
        notices += (Notice("missing", message, (by,), table.some_ids(codes < 0)),)
    wanted = {fold(levels[code]) for code in chosen}
    if alike := [level for k, level in enumerate(levels) if k not in chosen and fold(level) in wanted]:
        notices += (
            Notice("groups", f"Not used, as {by} is spelt in another case: rows with {listing(alike)}."),
        )
    rest = table.keeping([k for k in range(len(table.names)) if k != position])
    return [
        replace(
            rest.take(np.flatnonzero(codes == code)),
            label=levels[code] if number(levels[code], ".") is None else f"{by} = {levels[code]}",
            title=f"group {levels[code]!r} of {table.title}",
            notices=notices,
        )
        for code in chosen
    ]


def _groups_in(column: Column, *, are_named: bool) -> tuple[Integers, list[str]]:
    """Each row's group, or -1. A word such as NA is a group, unless it stands beside just two others."""
    codes, cells = pd.factorize(column)
    labels = list(map(text_of, cells))
    if all(_WHOLE.fullmatch(label) or is_missing(label) for label in labels):  # 1 and 1.0 are one group
        labels = [label.partition(".")[0] for label in labels]
    levels = [label for label in dict.fromkeys(labels) if label]
    if len(plain := [level for level in levels if not is_missing(level)]) == 2 and not are_named:
        levels = plain
    position = {level: k for k, level in enumerate(levels)}
    return np.array([*(position.get(label, -1) for label in labels), -1])[codes], levels


def _find_group(group: str, levels: list[str], by: str) -> int:
    if group in levels:
        return levels.index(group)
    value = number(group, ".")
    matches = [
        k
        for k, level in enumerate(levels)
        if fold(level) == fold(group) or (value is not None and number(level, ".") == value)
    ]
    if len(matches) != 1:
        raise OptionError(f"Column {by!r} has no group {group!r}. {suggestion(group, levels)}")
    return matches[0]
