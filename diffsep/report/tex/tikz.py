"""Panels of boxes and links as a TikZ picture. Nodes have names, so an edge follows when one is moved."""

import cmath
import math
from collections.abc import Iterator, Sequence

from diffsep.errors import LimitError
from diffsep.report.drawing import palette, placement
from diffsep.report.drawing.diagram import Box, Link, Panel
from diffsep.report.drawing.placement import Need, Placement, Route
from diffsep.report.tex.text import escaped

_LETTER, _LABEL_LETTER = 5.2, 4.0  # rough widths in points: TeX sizes the boxes itself
_BOX_PADDING = 12 + 18j
_HEAD = 6.0
_PANEL_GAP = 30
_PAGE = 460 + 560j
_STRAIGHT_DEGREES, _LEAST_BEND_DEGREES = 8, 20
_LARGEST_POINTS = 16_000  # TeX's largest dimension


def tikz(panels: Sequence[Panel]) -> str:
    """Panels side by side, in which a variable has the same place in each."""
    sizes = {name: _LETTER * len(name) + _BOX_PADDING for name in panels[0].boxes}
    needs: dict[tuple[str, str], Need] = {}
    for ends, link in (item for panel in panels for item in panel.links.items()):
        label = _LABEL_LETTER * len(link.label) + 4 + 9j if link.label else 0j
        needs[ends] = Need(_HEAD, max(label, needs.get(ends, Need(0, 0)).label, key=abs))
    placement.check_size(len(sizes), len(needs))
    placed = placement.lay_out(sizes, needs, _PAGE.real / 2 / len(panels))
    step = max(placed.size.real, *(_LETTER * len(panel.title) for panel in panels)) + _PANEL_GAP
    if max(step * len(panels), placed.size.imag) > _LARGEST_POINTS:
        raise LimitError("The figure is larger than TeX can place. Save it as .pdf, and include that.")
    scale = min(1, _PAGE.real / (step * len(panels) - _PANEL_GAP), _PAGE.imag / max(placed.size.imag, 1))
    lines = [
        rf"\begin{{tikzpicture}}[x=1pt, y=1pt, >=stealth, font=\small, scale={scale:.2f}, transform shape]"
    ]
    for index, panel in enumerate(panels):
        lines += [rf"\begin{{scope}}[xshift={step * index:.0f}pt]", *_panel(panel, placed), r"\end{scope}"]
    return "\n".join([*lines, r"\end{tikzpicture}"])


def _panel(panel: Panel, placed: Placement) -> Iterator[str]:
    label = {name: f"v{number}" for number, name in enumerate(panel.boxes, start=1)}
    if panel.title:
        above = complex(placed.size.real / 2, placed.size.imag + 12)
        yield rf"  \node at {_point(above)} {{{escaped(panel.title)}}};"
    for name, box in panel.boxes.items():
        centre = _point(placed.centres[name])
        yield rf"  \node[{_box_style(box)}] ({label[name]}) at {centre} {{{escaped(name)}}};"
    for (source, target), link in panel.links.items():
        start, end = placed.centres[source], placed.centres[target]
        bend = _bend(start, end, placed.routes[source, target], (target, source) in panel.links)
        text = rf" node[fill=white, inner sep=2pt, font=\scriptsize] {{{escaped(link.label)}}}" * bool(
            link.label
        )
        yield rf"  \draw[{_link_style(link)}] ({label[source]}) to{bend}{text} ({label[target]});"


def _bend(start: complex, end: complex, route: Route, has_twin: bool) -> str:
    """The arc that strays from the straight line as far as the route does."""
    aside = max((((point - start) / (end - start)).imag for point in route.spline), key=abs)
    degrees = math.degrees(cmath.phase(1 + 3.4j * aside))
    if has_twin:  # both bend to their own left, and so part
        degrees = max(abs(degrees), _LEAST_BEND_DEGREES)
    if abs(degrees) < _STRAIGHT_DEGREES:
        return ""
    return f"[bend {'left' if degrees > 0 else 'right'}={abs(degrees):.0f}]"


def _box_style(box: Box) -> str:
    styles = ["draw", "rounded corners=4pt", "minimum size=16pt"]
    styles += ["dashed"] * box.dashed + ["fill=yellow!40"] * (box.fill != palette.PAPER)
    return ", ".join(styles)


def _link_style(link: Link) -> str:
    colours = {
        palette.FAINT: "black!55",
        palette.INCREASE: "orange!85!black",
        palette.DECREASE: "blue!65!black",
    }
    styles = ["<->" if link.two_headed else "->" if link.directed else "-", colours.get(link.colour, "black")]
    return ", ".join(styles + ["very thick"] * (link.width > Link().width) + ["dashed"] * link.dashed)


def _point(point: complex) -> str:
    return f"({point.real:.0f}, {point.imag:.0f})"
