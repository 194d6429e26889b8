"""An explanation or an audit, for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table

from diffsep.diagnosis.audit import Audit
from diffsep.model.model import Model
from diffsep.report.terminal import table, text
from diffsep.separation.paths import edges_along, walk_text

if TYPE_CHECKING:
    from diffsep.diagnosis.explanation import Explanation

_STEPS_AT_EACH_END = 10


def explanation_view(result: Explanation | Audit, limit: int = 20) -> RenderableType:
    """`limit` caps each table of an audit; an explanation was capped when it was made."""
    parts = _audit(result, limit) if isinstance(result, Audit) else _explanation(result)
    spaced = [piece for part in parts for piece in (text(""), part)]
    return Group(*spaced[1:])


def _explanation(result: Explanation) -> Iterator[RenderableType]:
    yield text(f"{result.title} {'is equal in both environments' if result.equal else 'changes'}.", "bold")
    yield _labelled(result.verdicts)
    if result.notes:
        yield Group(*(text(note, "yellow") for note in result.notes))
    if result.formulas:
        formulas = _labelled((formula.label, formula.text) for formula in result.formulas)
        yield Group(formulas, text(result.legend, "dim")) if result.legend else formulas
    yield _paths(result)
    if result.dependencies:
        yield _dependencies(result)


def _labelled(rows: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        grid.add_row(text(label, "dim"), text(value))
    return grid


def _paths(result: Explanation) -> RenderableType:
    if not result.paths:
        return text(f"No path joins {result.response} and {result.regressor}.")
    rows = table("path", "relevance", "status")
    for path in result.paths:
        relevance = [path.relevance, *(f"{clause.name}: {clause}" for clause in path.clauses)]
        status = ["open" if path.is_open else "blocked", *map(str, path.blocks)]
        cells = (_walk(result.model, path.nodes), "\n".join(relevance), "\n".join(status))
        rows.add_row(*map(text, cells), style="bold" if path.connects else None)
    if not result.paths_capped:
        return rows
    return Group(
        rows, text(f"The listing is capped at {len(result.paths):,} paths. The verdict covers them all.")
    )


def _dependencies(result: Explanation) -> RenderableType:
    rows = table("depends on", "in", "connecting walk")
    for dependency in result.dependencies:
        graphs = ", ".join(f"G{env}" for env in dependency.envs)
        rows.add_row(text(dependency), text(graphs), text(_walk(result.model, dependency.walk)))
    return _capped(rows, result.dependency_count)


def _walk(model: Model, nodes: Sequence[str]) -> str:
    if len(nodes) <= 3 * _STEPS_AT_EACH_END:
        return walk_text(nodes, edges_along(model, nodes))
    start, end = nodes[:_STEPS_AT_EACH_END], nodes[-_STEPS_AT_EACH_END:]
    return f"{_walk(model, start)} ({len(nodes) - len(start) - len(end):,} more nodes) {_walk(model, end)}"


def _audit(result: Audit, limit: int) -> Iterator[RenderableType]:
    verdict, *rest = result.summary
    yield Group(text(verdict, "bold"), *map(text, rest))
    if result.violations:
        rows = table("coefficient", "exact algebra", "diff-separation", "cause")
        for violation in result.violations[:limit]:
            verdicts = ("equal", "not separated") if violation.equal else ("changes", "separated")
            rows.add_row(*map(text, (violation.title, *verdicts, violation.cause)))
        yield _capped(rows, len(result.violations))
    if result.cancellations:
        rows = table("zero, though d-connected", "environment", "cause")
        for found in result.cancellations[:limit]:
            name = f"Cov({found.x}, {found.y}{' | ' * bool(found.given)}{', '.join(found.given)})"
            rows.add_row(*map(text, (name, found.env, found.cause)))
        yield _capped(rows, len(result.cancellations))


def _capped(rows: Table, total: int) -> RenderableType:
    if rows.row_count == total:
        return rows
    return Group(rows, text(f"The listing is capped at {rows.row_count:,} of {total:,}."))
