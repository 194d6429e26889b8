"""What a result says, as sentences and tables of text. The terminal and the page both lay these out."""

from collections.abc import Sequence
from typing import NamedTuple

from diffsep.discovery.result import DifferenceGraph, Evidence, Frequency
from diffsep.report.graph import wording
from diffsep.report.section import Section, filled, short_list
from diffsep.report.terminal import number, p_value, signed

_NUMBERS = ("in 1", "in 2", "change", "in SDs", "p", "adj. p", "score", "found in")
_FEW_EDGES = 8
_MEASURES = {"information": "mutual information", "correlation": "partial correlation"}
TREATMENTS = "Detected and done"
STANDARD_UNITS = "in SDs of the response per SD of the regressor"


class Style(NamedTuple):
    """How a medium writes edges, and how many names in a set and rows in a side table it has room for."""

    arrow: str
    line: str
    most_names: int
    most_rows: int

    def edge(self, source: str, target: str, directed: bool = False) -> str:
        return f"{source} {self.arrow if directed else self.line} {target}"

    def names(self, names: Sequence[str] | None) -> str:
        return "" if names is None else short_list(names, self.most_names) or "nothing"


def measure_name(graph: DifferenceGraph) -> str:
    return _MEASURES.get(graph.measure, graph.measure)


def has_units(graph: DifferenceGraph) -> bool:
    return graph.measure == "coefficient" and bool(graph.scales)


def standardised_changes(graph: DifferenceGraph) -> list[float | None]:
    """Each edge's change on a scale that does not depend on the columns' units."""
    if not has_units(graph):
        return [edge.difference for edge in graph.evidence]
    scale = dict(zip(graph.variables, graph.scales, strict=True))
    return [
        None if edge.difference is None else edge.difference * scale[edge.source] / scale[edge.target]
        for edge in graph.evidence
    ]


def scale_notes(graph: DifferenceGraph, edges: Sequence[Evidence]) -> list[str]:
    """A sentence on the variables of these edges that are not in their recorded units."""
    by_scale: dict[str, list[str]] = {}
    for name in sorted({name for edge in edges for name in (edge.source, edge.target)}):
        by_scale.setdefault(wording.scale_of(graph, name), []).append(name)
    parts = [f"{scale} for {short_list(names, 6)}" for scale, names in by_scale.items() if scale]
    return [f"The scale is {'; '.join(parts)}."] if parts else []


def edge_section(graph: DifferenceGraph, style: Style, *, standardised: bool = False) -> Section:
    changes = standardised_changes(graph) if standardised and has_units(graph) else []
    columns = _evidence_columns(graph.evidence, style, changes, effects=True)
    notes = []
    if "in 1" in columns:
        pair = style.edge("a", "b", bool(graph.directed))
        meaning = "slope of b on a" if graph.measure == "coefficient" else measure_name(graph)
        adjusted = ", adjusted for the given set" * ("given" in columns)
        notes.append(f"in 1, in 2: for {pair}, the {meaning}{adjusted}.")
        notes[-1] = " ".join([notes[-1], *scale_notes(graph, graph.evidence)])
    if not wording.lagged(graph).keys().isdisjoint(edge.source for edge in graph.evidence):
        notes.append("a[t-1]: the value of a one row earlier.")
    if any(edge.low is not None for edge in graph.evidence):
        notes.append("change: in 2 minus in 1, with its 95% interval.")
    if "in SDs" in columns:
        notes.append(f"in SDs: the change as it is drawn, {STANDARD_UNITS}.")
    if graph.undirected:
        notes.append(f"{style.edge('a', 'b')}: the relation changed, but its direction is not identified.")
    if "equal given" in columns:
        notes.append("equal given: no change under this set, so a hidden cause may explain the edge.")
    return Section("Edges", columns, notes, _NUMBERS)


def side_sections(graph: DifferenceGraph, style: Style) -> list[Section]:
    """Whichever of the nuisances, ties, conflicts, curved pairs and frequencies the result has."""
    sections = []
    if graph.nuisances:
        sections.append(_nuisance_section(graph, style))
    if graph.unsettled:
        ties = [f"{tie.message}{_slopes(tie.evidence)}" for tie in graph.unsettled[: style.most_rows]]
        sections.append(
            Section("Unsettled: the data cannot tell", {}, ties + rest(graph.unsettled, style, "unsettled"))
        )
    if graph.conflicts:
        shown = [conflict.message for conflict in graph.conflicts[: style.most_rows]]
        sections.append(Section("Conflicts", {}, shown + rest(graph.conflicts, style, "conflicts")))
    if graph.curved:
        columns = _evidence_columns(graph.curved[: style.most_rows], style)
        note = "Not edges: one curve, seen over two ranges, explains each change of slope."
        sections.append(
            Section("Curved pairs", columns, [*rest(graph.curved, style, "curved"), note], _NUMBERS)
        )
    if graph.frequencies:
        sections.append(_frequency_section(graph, style))
    return sections


def sections(graph: DifferenceGraph, style: Style, *, standardised: bool = False) -> list[Section]:
    """Every section, in order. The ranking comes before edges that are too many to take in at a glance."""
    edges = [edge_section(graph, style, standardised=standardised)] if graph.evidence else []
    ranking = [_mechanism_section(graph, style)] if graph.mechanisms else []
    if 0 < len(graph.evidence) <= _FEW_EDGES:
        return [*edges, *side_sections(graph, style), *ranking]
    return [*ranking, *edges, *side_sections(graph, style)]


def pair_section(graph: DifferenceGraph, pair: Evidence, style: Style) -> Section:
    verdict = "This pair is an edge." if pair in graph.evidence else "This pair is no edge."
    notes = [" ".join([verdict, *scale_notes(graph, [pair])])]
    return Section("The pair asked for", _evidence_columns([pair], style), notes, _NUMBERS)


def _nuisance_section(graph: DifferenceGraph, style: Style) -> Section:
    """Those that differ between the tables or move a slope, then a count of the others."""
    telling = [each for each in graph.nuisances if each.changed or each.explains]
    sentences = []
    for each in sorted(telling, key=lambda each: not each.changed)[: style.most_rows]:
        pairs = style.names([style.edge(*pair) for pair in each.explains])
        sentences.append(each.message + f" That explains the change in {pairs}." * bool(each.explains))
    sentences += rest(telling, style, "nuisances")
    others = [each.message for each in graph.nuisances if not (each.changed or each.explains)]
    if len(others) > style.most_names // 2:
        others = [
            f"Also allowed for: {len(others):,} that are alike in both tables. See `nuisances` in the JSON."
        ]
    return Section(
        "Explained away" if any(each.explains for each in telling) else "Nuisances", {}, sentences + others
    )


def _slopes(edge: Evidence) -> str:
    return (
        "" if edge.first is None else f" The slope went from {number(edge.first)} to {number(edge.second)}."
    )


def change_text(edge: Evidence) -> str:
    if edge.difference is None:
        return ""
    change = signed(edge.difference)
    if edge.low is None or edge.high is None:
        return change
    above, below = number(edge.high - edge.difference, 2), number(edge.difference - edge.low, 2)
    return (
        f"{change} ± {above}" if above == below else f"{change} ({number(edge.low)} to {number(edge.high)})"
    )


def _evidence_columns(
    edges: Sequence[Evidence],
    style: Style,
    standardised: Sequence[float | None] = (),
    *,
    effects: bool = False,
) -> dict[str, list[str]]:
    conditioned = any(edge.given for edge in edges)
    return filled(
        {
            "edge": (style.edge(edge.source, edge.target, edge.directed) for edge in edges),
            "effect": (edge.effect or "" for edge in edges if effects),
            "in 1": (number(edge.first) for edge in edges),
            "in 2": (number(edge.second) for edge in edges),
            "change": map(change_text, edges),
            "in SDs": map(signed, standardised),
            "p": (p_value(edge.p_value) for edge in edges),
            "adj. p": (p_value(edge.adjusted_p_value) for edge in edges),
            "given": (style.names(edge.given) if conditioned else "" for edge in edges),
            "equal given": (_equalising(edge, style) for edge in edges),
        }
    )


def _equalising(edge: Evidence, style: Style) -> str:
    """Told apart from `given`, since two long sets look the same once they are shortened."""
    if edge.equalised_by is None or len(edge.equalised_by) <= 2 or not edge.given:
        return style.names(edge.equalised_by)
    steps = {
        "with": sorted(set(edge.equalised_by) - set(edge.given)),
        "without": sorted(set(edge.given) - set(edge.equalised_by)),
    }
    return ", ".join(
        ["the same", *(f"{word} {style.names(names)}" for word, names in steps.items() if names)]
    )


def _mechanism_section(graph: DifferenceGraph, style: Style) -> Section:
    top, doubtful = graph.mechanisms[: style.most_rows], wording.rivals(graph)
    columns = filled(
        {
            "variable": (each.variable for each in top),
            "score": (number(each.score) for each in top),
            "adj. p": (p_value(each.adjusted_p_value) for each in top),
            "what changed": (
                wording.what_changed(each)
                + ", or the reverse" * (each.variable in doubtful and "coefficients" in each.changes)
                for each in top
            ),
        }
    )
    meanings = ["score: the size of the change, in SDs of the noise, beyond what causes and drift explain."]
    if "adj. p" in columns:
        meanings.append("adj. p: of its strongest test, adjusted for the number of tests.")
    remarks = [
        f"One factor, {number(each.scale_factor)}, fits every change in {each.variable}: "
        "a change of its units would look the same."
        for each in graph.mechanisms
        if each.scale_factor is not None and "gain" not in each.changes
    ]
    notes = rest(graph.mechanisms, style, "mechanisms") + remarks[: style.most_rows] + meanings
    return Section("Changed mechanisms, largest first", columns, notes, _NUMBERS)


def _frequency_section(graph: DifferenceGraph, style: Style) -> Section:
    def arrows(pair: Frequency) -> str:
        shares = ((pair.forward, pair.x, pair.y), (pair.backward, pair.y, pair.x))
        return "; ".join(f"{style.edge(x, y, True)} {share:.0%}" for share, x, y in shares if share)

    ranked = sorted(graph.frequencies, key=lambda pair: -pair.edge)
    roomy = style._replace(most_rows=style.most_rows + len(graph.evidence))
    top = ranked[: roomy.most_rows]
    columns = {
        "pair": (style.edge(pair.x, pair.y) for pair in top),
        "found in": (f"{pair.edge:.0%}" for pair in top),
        "arrows": map(arrows, top),
    }
    return Section("Stability over subsamples", filled(columns), rest(ranked, roomy, "frequencies"), _NUMBERS)


def rest(items: Sequence[object], style: Style, field: str) -> list[str]:
    hidden = len(items) - style.most_rows
    return [f"And {hidden:,} more: see `{field}` in the JSON."] if hidden > 0 else []
