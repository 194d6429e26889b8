import json
import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from diffsep.errors import LimitError, OptionError, TableError

DIAMOND = ds.Model.example("diamond")
CPDAG = {("Y", "W"), ("Z", "W")}, {("X", "Y"), ("X", "Z")}


def pattern(graph):
    return graph.directed, graph.undirected


def notices(graph, kind):
    return [notice.message for notice in graph.notices if notice.kind == kind]


def mixed_tables(rows=(600, 900)):
    """Only the effect of `kind` on `size` changes. `count` has ties, and `flag` two values."""
    rng = np.random.default_rng(0)

    def table(n, effect):
        kind = rng.integers(3, size=n)
        return pd.DataFrame(
            {
                "kind": np.array(["ash", "elm", "oak"])[kind],
                "size": effect * (kind == 1) + rng.standard_normal(n),
                "count": rng.poisson(6, n),
                "flag": rng.integers(2, size=n),
            }
        )

    return table(rows[0], 0), table(rows[1], 3)


def test_the_oracle_gives_the_diamond_and_its_exact_information():
    graph = ds.idi(DIAMOND)
    assert pattern(graph) == CPDAG
    edge = graph.evidence[0]
    assert (edge.source, edge.target, edge.given, edge.p_value) == ("X", "Y", (), None)
    assert (edge.first, edge.second) == pytest.approx((math.log(5) / 2, math.log(1.25) / 2))


def test_the_two_limits_are_real_and_stated():
    flipped = ds.Model.parse("X -> Y [beta=1, beta2=-1]; {X Y} [noise=1]")
    assert not ds.idi(flipped).evidence
    assert ds.idi(*flipped.sample(500, seed=0), estimator="correlation").undirected == {("X", "Y")}
    graph = ds.idi(ds.Model.example("witness-c"))
    assert graph.undirected == {("M", "X"), ("X", "Y")}
    [message] = notices(graph, "limits")
    assert "change of sign" in message
    assert "unchanged edge" in message


def test_independence_invents_no_collider_where_each_environment_lacks_one_edge():
    assert pattern(ds.idi(ds.Model.example("figure-2b"))) == (set(), {("X", "Z"), ("Y", "Z")})


@pytest.mark.parametrize(
    ("estimator", "datasets"),
    [
        pytest.param("gaussian", 100, marks=pytest.mark.slow),
        ("gaussian", 10),
        (None, 10),
        pytest.param(None, 100, marks=pytest.mark.slow),
    ],
)
def test_the_diamond_is_recovered(estimator, datasets):
    graphs = (ds.idi(*DIAMOND.sample(1000, seed=seed), estimator=estimator) for seed in range(datasets))
    assert sum(pattern(graph) == CPDAG for graph in graphs) >= 0.9 * datasets


def test_the_estimator_follows_the_column_types():
    first, second = mixed_tables()

    def chosen(columns, **options):
        settings = ds.idi(first, second, columns=columns, **options).settings
        return settings["estimator"], settings.get("categorical")

    assert chosen(["size", "count"]) == ("knn", None)
    assert chosen(["size", "kind"]) == ("mixed", ("kind",))
    assert chosen(["count", "kind"], categorical=["count"]) == ("discrete", ("count", "kind"))
    assert chosen(["count", "flag"], estimator="discrete") == ("discrete", None)


def test_covariances_get_the_gaussian_estimator():
    summaries = [ds.Covariance(table.cov(), n=1000) for table in DIAMOND.sample(1000, seed=0)]
    graph = ds.idi(*summaries)
    assert (graph.settings["estimator"], pattern(graph)) == ("gaussian", CPDAG)
    with pytest.raises(OptionError, match="needs rows"):
        ds.idi(*summaries, estimator="knn")


def test_a_mixed_change_is_found_whatever_the_order_units_and_offsets():
    first, second = mixed_tables()
    graph = ds.idi(first, second)
    assert pattern(graph) == (set(), {("kind", "size")})
    moved = [
        t.assign(size=t["size"] * 1e-9, count=t["count"] + 1e9).iloc[::-1, ::-1] for t in (first, second)
    ]
    again = ds.idi(*moved)
    assert pattern(again) == pattern(graph)
    assert again.evidence[0].p_value == pytest.approx(graph.evidence[0].p_value, rel=1e-6, abs=0)
    assert ds.idi(second, first).evidence[0].difference == -graph.evidence[0].difference


@pytest.mark.parametrize("estimator", [None, "knn", "gaussian", "correlation"])
def test_the_same_table_twice_gives_the_empty_graph(estimator):
    _, table = mixed_tables()
    graph = ds.idi(table, table, estimator=estimator)
    assert not graph.evidence
    assert {separation.p_value for separation in graph.separations} == {1}


def test_copied_rows_count_once_but_common_values_may_repeat():
    first, _ = DIAMOND.sample(500, seed=0)
    graph = ds.idi(first, pd.concat([first, first, first[:100]]))
    assert not graph.evidence
    assert "600 of 1,100 rows" in notices(graph, "copies")[0]
    rng = np.random.default_rng(0)
    x = rng.integers(12, size=1000)
    digits = np.column_stack([x, np.where(rng.random(1000) < 0.97, x, rng.integers(12, size=1000))])
    assert not notices(ds.idi(digits, digits), "copies")


@pytest.mark.parametrize("estimator", [None, "discrete"])
def test_a_fixed_variable_has_no_edges(estimator):
    first, second = (table.assign(size=table["size"].round()) for table in mixed_tables())
    graph = ds.idi(first.assign(flag=1), second, estimator=estimator, exclude=["count"])
    assert graph.undirected == {("kind", "size")}
    assert notices(graph, "fixed")


def test_sets_are_capped_where_their_cells_would_be_empty():
    tables = np.random.default_rng(0).integers(6, size=(2, 200, 6))
    graph = ds.idi(*tables, estimator="discrete")
    assert graph.settings["largest_set_size"] == 2
    assert notices(graph, "cap")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"estimator": "gausian"}, OptionError, "Did you mean 'gaussian'"),
        ({"estimator": "gaussian", "categorical": ["flag"]}, OptionError, "categorical cannot be used"),
        ({"estimator": "discrete"}, TableError, "Too many different values.*size"),
        ({"categorical": ["flg"]}, ds.DiffsepError, "flag"),
        ({"seed": -1}, OptionError, "seed"),
        ({"time_limit": 1e-6}, LimitError, "could take"),
    ],
)
def test_bad_options_name_their_cause(options, error, words):
    with pytest.raises(error, match=words):
        ds.idi(*mixed_tables(), **options)


def test_too_few_rows_and_options_that_a_model_cannot_use_are_refused():
    with pytest.raises(TableError, match="at least 20"):
        ds.idi(*DIAMOND.sample(19, seed=0))
    with pytest.raises(OptionError, match="Sample from it"):
        ds.idi(DIAMOND, estimator="knn")


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_threads_or_the_hash_seed(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table, path in zip(mixed_tables(), paths, strict=True):
        table.to_csv(path, index=False)
    command = [sys.executable, "-m", "diffsep", "discover", *paths, "--method", "idi", "--json"]
    one, three = (
        subprocess.check_output(command, env=os.environ | {"NUMBA_NUM_THREADS": n, "PYTHONHASHSEED": n})
        for n in "13"
    )
    assert one == three
    assert [edge["target"] for edge in json.loads(one)["edges"]] == ["size"]


def test_stability_selection_keeps_the_categories():
    graph = ds.stability(*mixed_tables(), method="idi", categorical=["flag"], subsamples=3)
    assert (graph.frequencies[0].x, graph.frequencies[0].y, graph.frequencies[0].edge) == ("kind", "size", 1)


def test_penguins_run_with_their_text_columns(real_data):
    graph = ds.idi(real_data / "penguins" / "penguins.csv", by="species", groups=["Adelie", "Chinstrap"])
    assert (graph.settings["estimator"], graph.settings["categorical"]) == ("mixed", ("island", "sex"))
    assert len(graph.separations) + len(graph.evidence) == math.comb(len(graph.variables) - 1, 2)
