"""What a result says, as sentences and tables of text. The terminal and the page both lay these out."""

from collections.abc import Sequence
from typing import NamedTuple

from diffsep.discovery.result import DifferenceGraph, Evidence, Frequency, Mechanism
from diffsep.errors import counted
from diffsep.notices import Notice
from diffsep.report.section import Section, filled, short_list
from diffsep.report.terminal import number, p_value, signed

# These notices change what the absence or presence of an edge means, so they stay with the result.
_CAVEATS = ("cap", "few-rows", "fixed")
_NUMBERS = ("in 1", "in 2", "change", "in SDs", "p", "adj. p", "score", "noise ratio", "shift", "found in")
_SHOWN_SETTINGS = ("oracle", "test", "estimator", "alpha")
_MEASURES = {"information": "mutual information", "correlation": "partial correlation"}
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


def headline(graph: DifferenceGraph) -> str:
    variables = counted(len(graph.variables), "variable")
    if not graph.evidence:
        return f"No changed edge was found among {variables}"
    return f"{counted(len(graph.evidence), 'changed edge')} among {variables}"


def context(graph: DifferenceGraph) -> list[str]:
    """What was compared, and how."""
    lines = [
        f"Environment {index}: {source.label} ({counted(source.n, 'row')})"
        for index, source in enumerate(graph.environments, 1)
        if source.n is not None
    ]
    if "method" in graph.settings:
        chosen = (f"{key} {graph.settings[key]}" for key in _SHOWN_SETTINGS if graph.settings.get(key))
        lines.append(", ".join([f"Method: {graph.settings['method']}", *chosen]))
    return lines


def caveats(graph: DifferenceGraph) -> list[Notice]:
    return [notice for notice in graph.notices if notice.kind in _CAVEATS]


def asides(graph: DifferenceGraph) -> list[Notice]:
    return [notice for notice in graph.notices if notice.kind not in _CAVEATS]


def edge_section(graph: DifferenceGraph, style: Style, *, standardised: bool = False) -> Section:
    changes = standardised_changes(graph) if standardised and has_units(graph) else []
    columns = _evidence_columns(graph.evidence, style, changes)
    notes = []
    if "in 1" in columns:
        pair = style.edge("a", "b", bool(graph.directed))
        meaning = "slope of b on a" if graph.measure == "coefficient" else measure_name(graph)
        adjusted = ", adjusted for the given set" * ("given" in columns)
        notes.append(f"in 1, in 2: for {pair}, the {meaning}{adjusted}.")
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
    """Whichever of the conflicts, curved pairs, mechanisms and frequencies the result has."""
    sections = []
    if graph.conflicts:
        shown = [conflict.message for conflict in graph.conflicts[: style.most_rows]]
        sections.append(Section("Conflicts", {}, shown + rest(graph.conflicts, style, "conflicts")))
    if graph.curved:
        columns = _evidence_columns(graph.curved[: style.most_rows], style)
        note = "Not edges: one curve, seen over two ranges, explains each change of slope."
        sections.append(
            Section("Curved pairs", columns, [*rest(graph.curved, style, "curved"), note], _NUMBERS)
        )
    if graph.mechanisms:
        sections.append(_mechanism_section(graph.mechanisms, style))
    if graph.frequencies:
        sections.append(_frequency_section(graph, style))
    return sections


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
    edges: Sequence[Evidence], style: Style, standardised: Sequence[float | None] = ()
) -> dict[str, list[str]]:
    conditioned = any(edge.given for edge in edges)
    return filled(
        {
            "edge": (style.edge(edge.source, edge.target, edge.directed) for edge in edges),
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


def _mechanism_section(mechanisms: Sequence[Mechanism], style: Style) -> Section:
    top = mechanisms[: style.most_rows]
    columns = {
        "variable": (mechanism.variable for mechanism in top),
        "changed": (", ".join(mechanism.changes) for mechanism in top),
        "score": (f"{mechanism.score:.1f}" for mechanism in top),
        "adj. p": (p_value(mechanism.adjusted_p_value) for mechanism in top),
        "noise ratio": (number(mechanism.noise_ratio) for mechanism in top),
        "shift": (number(mechanism.intercept_shift) for mechanism in top),
    }
    remarks = [
        f"One factor, {number(mechanism.scale_factor)}, fits every change in {mechanism.variable}: "
        "a change of its units would look the same."
        for mechanism in mechanisms
        if mechanism.scale_factor is not None
    ]
    notes = rest(mechanisms, style, "mechanisms") + remarks[: style.most_rows]
    return Section("Changed mechanisms, strongest first", filled(columns), notes, _NUMBERS)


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
