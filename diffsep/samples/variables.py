"""Which of the shared columns are variables, and of which kind."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.errors import OptionError, TableError, listing, option, suggestion
from diffsep.notices import Notice
from diffsep.samples.alignment import Positions
from diffsep.tables.cells import distinct_cells, levels_of, number, numbers_in, truth_values
from diffsep.tables.names import NameIndex, text_of
from diffsep.tables.table import Column, Table, stacked

_FEW_LEVELS = 12  # so many are a category even in a short table
_HEAD = 50
_CURRENCIES = "$€£¥"
last_word = r"(?:^|[ _.-])(?i:{})$".format
ID = re.compile(last_word("id") + "|[a-z]I[Dd]$")
_COUNTED = "#|idx|index|counter|row(.?num(ber)?)?|no|nr|obs|observation|record|sample|subject|patient"
_COUNTER = re.compile(last_word(_COUNTED))
STAMP = re.compile(last_word("time.?stamp|date.?time|date"))


@dataclass
class Variables:
    """The chosen variables. `converted` holds, by side and name, columns that were not read as numbers."""

    tables: tuple[Table, Table]
    positions: Positions
    converted: dict[tuple[int, str], Floats] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def leave_out(self, kind: str, reason: str, names: Collection[str]) -> None:
        if names:
            self.notices.append(Notice(kind, f"Left out, {reason}: {listing(names)}.", tuple(names)))
            for name in names:
                del self.positions[name]

    def column(self, side: int, name: str) -> Column:
        if (side, name) in self.converted:
            return self.converted[side, name]
        return self.tables[side].column(self.positions[name][side])

    def matrix(self, side: int, names: Sequence[str]) -> Floats:
        return stacked([self.column(side, name) for name in names], self.tables[side].n)


def read_cells(
    variables: Variables, *, categorical: Sequence[str] | None, asked: bool, decimal: str | None
) -> None:
    """Turn every column into numbers or category codes, or leave it out. If `asked`, the user named them."""
    tables = variables.tables
    declared = _declared(tables, categorical or ())
    text, free_text = [], []
    for name, pair in variables.positions.items():
        sides = list(zip(tables, pair, strict=True))
        is_read = all(table.is_numeric(k) for table, k in sides) or (0, name) in variables.converted
        if is_read and pair[0] not in declared:
            continue
        columns = None if pair[0] in declared else numbers_of(sides, decimal, truths=categorical is None)
        if columns is None and categorical is None:
            text.append(name)
        elif columns is None:
            if any(table.summary is not None for table in tables):
                raise OptionError(f"A covariance matrix cannot hold the category {name!r}.")
            columns, levels = category_codes([table.column(k) for table, k in sides])
            if not (asked or pair[0] in declared) and all(map(_nearly_all_distinct, columns)):
                free_text.append(name)
            else:
                variables.categories[name] = levels
        for side, column in enumerate(columns or ()):
            variables.converted[side, name] = column
    if text and asked:
        raise TableError(
            f"Numbers are needed, but these columns hold text: {listing(text)}. Leave them out, or "
            "use the idi method, which takes categories."
        )
    variables.leave_out("text", "as text", text)
    variables.leave_out("text", "as text that differs in most rows", free_text)


def _declared(tables: Sequence[Table], names: Sequence[str]) -> set[int]:
    """The positions, in the first table, of the columns that the user calls categorical."""
    indexes = [NameIndex(table) for table in tables] if names else []
    for name in names:
        if not any(index.find_all(name) for index in indexes):
            raise OptionError(f"There is no column {name!r}. {suggestion(name, tables[0].names)}")
    return {k for name in names for k in indexes[0].find_all(name)}


def numbers_of(
    sides: Sequence[tuple[Table, int]], decimal: str | None, *, truths: bool
) -> list[Column] | None:
    """One column of both tables as numbers; None if it is text."""
    columns = []
    for table, k in sides:
        column = table.column(k) if table.is_numeric(k) else numbers_in(table, k, decimal)
        columns.append(truth_values(table.column(k)) if column is None and truths else column)
    if all(column is not None for column in columns):
        _require_one_unit(sides)
        return columns
    for column, (table, _), (other, k) in zip(columns, sides, reversed(sides), strict=True):
        if column is not None and (table.summary is not None or not np.isnan(column).all()):
            codes, levels = levels_of(other.column(k))
            if all(number(level, ".") is not None for level in levels):
                return None  # numbers, but of a categorical type
            row = int(np.argmax(codes == 0))
            raise TableError(
                f"{other.place(row, k)}: {levels[0][:40]!r} is text, but in {table.title} the column holds "
                f"numbers. Mend it, or leave it out with {option('exclude')}."
            )
    return None


def _require_one_unit(sides: Sequence[tuple[Table, int]]) -> None:
    """Refuse 67.8% beside 67.8, and dollars beside yen. A bare amount beside dollars is taken as dollars."""
    if all(table.is_numeric(k) for table, k in sides):
        return
    examples: dict[str, str] = {}
    for table, k in sides:
        column = table.column(k)
        cells = column[np.nan_to_num(column) != 0][:1] if table.is_numeric(k) else distinct_cells(column)[1]
        for text in map(text_of, cells):
            unit = next((sign for sign in f"%{_CURRENCIES}" if sign in text), "")
            if unit not in examples and text.strip("0.,"):  # zero is zero in any unit
                examples[unit] = f"{text[:40]!r} in {table.title}"
    if "%" not in examples:
        examples.pop("", None)
    if len(examples) > 1:
        table, k = sides[0]
        raise TableError(
            f"The column {table.names[k]!r} has two units: {' and '.join([*examples.values()][:2])}. "
            f"Write it in one, or leave it out with {option('exclude')}."
        )


def category_codes(columns: Sequence[Column]) -> tuple[list[Column], tuple[str, ...]]:
    """Each cell's position among the sorted levels of both tables; NaN where it is missing."""
    found = [levels_of(column) for column in columns]
    levels = sorted({level for _, names in found for level in names})
    if all(number(level, ".") is not None for level in levels):
        levels.sort(key=lambda level: number(level, ".") or 0)
    position = {level: k for k, level in enumerate(levels)}
    return [np.array([*map(position.get, names), np.nan])[codes] for codes, names in found], tuple(levels)


def _nearly_all_distinct(codes: Floats) -> bool:
    present = codes[~np.isnan(codes)]
    distinct = len(np.unique(present))
    return distinct == len(present) or distinct > max(_FEW_LEVELS, len(present) / 2)


def leave_out_bookkeeping(variables: Variables, clock: str | None) -> None:
    """Leave out ids, row counters and timestamps.

    Values that only number the rows say so by themselves. Otherwise both the name and the values must: a
    table may be sorted by any variable, and a body mass index is no row number.
    """
    if any(table.summary is not None for table in variables.tables):
        return
    numeric = [name for name in variables.positions if name not in variables.categories]
    found = [name for name in numeric if _numbers_the_rows(variables, name)]
    if len(found) > max(2, len(numeric) / 2):  # a table of ranks
        found = []
    for name in numeric:
        looks = next((looks for pattern, looks in _BOOKKEEPING if pattern.search(name)), None)
        columns = (variables.column(side, name) for side in (0, 1))
        if looks and name not in found and all(map(looks, columns)):
            found.append(name)
    found = [name for name in numeric if name in found or name == clock]
    variables.leave_out("bookkeeping", "as row numbers, ids or timestamps", found)


def _numbers_the_rows(variables: Variables, name: str) -> bool:
    """Whole numbers that never repeat in a table, though so close together that measurements would."""
    coincidences = 0.0
    for side in (0, 1):
        column = variables.column(side, name)
        head = column[:_HEAD]
        if not float(column[0]).is_integer() or len(set(head.tolist())) < len(head) or not _is_id(column):
            return False
        span = float(column.max()) - float(column.min()) + 1
        in_turn = len(column) >= _FEW_LEVELS and (np.diff(column) == 1).all()
        coincidences += np.inf if in_turn else len(column) * (len(column) - 1) / 2 / span
    return coincidences > GUIDED.prepare.telling_coincidences


def _is_id(column: Column) -> bool:
    return bool(np.isfinite(column).all() and (column == np.round(column)).all()) and len(
        np.unique(column)
    ) == len(column)


def _is_ordered(column: Column) -> bool:
    steps = np.diff(column[np.isfinite(column)] / 2)
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


_BOOKKEEPING: tuple[tuple[re.Pattern[str], Callable[[Column], bool]], ...] = (
    (ID, _is_id),
    (_COUNTER, lambda column: _is_id(column) and _is_ordered(column)),
    (STAMP, lambda column: _is_id(column) or _is_ordered(column)),
)
