"""The difference graph as a picture.

An edge's colour says what became of the effect, and its width by how much. A variable's fill says how large
its own change is. Dashed lines are no edges: a tie, or a change of slope that a nuisance explains.
"""

import math

from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import counted
from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import MOST_LABELLED_LINKS, Box, Link, Panel, diagram
from diffsep.report.drawing.picture import Picture
from diffsep.report.drawing.placement import Ends
from diffsep.report.graph import summary, wording
from diffsep.report.terminal import number

_MOST_IDLE_VARIABLES = 24
_MOST_LONE_MECHANISMS = 48
_MOST_DASHED_LINKS = 12  # of each kind
_MOST_BADGES, _MOST_SENTENCES = 5, 4
_THINNEST, _THICKEST = 0.6, 4.0
_CROWD = 60
_FIXED = Box(fill=palette.SHADE, dashed=True)
_IDLE = Box(border=palette.FAINT, ink=palette.MUTED)
_HIDDEN = Box(border=palette.MUTED, ink=palette.MUTED, dashed=True)
_TIE = Link(palette.INK, 1.1, False, "tie", dashed=True)
_EXPLAINED = Link(palette.FAINT, 1.3, False, dashed=True)
_HIDDEN_EFFECT = Link(palette.MUTED, 0.8, dashed=True)


def graph_picture(graph: DifferenceGraph) -> Picture:
    changes = summary.standardised_changes(graph)
    largest = max((abs(change) for change in changes if change), default=0)
    labelled = len(graph.evidence) <= MOST_LABELLED_LINKS
    links = {
        (edge.source, edge.target): Link(
            palette.effect_colour(edge.effect, change),
            _width(abs(change) / largest, graph) if change else Link().width,
            edge.directed,
            _label(edge, change) if labelled and change is not None else "",
        )
        for edge, change in zip(graph.evidence, changes, strict=True)
    }
    hidden = _add_dashed(graph, links, labelled)
    title = (
        "" if graph.evidence else wording.largest_change(graph).removesuffix(".") or wording.headline(graph)
    )
    panel = Panel(title, _boxes(graph, links) | hidden, links)
    return diagram([panel], _legend(graph, panel, largest), _caption(graph, panel), graph.inputs)


def _width(share: float, graph: DifferenceGraph) -> float:
    """Lines are thinner in a crowd."""
    thickest = _THICKEST if len(graph.evidence) <= _CROWD else _THICKEST * 0.65
    return _THINNEST + (thickest - _THINNEST) * share


def _label(edge: Evidence, change: float) -> str:
    def text(value: float, sign: str = "") -> str:
        return format(value, sign + (".2f" if abs(value) < 100 else ".2g")).replace("-", "−")

    if edge.first is None or edge.second is None or not edge.difference:
        return text(change, "+")
    unit = change / edge.difference
    values = f"{text(edge.first * unit)} → {text(edge.second * unit)}"
    return f"{edge.effect}\n{values}" if edge.effect else values


def _add_dashed(graph: DifferenceGraph, links: dict[Ends, Link], labelled: bool) -> dict[str, Box]:
    """Add the ties, changed hidden causes and explained pairs, while they are few. Returns new boxes."""

    def add(pairs: list[Ends], link: Link) -> None:
        for x, y in pairs if len(pairs) <= _MOST_DASHED_LINKS else ():
            if (x, y) not in links and (y, x) not in links:
                links[x, y] = link if labelled else link._replace(label="")

    add([(tie.source, tie.target) for tie in graph.unsettled], _TIE)
    add([pair for nuisance in graph.nuisances for pair in nuisance.explains], _EXPLAINED)
    hidden: dict[str, Box] = {}
    for cause in graph.nuisances:
        if cause.kind == "hidden-cause" and cause.changed and len(cause.variables) <= _MOST_DASHED_LINKS // 2:
            name = "hidden cause"
            while name in hidden or name in graph.variables:
                name += " "
            note = f"SD ×{number(cause.size, 2)}" if cause.changed == "variance" else "effect changed"
            hidden[name] = _HIDDEN._replace(note=note)
            add([(name, child) for child in cause.variables], _HIDDEN_EFFECT)
    return hidden


def _strength(share: float) -> Box:
    """On a root scale, so that one huge change does not wash out all the others."""
    return Box(
        fill=palette.blend(palette.PALE_MARK, palette.STRONG_MARK, math.sqrt(share)), width=0.8 + 0.7 * share
    )


def _boxes(graph: DifferenceGraph, links: dict[Ends, Link]) -> dict[str, Box]:
    """Variables with no edge are drawn only while they are few, changed mechanisms first."""
    past, doubtful = wording.lagged(graph), wording.rivals(graph)
    looks = {
        name: Box(fill=palette.SHADE) if name in past else Box()
        for name in sorted({n for ends in links for n in ends})
    }
    looks |= {name: _FIXED for notice in graph.notices if notice.kind == "fixed" for name in notice.variables}
    room = len(looks) + _MOST_LONE_MECHANISMS
    top = max((each.score for each in graph.mechanisms if math.isfinite(each.score)), default=0) or 1
    for place, mechanism in enumerate(graph.mechanisms, 1):
        name = mechanism.variable
        if name not in doubtful and (name in looks or len(looks) < room):
            looks[name] = _strength(min(1, max(0, mechanism.score / top)))._replace(
                badge=str(place) * (place <= _MOST_BADGES and len(graph.mechanisms) > 1),
                note=_note(graph, place - 1),
                dashed=looks.get(name) == _FIXED,
            )
    idle = sorted(set(graph.variables) - set(looks) - {mechanism.variable for mechanism in graph.mechanisms})
    return looks | dict.fromkeys(idle if len(idle) <= _MOST_IDLE_VARIABLES else (), _IDLE)


def _note(graph: DifferenceGraph, index: int) -> str:
    """What changed, apart from the effects that the edges show."""
    mechanism = graph.mechanisms[index]
    if "gain" in mechanism.changes and mechanism.scale_factor:
        return f"reads ×{number(mechanism.scale_factor)}"
    kinds = [kind for kind in mechanism.changes if kind not in ("coefficients", "unsettled")]
    return ", ".join(kinds[:2]) * (index < _MOST_BADGES or "sensor noise" in kinds)


def _legend(graph: DifferenceGraph, panel: Panel, largest: float) -> dict[str, Box | Link]:
    links, legend = list(panel.links.values()), dict[str, Box | Link]()
    if len(graph.evidence) > MOST_LABELLED_LINKS:
        colours = {link.colour for link in links}
        legend |= {text: Link(colour, 2.5) for text, colour in palette.EFFECTS.items() if colour in colours}
        for size in (float(f"{largest / 4:.1g}"), float(f"{largest:.2g}")) if largest else ():
            legend[f"by {size:g}"] = Link(palette.MUTED, _width(size / largest, graph))
    dashed = {"a tie: no edge": _TIE, "explained away: no edge": _EXPLAINED}
    legend |= {text: link for text, link in dashed.items() if {link, link._replace(label="")} & set(links)}
    shown = len(
        set(panel.boxes).intersection(each.variable for each in graph.mechanisms) - set(wording.rivals(graph))
    )
    if shown:
        legend |= (
            {"largest change": _strength(1), "small change": _strength(0.02)}
            if shown > 1
            else {"mechanism changed": _strength(1)}
        )
    if any(box.dashed and box.ink == palette.INK for box in panel.boxes.values()):
        legend["fixed in one environment"] = _FIXED._replace(
            fill=palette.SHADE if _FIXED in panel.boxes.values() else palette.PAPER
        )
    if not panel.boxes.keys().isdisjoint(wording.lagged(graph)):
        legend["an earlier row"] = Box(fill=palette.SHADE)
    return legend


def _caption(graph: DifferenceGraph, panel: Panel) -> list[str]:
    first, second = graph.environments
    sentences = [f"From {first.label} to {second.label}."]
    if graph.mechanisms and not graph.evidence:
        sentences.append(f"{wording.headline(graph)}.")
    if any(edge.difference is not None for edge in graph.evidence):
        units = f", {summary.STANDARD_UNITS}" * summary.has_units(graph)
        sentences.append(f"Numbers give the {summary.measure_name(graph)}{units}, and widths its change.")
        sentences += summary.scale_notes(graph, graph.evidence)
    if graph.undirected:
        sentences.append("A line with no arrowhead has no identified direction.")
    if hidden := len(set(graph.variables) - set(panel.boxes)):
        changed = sum(mechanism.variable not in panel.boxes for mechanism in graph.mechanisms)
        remark = f", {changed:,} of them with a changed mechanism" * bool(changed)
        sentences.append(f"Not drawn: {counted(hidden, 'variable')} with no edge{remark}.")
    findings = [each.message for each in graph.nuisances if each.changed] + [
        tie.message for tie in graph.unsettled
    ]
    if len(findings) > _MOST_SENTENCES:
        findings[_MOST_SENTENCES - 1 :] = [
            f"And {len(findings) - _MOST_SENTENCES + 1} more nuisances or ties."
        ]
    limits = [notice.message for notice in graph.notices if notice.kind in ("cap", "few-rows")]
    return [*findings, " ".join(sentences), *limits]
