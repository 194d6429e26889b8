"""Pieces that every terminal view shares."""

import io
import re
import sys
from collections.abc import Mapping
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from diffsep.report.section import Section

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH_WITHOUT_TERMINAL = 120


def printable(content: object) -> str:
    """Control codes spelt out: a terminal would obey them, and XML cannot hold them."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(content))


def text(content: object, style: str = "") -> Text:
    """Users' text as text: neither rich's markup nor the terminal's control codes take effect."""
    return Text(printable(content), style=style)


def section_table(section: Section, styles: Mapping[str, str] | None = None) -> Table:
    """A section's table. Long cells fold, and none is cut short. `styles` gives some cells a colour."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in section.columns:
        result.add_column(
            text(header), justify="right" if header in section.numeric else "left", overflow="fold"
        )
    for row in section.rows:
        result.add_row(*(text(cell, (styles or {}).get(cell, "")) for cell in row))
    return result


def number(value: float | None, digits: int = 3) -> str:
    """Rounded to significant digits, and with no exponent below a million: 2470, not 2.47e+03."""
    return "" if value is None else f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def signed(value: float | None) -> str:
    return "+" * (value is not None and value > 0) + number(value)


def p_value(value: float | None) -> str:
    return "<1e-300" if value is not None and value < 1e-300 else number(value, 2)


def plain_text(view: RenderableType) -> str:
    """A view without colour, as a result prints in Python or into a file."""
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=_WIDTH_WITHOUT_TERMINAL,
        color_system=None,
        force_jupyter=False,
        force_terminal=False,
    )
    console.print(view, crop=False)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def show(view: RenderableType, file: TextIO | None = None) -> None:
    """Print a view, to standard output by default. An empty view prints nothing."""
    file = file or sys.stdout
    if file.isatty():
        Console(file=file).print(view)
    elif content := plain_text(view):
        print(content, file=file)
