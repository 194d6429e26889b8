from dataclasses import replace

import numpy as np
import pytest

import diffsep as ds
from benchmarks.guided_real import COLOURS, CORE, PHYSICAL, real_tables
from benchmarks.problems import Setting, four_node_structures, skeleton_f1
from tests.discovery.guided.reference import skeleton, tables

TRUTH = {("X", "Z"), ("Y", "Z")}


@pytest.mark.parametrize(
    ("setting", "least_f1"),
    [
        (Setting(), 0.97),
        (Setting(sizes=(200, 200)), 0.92),
        pytest.param(Setting(15, degree=7), 0.97, marks=pytest.mark.slow),
        (Setting(noisy=0.5), 0.95),
        (Setting(heavy_tails=True), 0.96),
        pytest.param(Setting(cancelling=True, hubs=True), 0.95, marks=pytest.mark.slow),
    ],
)
def test_random_models_are_recovered_and_oriented(setting, least_f1):
    problems = [setting.draw(seed) for seed in range(15)]
    results = [(ds.guided(first, second), truth) for first, second, truth in problems]
    assert np.mean([skeleton_f1(skeleton(graph), truth) for graph, truth in results]) >= least_f1
    arrows = sum(len(graph.directed) for graph, _ in results)
    assert arrows >= 0.7 * sum(len(graph.evidence) for graph, _ in results)
    assert sum(len(graph.directed & truth) for graph, truth in results) >= 0.97 * arrows


@pytest.mark.parametrize("setting", [Setting(10, sizes=(200, 200)), Setting(10, heavy_tails=True, noisy=0.3)])
def test_unchanged_coefficients_rarely_give_an_edge(setting):
    graphs = [ds.guided(*replace(setting, changed=0).draw(seed)[:2]) for seed in range(100)]
    assert sum(bool(graph.evidence) for graph in graphs) <= 5


@pytest.mark.parametrize("noisy", [0, 0.5])
@pytest.mark.parametrize("every", [997, pytest.param(97, marks=pytest.mark.slow)])
def test_exact_covariances_give_four_node_skeletons_and_no_wrong_arrow(every, noisy):
    for first, second, truth in four_node_structures(0, every=every, noisy=noisy):
        graph = ds.guided(ds.Covariance(first, n=10**12), ds.Covariance(second, n=10**12))
        assert skeleton(graph) == set(map(frozenset, truth))
        assert graph.directed <= truth


def test_a_pair_that_either_order_explains_gets_no_arrow():
    notation = "X -> Y [beta=0.4, beta2=1]; X [noise=1, noise2=3]; Y [noise=1, noise2=2]"
    assert ds.guided(*tables(notation)).undirected == {("X", "Y")}


def test_unchanged_noise_identifies_a_lone_arrow():
    assert ds.guided(*tables("Y -> X [beta=0.3, beta2=1.2]")).directed == {("Y", "X")}


def test_column_order_units_and_offsets_change_nothing():
    first, second, _ = Setting().draw(3)
    graph = ds.guided(first, second)
    assert (
        ds.guided(first.iloc[:, ::-1], second.sample(frac=1, axis=1, random_state=0)).evidence
        == graph.evidence
    )
    units = np.logspace(-9, 9, 20)
    for other in (ds.guided(first * units, second * units), ds.guided(first + 1e9, second + 1e9)):
        assert (other.directed, other.undirected) == (graph.directed, graph.undirected)
    assert ds.guided(second, first).directed == graph.directed


def test_a_result_repeats_and_survives_json(tmp_path):
    graph = ds.discover(*tables(), seed=3)
    assert (graph.settings["method"], graph.directed) == ("guided", TRUTH)
    assert graph.to_json() == ds.guided(*tables(), seed=3).to_json()
    graph.save(tmp_path / "graph.json")
    assert ds.load(tmp_path / "graph.json") == graph


@pytest.mark.parametrize("columns", [["X", "Z"], ["W", "X", "Y", "Z"]])
def test_the_same_table_twice_is_empty(columns):
    table = tables()[0][columns]
    graph = ds.guided(table, table)
    assert (graph.evidence, graph.mechanisms) == ((), ())


def test_a_table_may_be_compared_with_a_summary():
    first, second = tables()
    graph = ds.guided(first, ds.Covariance(second.cov(), 1000))
    assert graph.directed == TRUTH
    assert graph.mechanisms[0].intercept_shift is None


def test_more_variables_than_rows():
    first, second, truth = Setting(150, sizes=(100, 100), degree=2, strengths=(0.8, 1.2)).draw(0)
    assert skeleton_f1(skeleton(ds.guided(first, second)), truth) > 0.75


def test_few_rows_give_no_edges_or_a_stated_cap():
    graph = ds.guided(*tables(n=(100, 11)))
    assert (graph.evidence, [notice.kind for notice in graph.notices]) == ((), ["few-rows"])
    (notice,) = ds.guided(*tables(n=12), keep_outliers=True).notices
    assert notice.kind == "cap"


def test_a_variable_with_more_parents_than_the_rows_allow_is_named():
    causes = np.random.default_rng(0).normal(size=(2, 48, 15))
    effect = causes @ 0.6 ** np.arange(15) + np.random.default_rng(1).normal(0, 1e-4, (2, 48))
    names = [f"X{k}" for k in range(15)]
    graph = ds.guided(*np.dstack([causes, effect]), knowledge={"tiers": [names, ["X15"]]})
    assert [(notice.kind, notice.variables) for notice in graph.notices] == [("cap", ("X15",))]


@pytest.mark.parametrize("option", [{"alpha": 0}, {"alpha": "x"}, {"seed": -1}, {"keep_outliers": "no"}])
def test_bad_options_are_named(option):
    with pytest.raises(ds.DiffsepError, match=next(iter(option))):
        ds.guided(*tables(), **option)


SIGN_FLIP = "X -> Y [beta=1, beta2=-1]"


@pytest.mark.parametrize(
    "knowledge", [{"tiers": [["Y"], ["X"]]}, {"required": ["Y -> X"]}, {"forbidden": ["X -> Y"]}]
)
def test_knowledge_settles_an_open_direction_and_the_regression(knowledge):
    graph = ds.guided(*tables(SIGN_FLIP), knowledge=knowledge)
    assert (graph.directed, graph.conflicts) == ({("Y", "X")}, ())
    assert graph.evidence[0].adjusted_p_value < 1e-10
    assert graph.mechanisms[0].variable == "X"


def test_tiers_win_over_the_data_and_the_clash_is_listed():
    graph = ds.guided(*tables(), knowledge={"tiers": [["Z"], ["X", "Y"]]})
    assert graph.directed.isdisjoint(TRUTH)
    assert {(conflict.x, conflict.y) for conflict in graph.conflicts if conflict.kind == "knowledge"} == TRUTH


def test_forbidding_an_arrow_that_did_not_change_leaves_the_order_alone():
    assert ds.guided(*tables(), knowledge={"forbidden": ["Z -> W"]}).evidence == ds.guided(*tables()).evidence


def test_required_and_unchanged_pairs_overrule_the_tests():
    graph = ds.guided(*tables(), knowledge={"required": ["Z -> W"], "unchanged": ["X -- Z"]})
    assert graph.directed == {("Y", "Z"), ("Z", "W")}
    assert len(graph.conflicts) == 2


def light_tunnel(real_data, experiment, columns):
    paths = (real_data / "light_tunnel" / f"uniform_{name}.csv" for name in ("reference", experiment))
    return ds.guided(*paths, columns=columns)


@pytest.mark.parametrize("experiment", ["t_ir_1_strong", "t_ir_1_weak", "t_ir_2_strong"])
def test_light_tunnel_exposures(real_data, experiment):
    sensor, graph = experiment[2:6], light_tunnel(real_data, experiment, CORE)
    assert (graph.directed, graph.undirected) == ({(colour, sensor) for colour in COLOURS}, set())
    assert light_tunnel(real_data, experiment, PHYSICAL).mechanisms[0].variable == sensor


@pytest.mark.parametrize("experiment", ["red_mid", "green_strong"])
def test_light_tunnel_ranges(real_data, experiment):
    graph = light_tunnel(real_data, experiment, CORE)
    assert not graph.evidence
    assert graph.mechanisms[0].variable == experiment.partition("_")[0]
    assert not light_tunnel(real_data, experiment, PHYSICAL).evidence


@pytest.mark.slow
def test_random_halves_of_real_tables_rarely_differ(real_data):
    for name, table in real_tables(real_data):
        shuffled = (table.sample(frac=1, random_state=seed) for seed in range(50))
        assert sum(bool(ds.guided(rows[::2], rows[1::2]).evidence) for rows in shuffled) <= 5, name


@pytest.mark.slow
def test_a_thousand_variables():
    first, second, truth = Setting(1000).draw(0)
    assert skeleton_f1(skeleton(ds.guided(first, second)), truth) > 0.95
