"""Hidden causes, gains and sensor noise: what is reported, and the likelihood behind it."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import diffsep as ds
from benchmarks.problems import skeleton_f1
from benchmarks.worlds import RIVAL_WORLDS, all_noises, draw
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import CHANGED, SECOND, SHARED
from diffsep.discovery.guided.rivals import kernels
from diffsep.discovery.guided.rivals.adjacency import Adjacency
from diffsep.discovery.guided.rivals.hypothesis import GAIN, NOISE, SENSOR, empty_hypothesis
from diffsep.discovery.guided.rivals.neighbourhood import Neighbourhood
from diffsep.discovery.guided.rivals.penalties import penalties_of
from diffsep.discovery.guided.rivals.problem import Problem, Work
from diffsep.regression.least_squares import Moments
from tests.discovery.guided.reference import skeleton, tables

BASE = "P -> A [beta=0.8]; Q -> B [beta=-0.7]; R -> Z [beta=0.9]; Q -> Z [beta=0.6]; Z -> {W X} [beta=0.8]"
CHANGE = "S -> T [beta=0.4, beta2=1.1]; P -> T [beta=0.5]"
HIDDEN = "H [latent, noise=1, noise2=4]; H -> A [beta=0.9]; H -> B [beta=0.8]; H -> C [beta=-0.7]"


def run(extra, *, summarised=False, n=2000, seed=0):
    both = tables(f"{BASE}; {CHANGE}; {extra}", n=n, seed=seed)
    return ds.guided(*([ds.Covariance(table.cov(), n) for table in both] if summarised else both))


@pytest.mark.parametrize("summarised", [False, True])
@pytest.mark.parametrize(
    ("extra", "kind", "columns", "changed", "size", "words"),
    [
        ("Z [gain2=2.54]", "gain", ("Z",), "gain", 2.54, "times higher in table 2"),
        (HIDDEN, "hidden-cause", ("A", "B", "C"), "variance", 2, "A hidden cause of A, B and C varies"),
        (
            "Z [noise=1, sensor=0, sensor2=2]; {Q R} [noise=1]",
            "sensor-noise",
            ("Z",),
            "sensor-noise",
            (2 / 4.17) ** 0.5,
            "more reading error in table 2",
        ),
    ],
)
def test_a_nuisance_is_named_and_gives_no_edge(extra, kind, columns, changed, size, words, summarised):
    graph = run(extra, summarised=summarised)
    (nuisance,) = graph.nuisances
    assert (graph.directed, graph.undirected, graph.unsettled) == ({("S", "T")}, set(), ())
    assert (nuisance.kind, nuisance.variables, nuisance.changed) == (kind, columns, changed)
    assert nuisance.size == pytest.approx(size, rel=0.1)
    assert words in nuisance.message
    assert nuisance.explains


def test_standardising_each_table_by_itself_gives_no_false_edge():
    both = tables(
        f"{BASE}; S -> T [beta=-0.6, beta2=0.7]; P -> T; Q [noise=1, noise2=4]; {{S T}} -> W", n=2000
    )
    graph = ds.guided(*((table - table.mean()) / table.std() for table in both))
    assert skeleton(graph) == {frozenset("ST")}
    assert "standardised" in graph.nuisances[0].message


def test_a_factor_behind_every_column_is_one_finding():
    first, second, truth, _ = draw(RIVAL_WORLDS["factor"], 0, variables=10)
    graph = ds.guided(first, second)
    assert skeleton(graph) == set(map(frozenset, truth))
    assert (len(graph.nuisances[0].variables), graph.nuisances[0].size) == (10, pytest.approx(2, rel=0.1))


def test_a_result_with_findings_survives_json(tmp_path):
    graph = run("Z [gain2=2.54]; U -> V [beta=1]; V -> T; U [gain2=3]")
    assert graph.nuisances
    assert graph.unsettled
    graph.save(tmp_path / "graph.json")
    assert ds.load(tmp_path / "graph.json") == graph


def test_a_gain_on_a_root_with_one_child_is_a_tie():
    graph = ds.guided(*tables("A -> C [beta=1]; B -> C [beta=0.7]; A [gain2=2.54]"))
    assert not graph.evidence
    assert [(tie.rival, tie.message) for tie in graph.unsettled] == [
        ("gain", "A - C changed, or the units of A did.")
    ]


def test_a_change_whose_rivals_were_not_tried_is_no_edge(constants):
    constants(GUIDED.explain, rival_budget=-1)
    graph = ds.guided(*tables())
    assert (graph.evidence, [tie.rival for tie in graph.unsettled]) == ((), ["untried"] * 2)


def test_a_gain_needs_a_child():
    colours = "{R G B} -> IR [beta=1]; R -> VIS [beta=0.2]; G -> VIS [beta=0.7]; B -> VIS [beta=1.6]"
    colours += "; H [latent]; H -> {IR VIS} [beta=1.5]; IR [gain2=0.125]"
    graph = ds.guided(*tables(colours, n=3000))
    assert (graph.directed, graph.nuisances) == ({(colour, "IR") for colour in "RGB"}, ())
    for edge in graph.evidence:
        assert (edge.first, edge.second) == pytest.approx((1, 0.125), rel=0.15)


def test_slopes_allow_for_a_hidden_cause_and_their_intervals_cover():
    # Least squares on the parents would give 1.03 and 1.87.
    notation = "{P Q} -> A [beta=1]; A -> B [beta=0.8, beta2=1.4]; H -> {A B C} [beta=1]"
    notation += "; H [latent, noise2=4, noise=1]; {P Q A B C} [noise=1, law=t5]"
    edges = [edge for seed in range(30) for edge in ds.guided(*tables(notation, seed=seed)).evidence]
    found = [edge for edge in edges if (edge.source, edge.target) == ("A", "B")]
    assert len(found) >= 27 >= 10 * (len(edges) - len(found))
    assert np.mean([(edge.first, edge.second) for edge in found], axis=0) == pytest.approx(
        (0.8, 1.4), abs=0.03
    )
    assert sum(edge.low < 0.6 < edge.high for edge in found) >= len(found) - 4


def test_changed_noises_that_mimic_a_backward_edge_give_none():
    notation = "A -> B [beta=0.8]; A -> C [beta=0.6]; B -> C [beta=-0.7]; {A B C} [noise=1]"
    notation += "; A [noise2=4]; B [noise2=0.25]; C [noise2=2.25]"
    assert sum(bool(ds.guided(*tables(notation, n=500, seed=seed)).evidence) for seed in range(20)) <= 1


@pytest.mark.parametrize("world", ["hidden-variance", "standardised"])
def test_renaming_changes_nothing(world):
    first, second, *_ = draw(RIVAL_WORLDS[world], 0, variables=10)
    names = dict(zip(first, np.random.default_rng(0).permutation(list(first)).tolist(), strict=True))
    graph, renamed = (
        ds.guided(first, second),
        ds.guided(*(table.rename(columns=names) for table in (first, second))),
    )
    assert renamed.directed == {(names[a], names[b]) for a, b in graph.directed}
    assert skeleton(renamed) == {frozenset(map(names.get, pair)) for pair in skeleton(graph)}


@pytest.mark.slow
@pytest.mark.parametrize("world", [name for name in RIVAL_WORLDS if name != "none"])
def test_every_world_is_mostly_right(world):
    drawn = [draw(RIVAL_WORLDS[world], 500 + seed) for seed in range(12)]
    scores = [skeleton_f1(skeleton(ds.guided(first, second)), truth) for first, second, truth, _ in drawn]
    assert np.mean(scores) >= (0.86 if "hidden" in world else 0.93)


@pytest.mark.slow
def test_a_few_variables_whose_noises_all_changed_seldom_give_an_edge():
    drawn = (draw(all_noises, seed, null=True, variables=5, rows=200) for seed in range(300))
    assert sum(bool(ds.guided(first, second).evidence) for first, second, *_ in drawn) <= 15


def implied(hypothesis, env):
    """The covariances of the columns as they are read, and of the true values with the hidden causes."""
    size, total = hypothesis.size, hypothesis.size + hypothesis.hidden
    effects = np.vstack([hypothesis.effects[env], np.zeros((hypothesis.hidden, total))])
    mixing = np.linalg.inv(np.eye(total) - effects)
    nodes = mixing * (hypothesis.own[env, NOISE] + (np.arange(total) >= size)) @ mixing.T
    gains = np.exp(hypothesis.own[env, GAIN, :size])
    return (nodes[:size, :size] + np.diag(hypothesis.own[env, SENSOR, :size])) * np.outer(gains, gains), nodes


def misfit(hypothesis, problem):
    models = [implied(hypothesis, env)[0] for env in (0, 1)]
    return problem.sizes @ (
        np.linalg.slogdet(models)[1] + np.trace(np.linalg.solve(models, problem.covariances).T)
    )


@pytest.fixture
def everything():
    """A hypothesis with each kind of term, and samples from it."""
    h, rng = empty_hypothesis(6, 0).with_hidden(1), np.random.default_rng(0)
    for u, v in [(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (1, 5), (6, 3), (6, 4), (6, 5)]:
        h.states[v, u], h.effects[:, v, u] = SHARED, rng.uniform(0.6, 1)
    h.states[2, 1], h.effects[1, 2, 1] = CHANGED, -0.5
    h.own_states[NOISE], h.own[:, NOISE, :6], h.own[1, NOISE, 6] = [SHARED] * 6 + [SECOND], 1, 2
    h.own_states[SENSOR, 2], h.own[1, SENSOR, 2] = SECOND, 0.8
    h.own_states[GAIN, 1], h.own[1, GAIN, 1] = SECOND, 0.7
    rows = [rng.multivariate_normal(np.zeros(6), implied(h, env)[0], 3000) for env in (0, 1)]
    covariances, sizes = np.array([pd.DataFrame(each).cov() for each in rows]), np.array([3000.0, 3000.0])
    penalties = penalties_of(Moments(covariances, None, None, sizes, np.ones(6)), free_gains=False)
    return h, Problem(covariances, sizes, penalties, np.zeros((6, 6), bool), np.ones(6, bool), {}, Work(6))


def test_the_misfit_is_the_normal_likelihood(everything):
    hypothesis, problem = everything
    assert hypothesis.misfit(problem.covariances, problem.sizes) == pytest.approx(misfit(hypothesis, problem))


def test_completing_the_models_own_covariances_gives_those_of_its_nodes(everything):
    read, nodes = zip(*(implied(everything[0], env) for env in (0, 1)), strict=True)
    np.testing.assert_allclose(everything[0].completed(np.array(read)), nodes, atol=1e-9)


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4, 5], [2, 3, 4, 5]])
@pytest.mark.parametrize("interpreted", [False, True])
def test_a_neighbourhood_reaches_the_maximum_that_scipy_finds(everything, rows, interpreted, monkeypatch):
    hypothesis, problem = everything
    if interpreted:
        monkeypatch.setattr(kernels, "polish", kernels.polish.__wrapped__)
    local = Neighbourhood(hypothesis, rows, problem.covariances, problem, Adjacency(hypothesis, 6))
    parameters = kernels.information_of(local.window, local.start.states, local.start.values)[0]

    def moved(step):
        fit = local.start.copy()
        for (slot, environments), size in zip(parameters, step, strict=True):
            fit.values[:, slot] += size * np.array([environments & 1, environments >> 1])
        return misfit(local.adopt(fit), problem)

    fit, reference = local.polished(local.start), optimize.minimize(moved, np.zeros(len(parameters)))
    assert np.array_equal(fit.states, local.start.states)
    assert misfit(local.adopt(fit), problem) == pytest.approx(reference.fun, abs=0.1)
