import math
import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import diffsep as ds
from diffsep.discovery.result import Evidence, Mechanism
from diffsep.errors import LimitError
from diffsep.report.drawing import palette
from diffsep.report.drawing import placement as layout
from diffsep.report.graph.partial_regression import PartialRegressions
from diffsep.samples.loading import load_samples
from tests.report.results import AWKWARD_NAMES, chain, fitted, full_result, model_of

SIGNATURES = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}
DEMO = ds.Model.example("demo")


def texts(picture):
    return [element.text for element in ElementTree.fromstring(picture.render("svg")).iterfind(".//{*}text")]


def widths(picture, colour):
    """Of the edges in this colour, the legend's aside."""
    svg = picture.render("svg").decode().partition('id="legend')[0]
    return [float(width) for width in re.findall(f"stroke: {colour}; stroke-width: ([\\d.]+)", svg)]


@pytest.mark.parametrize("kind", SIGNATURES)
def test_a_picture_is_saved_in_each_format_with_the_same_bytes(kind, tmp_path):
    picture = full_result().plot()
    picture.save(tmp_path / f"graph.{kind.upper()}")
    assert (tmp_path / f"graph.{kind.upper()}").read_bytes() == full_result().plot().render(kind)
    assert picture.render(kind).startswith(SIGNATURES[kind])


def test_a_picture_displays_in_a_notebook():
    assert "<svg" in DEMO.plot()._repr_svg_()


def test_the_graph_shows_signs_sizes_marks_and_a_cap():
    picture = full_result().plot()
    shown = texts(picture)
    assert {
        "shrank",
        "0.50 → 0.25",
        "grew",
        "0.05 → 0.15",
        "mechanism changed",
        "fixed in one environment",
    } <= set(shown)
    assert "Conditioning sets were capped at size 2." in shown
    # In the user's units the increase is the larger, but not in standard deviations.
    assert widths(picture, palette.DECREASE) > widths(picture, palette.INCREASE) > [0]


def test_units_do_not_change_the_picture(tmp_path):
    first, second = DEMO.sample(1000)
    rescaled = ds.ldiffpc(*(frame.assign(kinase=frame.kinase * 1e6) for frame in (first, second)))
    rescaled.save(tmp_path / "graph.json")
    expected = ds.ldiffpc(first, second).plot()
    for picture in (rescaled.plot(), ds.load(tmp_path / "graph.json").plot()):
        assert texts(picture) == texts(expected)
        assert widths(picture, palette.INCREASE) == pytest.approx(widths(expected, palette.INCREASE))


@pytest.mark.parametrize("variables", [3, 100])
def test_an_empty_graph_says_so(variables):
    names = tuple(f"v{k}" for k in range(variables))
    graph = replace(chain(("a", "b", "c")), variables=names, evidence=())
    assert f"No changed edge was found among {variables} variables" in texts(graph.plot())


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_they_are(capfd):
    graph = chain()
    model = model_of(graph)
    for picture in (graph.plot(), model.plot(), ds.explain(model, "$x$", on="<b>").plot()):
        assert set(AWKWARD_NAMES) <= set(texts(picture))
    shown = texts(graph.plot_edge("$x$", "$\\frac$"))
    assert {"$x$, adjusted", "$\\frac$, adjusted"} <= set(shown)
    assert any(text.startswith("_$y$: slope") for text in shown)
    assert capfd.readouterr().err == ""


def test_a_character_that_no_font_holds_is_never_drawn_as_a_box():
    unassigned = "\U000d0000"
    picture = chain((unassigned, "b", "c")).plot()
    assert unassigned in texts(picture)
    with pytest.raises(ds.DiffsepError, match=r"No font.*\.svg"):
        picture.render("png")


def test_a_model_has_three_panels(capfd):
    shown = texts(ds.Model.parse("A -> B [beta=1, beta2=3]; B -> C [only=2]; A -> C [beta=7]").plot())
    assert [shown.count(text) for text in ("G1", "G2", "D", "A")] == [1, 1, 1, 3]
    assert [shown.count(text) for text in ("1", "3", "7", "1 → 3", "only in 2")] == [1, 1, 2, 1, 1]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("given", "highlighted"), [((), 2), ("Z", 0)])
def test_an_explanation_highlights_its_open_paths(given, highlighted):
    explanation = ds.explain(ds.Model.example("figure-2a"), "X", on="Y", given=given)
    assert len(widths(explanation.plot(), palette.GLOWS[0])) == highlighted


def test_a_large_explanation_is_cut_down_to_its_paths():
    model = ds.Model.parse("X -> M [changed]; M -> Y; " + "; ".join(f"Y -> c{k}" for k in range(2000)))
    shown = texts(ds.explain(model, "Y", on="X").plot())
    assert {"X", "M", "Y"} <= set(shown)
    assert "2,000 more variables" in " ".join(shown)


@pytest.mark.parametrize("changes", [20, 60, 150])
def test_boxes_never_overlap_and_arrows_reach_them(changes):
    model = ds.Model.random(100, degree=4, changes=changes)
    size = 50 + 20j
    placed = layout.lay_out(
        dict.fromkeys(model.variables, size), dict.fromkeys(sorted(model.difference), layout.Need(7, 0j)), 400
    )
    for a, b in combinations(placed.centres.values(), 2):
        assert abs((a - b).real) >= size.real or abs((a - b).imag) >= size.imag
    assert placed.routes.keys() == model.difference
    for (_, target), route in placed.routes.items():
        assert abs(route.tip - placed.centres[target]) <= abs(size) / 2 + 2


def test_links_go_round_other_boxes_and_twins_part():
    arrows = sorted(ds.Model.random(200, changes=200).difference)
    twin, size = arrows[0][::-1], 36 + 20j
    needs = dict.fromkeys([*arrows, twin], layout.Need(7, 0j))
    placed = layout.lay_out({name: size for arrow in arrows for name in arrow}, needs, 400)
    t = np.linspace(0, 1, 300)
    curves = {
        ends: sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * route.spline[k] for k in range(4))
        for ends, route in placed.routes.items()
    }
    hidden = 0
    for ends, curve in curves.items():
        gaps = curve[:, None] - [centre for name, centre in placed.centres.items() if name not in ends]
        hidden += ((abs(gaps.real) < size.real / 2) & (abs(gaps.imag) < size.imag / 2)).any()
    assert hidden <= len(arrows) / 100
    assert abs(curves[twin][150] - curves[arrows[0]][150]) > 10


def test_too_large_a_picture_is_refused():
    with pytest.raises(LimitError, match="limit"):
        ds.Model.random(layout.MAX_BOXES + 1).plot()


def test_points_and_slopes_are_those_of_least_squares():
    frames = [frame * [1e6 if name == "stress" else 1 for name in frame] + 50 for frame in DEMO.sample(200)]
    given = ["kinase", "dose"]
    scatter = PartialRegressions(load_samples(*frames), 200).scatter("stress", "growth", given, centred=True)
    for cloud, frame in zip(scatter.clouds, frames, strict=True):
        residuals = [sm.OLS(frame[name], sm.add_constant(frame[given])).fit().resid for name in scatter.names]
        np.testing.assert_allclose(cloud.points, np.transpose(residuals), rtol=1e-6)
        whole = sm.OLS(frame["growth"], sm.add_constant(frame[["stress", *given]])).fit()
        assert cloud.slope == pytest.approx(whole.params["stress"])


def test_an_edge_plot_draws_some_rows_and_fits_them_all():
    graph = fitted(DEMO, 5000)
    edge = graph.evidence[0]
    shown = " ".join(texts(graph.plot_edge(edge.target, edge.source)))
    assert f"treated: slope {edge.second:.3g}" in shown
    assert "At most 1,500 rows" in shown


def test_categories_get_their_levels_and_no_line():
    frame = pd.DataFrame({"sex": ["female", "male"] * 20, "mass": np.random.default_rng(0).normal(size=40)})
    graph = replace(
        chain(("sex", "mass", "age")),
        evidence=(Evidence("sex", "mass", True),),
        samples=load_samples(frame, frame, categorical=[]),
    )
    shown = texts(graph.plot_edge("sex", "mass"))
    assert {"female", "male"} <= set(shown)
    assert "slope" not in " ".join(shown)


@pytest.mark.parametrize(
    ("graph", "pair", "cause"),
    [
        (full_result, ("raf", "mek"), "need the rows"),
        (lambda: fitted(DEMO), ("dose", "dose"), "needs two variables"),
        (lambda: fitted(DEMO), ("Dose", "size"), "Did you mean 'dose'"),
    ],
)
def test_edge_plots_that_cannot_be_drawn(graph, pair, cause):
    with pytest.raises(ds.DiffsepError, match=cause):
        graph().plot_edge(*pair)


def test_only_the_strongest_of_many_lone_mechanisms_are_drawn():
    graph, names = full_result(), tuple(f"v{k}" for k in range(1200))
    mechanisms = tuple(Mechanism(name, ("intercept",), 2000 - k) for k, name in enumerate(names))
    shown = texts(replace(graph, variables=graph.variables + names, mechanisms=mechanisms, scales=()).plot())
    assert set(shown) & set(names) == set(names[:48])
    assert "1,152 of them with a changed mechanism" in " ".join(shown)
