"""An explained query, with its open paths highlighted, and the walks along which its coefficient changes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from diffsep.diagnosis.explanation import Explanation
from diffsep.model.parts import Node
from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import MOST_LABELLED_LINKS, Box, Link, Panel, diagram
from diffsep.report.drawing.picture import Picture
from diffsep.report.explanation.model_picture import change_label, edge_link, model_legend, node_box
from diffsep.report.explanation.summary import headline

_MOST_NODES = 40
_CONNECTS, _OPEN, _DEPENDS = palette.GLOWS
_QUERIED = Box(width=2.2)
_GIVEN = Box(fill=palette.SHADE)

Glows = Mapping[frozenset[str], str]


def explanation_picture(explanation: Explanation) -> Picture:
    model, shown = explanation.model.graphical, _shown(explanation)
    boxes = {name: _box(node, explanation) for name, node in model.nodes.items() if name in shown}
    edges = [edge for edge in model.edges if edge.source in shown and edge.target in shown]
    labelled = len(edges) <= MOST_LABELLED_LINKS

    def panel(title: str, glows: Glows) -> Panel:
        links = {}
        for edge in edges:
            link = edge_link(edge, change_label(edge) if edge.differs and labelled else "")
            glow = glows.get(frozenset((edge.source, edge.target)))
            colour = palette.MUTED if glow and not edge.differs else link.colour
            links[edge.source, edge.target] = link._replace(glow=glow, colour=colour)
        return Panel(title, boxes, links)

    paths = _glows((path.nodes for path in explanation.paths if path.is_open), _OPEN)
    paths |= _glows((path.nodes for path in explanation.paths if path.connects), _CONNECTS)
    walks = _glows((dependency.walk for dependency in explanation.dependencies), _DEPENDS)
    panels = [panel("Diff-separated" if explanation.diff_separated else "Not diff-separated", paths)]
    if walks:
        panels.append(panel("Not invariant", walks))

    meanings = {
        _CONNECTS: "open path that counts",
        _OPEN: "open, irrelevant path",
        _DEPENDS: "walk through a change",
    }
    used = {*paths.values(), *walks.values()}
    legend: dict[str, Box | Link] = {text: Link(glow, 7) for glow, text in meanings.items() if glow in used}
    legend |= {"queried": _QUERIED} | ({"given": _GIVEN} if explanation.given else {})
    legend |= model_legend([model.nodes[name] for name in boxes], edges)
    return diagram(
        panels, legend, _caption(explanation, len(model.nodes) - len(shown)), explanation.model.inputs
    )


def _shown(explanation: Explanation) -> set[str]:
    """A large model is cut down to the query, its first open paths and walks, or else its blocked paths."""
    if len(explanation.model.nodes) <= _MOST_NODES:
        return set(explanation.model.graphical.nodes)
    shown = {explanation.response, explanation.regressor, *explanation.given}
    walks = [dependency.walk for dependency in explanation.dependencies]
    paths = [path.nodes for path in explanation.paths if path.is_open]
    shown.update(*paths[:1], *walks[:1])
    for nodes in [*paths, *walks] or [path.nodes for path in explanation.paths]:
        if len(shown.union(nodes)) <= _MOST_NODES:
            shown.update(nodes)
    return shown


def _box(node: Node, explanation: Explanation) -> Box:
    box = node_box(node)
    if node.name in (explanation.response, explanation.regressor):
        return box._replace(width=_QUERIED.width)
    if node.name in explanation.given:
        return box._replace(fill=palette.SHADED_MARK if node.noise_changed else _GIVEN.fill)
    return box


def _glows(walks: Iterable[Sequence[str]], colour: str) -> dict[frozenset[str], str]:
    return {frozenset(step): colour for walk in walks for step in pairwise(walk)}


def _caption(explanation: Explanation, hidden: int) -> list[str]:
    sentences = [f"{headline(explanation)}."]
    if explanation.paths_capped:
        sentences.append(f"Only the first {len(explanation.paths):,} paths were considered for this picture.")
    if hidden:
        sentences.append(f"Not drawn: {hidden:,} more variables.")
    return [" ".join(sentences)]
