import graphlib

import numpy as np
import pytest

import diffsep as ds
from benchmarks.problems import Setting
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order import search as search_module
from diffsep.discovery.guided.order.score import joint_score
from diffsep.discovery.guided.order.search import OrderSearch
from diffsep.samples.loading import load_samples
from tests.discovery.guided.reference import ENVIRONMENTS, family_cost, least_cost


def prepared(setting, seed):
    first, second, _ = setting.draw(seed)
    samples = load_samples(first - first.mean(), second - second.mean())
    return joint_score(samples.moments, np.arange(setting.variables), 0, setting.variables), [
        table / samples.moments.scale for table in samples.rows
    ]


def families(search, size):
    return [{u: state for u, v, state in search.edges().tolist() if v == child} for child in range(size)]


@pytest.mark.parametrize("seed", range(4))
def test_the_cost_is_that_of_weighted_least_squares_on_the_rows(seed):
    score, rows = prepared(Setting(8, sizes=(300, 200), changed=0.5, noisy=0.5), seed)
    search = OrderSearch(score, range(8), seed)
    search.improve()
    expected = sum(family_cost(rows, v, states) for v, states in enumerate(families(search, 8)))
    assert search.cost == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_single_step_improves_a_settled_family(seed):
    score, rows = prepared(Setting(6, sizes=(300, 300), changed=0.5), seed)
    score = score._replace(
        noise_penalty=1e9, change_penalty=1e9
    )  # with one noise variance, a step's gain is exact
    for child, states in enumerate(families(OrderSearch(score, range(6), seed), 6)):
        assert all(parent < child for parent in states)
        nearby = [states | {parent: state} for parent in range(child) for state in ENVIRONMENTS]
        cost = family_cost(rows, child, states, noise_may_change=False)
        assert all(family_cost(rows, child, other, noise_may_change=False) > cost - 1e-6 for other in nearby)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_reaches_the_least_cost_of_any_order(seed):
    score, rows = prepared(Setting(4, sizes=(300, 300), degree=2, changed=0.5, noisy=0.25), seed)
    search = OrderSearch(score, range(4), seed)
    search.improve()
    assert search.cost == pytest.approx(least_cost(rows), abs=0.01)


def test_a_known_order_is_obeyed_whatever_it_costs():
    score, _ = prepared(Setting(8), 0)
    search = OrderSearch(score, range(8), 0)
    search.precedence[:] = 4 * np.sign(np.arange(8)[:, None] - np.arange(8))
    search.improve()
    assert len(search.edges()) > 0
    assert all(parent > child for parent, child, _ in search.edges())


@pytest.mark.parametrize("slots", [2**7, 2**9])
def test_a_store_that_fills_up_still_gives_a_sound_order(monkeypatch, slots):
    score, rows = prepared(Setting(10), 1)
    monkeypatch.setattr(search_module, "_MOST_SLOTS", slots)
    search = OrderSearch(score, range(10), 0)
    start = search.cost
    search.improve()
    found = families(search, 10)
    graphlib.TopologicalSorter(dict(enumerate(found))).prepare()
    assert search.cost < start
    assert search.cost == pytest.approx(sum(family_cost(rows, *each) for each in enumerate(found)), abs=0.01)


def test_a_spent_budget_is_reported_and_draws_no_arrow(constants):
    constants(GUIDED.explain, budget=1, budget_per_variable=0)
    graph = ds.guided(*Setting().draw(0)[:2])
    assert [notice.kind for notice in graph.notices] == ["dense"]
    assert graph.undirected
    assert not graph.directed
