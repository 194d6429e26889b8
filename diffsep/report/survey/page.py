"""A survey as one self-contained page, on which the overview leads to each condition's evidence."""

from typing import Any

from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.survey.result import Survey
from diffsep.notices import Notice
from diffsep.report.graph import summary as graph_summary
from diffsep.report.graph import wording
from diffsep.report.graph.page import edge_plots
from diffsep.report.page import inline, render
from diffsep.report.repetition import Repetition, call_text, command_text
from diffsep.report.survey import summary

_PAGE = graph_summary.Style("→", "—", most_names=12, most_rows=5000)
_CONDITION = _PAGE._replace(most_rows=100)
_NOTEBOOK = _PAGE._replace(most_names=4, most_rows=20)
# On the whole page. They are shared out among the conditions, so that hundreds still open quickly.
_MOST_GRAPHS, _MOST_PLOTS, _MOST_POINTS = 30, 200, 150_000


def html(survey: Survey, *, whole: bool) -> str:
    """A whole page, or for a notebook only the overview."""
    style = _PAGE if whole else _NOTEBOOK
    changed = summary.shown_conditions(survey, style)
    names, common = list(dict.fromkeys([*changed, *survey])), summary.common_notices(survey)
    return render(
        "survey.html",
        whole=whole,
        title=summary.headline(survey),
        context=summary.context(survey),
        picture=inline(survey.plot) if any(survey.targets.values()) else "",
        sections=summary.sections(survey, style),
        linked=summary.TARGETS,
        conditions=[_condition(name, survey[name], len(changed), common) for name in names if whole],
        repetition=_repetition(survey),
        release=survey.settings.get("version", ""),
    )


def _condition(name: str, graph: DifferenceGraph, count: int, common: list[Notice]) -> dict[str, Any]:
    plots = edge_plots(graph, max(1, _MOST_PLOTS // max(1, count)), _MOST_POINTS // max(1, count))
    if plots["plots"] and any(notice.kind == "reference" for notice in graph.notices):
        plots["plot_notes"].append("The plots show the baseline's own rows, without the borrowed ones.")
    own = [notice for notice in graph.notices if notice not in common and notice.kind != "survey"]
    caveats = [notice for notice in wording.caveats(graph) if notice in own]
    is_drawn = count <= _MOST_GRAPHS and (graph.evidence or graph.unsettled)
    return {
        "name": name,
        "headline": f"{wording.headline(graph)}. {wording.largest_change(graph)}",
        "context": ". ".join(wording.context(graph)[:2]),
        "caveats": caveats,
        "picture": inline(graph.plot) if is_drawn else "",
        "sections": graph_summary.sections(graph, _CONDITION, standardised=True),
        "notices": [notice for notice in own if notice not in caveats],
        **plots,
    }


def _repetition(survey: Survey) -> Repetition:
    """Tables that were not files appear in the call as `baseline` and `conditions`, or as `table`."""
    options = {key: value for key, value in survey.settings.items() if key != "version"}
    first, others = survey.baseline.path, {name: graph.environments[1].path for name, graph in survey.items()}
    paths = [first] if "by" in options else [first, *others.values()]
    if "by" in options:
        subjects = [repr(first) if first else "table"]
    else:
        subjects = [
            repr(first) if first else "baseline",
            repr(others) if all(others.values()) else "conditions",
        ]
    files = [path for path in paths if path]
    command = (
        command_text("survey", files, options) if files == paths and "knowledge" not in options else None
    )
    return Repetition(command, call_text("survey", subjects, options))
