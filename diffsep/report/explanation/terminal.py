"""An explanation or an audit, for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table

from diffsep.diagnosis.audit import Audit
from diffsep.report.explanation.summary import audit_sections, explanation_sections, headline
from diffsep.report.section import Section
from diffsep.report.terminal import section_table, text

if TYPE_CHECKING:
    from diffsep.diagnosis.explanation import Explanation


def explanation_view(result: Explanation | Audit, limit: int = 20) -> RenderableType:
    """`limit` caps each table of an audit; an explanation was capped when it was made."""
    parts = _audit(result, limit) if isinstance(result, Audit) else _explanation(result)
    spaced = [piece for part in parts for piece in (text(""), part)]
    return Group(*spaced[1:])


def _explanation(result: Explanation) -> Iterator[RenderableType]:
    yield text(f"{headline(result)}.", "bold")
    yield _labelled(result.verdicts)
    if result.notes:
        yield Group(*(text(note, "yellow") for note in result.notes))
    if result.formulas:
        formulas = _labelled((formula.label, formula.text) for formula in result.formulas)
        yield Group(formulas, text(result.legend, "dim")) if result.legend else formulas
    yield from map(_section, explanation_sections(result))


def _audit(result: Audit, limit: int) -> Iterator[RenderableType]:
    verdict, *rest = result.summary
    yield Group(text(verdict, "bold"), *map(text, rest))
    yield from map(_section, audit_sections(result, limit))


def _labelled(rows: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        grid.add_row(text(label, "dim"), text(value))
    return grid


def _section(section: Section) -> RenderableType:
    return Group(*([section_table(section)] if section.columns else []), *map(text, section.notes))
