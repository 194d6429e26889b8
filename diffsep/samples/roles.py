"""Columns that describe the rows and are not compared: the time, the cluster, and covariates."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from diffsep.arrays import Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.errors import LimitError, OptionError, TableError, option, suggestion
from diffsep.notices import Notice
from diffsep.samples.codes import blanked
from diffsep.samples.probing import filled
from diffsep.samples.samples import Environment
from diffsep.samples.screening import MAX_CELLS, MAX_VARIABLES
from diffsep.samples.variables import ID, STAMP, Variables, category_codes, last_word, numbers_of
from diffsep.tables.cells import is_missing
from diffsep.tables.names import NameIndex
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Column

_UNITS = "subject|patient|donor|participant|person|individual|animal|mouse|cluster|family|household"
_SUBJECT = re.compile(last_word(f"({_UNITS})([ _.-]?(id|no|nr|num|number))?\\.?"))
_TIME = re.compile("(?i:time|t)")
_DATE = re.compile(r"\s*\d{4}[-/]\d\d?[-/]\d\d?|\s*\d\d?[-/.]\d\d?[-/.]\d{4}")


@dataclass
class Roles:
    """What the describing columns hold, for each table."""

    clock: str | None = None
    times: Sequence[Floats] | None = None
    cluster: str | None = None
    groups: Sequence[Indices] | None = None
    covariates: dict[str, Sequence[Floats]] = field(default_factory=dict)

    def given_to(self, environment: Environment, side: int) -> Environment:
        columns = [self.covariates[name][side] for name in sorted(self.covariates)]
        return replace(
            environment,
            times=self.times[side] if self.times else None,
            groups=self.groups[side] if self.groups else None,
            covariates=np.hstack(columns) if columns else None,
        )


def take_roles(variables: Variables, options: TableOptions, *, adjusts: bool) -> Roles:
    """Find the describing columns, and take them out of the variables.

    Text columns are taken only if the method `adjusts` for them. A column that `columns` names stays a
    variable, but for a category of more than two levels.
    """
    roles, tables = Roles(), variables.tables
    if any(table.summary is not None for table in tables):
        for key in ("adjust", "cluster", "lags"):
            if options.get(key):
                raise OptionError(f"A covariance matrix has no rows, so {option(key)} cannot be used.")
        return roles
    finder = _Finder(variables, options)
    if "cluster" in options:
        roles.cluster, columns = finder.take(options["cluster"] or "")
        roles.groups = [_groups(codes) for codes in category_codes(columns)[0]]
    for name in options.get("adjust") or ():
        found, columns = finder.take(name)
        try:
            numbers = finder.numbers(found)
        except TableError:  # a few levels, such as 1, 2 and 3+, need not all be numbers
            if len(category_codes(columns)[1]) > GUIDED.prepare.few_levels:
                raise
            numbers = None
        roles.covariates[found] = _covariate(numbers, columns)
    _find_time(roles, finder)
    if roles.cluster is None:
        _find_subjects(roles, finder, adjusts)
    if adjusts:
        _find_categories(roles, finder, may_adjust=options.get("adjust") != [])
    return roles


class _Finder:
    """Looks up any column that both tables have, whether or not it was chosen as a variable."""

    def __init__(self, variables: Variables, options: TableOptions) -> None:
        self.variables, self._decimal = variables, options.get("decimal")
        self._indexes = [NameIndex(table) for table in variables.tables]
        self.asked = set() if options.get("columns") is None else set(variables.positions)
        self._spoken_for = {
            k for name in options.get("exclude") or () for k in self._indexes[0].find_all(name)
        }
        self._spoken_for |= {variables.positions[name][0] for name in self.asked}

    def free(self) -> list[str]:
        """The names that no option mentions, sorted."""
        names = (name for k, name in enumerate(self.variables.tables[0].names) if k not in self._spoken_for)
        return sorted(names)

    def is_shared(self, name: str) -> bool:
        return all(len(index.find_all(name)) == 1 for index in self._indexes)

    def positions(self, name: str) -> tuple[int, int]:
        found = []
        for table, index in zip(self.variables.tables, self._indexes, strict=True):
            if (position := index.find(name)) is None:
                raise TableError(f"{table.title} has no column {name!r}. {suggestion(name, table.names)}")
            found.append(position)
        return found[0], found[1]

    def is_numeric(self, name: str) -> bool:
        return self.variables.tables[0].is_numeric(self._indexes[0].find_all(name)[0])

    def columns(self, name: str) -> list[Column]:
        return [table.column(k) for table, k in zip(self.variables.tables, self.positions(name), strict=True)]

    def numbers(self, name: str) -> list[Column] | None:
        sides = list(zip(self.variables.tables, self.positions(name), strict=True))
        return numbers_of(sides, self._decimal, truths=True)

    def take(self, name: str) -> tuple[str, list[Column]]:
        """The first table's spelling, and the cells. The column is then no variable."""
        position = self.positions(name)[0]
        name = self.variables.tables[0].names[position]
        self._spoken_for.add(position)
        self.variables.positions.pop(name, None)
        return name, self.columns(name)


def _find_time(roles: Roles, finder: _Finder) -> None:
    """Dates, or numbers under a timestamp's name. Of several, the one that tells most rows apart is used."""
    found: dict[str, list[Floats]] = {}
    for name in finder.free():
        named = bool(STAMP.search(name) or _TIME.fullmatch(name))
        if (named or not finder.is_numeric(name)) and finder.is_shared(name):
            times = [_times(column, numbers=named) for column in finder.columns(name)]
            known = [each for each in times if each is not None]
            # A column called "time" may be a duration that was measured, unless it only rises.
            is_stamp = not finder.is_numeric(name) or STAMP.search(name)
            if len(known) == 2 and (is_stamp or all((np.diff(each) > 0).all() for each in known)):
                found[name] = known
    indexes = [
        None if table.ids is None else _times(table.ids, numbers=False) for table in finder.variables.tables
    ]
    if indexes[0] is not None and indexes[1] is not None:
        found["the index"] = [indexes[0], indexes[1]]
    if found:
        roles.clock = max(found, key=lambda name: len(np.unique(found[name][0])))
        roles.times = found[roles.clock]


def _times(column: Column, *, numbers: bool) -> Floats | None:
    """A column of times as numbers. A row with none stays after the row before it."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        times = pd.Series(column, dtype=float) if numbers else None
    elif _DATE.match(str(next((cell for cell in column[:20] if not is_missing(cell)), ""))):
        times = _dates(pd.Series(column).astype(str) if column.dtype.kind != "M" else pd.Series(column))
    else:
        return None
    return None if times is None or times.isna().mean() > 0.5 else np.asarray(times.ffill().bfill(), float)


def _dates(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Seconds. Of month first and day first, the reading that fits more cells, or else has smaller steps."""
    readings = []
    for day_first in (False, True):
        with warnings.catch_warnings(action="ignore"):  # about the format that pandas infers
            dates = pd.to_datetime(cells, errors="coerce", utc=True, dayfirst=day_first)
        readings.append((dates - dates.min()).dt.total_seconds())
    return min(readings, key=lambda times: (times.isna().sum(), times.diff().abs().sum()))


def _find_subjects(roles: Roles, finder: _Finder, adjusts: bool) -> None:
    """A repeated id. A few ids that recur in both tables, such as sites, are levels of a covariate."""
    found = {}
    for name in finder.free():
        if not ((ID.search(name) or _SUBJECT.search(name)) and finder.is_shared(name)):
            continue
        columns = finder.columns(name)
        if finder.is_numeric(name) and np.nansum(columns[0] % 1):
            continue
        codes, levels = category_codes(columns)
        seen = [set(each[~np.isnan(each)].tolist()) for each in codes]
        if len(levels) <= GUIDED.prepare.few_levels and seen[0] == seen[1]:
            if adjusts and len(levels) > 2 and name in finder.variables.positions and _repeats(codes):
                roles.covariates[name] = _covariate(None, finder.take(name)[1])
        elif min(map(len, seen)) > 1 and _repeats(codes):
            found[name] = codes
    if found:  # the largest groups contain the others, or at least claim the least
        roles.cluster = min(found, key=lambda name: len(np.unique(found[name][0])))
        roles.groups = list(map(_groups, found[roles.cluster]))
        if adjusts:
            for name in found:
                finder.variables.positions.pop(name, None)
        elif finder.is_numeric(roles.cluster) and roles.cluster in finder.variables.positions:
            finder.variables.leave_out("bookkeeping", "as a repeated id", [roles.cluster])


def _find_categories(roles: Roles, finder: _Finder, *, may_adjust: bool) -> None:
    """Text of a few levels is a covariate, and text of many repeated levels is a cluster's id."""
    variables = finder.variables
    rows = min(table.n for table in variables.tables)
    most = min(
        GUIDED.prepare.most_levels, max(GUIDED.prepare.few_levels, rows // GUIDED.prepare.rows_per_level)
    )
    for name in sorted(variables.positions):
        pair = variables.positions[name]
        if all(t.is_numeric(k) for t, k in zip(variables.tables, pair, strict=True)) or name == roles.clock:
            continue
        if not finder.is_shared(name) or finder.numbers(name) is not None:
            continue
        codes, levels = category_codes(finder.columns(name))
        seen = [len(np.unique(each[~np.isnan(each)])) for each in codes]
        if name in finder.asked and len(levels) == 2:
            variables.converted[0, name], variables.converted[1, name] = codes
            variables.notices.append(
                Notice("levels", f"{name} is 0 for {levels[0]} and 1 for {levels[1]}.", (name,))
            )
        elif max(seen) < 2 or not _repeats(codes, share=0.5):
            continue
        elif max(seen) <= most:
            if may_adjust:
                roles.covariates[name] = _covariate(None, finder.take(name)[1])
        elif roles.cluster is None and name not in finder.asked:
            roles.cluster, roles.groups = finder.take(name)[0], list(map(_groups, codes))


def _repeats(codes: Sequence[Floats], share: float = 0.05) -> bool:
    """Whether this share of the cells repeat an earlier one of their table."""
    present = [each[~np.isnan(each)] for each in codes]
    return sum(len(np.unique(each)) for each in present) <= (1 - share) * sum(map(len, present))


def _groups(codes: Floats) -> Indices:
    """A row with no id is a group by itself."""
    return np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes).astype(np.intp)


def _covariate(numbers: Sequence[Column] | None, columns: Sequence[Column]) -> list[Floats]:
    """Its columns in each table. An empty cell is a level of its own, also among numbers."""
    if numbers is None:
        codes = np.nan_to_num(np.concatenate(category_codes(columns)[0]), nan=-1)
        levels = np.unique(codes)
        if len(levels) * len(codes) > MAX_CELLS or len(levels) > MAX_VARIABLES:
            raise LimitError(f"{len(levels):,} levels are too many to adjust for. Use {option('cluster')}.")
        matrix = (codes[:, None] == levels[1:]).astype(float)
    else:
        values = blanked(np.concatenate(numbers).astype(float))
        missing = ~np.isfinite(values)
        matrix = filled(np.where(missing, np.nan, values)[:, None])
        matrix = np.column_stack([matrix, missing]) if missing.any() else matrix
    return np.split(matrix, [len(columns[0])])
