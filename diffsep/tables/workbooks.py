"""Sheets of .xlsx, .xls, .xlsb and .ods workbooks."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from diffsep.errors import OptionError, TableError, counted, listing, option, suggestion
from diffsep.tables.cells import decimal_mark
from diffsep.tables.layout import HEAD_ROWS, Row, find_layout, is_blank
from diffsep.tables.names import name_of
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Column, Table


class Workbook:
    """An open workbook. `title` names it in messages."""

    def __init__(self, data: bytes, label: str, title: str) -> None:
        self.label, self.title = label, title
        self._book = self._guarded(CalamineWorkbook.from_filelike, io.BytesIO(data))
        self._sheets: dict[str, Any] = {}

    def choose(self, count: int) -> list[str]:
        """The sheets that hold tables, if there are just `count`."""
        visible = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        filled = [name for name in visible if self._sheet(name).height]
        tables = [name for name in filled if _holds_table(self._sheet(name))]
        found = tables or filled
        if not found:
            raise TableError(f"{self.title} is empty.")
        if len(found) != count:
            advice = f"Name {'one' if count == 1 else 'two'} with {option('sheet')}."
            if len(found) < count:
                advice = f"Give a second table, or split this one with {option('by')}."
            raise OptionError(
                f"{self.title} has {counted(found, 'sheet')} of data: {listing(found)}. {advice}"
            )
        return found

    def table(self, sheet: str, *, named: bool, options: TableOptions) -> Table:
        """One sheet. If it is `named`, so is the table."""
        known = self._book.sheet_names
        matches = [name for name in known if name.strip().casefold() == sheet.strip().casefold()]
        if not matches:
            raise OptionError(f"{self.title} has no sheet {sheet!r}. {suggestion(sheet, known)}")
        sheet = sheet if sheet in known else matches[0]
        title = f"{self.title}, sheet {sheet!r}" if named else self.title
        cells = self._sheet(sheet)
        top = (cells.start or (0, 0))[0] + 1
        rows = [Row(line, row) for line, row in enumerate(cells.to_python(), top) if not is_blank(row)]
        layout = find_layout(rows[:HEAD_ROWS], title, "row", options)
        body = [row for row in rows if row.line >= layout.start]
        if not body:
            raise TableError(f"{title} has a header but no rows.")
        return Table(
            sheet if named else self.label,
            title,
            list(map(name_of, layout.header.cells)),
            [_column(cells) for cells in zip(*(row.cells for row in body), strict=True)],
            len(body),
            lines=np.array([row.line for row in body]),
            line_word="row",
            decimal=decimal_mark(cell for row in body[:HEAD_ROWS] for cell in row.cells),
            notices=layout.notices,
        )

    def _sheet(self, name: str) -> Any:
        if name not in self._sheets:
            self._sheets[name] = self._guarded(self._book.get_sheet_by_name, name, load_merged_cells=False)
        return self._sheets[name]

    def _guarded(self, read: Any, argument: object, **options: bool) -> Any:
        try:
            return read(argument, **options)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in the Rust reader is no Exception
            raise TableError(f"{self.title} cannot be read as a workbook: {error}") from error


def _holds_table(sheet: Any) -> bool:
    """Whether a sheet has rows of several cells, as a page of notes has not."""
    return sum(len(row) - row.count("") > 1 for row in sheet.to_python(nrows=HEAD_ROWS)) > 3


def _column(cells: Sequence[Any]) -> Column:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    return np.array(cells, dtype=object)
