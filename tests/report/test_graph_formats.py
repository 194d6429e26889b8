import csv
import io
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pygraphviz
import pytest

import diffsep as ds
from tests.report.results import AWKWARD_NAMES, chain, full_result


def arcs(graph):
    return {*graph.directed, *graph.undirected, *((b, a) for a, b in graph.undirected)}


def test_networkx_has_one_arc_for_an_arrow_and_two_for_a_line():
    graph = full_result()
    network = graph.to_networkx()
    assert tuple(network) == graph.variables
    assert set(network.edges) == {("raf", "mek"), ("akt", "erk"), ("erk", "akt")}
    assert network.edges["raf", "mek"]["difference"] == 2
    assert network.edges["erk", "akt"]["response"] == "erk"


@pytest.mark.parametrize(
    ("convention", "arrow", "line"),
    [("adjacency", (1, 0), (1, 1)), ("pcalg", (0, 1), (1, 1)), ("causal-learn", (-1, 1), (-1, -1))],
)
def test_matrices(convention, arrow, line):
    matrix = full_result().to_matrix(convention)
    assert (matrix.loc["raf", "mek"], matrix.loc["mek", "raf"]) == arrow
    assert (matrix.loc["akt", "erk"], matrix.loc["erk", "akt"]) == line
    assert matrix.abs().to_numpy().sum() == sum(map(abs, arrow + line))


def test_unknown_formats_are_named():
    with pytest.raises(ds.DiffsepError, match="Did you mean 'pcalg'"):
        full_result().to_matrix("pcalgo")
    with pytest.raises(ds.DiffsepError, match="Did you mean 'dagitty'"):
        full_result().to_text("daggity")


def test_networkx_reads_graphml_back(tmp_path):
    graph = chain()
    graph.save(tmp_path / "g.graphml")
    network = nx.read_graphml(tmp_path / "g.graphml")
    assert tuple(network) == AWKWARD_NAMES
    assert set(network.edges) == arcs(graph)
    for edge in graph.evidence:
        read = network.edges[edge.source, edge.target]
        assert (read["directed"], read["second"]) == (edge.directed, 2.0)
        assert tuple(json.loads(read["given"])) == edge.given


def test_graphviz_draws_every_name_as_it_is(tmp_path):
    graph = chain()
    graph.save(tmp_path / "g.dot")
    svg = pygraphviz.AGraph(string=(tmp_path / "g.dot").read_text("utf-8")).draw(format="svg", prog="dot")
    groups = list(ElementTree.fromstring(svg).iterfind(".//{*}g"))
    drawn = [group.findtext("{*}text") for group in groups if group.get("class") == "node"]
    assert sorted(drawn) == sorted(AWKWARD_NAMES)
    heads = [group.find("{*}polygon") is not None for group in groups if group.get("class") == "edge"]
    assert (len(heads), sum(heads)) == (len(graph.evidence), len(graph.directed))


def test_graphviz_reads_the_edges_back():
    read = pygraphviz.AGraph(string=full_result().to_text("dot"))
    assert {tuple(edge): edge.attr["dir"] == "none" for edge in read.edges()} == {
        ("raf", "mek"): False,
        ("akt", "erk"): True,
    }


def test_dagitty_text():
    text = full_result().to_text("dagitty")
    assert text.split("\n  ")[0] == "pdag {"
    assert text.endswith("  dose\n  akt -- erk\n  raf -> mek\n}\n")


def test_dagitty_names_parse_back():
    graph = chain()
    model = ds.Model.parse(graph.to_text("dagitty").replace("pdag", "dag").replace(" -- ", " -> "))
    assert model.variables == tuple(
        name.replace("\\", "_").replace("node", "node_") for name in AWKWARD_NAMES
    )
    assert len(model.edges) == len(graph.evidence)


def test_names_that_other_readers_take_for_syntax_are_changed():
    graph = replace(chain(), variables=("graph", "Node", "[Na+]", "(x)", "graph_"), evidence=(), scales=())
    assert graph.to_text("dagitty").split()[2:-1] == ["graph__", "Node_", '"[Na+]"', '"(x)"', "graph_"]
    assert graph.to_text("tetrad").splitlines()[1] == "graph;Node;_Na+_;_x_;graph_"


def test_tetrad_text():
    assert full_result().to_text("tetrad") == (
        "Graph Nodes:\nraf;mek;erk;akt;pka;dose\n\nGraph Edges:\n1. akt --- erk\n2. raf --> mek\n"
    )


def test_tetrad_names_stay_apart_when_split_on_spaces():
    lines = chain().to_text("tetrad").splitlines()
    names = re.split("[;,]", lines[1])
    assert len(set(names)) == len(names) == len(AWKWARD_NAMES)
    assert names[AWKWARD_NAMES.index("a_b")] == "a_b"
    for line in lines[4:]:
        _, source, _, target = line.split()
        assert abs(names.index(source) - names.index(target)) == 1


def test_csv_holds_the_evidence():
    table = pd.read_csv(io.StringIO(full_result().to_text("csv")))
    assert list(table["difference"]) == [-0.25, 2]
    assert list(table["standardised_difference"]) == [-0.25, 2 * 1 / 20]
    assert list(table["frequency"]) == [0.6, 1]
    assert table["equalised_by"][0] == "mek; pka"


def test_csv_has_no_formula_and_tells_excel_its_encoding(tmp_path):
    graph = chain()
    graph.save(tmp_path / "g.csv")
    text = (tmp_path / "g.csv").read_text("utf-8")
    assert text.startswith("\ufeffsource,")
    rows = list(csv.reader(io.StringIO(text)))[1:]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
    assert [row[0].removeprefix("'") for row in rows] == [edge.source for edge in graph.evidence]
