"""Where the boxes and links of a diagram go, in points. Graphviz sees sizes only, never a user's text."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from diffsep.errors import LimitError

MAX_BOXES = 1_000
MAX_LINKS = 3_000
# Layers show the causal order, but tangle or sprawl in a large component. There springs do better.
_MOST_LAYERED_LINKS = 45
_MOST_LAYERED_POINTS = 900
_COMFORTABLE_WIDTH = 560
_MARGIN = 22
POINTS_PER_INCH = 72

# Positions and sizes are complex numbers, x + yj, with y upwards.
Ends = tuple[str, str]


class Need(NamedTuple):
    """The room that a link needs: its arrowhead's length and its label's size, or zero."""

    head: float
    label: complex


class Route(NamedTuple):
    """Control points of a link's cubic spline, the tip of its arrowhead, and the centre of its label."""

    spline: Sequence[complex]
    tip: complex | None
    label: complex | None

    def moved(self, by: complex) -> Route:
        tip, label = (None if point is None else point + by for point in (self.tip, self.label))
        return Route([point + by for point in self.spline], tip, label)


class Placement(NamedTuple):
    size: complex
    centres: dict[str, complex]
    routes: dict[Ends, Route]


def check_size(boxes: int, links: int) -> None:
    if boxes > MAX_BOXES or links > MAX_LINKS:
        raise LimitError(
            f"A picture of {boxes:,} variables and {links:,} edges is past the limit of {MAX_BOXES:,} and "
            f"{MAX_LINKS:,}."
        )


def lay_out(sizes: Mapping[str, complex], needs: Mapping[Ends, Need], least_width: float) -> Placement:
    """Lay out each connected component, and set them in rows with the unlinked boxes last."""
    import networkx as nx

    network: nx.Graph[str] = nx.Graph(list(needs))
    linked = [
        _component(
            {name: sizes[name] for name in sizes if name in members},
            {ends: need for ends, need in needs.items() if ends[0] in members},
        )
        for members in nx.connected_components(network)
    ]
    linked.sort(key=lambda part: -part.size.imag)
    alone = [Placement(size, {name: size / 2}, {}) for name, size in sizes.items() if name not in network]
    area = sum((part.size.real + _MARGIN) * (part.size.imag + _MARGIN) for part in linked + alone)
    width = max([least_width, math.sqrt(1.5 * area), *(part.size.real for part in linked)])
    return _stack(_rows(linked, width, _MARGIN) + _rows(alone, width, _MARGIN / 3))


def _component(sizes: Mapping[str, complex], needs: Mapping[Ends, Need]) -> Placement:
    if len(needs) <= _MOST_LAYERED_LINKS:
        layered = _layers(sizes, needs)
        if _span(layered) <= _MOST_LAYERED_POINTS or any(need.label for need in needs.values()):
            return layered
    return _springs(sizes, needs)


def _span(layout: Placement) -> float:
    return max(layout.size.real, layout.size.imag)


def _layers(sizes: Mapping[str, complex], needs: Mapping[Ends, Need]) -> Placement:
    """Top to bottom, or left to right where that is smaller, as it is around a hub."""
    label = max(need.label.real for need in needs.values()) / POINTS_PER_INCH
    down = _graphviz("dot", f"nodesep={max(0.25, 0.9 * label):.2f}; ranksep=0.42", sizes, needs)
    if down.size.real <= _COMFORTABLE_WIDTH:
        return down
    apart = max(0.6, _most_links(needs) / 14) + label
    return min(
        down, _graphviz("dot", f"rankdir=LR; nodesep=0.1; ranksep={apart:.2f}", sizes, needs), key=_span
    )


def _springs(sizes: Mapping[str, complex], needs: Mapping[Ends, Need]) -> Placement:
    """Springs are longer in a dense graph and in one with a hub."""
    from diffsep.report.drawing.arcs import Arcs

    inches = max(0.3 + 0.65 * min(len(needs) / len(sizes), 3), 0.36 * math.sqrt(_most_links(needs)))
    options = f'splines=false; overlap=vpsc; sep="+12"; maxiter=100; edge [len={inches:.2f}]'
    placed = _graphviz("neato", options, sizes, dict.fromkeys(needs, Need(0, 0)))
    arcs, routes = Arcs(placed.centres, sizes, placed.size), {}
    for ends, need in needs.items():
        spline, tip = arcs.between(*ends, need.head, has_twin=ends[::-1] in needs)
        middle = (spline[0] + 3 * spline[1] + 3 * spline[2] + spline[3]) / 8
        routes[ends] = Route(spline, tip if need.head else None, middle if need.label else None)
    return placed._replace(routes=routes)


def _most_links(needs: Mapping[Ends, Need]) -> int:
    return max(Counter(name for ends in needs for name in ends).values())


def _graphviz(
    engine: str, options: str, sizes: Mapping[str, complex], needs: Mapping[Ends, Need]
) -> Placement:
    import pygraphviz

    index = {name: position for position, name in enumerate(sizes)}
    lines = [options, 'node [shape=box, fixedsize=true, label=""]']
    for name, size in sizes.items():
        inches = size / POINTS_PER_INCH
        lines.append(f"{index[name]} [width={inches.real:.3f}, height={inches.imag:.3f}]")
    for (source, target), need in needs.items():
        attributes = f"arrowsize={need.head / 10:.2f}" if need.head else "dir=none"
        if need.label:  # an empty cell keeps a row free for the label
            room = f'width="{max(need.label.real, 6):.0f}" height="{need.label.imag:.0f}"'
            attributes += f', label=<<table border="0"><tr><td fixedsize="true" {room}></td></tr></table>>'
        lines.append(f"{index[source]} -> {index[target]} [{attributes}]")
    network = pygraphviz.AGraph(string=f"digraph {{ {'; '.join(lines)} }}")
    placed = json.loads(network.draw(format="json0", prog=engine))
    names = list(sizes)
    return Placement(
        _point(placed["bb"]),
        {name: _point(node["pos"]) for name, node in zip(names, placed["objects"], strict=True)},
        {
            (names[edge["tail"]], names[edge["head"]]): _route(edge, "rankdir" in placed)
            for edge in placed["edges"]
        },
    )


def _point(text: str) -> complex:
    return complex(*map(float, text.split(",")[-2:]))


def _route(edge: Mapping[str, Any], sideways: bool) -> Route:
    points = [_point(word) for word in edge["pos"].split()]
    tip = points.pop(0) if edge["pos"].startswith("e,") else None
    return Route(points, tip, _nearest(points, _point(edge["lp"]), sideways) if "lp" in edge else None)


def _nearest(spline: Sequence[complex], label: complex, sideways: bool) -> complex:
    """A label goes on its line, level with the room that was kept for it, so that it is clear whose it is."""
    on_line = (
        sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * spline[start + k] for k in range(4))
        for start in range(0, len(spline) - 1, 3)
        for t in (step / 20 for step in range(21))
    )
    return min(on_line, key=lambda point: abs((point - label).real if sideways else (point - label).imag))


def _rows(parts: Sequence[Placement], width: float, gap: float) -> list[Placement]:
    rows: list[Placement] = []
    for part in parts:
        if rows and rows[-1].size.real + gap + part.size.real <= width:
            left, height = rows[-1].size.real + gap, rows[-1].size.imag
            size = complex(left + part.size.real, height)
            rows[-1] = _joined(size, [(rows[-1], 0j), (part, complex(left, height - part.size.imag))])
        else:
            rows.append(part)
    return rows


def _stack(rows: Sequence[Placement]) -> Placement:
    """Rows centred one below another."""
    width = max((row.size.real for row in rows), default=0)
    placed: list[tuple[Placement, complex]] = []
    bottom = 0.0
    for row in reversed(rows):
        gap = (_MARGIN if row.routes else _MARGIN / 3) * bool(placed)
        placed.append((row, complex((width - row.size.real) / 2, bottom + gap)))
        bottom += gap + row.size.imag
    return _joined(complex(width, bottom), placed)


def _joined(size: complex, parts: Sequence[tuple[Placement, complex]]) -> Placement:
    return Placement(
        size,
        {name: centre + by for part, by in parts for name, centre in part.centres.items()},
        {ends: route.moved(by) for part, by in parts for ends, route in part.routes.items()},
    )
