"""What must not change the graph, checked through a whole search."""

import json

import numpy as np
import pytest

import diffsep as ds

MODEL = ds.Model.parse("X -> Y [beta=0.5, beta2=-1]; W -> Y [beta=1]; Y -> Z [beta=1]; X -> W [beta=0.5]")
A, B = MODEL.sample(1000, seed=0)


def edges(first, second, **options):
    graph = ds.ldiffpc(first, second, alpha=0.001, **options)
    return {frozenset(pair) for pair in [*graph.directed, *graph.undirected]}


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.iloc[:, ::-1],
        lambda t: t.assign(X=t.X * 1e9),
        lambda t: t.assign(Y=t.Y * 1e-9),
        lambda t: t.assign(Y=t.Y + 1e9),
        lambda t: t.assign(note="text", c=1),
    ],
)
def test_order_units_and_offsets(change, tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    for table, path in zip((A, B), paths, strict=True):
        change(table).to_csv(path)
    assert edges(*paths) == edges(change(A), change(B)) == {frozenset("XY")}


@pytest.mark.parametrize("columns", [None, ["X", "Y"]])
def test_the_same_table_twice(columns):
    assert edges(A, A, columns=columns) == set()


def test_a_fixed_variable_has_no_edges_and_is_still_adjusted_for():
    rng = np.random.default_rng(0)

    def table(c):
        x = c + rng.normal(size=2000)
        return {"C": c, "X": x, "Y": x + 2 * c + rng.normal(size=2000)}

    graph = ds.ldiffpc(table(rng.normal(size=2000)), table(np.ones(2000)), alpha=0.001)
    assert not graph.evidence
    assert [notice.variables for notice in graph.notices if notice.kind == "fixed"] == [("C",)]


def test_few_rows_cap_the_sets_and_say_so():
    first, second = np.random.default_rng(0).normal(size=(2, 7, 10))
    graph = ds.ldiffpc(first, second)
    assert graph.settings["largest_set_size"] < 8
    assert graph.notices


def test_odd_names_are_unchanged(cli, tmp_path):
    names = {"X": 'a "b", c/d', "Y": "<b>", "W": "=1+1", "Z": "体重 (kg)"}
    for table, name in (A, "a.csv"), (B, "b.csv"):
        table.rename(columns=names).to_csv(tmp_path / name, index=False)
    outcome = cli("discover", tmp_path / "a.csv", tmp_path / "b.csv", "--method", "ldiffpc", "--json")
    assert set(json.loads(outcome.out)["variables"]) == set(names.values())
