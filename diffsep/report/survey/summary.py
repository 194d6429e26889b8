"""A survey's overview as sentences and tables of text. The terminal and the page both lay these out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.survey.result import Recurrence, Survey
from diffsep.errors import counted, listing
from diffsep.notices import Notice
from diffsep.report.graph import wording
from diffsep.report.graph.summary import TREATMENTS, Style, rest
from diffsep.report.section import Section, filled, short_list
from diffsep.report.terminal import number

TARGETS = "What each condition hit first"
_NUMBERS = ("rows", "edges", "score", "times")


def headline(survey: Survey) -> str:
    edges, count = sum(len(graph.evidence) for graph in survey.values()), counted(len(survey), "condition")
    if not edges:
        return f"No changed edge was found in {count}"
    changed = sum(bool(graph.evidence) for graph in survey.values())
    return f"{counted(edges, 'changed edge')} in {changed:,} of {count}"


def context(survey: Survey) -> list[str]:
    baseline = survey.baseline
    variables = {
        name for graph in survey.values() for name in set(graph.variables) - wording.lagged(graph).keys()
    }
    return [
        f"Baseline: {baseline.label} ({counted(baseline.n or 0, 'row')}, {counted(variables, 'variable')})",
        f"False discovery rate: {survey.settings.get('alpha')}, over all the conditions together",
    ]


def has_findings(graph: DifferenceGraph) -> bool:
    return bool(graph.evidence or graph.mechanisms or graph.unsettled)


def shown_conditions(survey: Survey, style: Style) -> list[str]:
    """Those with findings, in their given order. If there are too many, those with the largest changes."""
    changed = [name for name, graph in survey.items() if has_findings(graph)]
    if len(changed) > style.most_rows:
        changed.sort(key=lambda name: -max((each.score for each in survey[name].mechanisms), default=0))
    return changed[: style.most_rows]


def common_notices(survey: Survey) -> list[Notice]:
    """The survey's own, and those that every condition has."""
    counts = Counter(notice for graph in survey.values() for notice in set(graph.notices))
    first = next((graph.notices for graph in survey.values()), ())
    return [
        *survey.notices,
        *(each for each in first if counts[each] == len(survey) and each.kind != "survey"),
    ]


def sections(survey: Survey, style: Style) -> list[Section]:
    found = [
        _failures(survey, style),
        _targets(survey, style),
        _recurring(survey, style),
        _treatments(survey, style),
    ]
    return [section for section in found if section.columns or section.notes]


def _failures(survey: Survey, style: Style) -> Section:
    causes = [f"{name}: {cause}" for name, cause in survey.failed.items()]
    return Section(
        f"Not analysed ({len(causes):,})", {}, causes[: style.most_rows] + rest(causes, style, "failed")
    )


def _targets(survey: Survey, style: Style) -> Section:
    names = shown_conditions(survey, style)
    graphs = [survey[name] for name in names]
    tops = [graph.mechanisms[0] if graph.mechanisms else None for graph in graphs]
    columns = filled(
        {
            "condition": names,
            "rows": (f"{graph.environments[1].n or 0:,}" for graph in graphs),
            "edges": (f"{len(graph.evidence):,}" for graph in graphs),
            "hit first": map(_first_hit, graphs),
            "score": (number(top.score) if top else "" for top in tops),
            "what changed": (wording.what_changed(top).partition("; ")[0] if top else "" for top in tops),
        }
    )
    quiet = [name for name, graph in survey.items() if not has_findings(graph)]
    notes = rest([name for name in survey if name not in quiet], style, "conditions")
    if quiet:
        notes.append(f"No change was found in {short_list(quiet, 3 * style.most_names)}.")
    if "score" in columns:
        notes.append(
            "score: the size of the largest change, in SDs of the noise, beyond what causes explain."
        )
    if any(top and top.variable in wording.rivals(graph) for graph, top in zip(graphs, tops, strict=True)):
        notes.append("a or b: their relation changed, and its direction is not identified.")
    return Section(TARGETS, columns, notes, _NUMBERS)


def _first_hit(graph: DifferenceGraph) -> str:
    for top in graph.mechanisms[:1]:
        return " or ".join([top.variable, *wording.rivals(graph).get(top.variable, [])[:2]])
    return "unsettled" * bool(graph.unsettled)


def _recurring(survey: Survey, style: Style) -> Section:
    def effects(each: Recurrence) -> str:
        pair = {each.source, each.target}
        edges = (edge for name in each.conditions for edge in survey[name].evidence)
        counts = Counter(edge.effect for edge in edges if {edge.source, edge.target} == pair and edge.effect)
        return ", ".join(f"{effect} in {count:,}" for effect, count in counts.most_common())

    shown = survey.recurring[: min(style.most_rows, 3 * style.most_names)]
    columns = {
        "edge": (style.edge(each.source, each.target, each.directed) for each in shown),
        "times": (f"{len(each.conditions):,}" for each in shown),
        "effect": map(effects, shown),
        "conditions": (style.names(each.conditions) for each in shown),
    }
    more = len(survey.recurring) - len(shown)
    return Section(
        "Edges that recur", filled(columns), [f"And {more:,} more: see the CSV."] * bool(more), _NUMBERS
    )


def _treatments(survey: Survey, style: Style) -> Section:
    """What was done to all conditions or to some, and which of them have a caveat of their own."""
    common = common_notices(survey)
    notes = [*(notice.message for notice in common), *_own_treatments(survey, common)]
    caveats = [
        f"{name}: {notice.message}"
        for name, graph in survey.items()
        for notice in wording.caveats(graph)
        if notice not in common
    ]
    few = style._replace(most_rows=style.most_names)
    return Section(TREATMENTS, {}, notes + caveats[: few.most_rows] + rest(caveats, few, "notices"))


def _own_treatments(survey: Survey, common: list[Notice]) -> Iterator[str]:
    """A line for each kind of treatment whose details differ, in the words of the first condition."""
    by_kind: dict[str, dict[str, Notice]] = defaultdict(dict)
    for name, graph in survey.items():
        for notice in wording.treatments(graph):
            if notice not in common and notice.kind not in ("survey", "reference"):
                by_kind[notice.kind].setdefault(name, notice)
    for notices in by_kind.values():
        first, *others = notices
        yield f"{first}: {notices[first].message}" + f" Likewise in {listing(others)}." * bool(others)
