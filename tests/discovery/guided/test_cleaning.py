import numpy as np
import pytest

import diffsep as ds
from tests.discovery.guided.reference import tables

TRUTH = {("X", "Z"), ("Y", "Z")}


def notices(graph):
    return {notice.kind: notice for notice in graph.notices}


@pytest.mark.parametrize("n", [100, 1000])
def test_five_wild_rows_are_set_aside_and_listed(n):
    first, second = tables(n=n)
    first.index = [f"row {k}" for k in range(n)]
    first.iloc[10:15] = 60.0 + np.random.default_rng(0).normal(size=(5, 4))
    graph = ds.guided(first, second)
    clean = ds.guided(first.drop(first.index[10:15]), second)
    assert graph.directed == clean.directed == TRUTH
    assert list(graph.edges.low) == pytest.approx(list(clean.edges.low))
    assert notices(graph)["outliers"].rows == tuple(first.index[10:15])
    assert graph.samples.sizes == (n - 5, n) == tuple(source.n for source in graph.environments)
    kept = ds.guided(first, second, keep_outliers=True)
    assert kept.samples.sizes == (n, n)
    assert list(kept.edges.low) != pytest.approx(list(clean.edges.low), abs=0.01)


def test_a_shifted_or_widened_table_is_not_an_outlier():
    first, second = tables()
    assert not ds.guided(first, second.assign(W=second.W * 30 + 500)).notices


def test_many_far_rows_are_a_shape_but_wild_ones_among_them_still_go():
    rng = np.random.default_rng(0)
    first, second = rng.standard_t(3, (2, 2000, 40)).clip(-20, 20)
    graph = ds.guided(first, second)
    assert graph.samples.sizes == (2000, 2000)
    assert "were kept" in notices(graph)["heavy-tails"].message
    first[:3, 0] = 1e4
    assert ds.guided(first, second).samples.sizes == (1997, 2000)


def test_the_few_counts_in_a_column_of_zeros_are_not_outliers():
    first, second = tables()
    counts = np.where(np.arange(1000) % 50 == 0, np.arange(1000) / 100 + 5, 0)
    assert not ds.guided(first.assign(C=counts), second.assign(C=counts[::-1])).notices


@pytest.mark.parametrize(("varying", "is_fitted"), [(9, False), (10, True)])
def test_a_column_that_hardly_varies_is_named_and_not_fitted(varying, is_fitted):
    first, second = (table.assign(F=(np.arange(1000) < varying) * 1.0) for table in tables())
    graph = ds.guided(first, second)
    assert graph.directed == TRUTH
    assert "F" in graph.variables
    assert ("F" in graph.samples.variables) == is_fitted
    assert [(each.kind, each.variables) for each in graph.notices] == [
        ("logistic" if is_fitted else "flat", ("F",))
    ]


@pytest.mark.parametrize("varying", [0, 3])
def test_a_silenced_common_cause_is_adjusted_for_where_it_varies(varying):
    rng = np.random.default_rng(0)
    cause = np.array([rng.normal(size=1000), np.where(np.arange(1000) < varying, 0.1, 0)])
    first, second = (np.column_stack([c, c[:, None] + rng.normal(size=(1000, 2))]) for c in cause)
    graph = ds.guided(first, second)
    assert not graph.evidence
    assert [(each.variable, each.changes) for each in graph.mechanisms] == [("X0", ("switched off",))]
    assert [notice.variables for notice in graph.notices] == [("X0",)]
    assert ds.guided(first[:, 1:], second[:, 1:]).evidence
