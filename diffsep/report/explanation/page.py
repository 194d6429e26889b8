"""An explanation or an audit as one self-contained page, and as a fragment for notebooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diffsep.diagnosis.audit import Audit
from diffsep.report.explanation import summary
from diffsep.report.page import inline, render
from diffsep.report.repetition import Repetition, call_text, command_text

if TYPE_CHECKING:
    from diffsep.diagnosis.explanation import Explanation

_ROWS_ON_A_PAGE, _ROWS_IN_A_NOTEBOOK = 1000, 20
_MOST_EDGES_QUOTED = 1000


def html(result: Explanation | Audit, *, whole: bool) -> str:
    """A whole page, or a fragment for a notebook."""
    if isinstance(result, Audit):
        title = "Diff-faithful" if result.diff_faithful else "Not diff-faithful"
        title += "" if result.max_set_size is None else f", for sets of up to {result.max_set_size}"
        sections = summary.audit_sections(result, _ROWS_ON_A_PAGE if whole else _ROWS_IN_A_NOTEBOOK)
    else:
        title, sections = summary.headline(result), summary.explanation_sections(result)
    return render(
        "explanation.html",
        whole=whole,
        title=title,
        result=result,
        is_audit=isinstance(result, Audit),
        picture=inline(result.plot),
        sections=sections,
        repetition=_repetition(result) if whole else None,
    )


def _repetition(result: Explanation | Audit) -> Repetition:
    quoted = len(result.model.edges) <= _MOST_EDGES_QUOTED
    notation, model = (result.model.notation, f"ds.{result.model!r}") if quoted else ("MODEL", "model")
    options: dict[str, object] = {"reading": str(result.reading)}
    if isinstance(result, Audit):
        options["max_set_size"] = result.max_set_size
        return Repetition(command_text("explain", [notation], options), call_text("audit", [model], options))
    options["given"] = result.given or None
    if result.paths_capped or result.dependency_count > len(result.dependencies):
        options["limit"] = max(len(result.paths), len(result.dependencies))
    return Repetition(
        command_text("explain", [notation, result.response, result.regressor], options),
        call_text("explain", [model, repr(result.response)], {"on": result.regressor, **options}),
    )
