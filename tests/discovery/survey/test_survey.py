import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from diffsep.constants.guided import GUIDED
from diffsep.constants.survey import SURVEY
from diffsep.discovery.survey.condition import Steps
from diffsep.errors import LimitError, OptionError, TableError

EFFECTS = {("A", "C"): 0.8, ("B", "C"): -0.7, ("C", "D"): 0.9, ("B", "E"): 0.6}


def table(seed, rows=300, **changes):
    """`AC=0` sets the effect of A on C, and `C=2` shifts C."""
    rng = np.random.default_rng(seed)
    columns = {name: rng.normal(size=rows) + changes.get(name, 0) for name in "ABCDE"}
    for (source, target), effect in EFFECTS.items():
        columns[target] += changes.get(source + target, effect) * columns[source]
    return pd.DataFrame(columns)


def pairs(result):
    return {(name, *sorted((e.source, e.target))) for name, graph in result.items() for e in graph.evidence}


def lenders(graph):
    return " ".join(
        notice.message.partition(": ")[2] for notice in graph.notices if notice.kind == "reference"
    )


@pytest.fixture(scope="module")
def conditions():
    return {"cut": table(1, AC=0), "none": table(2), "aside": table(3, BE=0), "shift": table(4, D=1.5)}


@pytest.fixture(scope="module")
def result(conditions):
    return ds.survey(table(0), conditions)


def test_each_condition_gets_its_own_changes(result):
    assert pairs(result) == {("cut", "A", "C"), ("aside", "B", "E")}
    assert [(edge.target, edge.given) for edge in result["cut"].evidence] == [("C", ("B",))]
    assert result.targets == {"cut": "C", "none": None, "aside": "E", "shift": "D"}
    assert result["none"].compare("C", "D").second == pytest.approx(0.9, abs=0.1)


def test_the_reference_is_least_squares_on_the_rows_that_agree(result, conditions):
    assert lenders(result["cut"]) == "aside, none, shift."
    rows = pd.concat([table(0), conditions["aside"], conditions["none"], conditions["shift"]])
    slopes = np.linalg.lstsq(rows[["A", "B"]].assign(one=1), rows["C"])[0]
    assert result["cut"].evidence[0].first == pytest.approx(slopes[0])


def test_a_condition_that_changed_an_ancestor_lends_no_rows():
    result = ds.survey(table(0), {"late": table(1, CD=0), "early": table(2, AC=0), "none": table(3)})
    assert lenders(result["late"]) == "none."
    assert lenders(result["early"]) == "late, none."


@pytest.mark.parametrize("effect", [0.0, 0.5])
def test_a_change_that_most_conditions_share_does_not_leak(effect):
    changed = {f"changed {k}": table(k + 1, 150, AC=effect) for k in range(12)}
    result = ds.survey(table(0), changed | {f"same {k}": table(20 + k, 1000) for k in range(2)})
    assert pairs(result) <= {(name, "A", "C") for name in changed}
    assert result.edges["first"].between(0.65, 0.95).all()
    if not effect:
        assert result.recurring == (("A", "C", True, tuple(changed)),)


def test_more_conditions_cost_more_evidence():
    def adjusted(others):
        given = {"cut": table(1, AC=0.3), **{f"same {k}": table(k + 2) for k in range(others)}}
        (edge,) = ds.survey(table(0, 3000), given)["cut"].evidence
        return edge.p_value, edge.adjusted_p_value

    (p_value, among_two), (same, among_eight) = adjusted(1), adjusted(7)
    assert p_value == pytest.approx(same)
    # Each condition has four shared edges, of which B -> C is set apart beside the sure change in A -> C.
    assert among_eight == pytest.approx((8 * 4 - 1) / (2 * 4 - 1) * among_two, rel=1e-6, abs=0)


def test_one_condition_is_a_plain_comparison():
    first, second = table(0), table(1, AC=0, D=1)
    alone, (graph,) = ds.discover(first, second), ds.survey(first, [second]).values()
    assert (graph.evidence, graph.mechanisms) == (alone.evidence, alone.mechanisms)


def test_a_gain_is_a_nuisance_here_too():
    rescaled = table(1, 1000)
    rescaled["C"] *= 2.5
    result = ds.survey(table(0, 1000), {"gain": rescaled, "same": table(2, 1000), "other": table(3, 1000)})
    assert not pairs(result)
    assert [(each.kind, each.variables) for each in result["gain"].nuisances] == [("gain", ("C",))]
    assert [each.variable for each in result["gain"].mechanisms] == ["C"]


def test_an_edge_that_the_others_lack_is_found():
    grown = table(1)
    grown["E"] += 0.7 * grown["A"]
    others = {f"same {k}": table(k + 2, 1000) for k in range(6)}
    assert pairs(ds.survey(table(0), {"new": grown, **others})) == {("new", "A", "E")}


def test_a_knock_out_and_a_missing_column_disturb_no_other_condition(conditions):
    knocked = table(5, CD=0).assign(C=0.0)
    result = ds.survey(
        table(0), conditions | {"knocked": knocked, "narrow": table(6, AC=0).drop(columns="E")}
    )
    assert pairs(result) == {("cut", "A", "C"), ("aside", "B", "E"), ("narrow", "A", "C")}
    assert result.targets["knocked"] == "C"
    assert "knocked" not in lenders(result["cut"])


def test_gaps_covariates_and_clusters_are_borrowed_with_their_rows(conditions):
    def messy(rows, seed):
        rng = np.random.default_rng(50 + seed)
        age = rng.normal(seed / 2, 1, len(rows))
        rows = rows.add(age, axis=0).mask(rng.random(rows.shape) < 0.03)
        return rows.assign(age=age, litter=np.arange(len(rows)) // 3)

    given = {name: messy(rows, seed) for seed, (name, rows) in enumerate(conditions.items(), 1)}
    result = ds.survey(messy(table(0), 0), given, adjust=["age"], cluster="litter")
    assert pairs(result) == {("cut", "A", "C"), ("aside", "B", "E")}
    assert "none" in lenders(result["cut"])


def test_every_condition_is_on_one_scale(conditions, result):
    logs = ds.survey(np.exp(table(0)), {name: np.exp(rows) for name, rows in conditions.items()})
    assert all(graph.transforms == dict.fromkeys("ABCDE", "log") for graph in logs.values())
    assert list(logs.edges["second"]) == pytest.approx(list(result.edges["second"]))


def test_top_chooses_the_columns_once(conditions):
    given = conditions | {"loud": table(7).assign(A=lambda rows: 9 * rows["A"])}
    assert {graph.variables for graph in ds.survey(table(0), given, top=2).values()} == {("C", "D")}


def test_the_order_of_columns_and_conditions_does_not_matter(conditions, result):
    turned = ds.survey(table(0)[list("EDCBA")], dict(reversed(conditions.items())))
    for name, graph in result.items():
        assert turned[name].evidence == graph.evidence


def test_every_way_to_give_the_tables(conditions, result, tmp_path):
    tables = {"control": table(0), **conditions}
    for name, rows in tables.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "README.txt").write_text("Notes")
    long = pd.concat(rows.assign(drug=name) for name, rows in tables.items())
    for found in (
        ds.survey(tables, baseline="control"),
        ds.survey(baseline=table(0), conditions=conditions),
        ds.survey(long, by="drug", baseline="control"),
        ds.survey(tmp_path, baseline="control.csv"),
        ds.survey(tmp_path / "control.csv", tmp_path),
        ds.survey([tmp_path / f"{name}.csv" for name in tables]),
    ):
        assert (pairs(found), found.targets, found.failed) == (pairs(result), result.targets, {})
    assert list(ds.survey(long, by="drug", baseline="control", groups=["shift", "cut"])) == ["shift", "cut"]


def test_anndata_is_split_by_an_annotation(conditions, result):
    anndata = pytest.importorskip("anndata")
    long = pd.concat([rows.assign(guide=name) for name, rows in {"control": table(0), **conditions}.items()])
    long.index = [f"cell{k}" for k in range(len(long))]
    cells = anndata.AnnData(long[list("ABCDE")], obs=long[["guide"]])
    assert pairs(ds.survey(cells, by="guide", baseline="control")) == pairs(result)


def test_a_failed_condition_is_reported_and_the_others_go_on(conditions, result, tmp_path, monkeypatch):
    prepared = Steps.prepared

    def refusing(self, pair):
        if pair.environments[1].label == "late":
            raise LimitError("Too large.")
        return prepared(self, pair)

    monkeypatch.setattr(Steps, "prepared", refusing)
    bad = {"absent": tmp_path / "absent.csv", "foreign": table(5).add_prefix("other "), "late": table(6)}
    found = ds.survey(table(0), bad | conditions | {"short": table(7, 4, E=30)})
    assert list(found.failed) == list(bad)
    assert "no such file" in found.failed["absent"]
    assert pairs(found) == pairs(result)
    assert found.targets["short"] == "E"
    with pytest.raises(KeyError, match="Too large"):
        found["late"]


@pytest.mark.parametrize(
    ("arguments", "options", "error", "words"),
    [
        ([table(0)], {}, OptionError, "Give a baseline"),
        ([table(0), {}], {}, TableError, "no tables"),
        ([{"a": table(0), "b": table(1)}], {}, OptionError, "Choose from: a, b"),
        ([{"control": table(0), "b": table(1)}], {"baseline": "contrl"}, OptionError, "Did you mean"),
        ([table(0).assign(g="a")], {"by": "g"}, OptionError, "which value of g"),
        ([table(0).assign(g="a")], {"by": "g", "baseline": "a"}, TableError, "only the baseline"),
        ([table(0), [table(1)]], {"columns": ["A", "Q"]}, TableError, "no column 'Q'"),
        ([table(0), [table(1)]], {"alpha": 2}, OptionError, "alpha"),
    ],
)
def test_a_mistake_is_named(arguments, options, error, words):
    with pytest.raises(error, match=words):
        ds.survey(*arguments, **options)


@pytest.mark.slow
def test_workers_and_a_cluster_give_the_same_result(conditions, result):
    assert ds.survey(table(0), conditions, jobs=2).to_json() == result.to_json()
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        assert ds.survey(table(0), conditions, scheduler=cluster.scheduler_address) == result


@pytest.mark.slow
def test_unchanged_conditions_seldom_have_an_edge():
    surveys = ([table(100 * seed + k, 100) for k in range(16)] for seed in range(40))
    assert sum(bool(pairs(ds.survey(tables))) for tables in surveys) <= 5


@pytest.mark.slow
def test_the_light_tunnel(real_data):
    core = ["red", "green", "blue", "current", "ir_1", "ir_2", "ir_3"]
    result = ds.survey(real_data / "light_tunnel", baseline="uniform_reference", columns=core)
    sensors = {
        "uniform_t_ir_1_strong": "ir_1",
        "uniform_t_ir_1_weak": "ir_1",
        "uniform_t_ir_2_strong": "ir_2",
    }
    assert pairs(result) == {
        (name, *sorted((c, sensor))) for name, sensor in sensors.items() for c in core[:3]
    }


def test_a_tie_is_ranked_as_one(constants):
    constants(SURVEY, noise_errors=0.0)  # so that rivals are sought
    constants(GUIDED.explain, edge_margin=20.0)  # so that some rival is close enough
    graph = ds.survey(table(0), {"tied": table(3, BE=1.4), "none": table(2), "cut": table(1, AC=0)})["tied"]
    assert [{tie.source, tie.target} for tie in graph.unsettled] == [{"B", "E"}]
    assert [each.changes for each in graph.mechanisms] == [("unsettled",)]
