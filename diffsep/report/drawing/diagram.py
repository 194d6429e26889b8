"""Boxes and links, drawn in one or more panels that share a layout, with a legend and a caption."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from diffsep.files import FilePath
from diffsep.report.drawing import palette
from diffsep.report.drawing import placement as layout
from diffsep.report.drawing.picture import PLACED, Picture
from diffsep.report.drawing.placement import Ends, Need, Placement, Route
from diffsep.report.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.path import Path

MOST_LABELLED_LINKS = 25
_NAME_SIZE, _SMALL_SIZE, _TITLE_SIZE = 9.5, 7.5, 10.5
_NOTE_SIZE, _NOTE_ROOM = 6.5, 8
_LINE_SPACING = 1.25
_NAME_COLUMNS = 22
_BOX_PADDING = 14 + 9j
_PANEL_GAP = 36
_LEAST_WIDTH = 380


class Box(NamedTuple):
    """How a variable looks. `note` is a small line below its name, and `badge` a mark on its corner."""

    fill: str = palette.PAPER
    border: str = palette.INK
    ink: str = palette.INK
    width: float = 0.8
    dashed: bool = False
    note: str = ""
    badge: str = ""


class Link(NamedTuple):
    """How an edge looks. `glow` is the colour of a broad band behind it."""

    colour: str = palette.INK
    width: float = 1.1
    directed: bool = True
    label: str = ""
    dashed: bool = False
    glow: str | None = None
    two_headed: bool = False

    @property
    def head(self) -> float:
        return (5 + 1.25 * self.width) * self.directed


class Panel(NamedTuple):
    title: str
    boxes: Mapping[str, Box]
    links: Mapping[Ends, Link]


def diagram(
    panels: Sequence[Panel],
    legend: Mapping[str, Box | Link],
    caption: Sequence[str] = (),
    inputs: Iterable[FilePath] = (),
) -> Picture:
    """A picture of panels side by side, in which a variable has the same place in each."""
    layout.check_size(len(panels[0].boxes), len({ends for panel in panels for ends in panel.links}))
    texts = [*legend, *caption, *panels[0].boxes, *(panel.title for panel in panels)]
    return Picture(functools.partial(_figure, panels, legend, caption), texts, inputs)


def _figure(panels: Sequence[Panel], legend: Mapping[str, Box | Link], caption: Sequence[str]) -> Figure:
    from matplotlib.figure import Figure

    sizes = {name: _box_size(name, box.note) for name, box in panels[0].boxes.items()}
    placed = layout.lay_out(sizes, _needs(panels), _LEAST_WIDTH / len(panels))
    step = max(placed.size.real, *(_extent([panel.title], _TITLE_SIZE).real for panel in panels)) + _PANEL_GAP
    width, height = step * len(panels) - _PANEL_GAP, max(placed.size.imag, 1)
    figure = Figure(figsize=(width / layout.POINTS_PER_INCH, height / layout.POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))  # so a unit is a point
    axes.set_axis_off()
    figure.set_label(PLACED)
    for index, panel in enumerate(panels):
        middle = step * index + (step - _PANEL_GAP) / 2
        _draw_panel(axes, panel, placed, sizes, middle - placed.size.real / 2)
        if panel.title:
            size = _TITLE_SIZE * _enlargement(width)
            _write(axes, [panel.title], complex(middle, height + 1.7 * size), size, palette.INK)
        if index:
            axes.axvline(step * index - _PANEL_GAP / 2, color=palette.SHADE, linewidth=0.6)
    _draw_key(axes, legend, caption, width)
    return figure


def _needs(panels: Sequence[Panel]) -> dict[Ends, Need]:
    needs: dict[Ends, Need] = {}
    for panel in panels:
        for ends, link in panel.links.items():
            known = needs.get(ends, Need(0, 0))
            label = _extent(link.label.split("\n"), _SMALL_SIZE) + 4 if link.label else 0j
            needs[ends] = Need(max(known.head, link.head), max(known.label, label, key=abs))
    return needs


def _draw_panel(
    axes: Axes, panel: Panel, placed: Placement, sizes: Mapping[str, complex], left: float
) -> None:
    from matplotlib.patches import BoxStyle, Circle

    _draw_links(axes, [(link, placed.routes[ends].moved(left)) for ends, link in panel.links.items()])
    rounded, boxes = BoxStyle.Round(pad=0, rounding_size=5), []
    for name, box in panel.boxes.items():
        centre, size = placed.centres[name] + left, sizes[name]
        boxes.append((rounded(*_xy(centre - size / 2), *_xy(size), 1), box))
        middle = centre + _NOTE_ROOM * 0.5j * bool(box.note)
        _write(axes, _name_lines(name), middle, _NAME_SIZE, box.ink, in_layout=False)
        if box.note:
            _write(axes, [box.note], centre - 0.5j * (size.imag - _NOTE_ROOM - 7), _NOTE_SIZE, box.ink)
        if box.badge:
            corner = centre - size.conjugate() / 2 + 1 - 1j
            axes.add_artist(Circle(_xy(corner), 5, color=palette.INK, linewidth=0, clip_on=False, zorder=3.5))
            _write(axes, [box.badge], corner, _NOTE_SIZE, palette.PAPER, weight="bold")
    _draw_shapes(axes, boxes, zorder=3)


def _draw_links(axes: Axes, routed: Sequence[tuple[Link, Route]]) -> None:
    from matplotlib.path import Path

    lines, glows, heads = [], [], []
    for link, route in routed:
        points = list(route.spline)
        if route.tip is not None and link.directed:
            heads.append((_arrowhead(points[-1], route.tip), Box(link.colour, width=0)))
        elif route.tip is not None:  # another panel has an arrow here
            points[-1] = route.tip
        if link.two_headed:
            start, onwards = points[0], next(point for point in points if point != points[0])
            points[0] += link.head * (onwards - start) / abs(onwards - start)
            heads.append((_arrowhead(points[0], start), Box(link.colour, width=0)))
        spline = Path(list(map(_xy, points)), [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1))
        lines.append((spline, link))
        if link.glow:
            glows.append((spline, Link(link.glow, 9)))
        if link.label and route.label is not None:
            colour = palette.MUTED if link.colour == palette.FAINT else link.colour
            backing = {"boxstyle": "round,pad=0.15", "facecolor": palette.PAPER, "linewidth": 0}
            _write(axes, link.label.split("\n"), route.label, _SMALL_SIZE, colour, bbox=backing)
    _draw_shapes(axes, glows, zorder=0, capstyle="round")
    _draw_shapes(axes, lines, zorder=1)
    _draw_shapes(axes, heads, zorder=1)


def _arrowhead(base: complex, tip: complex) -> Path:
    from matplotlib.path import Path

    along = tip - base
    base -= 0.06 * along  # overlaps the line, so that no seam shows
    return Path([_xy(c) for c in (tip, base + 0.42j * along, base - 0.42j * along, tip)], closed=True)


def _draw_shapes(axes: Axes, shapes: Sequence[tuple[Path, Box | Link]], **style: Any) -> None:
    """As one collection, which matplotlib draws many times faster than a patch for each."""
    from matplotlib.collections import PathCollection

    if not shapes:
        return
    paths, looks = zip(*shapes, strict=True)
    collection = PathCollection(
        paths,
        facecolors=[look.fill if isinstance(look, Box) else "none" for look in looks],
        edgecolors=[look.border if isinstance(look, Box) else look.colour for look in looks],
        linewidths=[look.width for look in looks],
        linestyles=[_look(look)["linestyle"] for look in looks],
        clip_on=False,
        in_layout=False,
        **style,
    )
    axes.add_collection(collection, autolim=False)


def _draw_key(axes: Axes, legend: Mapping[str, Box | Link], caption: Sequence[str], width: float) -> None:
    """The legend and the caption, centred below the panels."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    room, top = max(width, _LEAST_WIDTH), -14.0
    size = _SMALL_SIZE * _enlargement(width)
    if legend:
        handles = [
            Patch(**_look(item))
            if isinstance(item, Box)
            else Line2D([], [], **_look(item), solid_capstyle="butt")
            for item in legend.values()
        ]
        widest = max(_extent([label], size).real for label in legend) + 4.5 * size
        rows = -(-len(legend) // max(1, int(room / widest)))
        axes.legend(
            handles,
            [printable(label) for label in legend],
            loc="upper center",
            bbox_to_anchor=(width / 2, top),
            bbox_transform=axes.transData,
            ncols=-(-len(legend) // rows),
            fontsize=size,
            borderaxespad=0,
        )
        top -= (1.5 * rows + 1) * size
    lines = [line for text in caption for line in textwrap.wrap(printable(text), int(room / size / 0.53))]
    _write(axes, lines, complex(width / 2, top - len(lines) * size * _LINE_SPACING / 2), size, palette.MUTED)


def _enlargement(width: float) -> float:
    """A wide picture is shown smaller, so its titles and key must grow."""
    return min(max(1, width / 650), 2.5)


def _look(item: Box | Link) -> dict[str, Any]:
    line = {"linewidth": item.width, "linestyle": (0, (3, 2)) if item.dashed else "solid"}
    if isinstance(item, Box):
        return {"facecolor": item.fill, "edgecolor": item.border, **line}
    return {"color": item.colour, **line}


def _write(axes: Axes, lines: Sequence[str], centre: complex, size: float, colour: str, **look: Any) -> None:
    """Line by line, since only a single line stays centred in an SVG viewer that has other fonts."""
    for index, line in enumerate(lines):
        baseline = centre.imag + size * (_LINE_SPACING * ((len(lines) - 1) / 2 - index) - 0.35)
        axes.text(
            centre.real, baseline, printable(line), size=size, color=colour, ha="center", zorder=4, **look
        )


def _name_lines(name: str) -> list[str]:
    spelt = printable(name)
    return textwrap.wrap(spelt, max([_NAME_COLUMNS, *(min(len(word), 40) for word in spelt.split())])) or [""]


def _box_size(name: str, note: str) -> complex:
    size = _extent(_name_lines(name), _NAME_SIZE)
    if note:
        size = complex(max(size.real, _extent([note], _NOTE_SIZE).real), size.imag + _NOTE_ROOM)
    size += _BOX_PADDING
    return complex(max(size.real, 1.2 * size.imag), size.imag)


def _extent(lines: Sequence[str], size: float) -> complex:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    return complex(max(widths), len(lines) * size * _LINE_SPACING)


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
