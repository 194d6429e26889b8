"""Where the boxes and links of a diagram go, in points. Graphviz sees sizes only, never a user's text."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from diffsep.errors import LimitError

MAX_BOXES = 1_000
MAX_LINKS = 3_000
# Layers show the causal order, but tangle in a large component. There springs do better.
_MOST_LAYERED_LINKS = 45
_MOST_ROUTED_LINKS = 250
_MARGIN = 22
_LEAST_ROW_WIDTH = 380
_POINTS_PER_INCH = 72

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


class Layout(NamedTuple):
    size: complex
    centres: dict[str, complex]
    routes: dict[Ends, Route]


def check_size(boxes: int, links: int) -> None:
    if boxes > MAX_BOXES or links > MAX_LINKS:
        raise LimitError(
            f"A picture of {boxes:,} variables and {links:,} edges is past the limit of {MAX_BOXES:,} and "
            f"{MAX_LINKS:,}."
        )


def lay_out(
    sizes: Mapping[str, complex], needs: Mapping[Ends, Need], least_width: float = _LEAST_ROW_WIDTH
) -> Layout:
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
    alone = [Layout(size, {name: size / 2}, {}) for name, size in sizes.items() if name not in network]
    area = sum((part.size.real + _MARGIN) * (part.size.imag + _MARGIN) for part in linked + alone)
    width = max([least_width, math.sqrt(1.5 * area), *(part.size.real for part in linked)])
    return _stack(_rows(linked, width, _MARGIN) + _rows(alone, width, _MARGIN / 3))


def _component(sizes: Mapping[str, complex], needs: Mapping[Ends, Need]) -> Layout:
    import pygraphviz

    layered = len(needs) <= _MOST_LAYERED_LINKS
    index = {name: position for position, name in enumerate(sizes)}
    lines = ['node [shape=box, fixedsize=true, label=""]']
    if layered:
        lines.append("nodesep=0.25; ranksep=0.4")
    else:
        routed = "true" if len(needs) <= _MOST_ROUTED_LINKS else "false"
        lines.append(f'splines={routed}; overlap=vpsc; sep="+9"; esep="+4"; maxiter=100; edge [len=1.15]')
    for name, size in sizes.items():
        inches = size / _POINTS_PER_INCH
        lines.append(f"{index[name]} [width={inches.real:.3f}, height={inches.imag:.3f}]")
    for (source, target), need in needs.items():
        attributes = f"arrowsize={need.head / 10:.2f}" if need.head else "dir=none"
        if need.label:
            cell = f'<td fixedsize="true" width="{need.label.real:.0f}" height="{need.label.imag:.0f}"></td>'
            attributes += f', label=<<table border="0"><tr>{cell}</tr></table>>'
        lines.append(f"{index[source]} -> {index[target]} [{attributes}]")
    network = pygraphviz.AGraph(string=f"digraph {{ {'; '.join(lines)} }}")
    placed = json.loads(network.draw(format="json0", prog="dot" if layered else "neato"))
    names = list(sizes)
    return Layout(
        _point(placed["bb"]),
        {name: _point(node["pos"]) for name, node in zip(names, placed["objects"], strict=True)},
        {(names[edge["tail"]], names[edge["head"]]): _route(edge) for edge in placed["edges"]},
    )


def _point(text: str) -> complex:
    return complex(*map(float, text.split(",")[-2:]))


def _route(edge: Mapping[str, Any]) -> Route:
    points = [_point(word) for word in edge["pos"].split()]
    tip = points.pop(0) if edge["pos"].startswith("e,") else None
    return Route(points, tip, _point(edge["lp"]) if "lp" in edge else None)


def _rows(parts: Sequence[Layout], width: float, gap: float) -> list[Layout]:
    rows: list[Layout] = []
    for part in parts:
        if rows and rows[-1].size.real + gap + part.size.real <= width:
            left, height = rows[-1].size.real + gap, rows[-1].size.imag
            size = complex(left + part.size.real, height)
            rows[-1] = _joined(size, [(rows[-1], 0j), (part, complex(left, height - part.size.imag))])
        else:
            rows.append(part)
    return rows


def _stack(rows: Sequence[Layout]) -> Layout:
    """Rows centred one below another."""
    width = max((row.size.real for row in rows), default=0)
    placed, bottom, gap = [], 0.0, 0.0
    for row in reversed(rows):
        gap = (_MARGIN if row.routes else _MARGIN / 3) * bool(placed)
        placed.append((row, complex((width - row.size.real) / 2, bottom + gap)))
        bottom += gap + row.size.imag
    return _joined(complex(width, bottom), placed)


def _joined(size: complex, parts: Sequence[tuple[Layout, complex]]) -> Layout:
    return Layout(
        size,
        {name: centre + by for part, by in parts for name, centre in part.centres.items()},
        {ends: route.moved(by) for part, by in parts for ends, route in part.routes.items()},
    )
