import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import diffsep as ds
from tests.discovery.guided.reference import skeleton, tables


def ols(table, edge, errors):
    fit = sm.OLS(table[edge.target], sm.add_constant(table[[edge.source, *edge.given]])).fit(cov_type=errors)
    return fit.params[edge.source], fit.bse[edge.source]


@pytest.mark.parametrize("errors", ["HC3", "nonrobust"])
def test_coefficients_and_intervals_match_statsmodels_in_the_users_units(errors):
    both = [table * [3, 0.01, 100, 7] + 50 for table in tables(n=3000)]
    graph = ds.guided(*(both if errors == "HC3" else [ds.Covariance(table.cov(), 3000) for table in both]))
    assert [(edge.source, edge.given) for edge in graph.evidence] == [("X", ("Y",)), ("Y", ("X",))]
    for edge in graph.evidence:
        (first, one), (second, other) = (ols(table, edge, errors) for table in both)
        assert (edge.first, edge.second, edge.difference) == pytest.approx((first, second, second - first))
        half_widths = edge.high - edge.difference, edge.difference - edge.low
        assert half_widths == pytest.approx([1.96 * np.hypot(one, other)] * 2, rel=0.003)
        assert edge.p_value <= edge.adjusted_p_value < 1e-10


def test_an_undirected_edge_shows_the_regression_that_changed():
    # The reverse slope is 2/5 in both environments.
    (edge,) = ds.guided(*tables("B -> A [beta=0.5, beta2=2]; A [noise=1]; B [noise=1]")).evidence
    assert (edge.source, edge.target, edge.directed) == ("B", "A", False)
    assert edge.low < 1.5 < edge.high


def test_that_change_is_a_tie_where_noises_do_change():
    # The reverse slope is 2/5 in both environments, so A -> B with two changed noises fits as well.
    graph = ds.guided(*tables("B -> A [beta=0.5, beta2=2]; {A B} [noise=1]; C [noise=1, noise2=4]"))
    (tie,) = graph.unsettled
    assert (graph.evidence, tie.source, tie.target, tie.rival) == ((), "B", "A", "order")
    assert tie.evidence.low < 1.5 < tie.evidence.high


def over_two_ranges(response, seed=0):
    rng = np.random.default_rng(seed)
    both = []
    for side in range(2):
        x, z, w = rng.uniform(0, 2, (3, 2000)) + np.array([[side], [0], [0]])
        both.append(
            pd.DataFrame({"x": x, "z": z, "w": w, "y": response(x, z, side) + w + rng.normal(0, 0.3, 2000)})
        )
    return both


@pytest.mark.parametrize(
    ("response", "source"),
    [(lambda x, z, _: x + 0.3 * x**2 + z, "x"), (lambda x, z, _: x + z + 0.4 * x * z, "z")],
)
def test_one_curve_over_two_ranges_is_listed_apart(response, source):
    graph = ds.guided(*over_two_ranges(response), knowledge={"tiers": [["x", "z", "w"], ["y"]]})
    assert not graph.evidence
    assert [(edge.source, edge.target) for edge in graph.curved] == [(source, "y")]


def test_a_real_change_survives_curvature():
    graph = ds.guided(*over_two_ranges(lambda x, z, side: x + 0.3 * x**2 + (1 + side) * z))
    assert graph.directed == {("z", "y")}


def test_a_slight_change_in_a_straight_relation_is_an_edge():
    graph = ds.guided(*tables("X -> Y [beta=1, beta2=1.05]; W -> Y", n=100_000))
    assert skeleton(graph) == {frozenset("XY")}


def test_a_binary_parent_has_no_powers_to_explain_its_change():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(2, 500))
    graph = ds.guided(*np.stack([x, x * [[1], [3]] + rng.normal(size=(2, 500))], axis=2))
    assert (len(graph.evidence), graph.curved) == (1, ())


def test_an_edge_that_beats_its_rivals_has_no_equalising_set():
    assert [edge.equalised_by for edge in ds.guided(*tables()).evidence] == [None, None]


CHAIN = "A -> C [beta=1]; B -> C [beta=0.7]; C -> D [beta=0.8]; D -> E [beta=-0.9]"


def test_changed_noise_is_a_mechanism_and_no_edge():
    graph = ds.guided(*tables(f"{CHAIN}; D [noise=1, noise2=4]"))
    (mechanism,) = graph.mechanisms
    assert (graph.evidence, mechanism.variable, mechanism.changes) == ((), "D", ("noise",))
    assert mechanism.noise_ratio == pytest.approx(2, rel=0.1)


def test_a_shift_is_traced_to_where_it_entered():
    first, second = tables("A -> B [beta=1]; B -> C [beta=2]")
    (mechanism,) = ds.guided(first, second.assign(B=second.B + 1, C=second.C + 2)).mechanisms
    assert (mechanism.variable, mechanism.changes) == ("B", ("intercept",))
    assert mechanism.intercept_shift == pytest.approx(1, abs=0.15)


def test_the_larger_change_ranks_first():
    graph = ds.guided(*tables("A -> B [beta=1, beta2=0.6]; C -> B; C -> D [beta=1, beta2=-1]; E -> D"))
    assert [(each.variable, each.changes) for each in graph.mechanisms] == [
        ("D", ("coefficients",)),
        ("B", ("coefficients",)),
    ]


@pytest.mark.parametrize(("column", "factor"), [("D", 2.54), ("C", 0.1), ("E", 3), ("C", 1e6)])
def test_a_change_of_units_is_recognised(column, factor):
    first, second = tables(CHAIN)
    second[column] *= factor
    factors = {
        each.variable: each.scale_factor for each in ds.guided(first, second).mechanisms if each.scale_factor
    }
    assert factors == {column: pytest.approx(factor, rel=0.1)}


def test_changes_that_no_factor_fits_get_none():
    graph = ds.guided(*tables("A -> C [beta=1, beta2=2]; B -> C [beta=1]; C [noise=1, noise2=4]"))
    assert [(each.changes, each.scale_factor) for each in graph.mechanisms] == [
        (("coefficients", "noise"), None)
    ]
