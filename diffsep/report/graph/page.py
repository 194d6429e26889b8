"""A difference graph as one self-contained page, and as a fragment for notebooks."""

from collections.abc import Iterable, Sequence
from typing import Any

from diffsep.discovery.result import DifferenceGraph
from diffsep.report.graph import summary, wording
from diffsep.report.graph.edge_picture import NO_ROWS, edge_scatter, legend_label, thinning
from diffsep.report.graph.partial_regression import PartialRegressions, Scatter
from diffsep.report.page import inline, render
from diffsep.report.repetition import graph_repetition
from diffsep.report.section import Section, filled
from diffsep.report.terminal import p_value

_PAGE = summary.Style("→", "—", most_names=12, most_rows=1000)
_NOTEBOOK = _PAGE._replace(most_names=4, most_rows=10)
MOST_PLOTS = 500
_POINTS_ON_A_PAGE = 60_000
_POINTS_IN_A_CLOUD = range(100, 801)
# A plot's frame, in the whole numbers that its points are rounded to.
_WIDTH, _HEIGHT = 540, 400


def html(graph: DifferenceGraph, *, whole: bool) -> str:
    """A whole page, or for a notebook only the picture and the tables."""
    if not whole:
        return render("graph.html", whole=False, **_shared(graph, _NOTEBOOK))
    return render(
        "graph.html",
        whole=True,
        **_shared(graph, _PAGE),
        **edge_plots(graph),
        appendices=[section for section in (_ambiguous(graph), _removed(graph)) if section.rows],
        repetition=graph_repetition(graph),
    )


def _shared(graph: DifferenceGraph, style: summary.Style) -> dict[str, Any]:
    return {
        "graph": graph,
        "title": wording.headline(graph),
        "largest": wording.largest_change(graph),
        "context": wording.context(graph),
        "caveats": wording.caveats(graph),
        "notices": {summary.TREATMENTS: wording.treatments(graph), "Left out": wording.asides(graph)},
        "picture": inline(graph.plot) if graph.evidence or graph.mechanisms or graph.unsettled else "",
        "sections": summary.sections(graph, style, standardised=True),
    }


def _ambiguous(graph: DifferenceGraph) -> Section:
    triples = [f" {_PAGE.line} ".join(triple) for triple in graph.ambiguous[: _PAGE.most_rows]]
    notes = ["The middle variable may or may not be a collider, so these gave no arrows."]
    title = f"Ambiguous triples ({len(graph.ambiguous):,})"
    return Section(title, {"triple": triples}, notes + summary.rest(graph.ambiguous, _PAGE, "ambiguous"))


def _removed(graph: DifferenceGraph) -> Section:
    shown = graph.separations[: _PAGE.most_rows]
    columns = {
        "pair": (_PAGE.edge(pair.x, pair.y) for pair in shown),
        "p": (p_value(pair.p_value) for pair in shown),
        "equal given": (_PAGE.names(pair.given) for pair in shown),
    }
    title = f"Removed pairs ({len(graph.separations):,})"
    return Section(title, filled(columns), summary.rest(graph.separations, _PAGE, "separations"), ["p"])


def edge_plots(
    graph: DifferenceGraph, most: int | None = None, points: int = _POINTS_ON_A_PAGE
) -> dict[str, Any]:
    """Small plots, which the template draws: matplotlib would be too slow for hundreds."""
    ties = [tie.evidence for tie in graph.unsettled]
    pairs = (*graph.evidence, *ties, *graph.curved)
    if not pairs or graph.samples is None or graph.samples.rows is None:
        return {"plots": [], "plot_notes": [NO_ROWS] if pairs else []}
    shown = pairs[: most or MOST_PLOTS]
    count = min(max(points // (2 * len(shown)), _POINTS_IN_A_CLOUD[0]), _POINTS_IN_A_CLOUD[-1])
    regressions = PartialRegressions(graph.samples, count)
    plots = [
        {
            "title": _PAGE.edge(edge.source, edge.target, edge.directed)
            + " (curved)" * (edge in graph.curved)
            + " (unsettled)" * (edge in ties),
            **_drawing(
                edge_scatter(graph, edge, regressions), [source.label for source in graph.environments]
            ),
        }
        for edge in shown
    ]
    rest = f"Only the first {len(shown)} of {len(pairs):,} pairs are plotted." * (len(pairs) > len(shown))
    return {"plots": plots, "plot_notes": [note for note in (thinning(graph, count), rest) if note]}


def _drawing(scatter: Scatter, environments: Sequence[str]) -> dict[str, Any]:
    (left, right), (bottom, top) = scatter.limits

    def placed(points: Any) -> Any:
        scaled = (points - (left, top)) / (right - left, bottom - top) * (_WIDTH, _HEIGHT)
        return scaled.round().astype(int).tolist()

    clouds = [
        {
            "dots": "".join(f"M{x} {y}h0" for x, y in placed(cloud.points)),
            "line": " ".join(f"{x},{y}" for x, y in placed(cloud.ends)),
            "label": legend_label(environment, cloud),
        }
        for environment, cloud in zip(environments, scatter.clouds, strict=True)
    ]
    return {
        "scatter": scatter,
        "clouds": clouds,
        "width": _WIDTH,
        "height": _HEIGHT,
        "x": _axis(left, right, scatter.levels[0], _WIDTH),
        "y": _axis(top, bottom, scatter.levels[1], _HEIGHT),
    }


def _axis(start: float, end: float, levels: Sequence[str], length: int) -> dict[str, Any]:
    """The place and text of each tick, and the factor or offset that keeps those texts short."""
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    def placed(values: Iterable[float], texts: Sequence[str]) -> list[tuple[int, str]]:
        return [
            (round((value - start) / (end - start) * length), text)
            for value, text in zip(values, texts, strict=True)
        ]

    if levels:
        return {"ticks": placed(range(len(levels)), levels), "offset": ""}
    low, high = sorted((start, end))
    values = [
        value for value in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= value <= high
    ]
    formatter = ScalarFormatter(useOffset=True, useMathText=False, usetex=False)
    formatter.set_powerlimits((-3, 5))
    formatter.create_dummy_axis()
    assert formatter.axis is not None
    formatter.axis.set_view_interval(low, high)
    return {"ticks": placed(values, formatter.format_ticks(values)), "offset": formatter.get_offset()}
