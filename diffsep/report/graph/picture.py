"""The difference graph as a picture: colour is the sign of a change, and width its size."""

from diffsep.discovery.result import DifferenceGraph
from diffsep.errors import counted
from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import MOST_LABELLED_LINKS, Box, Link, Panel, diagram
from diffsep.report.drawing.picture import Picture
from diffsep.report.graph import summary

_MOST_IDLE_VARIABLES = 24
_MOST_LONE_MECHANISMS = 48
_THINNEST, _THICKEST = 0.6, 4.0
_CROWD = 60
_CHANGED = Box(fill=palette.MARK, width=1.2)
_SHIFTED = Box(fill=palette.PALE_MARK)
_FIXED = Box(fill=palette.SHADE, dashed=True)
_IDLE = Box(border=palette.FAINT, ink=palette.MUTED)


def graph_picture(graph: DifferenceGraph) -> Picture:
    changes = summary.standardised_changes(graph)
    largest = max((abs(change) for change in changes if change), default=0)
    labelled = len(graph.evidence) <= MOST_LABELLED_LINKS
    links = {
        (edge.source, edge.target): Link(
            palette.change_colour(change),
            _width(abs(change) / largest, graph) if change else Link().width,
            edge.directed,
            _label(change) if labelled and change is not None else "",
        )
        for edge, change in zip(graph.evidence, changes, strict=True)
    }
    boxes = _boxes(graph)
    panel = Panel("" if links else summary.headline(graph), boxes, links)
    return diagram([panel], _legend(graph, panel, largest), _caption(graph, panel), graph.inputs)


def _width(share: float, graph: DifferenceGraph) -> float:
    """Lines are thinner in a crowd."""
    thickest = _THICKEST if len(graph.evidence) <= _CROWD else _THICKEST * 0.65
    return _THINNEST + (thickest - _THINNEST) * share


def _label(change: float) -> str:
    return format(change, "+.2f" if 0.1 <= abs(change) < 100 else "+.2g").replace("-", "−")


def _boxes(graph: DifferenceGraph) -> dict[str, Box]:
    """Variables with no edge are drawn only while they are few, changed mechanisms first."""
    looks = {name: Box() for edge in graph.evidence for name in (edge.source, edge.target)}
    room = len(looks) + _MOST_LONE_MECHANISMS
    for mechanism in graph.mechanisms:
        if mechanism.variable in looks or len(looks) < room:
            looks[mechanism.variable] = _CHANGED if "coefficients" in mechanism.changes else _SHIFTED
    looks |= {name: _FIXED for notice in graph.notices if notice.kind == "fixed" for name in notice.variables}
    idle = sorted(set(graph.variables) - set(looks) - {mechanism.variable for mechanism in graph.mechanisms})
    return dict(sorted(looks.items())) | dict.fromkeys(
        idle if len(idle) <= _MOST_IDLE_VARIABLES else (), _IDLE
    )


def _legend(graph: DifferenceGraph, panel: Panel, largest: float) -> dict[str, Box | Link]:
    measure = summary.measure_name(graph)
    colours = {link.colour for link in panel.links.values()}
    signs = {f"{measure} rose": palette.INCREASE, f"{measure} fell": palette.DECREASE}
    legend: dict[str, Box | Link] = {
        text: Link(colour, 2.5) for text, colour in signs.items() if colour in colours
    }
    if largest and len(panel.links) > MOST_LABELLED_LINKS:
        for size in (float(f"{largest / 4:.1g}"), float(f"{largest:.2g}")):
            legend[f"by {size:g}"] = Link(palette.MUTED, _width(size / largest, graph))
    kinds = {
        "mechanism changed": _CHANGED,
        "noise or intercept changed": _SHIFTED,
        "fixed in one environment": _FIXED,
    }
    return legend | {text: box for text, box in kinds.items() if box in panel.boxes.values()}


def _caption(graph: DifferenceGraph, panel: Panel) -> list[str]:
    first, second = graph.environments
    sentences = [f"From {first.label} to {second.label}."]
    if any(edge.difference is not None for edge in graph.evidence):
        units = f", {summary.STANDARD_UNITS}" * summary.has_units(graph)
        sentences.append(f"Widths and numbers give the change of {summary.measure_name(graph)}{units}.")
    if graph.undirected:
        sentences.append("A line with no arrowhead has no identified direction.")
    if hidden := len(graph.variables) - len(panel.boxes):
        changed = sum(mechanism.variable not in panel.boxes for mechanism in graph.mechanisms)
        remark = f", {changed:,} of them with a changed mechanism" * bool(changed)
        sentences.append(f"Not drawn: {counted(hidden, 'variable')} with no edge{remark}.")
    return [" ".join(sentences), *(notice.message for notice in graph.notices if notice.kind == "cap")]
