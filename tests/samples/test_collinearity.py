"""Exact relations are found; close ones, and those that chance makes, are not."""

import numpy as np
import pandas as pd
import pytest

from diffsep.samples.loading import load_samples
from tests.tables.reference import noticed


def table(seed, n=200, names="ABCDE"):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(3 * rng.normal(size=(n, len(names))) + rng.normal(size=(n, 1)), columns=list(names))


def culprits(first, second):
    samples = load_samples(first, second)
    assert set(samples.fixed.values()) == {2}
    assert samples.entangled == noticed(samples, "related-in-one")
    return "".join(sorted(samples.entangled))


@pytest.mark.parametrize("n", [30, 200, 9000])
@pytest.mark.parametrize("form", ["%.17g", "%.6f", "%.2f", "%.1f", "%.4g"])
def test_a_sum_up_to_rounding(form, n):
    related = table(1, n).eval("C = A + B")
    assert culprits(table(0), related.map(lambda x: float(form % x))) == "ABC"


@pytest.mark.parametrize(
    "change", [lambda t: t, lambda t: t.astype("float32") + 1000, lambda t: t + 1e9, lambda t: t * 1e-9]
)
def test_a_multiple_in_any_units(change):
    assert culprits(table(0), change(table(1).eval("E = 0.5 * B"))) == "BE"


def test_several_relations_are_all_named():
    related = table(1, names="ABCDEF").eval("C = A + B").eval("F = D - E")
    assert culprits(table(0, names="ABCDEF"), related) == "ABCDEF"


def test_shares_that_sum_to_one():
    parts = np.random.default_rng(0).dirichlet(np.ones(60), 300)
    samples = load_samples(parts, parts)
    assert (len(samples.variables), len(noticed(samples, "related"))) == (59, 60)


def test_a_copy_among_more_variables_than_rows():
    first, second = np.random.default_rng(0).normal(size=(2, 30, 100))
    assert len(load_samples(first, second).variables) == 100
    second[:, 70] = second[:, 5]
    assert culprits(first, second) == "X5X70"


@pytest.mark.parametrize("noise", [1e-1, 1e-4])
def test_a_close_fit_is_no_relation(noise):
    close = table(1).eval(f"C = A + B + {noise} * C").round(6)
    assert not load_samples(table(0), close).notices


def test_a_wild_row_is_no_relation():
    wild = table(1)
    wild.loc[7] = 1e12
    assert not load_samples(table(0), wild).notices


def test_a_relation_that_holds_in_every_other_row_is_none():
    mixed = table(1, 4000)
    mixed.loc[::2, "C"] = mixed.A[::2]
    assert not load_samples(table(0), mixed).notices


@pytest.mark.parametrize(("n", "p"), [(30, 200), (100, 80), (200, 40)])
def test_near_empty_columns_agree_only_by_chance(n, p):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(0, 0.5, p), (2, n, p))
    counts[:, :, :2] = 0
    counts[:, 3, :2] = 1
    assert {"X0", "X1"} <= set(load_samples(*counts).variables)
