"""A difference graph in the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding

from diffsep.discovery.result import DifferenceGraph
from diffsep.report import graph_summary as summary
from diffsep.report.section import Section
from diffsep.report.terminal import plain_text, table, text

_STYLE = summary.Style("->", "--", most_names=4, most_rows=10)
_DETAILS = ("given", "equal given", "changed", "arrows")
_SPARE_NUMBERS = ("p", "shift", "adj. p", "in 2", "in 1")
_GAP = 2


def graph_view(graph: DifferenceGraph) -> RenderableType:
    """The edges with their evidence, and whatever else the method found."""
    parts: list[RenderableType] = [text(f"{summary.headline(graph)}.", "bold")]
    parts += map(text, summary.context(graph))
    parts += (text(notice.message, "yellow") for notice in summary.caveats(graph))
    if graph.evidence:
        parts += ["", *_section(summary.edge_section(graph, _STYLE))]
    for section in summary.side_sections(graph, _STYLE):
        parts += ["", text(section.title, "bold"), *_section(section)]
    return Group(*parts)


def notices_view(graph: DifferenceGraph) -> RenderableType:
    """The notices that `graph_view` does not show, one to a line. Nothing at all if there are none."""
    return Group(*(text(f"Note: {notice.message}") for notice in summary.asides(graph)))


def graph_text(graph: DifferenceGraph) -> str:
    """Both views, as a result prints in Python."""
    return "\n\n".join(filter(None, map(plain_text, (graph_view(graph), notices_view(graph)))))


def _section(section: Section) -> list[RenderableType]:
    if not section.columns:
        return [text(note) for note in section.notes]
    return [_FittedTable(section), *(text(note, "dim") for note in section.notes)]


@dataclass(frozen=True)
class _FittedTable:
    """A table whose wordy columns move below the first cell when the terminal is too narrow for them."""

    section: Section

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        columns = self.section.columns
        moved = self._moved(options.max_width)
        kept = [header for header in columns if header not in moved]
        result = table(*kept, numeric=tuple(self.section.numeric))
        for column in result.columns[1:]:
            column.no_wrap = column.justify == "right"
        for row in range(len(self.section.rows)):
            first, *others = (text(columns[header][row]) for header in kept)
            details = (f"{header}: {columns[header][row]}" for header in moved if columns[header][row])
            result.add_row(
                Group(first, *(Padding.indent(text(line, "dim"), _GAP) for line in details)), *others
            )
        yield result

    def _moved(self, room: int) -> list[str]:
        """The wordy columns go first. Numbers follow only to keep a long name in one piece."""
        columns = self.section.columns
        widths = {header: max(map(cell_len, [header, *cells])) + _GAP for header, cells in columns.items()}
        if sum(widths.values()) - _GAP <= room:
            return []
        first = next(iter(columns))
        widths[first] = max(
            cell_len(word) for cell in [first, *columns[first]] for word in cell.split()
        ) + len("-> ")
        for header in _DETAILS + _SPARE_NUMBERS:
            if header in _DETAILS or sum(widths.values()) > room:
                widths.pop(header, None)
        return [header for header in columns if header not in widths]
