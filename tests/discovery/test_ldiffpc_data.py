from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import diffsep as ds
from diffsep.equality import sweep
from tests.discovery.reference import all_p_values, skeleton


def random_tables(seed):
    size = 3 + seed % 4
    model = ds.Model.random(size, degree=2.5, changes=min(3, size - 1), noise_changes=seed % 2, seed=seed)
    return model.sample((60 + 37 * (seed % 7), 300), seed=seed)


@pytest.mark.parametrize("block", [0, *(pytest.param(block, marks=pytest.mark.slow) for block in (1, 2, 3))])
def test_the_f_search_equals_the_plain_reference(block):
    for seed in range(60 * block, 60 * block + 60):
        a, b = random_tables(seed)
        alpha = (0.01, 0.05, 0.2)[seed % 3]
        p_values = all_p_values(a, b)
        separating = {pair: [z for z, p in sets.items() if p > alpha] for pair, sets in p_values.items()}
        kept = {pair for pair, sets in separating.items() if not sets}
        graph = ds.ldiffpc(a, b, alpha=alpha, test="f")

        assert skeleton(graph) == kept
        assert {(s.x, s.y): s.given for s in graph.separations} == {
            k: v[0] for k, v in separating.items() if v
        }
        for edge in graph.evidence:
            sets = p_values[tuple(sorted((edge.source, edge.target)))]
            assert edge.given == max(sets, key=sets.get)
            assert edge.p_value == pytest.approx(sets[edge.given], rel=1e-6)
        ambiguous = {
            (x, middle, y)
            for (x, y), sets in separating.items()
            for middle in a.columns
            if {tuple(sorted((x, middle))), tuple(sorted((y, middle)))} <= kept
            and len({middle in given for given in sets}) == 2
        }
        assert set(graph.ambiguous) == ambiguous


def test_adjusted_p_values_count_every_pair():
    graph = ds.ldiffpc(*ds.Model.example("demo").sample(300), test="f")
    padded = [edge.p_value for edge in graph.evidence] + [1] * len(graph.separations)
    expected = stats.false_discovery_control(padded)[: len(graph.evidence)]
    assert len(expected) == 3
    np.testing.assert_allclose(graph.edges["adjusted_p_value"], expected)


@pytest.mark.slow
@pytest.mark.parametrize("test", ["f", "robust"])
def test_data_mode_converges_to_oracle_mode(test):
    models = [ds.Model.random(5, degree=2.5, changes=3, seed=seed) for seed in range(12)]
    agreement = []
    for n, alpha in [(50, 0.05), (100_000, 1e-4)]:
        pairs = [(ds.ldiffpc(*m.sample(n), alpha=alpha, test=test), ds.ldiffpc(m)) for m in models]
        agreement.append(sum(skeleton(found) == skeleton(exact) for found, exact in pairs))
    assert agreement[0] < 6
    assert agreement[1] >= 11


def test_exact_covariances_and_a_huge_n_give_the_oracle_graph():
    for seed in range(40):
        model = ds.Model.random(6, degree=2.5, changes=4, seed=seed)
        summaries = []
        for env in (0, 1):
            coefficients = np.zeros((6, 6))
            for edge in model.edges:
                coefficients[int(edge.target[1]), int(edge.source[1])] = edge.betas[env] or 0
            effects = np.linalg.inv(np.eye(6) - coefficients)
            noise = [float(node.variances[env]) for node in model.nodes.values()]
            summaries.append(ds.Covariance(effects * noise @ effects.T, n=10**14))
        found, exact = ds.ldiffpc(*summaries), ds.ldiffpc(model)
        assert (found.directed, found.undirected) == (exact.directed, exact.undirected)


def test_covariances_stand_in_for_rows():
    a, b = ds.Model.example("demo").sample((500, 400))
    summaries = ds.Covariance(a.cov(), n=500), ds.Covariance(b.cov(), n=400)
    from_rows, from_summaries = ds.ldiffpc(a, b, test="f"), ds.ldiffpc(*summaries)
    assert from_summaries.settings["test"] == "f"
    assert from_summaries.directed == from_rows.directed
    np.testing.assert_allclose(from_summaries.edges["p_value"], from_rows.edges["p_value"], rtol=1e-6)
    with pytest.raises(ds.DiffsepError, match="needs rows"):
        ds.ldiffpc(*summaries, test="robust")


@pytest.mark.parametrize("test", ["robust", "f", "permutation"])
class TestEveryTest:
    def test_column_order_units_and_offsets_have_no_effect(self, test):
        a, b = ds.Model.example("demo").sample(800)
        expected = ds.ldiffpc(a, b, test=test)
        assert skeleton(expected) == {("kinase", "receptor"), ("kinase", "nutrient"), ("growth", "stress")}
        assert (
            ds.ldiffpc(a.iloc[:, ::-1], b.sample(frac=1, axis=1, random_state=0), test=test).evidence
            == expected.evidence
        )
        moved = [
            t.assign(kinase=t.kinase * 1e9, stress=t.stress * 1e-9, growth=t.growth + 1e9) for t in (a, b)
        ]
        graph = ds.ldiffpc(*moved, test=test)
        assert (graph.directed, graph.undirected) == (expected.directed, expected.undirected)

    @pytest.mark.parametrize("columns", [2, 7])
    def test_the_same_table_twice_has_no_edge(self, test, columns):
        table = ds.Model.example("demo").sample(100)[0].iloc[:, :columns]
        assert not ds.ldiffpc(table, table, test=test).evidence

    def test_few_rows_cap_the_sets_and_the_result_says_so(self, test):
        a, b = ds.Model.random(9, seed=1).sample((14, 200))
        graph = ds.ldiffpc(a, b, test=test)
        assert graph.settings["largest_set_size"] == 5
        assert "too few rows" in repr(graph)
        with pytest.raises(ds.DiffsepError, match="rows"):
            ds.ldiffpc(a.iloc[:4, :2], b.iloc[:, :2], test=test)

    def test_a_fixed_variable_is_adjusted_for_but_not_compared(self, test):
        first, _ = ds.Model.parse("H -> A [beta=1]; H -> B [beta=-3]; A -> B [beta=1]").sample(2000)
        _, second = ds.Model.parse("H; A -> B [beta=1]").sample(2000)
        graph = ds.ldiffpc(first, second.assign(H=3.0), test=test, alpha=0.01)
        assert not graph.evidence
        assert [(s.x, s.y, s.given) for s in graph.separations] == [("A", "B", ("H",))]


@pytest.mark.parametrize("search", ["growing", "brute-force", "neighbours"])
def test_cutting_the_tree_into_tasks_has_no_effect(monkeypatch, search):
    tables = ds.Model.random(9, degree=3, changes=6, seed=4).sample(3000)
    whole = ds.ldiffpc(*tables, search=search)
    monkeypatch.setattr(sweep, "_TESTS_PER_TASK", 40)
    monkeypatch.setattr(sweep, "_QUESTIONS_PER_BLOCK", 5)
    assert whole.evidence
    assert ds.ldiffpc(*tables, search=search) == whole


def test_a_search_of_days_is_refused_with_a_way_out():
    tables = ds.Model.random(60, changes=6, seed=0).sample(2000)
    with pytest.raises(ds.DiffsepError, match=r"years.*--max-set-size \d.*guided"):
        ds.ldiffpc(*tables)
    graph = ds.ldiffpc(*tables, max_set_size=1)
    assert graph.settings["max_set_size"] == 1
    assert "capped at size 1" in repr(graph)


def test_a_wide_search_that_ends_early_is_not_refused():
    table = ds.Model.random(60, seed=0).sample(200)[0]
    assert len(ds.ldiffpc(table, table).separations) == len(list(combinations(table, 2)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 5}, "between 0 and 1"),
        ({"alpha": float("nan")}, "between 0 and 1"),
        ({"test": "robst"}, "Did you mean 'robust'"),
        ({"max_set_size": -1}, "whole number"),
        ({"colliders": "all"}, "conservative"),
        ({"seed": -1}, "whole number"),
        ({"estimator": "knn"}, "Choose the method idi"),
        ({"alfa": 0.1}, "Did you mean 'alpha'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ds.discover(*ds.Model.example("witness-a").sample(50), method="ldiffpc", **options)


def test_the_result_is_immutable():
    graph = ds.ldiffpc(*ds.Model.example("demo").sample(500))
    with pytest.raises(AttributeError):
        graph.directed = set()
    with pytest.raises(TypeError):
        graph.settings["alpha"] = 1
    table = graph.edges
    table["source"] = "changed"
    assert list(graph.edges["source"]) == [edge.source for edge in graph.evidence]


def test_a_tiny_table_never_gives_a_silent_empty_graph():
    graph = ds.ldiffpc(*ds.Model.example("witness-a").sample(12))
    assert not graph.evidence
    assert "only 12 rows" in repr(graph)
