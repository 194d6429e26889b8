"""What an explanation or an audit says, as sentences and tables of text, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from diffsep.model.model import Model
from diffsep.model.parts import Edge
from diffsep.report.section import Section, filled
from diffsep.separation.invariance import Dependency
from diffsep.separation.paths import edges_along, walk_text

if TYPE_CHECKING:
    from diffsep.diagnosis.audit import Audit
    from diffsep.diagnosis.explanation import Explanation

_STEPS_AT_EACH_END = 10


def headline(result: Explanation) -> str:
    return f"{result.title} {'is equal in both environments' if result.equal else 'changes'}"


def explanation_sections(result: Explanation) -> list[Section]:
    """The paths, and the dependencies if there are any."""
    return [_paths(result), *([_dependencies(result)] if result.dependencies else [])]


def audit_sections(result: Audit, limit: int) -> list[Section]:
    """The violations and the cancellations, if there are any, each cut to `limit` rows."""
    violations, cancellations = result.violations[:limit], result.cancellations[:limit]
    disagreements = {
        "coefficient": (violation.title for violation in violations),
        "exact algebra": ("equal" if violation.equal else "changes" for violation in violations),
        "diff-separation": ("not separated" if violation.equal else "separated" for violation in violations),
        "cause": (violation.cause for violation in violations),
    }
    zeros = {
        "zero, though d-connected": (
            f"Cov({found.x}, {found.y}{' | ' * bool(found.given)}{', '.join(found.given)})"
            for found in cancellations
        ),
        "environment": (str(found.env) for found in cancellations),
        "cause": (found.cause for found in cancellations),
    }
    sections = [
        Section("Disagreements", filled(disagreements), _cap(limit, len(result.violations))),
        Section("Cancellations", filled(zeros), _cap(limit, len(result.cancellations))),
    ]
    return [section for section in sections if section.columns]


def _paths(result: Explanation) -> Section:
    paths = result.paths
    columns = {
        "path": (_walk(path.nodes, path.edges) for path in paths),
        "relevance": (
            "\n".join([path.relevance, *(f"{clause.name}: {clause}" for clause in path.clauses)])
            for path in paths
        ),
        "status": (
            "\n".join(["open" if path.is_open else "blocked", *map(str, path.blocks)]) for path in paths
        ),
    }
    notes = [] if paths else [f"No path joins {result.response} and {result.regressor}."]
    if result.paths_capped:
        notes.append(f"The listing is capped at {len(paths):,} paths. The verdict covers them all.")
    return Section("Paths", filled(columns), notes)


def _dependencies(result: Explanation) -> Section:
    dependencies = result.dependencies
    columns = {
        "depends on": [str(dependency) for dependency in dependencies],
        "in": [", ".join(f"G{env}" for env in dependency.envs) for dependency in dependencies],
        "connecting walk": [
            _connecting_walk(result.model.graphical, dependency) for dependency in dependencies
        ],
    }
    return Section("Changes that it depends on", columns, _cap(len(dependencies), result.dependency_count))


def _connecting_walk(model: Model, dependency: Dependency) -> str:
    halves = [dependency.from_response, dependency.from_regressor[::-1]]
    walks = halves if dependency.bidirected else [dependency.walk]
    return " <-> ".join(_walk(nodes, edges_along(model, nodes, dependency.envs[0])) for nodes in walks)


def _walk(nodes: Sequence[str], edges: Sequence[Edge]) -> str:
    kept = _STEPS_AT_EACH_END
    if len(nodes) <= 3 * kept:
        return walk_text(nodes, edges)
    start, end = walk_text(nodes[:kept], edges[: kept - 1]), walk_text(nodes[-kept:], edges[1 - kept :])
    return f"{start} ({len(nodes) - 2 * kept:,} more nodes) {end}"


def _cap(shown: int, total: int) -> list[str]:
    return [f"The listing is capped at {shown:,} of {total:,}."] if total > shown else []
