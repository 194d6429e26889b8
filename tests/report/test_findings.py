"""A result leads with its answer, and shows and exports all that was found."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import diffsep as ds
from diffsep.discovery.result import Evidence, Mechanism
from diffsep.notices import Notice
from diffsep.report.drawing import palette
from diffsep.report.graph.partial_regression import PartialRegressions
from diffsep.samples.correction import Correction
from diffsep.samples.loading import load_samples
from tests.report.results import contested, full_result

MODEL = ds.Model.parse("A -> B [beta=0.5, beta2=1.5]; B -> C [beta=0.8]; D -> C [beta=0.7]")


def svg(graph):
    return graph.plot().render("svg").decode()


def drawn(picture):
    return " ".join(ElementTree.fromstring(picture.render("svg")).itertext())


@pytest.mark.parametrize(
    ("first", "second", "effect"),
    [
        (0.03, 0.8, "appeared"),
        (-0.8, 0.03, "vanished"),
        (0.5, -0.5, "reversed"),
        (-0.5, -0.9, "grew"),
        (-0.9, -0.5, "shrank"),
    ],
)
def test_what_became_of_an_effect(first, second, effect):
    change = second - first
    assert Evidence("a", "b", True, first, second, change, change - 0.1, change + 0.1).effect == effect


def test_nuisances_ties_scales_and_treatments_are_shown_everywhere(tmp_path):
    graph = contested()
    graph.save(tmp_path / "page.html")
    assert repr(graph).splitlines()[:2] == [
        "1 changed edge among 8 variables.",
        "Largest change: Z (reads 2.54 times as high).",
    ]
    for view in repr(graph), drawn(graph.plot()), (tmp_path / "page.html").read_text():
        for expected in (
            *(each.message for each in graph.nuisances + graph.unsettled),
            "vanished",
            "log for X[t-1]",
        ):
            assert expected in view
    assert "That explains the change in Z -- W." in repr(graph)
    assert "Detected and done\nThe rows are a time series." in repr(graph)


def test_a_short_incident_does_not_claim_that_no_edge_changed():
    graph = replace(contested(), evidence=(), notices=(Notice("few-rows", "No edges were sought."),))
    assert repr(graph).startswith("2 of 8 variables changed.")


def test_the_largest_change_is_drawn_strongest_though_it_has_no_edge():
    graph = replace(
        full_result(), mechanisms=(Mechanism("pka", ("intercept",), 9), Mechanism("mek", ("noise",), 1))
    )
    picture = svg(graph).partition('id="legend')[0]
    assert picture.count(f"fill: {palette.STRONG_MARK}") == 1


def test_neither_end_of_an_undirected_edge_is_its_target():
    graph = replace(full_result(), mechanisms=(Mechanism("erk", ("coefficients",), 2),))
    assert palette.STRONG_MARK not in svg(graph)
    assert "Largest change: between erk and akt." in repr(graph)
    assert graph.to_networkx().nodes["erk"]["or_else"] == '["akt"]'


def test_exports_carry_the_ranking_the_lags_and_the_scales(tmp_path):
    graph = contested()
    nx.write_gexf(graph.to_networkx(), tmp_path / "graph.gexf")
    nx.write_graphml(full_result().to_networkx(), tmp_path / "graph.graphml")
    nodes = nx.parse_graphml(graph.to_text("graphml")).nodes
    assert (nodes["Z"]["score"], nodes["Z"]["rank"], nodes["W"]["score"]) == (1.9, 1, 0)
    assert nodes["X[t-1]"] == {"score": 0, "series": "X", "lag": 1, "scale": "log"}
    assert "X:1 --> Y" in graph.to_text("tetrad")
    (edge,) = csv.DictReader(io.StringIO(graph.to_text("csv")))
    assert (edge["source"], edge["effect"], edge["source_scale"]) == ("X[t-1]", "vanished", "log")
    graph.save(tmp_path / "run.mechanisms.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "run.mechanisms.csv").read_text())))
    assert [row["variable"] for row in rows] == list(graph.ranking["variable"]) == ["Z", "Y"]


def test_any_pair_can_be_compared_and_plotted():
    tables = MODEL.sample(500, seed=0)
    graph = replace(ds.discover(*tables), parents={"B": ("A",), "C": ("B", "D")})
    pair = graph.compare("C", "B")
    slopes = [np.linalg.lstsq(np.c_[t[["B", "D"]], np.ones(500)], t["C"])[0][0] for t in tables]
    assert (pair.source, pair.target, pair.given) == ("B", "C", ("D",))
    assert [pair.first, pair.second] == pytest.approx(slopes)
    assert pair.low < 0 < pair.high
    assert graph.compare("B", "A") == graph.evidence[0]
    assert f"slope {slopes[0]:.3g}" in drawn(graph.plot_edge("B", "C"))


def test_a_plot_allows_for_the_correction():
    first, second = MODEL.sample(500, seed=0)
    plain = load_samples(first, second)
    gained = replace(load_samples(first, second.assign(B=3 * second.B)), correction=Correction({1: 3.0}))
    for x, y in ("AB", "BC"):
        expected, found = (
            PartialRegressions(s, 50).scatter(x, y, ["D"], centred=False) for s in (plain, gained)
        )
        assert found.clouds[1].slope == pytest.approx(expected.clouds[1].slope)
        np.testing.assert_allclose(found.clouds[1].points, expected.clouds[1].points)


@pytest.fixture
def paths(tmp_path):
    for name, table in zip("ab", MODEL.sample(300, seed=0), strict=True):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path / "a.csv", tmp_path / "b.csv"


def test_a_pair_on_the_command_line(cli, paths, tmp_path):
    outcome = cli("discover", *paths, "--pair", "C,D", "-o", tmp_path / "pair.svg")
    assert "This pair is no edge." in outcome.out
    assert "slope" in (tmp_path / "pair.svg").read_text()
    assert "--pair takes two" in cli("discover", *paths, "--pair", "C").err


def test_an_output_keeps_its_mode(tmp_path):
    (path := tmp_path / "private.json").touch(0o600)
    full_result().save(path)
    assert (path.stat().st_mode & 0o777, ds.load(path)) == (0o600, full_result())


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["full", "closed"])
def test_files_are_written_though_standard_output_fails(fault, paths, tmp_path):
    if fault == "full":
        output = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, output = os.pipe()
        os.close(reader)
    command = [sys.executable, "-m", "diffsep", "discover", *paths, "-o", tmp_path / "keep.json"]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    os.close(output)
    assert ds.load(tmp_path / "keep.json").evidence
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
