"""A difference graph in the terminal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.report.graph import summary, wording
from diffsep.report.section import Section
from diffsep.report.terminal import plain_text, section_table, text

_STYLE = summary.Style("->", "--", most_names=4, most_rows=10)
_GAP = 2
_PROSE, _LEAST_ROOM = {"what changed"}, 30


def graph_view(graph: DifferenceGraph, pair: Evidence | None = None) -> RenderableType:
    """The answer, then the evidence, then what was done to the rows. `pair` is one that was asked for."""
    parts: list[RenderableType] = [text(f"{wording.headline(graph)}.", "bold")]
    if largest := wording.largest_change(graph):
        parts.append(Sentence(largest, "bold"))
    parts += (text(line, "dim") for line in wording.context(graph))
    parts += (Sentence(notice.message, "yellow") for notice in wording.caveats(graph))
    sections = [summary.pair_section(graph, pair, _STYLE)] if pair else []
    sections += summary.sections(graph, _STYLE)
    if treatments := wording.treatments(graph):
        sections.append(Section(summary.TREATMENTS, {}, [notice.message for notice in treatments]))
    for section in sections:
        is_first_table = section.title == "Edges" and section is sections[0]
        parts += ["", *([] if is_first_table else [text(section.title, "bold")]), *section_view(section)]
    return Group(*parts)


def notices_view(graph: DifferenceGraph) -> RenderableType:
    """The notices that `graph_view` does not show, one to a line. Nothing at all if there are none."""
    return Group(*(Sentence(f"Note: {notice.message}") for notice in wording.asides(graph)))


def graph_text(graph: DifferenceGraph) -> str:
    """Both views, as a result prints in Python."""
    return "\n\n".join(filter(None, map(plain_text, (graph_view(graph), notices_view(graph)))))


def section_view(section: Section) -> list[RenderableType]:
    if not section.columns:
        return [Sentence(note) for note in section.notes]
    return [_FittedTable(section), *(text(note, "dim") for note in section.notes)]


@dataclass(frozen=True)
class Sentence:
    """Wrapped for a terminal, but one line in a log, where it will be searched for."""

    content: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        sentence = text(self.content, self.style)
        sentence.overflow = None if console.is_terminal else "ignore"
        yield sentence


@dataclass(frozen=True)
class _FittedTable:
    """A table that breaks no name or number: what does not fit beside the numbers gets a line of its own."""

    section: Section

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        columns, numeric = self.section.columns, self.section.numeric
        widths = {header: max(map(cell_len, [header, *cells])) + _GAP for header, cells in columns.items()}
        # Sentences in a last column may wrap, as long as they keep some room.
        needed = widths | {header: min(widths[header], _LEAST_ROOM) for header in widths.keys() & _PROSE}
        if sum(needed.values()) - _GAP <= options.max_width:
            table = section_table(self.section)
            for header, column in zip(columns, table.columns, strict=True):
                column.no_wrap = header not in _PROSE
            yield table
            return
        first, *others = columns
        beside = {header: widths[header] for header in others if header in numeric}
        room = min(widths[first], options.max_width - sum(beside.values()))

        def lines(cells: Mapping[str, str]) -> Iterator[Text]:
            name = text(cells[first], "bold")
            if name.cell_len > room:
                yield name
                name = text("")
            numbers = "".join(cells[header].rjust(width) for header, width in beside.items())
            yield Text.assemble(name, " " * (room - name.cell_len), numbers)

        yield from lines({header: header for header in columns})
        yield text("─" * min(room + sum(beside.values()), options.max_width))
        for row in self.section.rows:
            cells = dict(zip(columns, row, strict=True))
            yield from lines(cells)
            for header in others:
                if header not in beside and cells[header]:
                    yield Padding.indent(text(f"{header}: {cells[header]}", "dim"), _GAP)
