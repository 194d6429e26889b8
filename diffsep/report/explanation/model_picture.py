"""A model's two graphs and their difference, side by side."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from diffsep.errors import LimitError, listing
from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node, Parameter
from diffsep.model.printing import number_text
from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import MOST_LABELLED_LINKS, Box, Link, Panel, diagram
from diffsep.report.drawing.picture import Picture

_SAME = Link(palette.FAINT)
_DIFFERS = 2.0
_LONGEST_NUMBER = 7


def model_picture(model: Model) -> Picture:
    legend = model_legend(model.nodes.values(), model.edges + model.covariances)
    caption = [f"Recorded with a gain or sensor noise: {listing(model.misread)}."] * bool(model.misread)
    return diagram(model_panels(model), legend, caption, model.inputs)


def model_panels(model: Model) -> list[Panel]:
    """G1, G2 and D. A changed covariance is drawn beside D's edges."""
    edges = model.edges + model.covariances
    panels = [
        model_panel(
            f"G{env}", model, {edge: _value(edge.coefficient(env)) for edge in edges if edge.is_in(env)}
        )
        for env in (1, 2)
    ]
    return [*panels, model_panel("D", model, {edge: change_label(edge) for edge in edges if edge.differs})]


def model_panel(title: str, model: Model, labels: Mapping[Edge, str]) -> Panel:
    labelled = len(model.edges) + len(model.covariances) <= MOST_LABELLED_LINKS
    links = {ends_of(edge, model): edge_link(edge, label * labelled) for edge, label in labels.items()}
    return Panel(title, {name: node_box(node) for name, node in model.nodes.items()}, links)


def ends_of(edge: Edge, model: Model) -> tuple[str, str]:
    """A covariance takes whichever order of its ends no arrow has."""
    if edge.bidirected and edge.source in model.graph().parents[edge.target]:
        if edge.target in model.graph().parents[edge.source]:
            raise LimitError(f"A picture has room for two edges between {edge.source} and {edge.target}.")
        return edge.target, edge.source
    return edge.source, edge.target


def model_legend(nodes: Collection[Node], edges: Collection[Edge]) -> dict[str, Box | Link]:
    """Only the kinds of node and edge that occur."""
    colours = {edge_link(edge, "").colour for edge in edges}
    kinds = {
        "same in both": _SAME,
        "differs": Link(palette.INK, _DIFFERS),
        "higher in G2": Link(palette.INCREASE, _DIFFERS),
        "lower in G2": Link(palette.DECREASE, _DIFFERS),
    }
    legend: dict[str, Box | Link] = {text: link for text, link in kinds.items() if link.colour in colours}
    if any(node.noise_changed for node in nodes):
        legend["noise differs"] = Box(fill=palette.MARK)
    if any(edge.bidirected for edge in edges):
        legend["noises covary"] = Link(palette.MUTED, dashed=True)
    if any(node.latent for node in nodes):
        legend["latent"] = Box(dashed=True)
    return legend


def change_label(edge: Edge) -> str:
    """How an edge of the difference graph differs."""
    first, second = _value(edge.coefficient(1)), _value(edge.coefficient(2))
    if first and second:
        return f"{first} → {second}"
    return {Kind.ONLY_1: "only in 1", Kind.ONLY_2: "only in 2"}.get(edge.kind, "changed")


def node_box(node: Node) -> Box:
    return Box(fill=palette.MARK if node.noise_changed else palette.PAPER, dashed=node.latent)


def edge_link(edge: Edge, label: str) -> Link:
    shape: dict[str, Any] = {"label": label, "dashed": edge.bidirected, "two_headed": edge.bidirected}
    if not edge.differs:
        return _SAME._replace(**shape)
    first, second = edge.coefficient(1), edge.coefficient(2)
    sign = None
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        sign = 1 if second > first else -1
    return Link(palette.change_colour(sign), _DIFFERS, **shape)


def _value(parameter: Parameter) -> str:
    if not isinstance(parameter, Fraction):
        return parameter.target if parameter.role == "named" else ""
    text = number_text(parameter)
    if len(text) > _LONGEST_NUMBER:
        text = f"{Decimal(parameter.numerator) / parameter.denominator:.3g}"  # a float could overflow
    return text.replace("-", "−")
