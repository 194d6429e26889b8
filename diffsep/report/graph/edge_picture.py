"""An edge's partial-regression plot in both environments."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import OptionError
from diffsep.report.drawing import palette
from diffsep.report.drawing.picture import Picture
from diffsep.report.graph.partial_regression import Cloud, PartialRegressions, Scatter
from diffsep.report.graph.wording import on_its_scale
from diffsep.report.terminal import number, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 1500
_COLUMNS = 60
NO_ROWS = "Edge plots need the rows, which a loaded result, a model and a covariance matrix do not have."


def edge_picture(graph: DifferenceGraph, x: str, y: str) -> Picture:
    """The plot of any pair, adjusted as `DifferenceGraph.compare` adjusts it."""
    if graph.samples is None or graph.samples.rows is None:
        raise OptionError(NO_ROWS)
    edge = graph.compare(x, y)
    scatter = edge_scatter(graph, edge, PartialRegressions(graph.samples, _MOST_POINTS))
    labels = [
        legend_label(source.label, cloud)
        for source, cloud in zip(graph.environments, scatter.clouds, strict=True)
    ]
    texts = [*scatter.names, scatter.adjustment, *labels, *scatter.levels[0], *scatter.levels[1]]
    remarks = [scatter.adjustment and f"Both {scatter.adjustment}.", thinning(graph, _MOST_POINTS)]
    return Picture(functools.partial(_figure, scatter, labels, " ".join(remarks)), texts, graph.inputs)


def edge_scatter(graph: DifferenceGraph, edge: Evidence, regressions: PartialRegressions) -> Scatter:
    """Centring shows a change of slope best, but would hide that a curve is seen over two ranges."""
    centred = graph.measure != "information" and edge not in graph.curved and bool(edge.given)
    scatter = regressions.scatter(edge.source, edge.target, edge.given, centred=centred)
    return scatter._replace(names=(on_its_scale(graph, edge.source), on_its_scale(graph, edge.target)))


def legend_label(environment: str, cloud: Cloud) -> str:
    return (
        environment
        if cloud.slope is None
        else f"{environment}: slope {number(cloud.slope).replace('-', '−')}"
    )


def thinning(graph: DifferenceGraph, most_points: int) -> str:
    if all((source.n or 0) <= most_points for source in graph.environments):
        return ""
    return f"At most {most_points:,} rows of each environment are drawn; the lines use them all."


def _figure(scatter: Scatter, labels: Sequence[str], remark: str) -> Figure:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patheffects import withStroke

    figure = Figure(figsize=(4.2, 3.3))
    axes = figure.add_subplot(xlim=scatter.limits[0], ylim=scatter.limits[1])
    outline = [withStroke(linewidth=3.6, foreground=palette.PAPER)]
    handles = []
    for cloud, colour, marker in zip(scatter.clouds, palette.ENVIRONMENTS, "o^", strict=True):
        opacity = 0.55 if len(cloud.points) < 500 else 0.35
        axes.plot(*cloud.points.T, marker, color=colour, markersize=3.3, markeredgewidth=0, alpha=opacity)
        axes.plot(*cloud.ends.T, color=colour, linewidth=2.2, path_effects=outline, zorder=3)
        handles.append(
            Line2D([], [], color=colour, marker=marker, markersize=5, linewidth=2 * (cloud.slope is not None))
        )
    for axis, name, levels in zip((axes.xaxis, axes.yaxis), scatter.names, scatter.levels, strict=True):
        axis.set_label_text(textwrap.fill(printable(name) + ", adjusted" * bool(scatter.adjustment), 40))
        if levels:
            axis.set_ticks(range(len(levels)), [printable(level) for level in levels])
    axes.legend(
        handles,
        [printable(label) for label in labels],
        loc="lower left",
        bbox_to_anchor=(0, 1.04),
        borderaxespad=0,
    )
    axes.annotate(
        textwrap.fill(printable(remark.strip()), _COLUMNS),
        (0.5, 0),
        xycoords=axes.xaxis.label,
        xytext=(0, -7),
        textcoords="offset points",
        ha="center",
        va="top",
        size=7.5,
        color=palette.MUTED,
    )
    return figure
