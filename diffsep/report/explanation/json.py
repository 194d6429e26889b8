"""An explanation or an audit as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec

from diffsep.diagnosis.audit import Audit
from diffsep.model.parts import Unknown
from diffsep.separation.paths import Path

if TYPE_CHECKING:
    from diffsep.diagnosis.explanation import Explanation

FORMAT = 1


def explanation_json(result: Explanation | Audit) -> str:
    fields = _audit(result) if isinstance(result, Audit) else _explanation(result)
    return msgspec.json.format(msgspec.json.encode({"format": FORMAT, **fields})).decode()


def _explanation(result: Explanation) -> dict[str, Any]:
    return {
        "kind": "explanation",
        "model": result.model.notation,
        "reading": str(result.reading),
        "response": result.response,
        "regressor": result.regressor,
        "given": result.given,
        "equal": result.equal,
        "diff_separated": result.diff_separated,
        "invariant": result.invariant,
        "notes": result.notes,
        "first": _expression(result.first),
        "second": _expression(result.second),
        "difference": _expression(result.difference),
        "symbols": {str(name): _symbol(unknown) for name, unknown in result.symbols.items()},
        "paths": [_path(path) for path in result.paths],
        "paths_capped": result.paths_capped,
        "dependencies": [{**vars(dependency), "walk": dependency.walk} for dependency in result.dependencies],
        "dependency_count": result.dependency_count,
    }


def _symbol(unknown: Unknown) -> dict[str, Any]:
    return {key: value for key, value in unknown._asdict().items() if key != "role" or value}


def _expression(expression: Any) -> dict[str, str] | None:
    import sympy  # an audit has no use for it

    return None if expression is None else {"text": str(expression), "latex": sympy.latex(expression)}


def _path(path: Path) -> dict[str, Any]:
    return {
        "nodes": path.nodes,
        "text": str(path),
        "relevance": path.relevance,
        "clauses": path.clauses,
        "open": path.is_open,
        "blocks": path.blocks,
    }


def _audit(result: Audit) -> dict[str, Any]:
    return {
        "kind": "audit",
        "model": result.model.notation,
        "reading": str(result.reading),
        "max_set_size": result.max_set_size,
        "queries": result.queries,
        "diff_faithful": result.diff_faithful,
        "faithful": result.faithful,
        "summary": result.summary,
        "violations": result.violations,
        "cancellations": result.cancellations,
    }
