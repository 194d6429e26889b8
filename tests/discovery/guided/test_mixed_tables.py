"""Tables of mixed kinds, as in surveys and panels: whole measurements, derived columns, labels and traits."""

import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from benchmarks.worlds import draw
from diffsep.discovery.guided.past import _innovations
from diffsep.samples.depth import depth_weights
from tests.discovery.guided.test_rows import TRUTH, N, kinds, prepared, remembering, skeleton, system


def test_whole_measurements_are_not_counts():
    rng = np.random.default_rng(0)
    levels = {"births": 3, "age": 35, "glucose": 120, "pressure": 70, "skin": 30}
    tables = [
        pd.DataFrame({name: rng.lognormal(np.log(level), 0.4, N).round() for name, level in levels.items()})
        for _ in range(2)
    ]
    assert "counts" not in kinds(prepared(*tables))


@pytest.mark.parametrize(("width", "mean"), [(4, 3), (20, 500)])
def test_counts_are_scarce_or_many(width, mean):
    rng = np.random.default_rng(0)
    assert "counts" in kinds(prepared(*rng.poisson(mean * rng.lognormal(0, 0.5, (2, N, width)))))


def test_the_innovations_of_counts_keep_their_errors():
    rng = np.random.default_rng(0)
    samples = prepared(*(rng.poisson(4 * np.exp(table / 4)) for table in system(remembering)))
    assert {"counts", "series"} <= kinds(samples)
    for own, size in zip(_innovations(samples)[0].environments, samples.moments.sizes, strict=True):
        spare = 1 - len(samples.exogenous) / size
        np.testing.assert_allclose(np.cov(own.cells.T) - own.errors, own.covariance * spare, atol=1e-6)


def test_columns_that_the_past_determines_leave_the_moments_definite():
    tables = system(remembering)
    for table in tables:
        table["step"] = table.V.diff().fillna(0)
        table[["winter", "spring", "summer"]] = np.eye(4)[np.arange(N) % 4, :3]
        table["total"] = table.W.cumsum()
    news = _innovations(prepared(*tables, lags=3))[0]
    assert np.linalg.eigvalsh(news.moments.covariances).min() > 0
    assert skeleton(ds.guided(*tables)) == TRUTH


def test_a_relation_at_the_limit_of_rounding_is_no_change():
    rng = np.random.default_rng(0)
    tables = [
        table.assign(U=(table.V + rng.normal(0, error, N)).round(2), V=table.V.round(2))
        for table, error in zip(system(), (0.004, 0.008), strict=True)
    ]
    assert kinds(prepared(*tables)) == {"related"}


def test_dummies_with_a_level_that_is_rare_in_one_table_are_related_in_both():
    tables = system()
    for table, rare in zip(tables, (30, 5), strict=True):
        table[["a", "b", "c"]] = np.eye(3)[np.r_[[2] * rare, np.arange(N - rare) % 2]]
    found = kinds(prepared(*(table.sample(frac=1, random_state=0) for table in tables)))
    assert "related" in found
    assert "related-in-one" not in found


def test_categories_that_are_partly_numbers_can_be_adjusted_for():
    rng = np.random.default_rng(0)
    tables = [table.assign(births=rng.choice(["0", "1", "2", "3+"], N)) for table in system()]
    with pytest.raises(ds.DiffsepError, match=r"'3\+' is not a number.*--adjust"):
        ds.guided(*tables)
    as_words = [table.assign(births="level " + table.births) for table in tables]
    assert ds.guided(*tables, adjust=["births"]).evidence == ds.guided(*as_words).evidence


def test_a_slip_in_a_numeric_covariate_is_still_an_error():
    first, second = (table.assign(age=[str(20 + k % 50) for k in range(N)]) for table in system())
    second.loc[7, "age"] = "4o"
    with pytest.raises(ds.DiffsepError, match="'4o' is not a number"):
        ds.guided(first, second, adjust=["age"])


def test_traits_of_the_subjects_do_not_hide_a_changed_effect_of_one():
    rng, subjects, tables = np.random.default_rng(0), np.arange(N) // 5, []
    for side, slope in enumerate((0.3, 0.7)):
        table = pd.DataFrame(rng.normal(size=(N // 5, 3))[subjects], columns=["X", "W", "V"])
        tables.append(
            table.assign(Y=slope * table.X - table.W + rng.normal(size=N), subject=subjects + N * side)
        )
    graph = ds.guided(*tables)
    assert skeleton(graph) == TRUTH
    (edge,) = graph.evidence
    assert edge.high - edge.low == pytest.approx(2 * 1.96 * np.sqrt(2 / N), rel=0.25)


def test_a_depth_as_variable_as_the_rates_seldom_gives_a_false_edge_among_large_counts():
    found = []
    for seed in range(8):
        rng, tables = np.random.default_rng(seed), []
        for table, depth in zip(system(seed=seed), (500, 250), strict=True):
            logs = 0.4 * np.hstack([table, rng.normal(size=(N, 15))]) + 0.3 * rng.normal(size=(N, 1))
            tables.append(rng.poisson(depth * np.exp(logs)))
        found += skeleton(ds.guided(*tables))
    right = found.count({"X1", "X2"})
    assert right >= 7
    assert len(found) - right <= 2


def test_a_daily_cycle_seldom_gives_an_edge_from_the_past():
    def seasonal(system):
        phases = 2 * np.pi * np.arange(system.rows)[:, None] / 24 + system.rng.uniform(0, 6, system.size)
        return system.tables(system.noises() + np.sin(phases) * system.rng.uniform(0, 2, system.size))

    graphs = [ds.guided(*draw(seasonal, seed)[:2]) for seed in range(10)]
    assert sum("[t-" in edge.source for graph in graphs for edge in graph.evidence) <= 8
    assert sum("[t-" not in edge.source for graph in graphs for edge in graph.evidence) >= 35


@pytest.mark.filterwarnings("error")
def test_the_depth_bears_negative_estimates_of_variance():
    covariance = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    errors = np.eye(3) / 10 - 0.2
    assert np.isfinite(depth_weights([covariance, np.eye(3)], [errors] * 2, [30, 30], np.ones(3, bool))).all()


def test_a_column_beside_its_logarithm_is_fitted_once():
    tables = [np.exp(table).assign(log_V=table.V.round(5)) for table in system()]
    graph = ds.guided(*tables)
    assert (skeleton(graph), kinds(graph)) == (TRUTH, {"scales", "related"})
