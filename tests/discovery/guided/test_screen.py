"""The first look at the rows: the dispersion, the straightened moments, and when no rival is sought."""

import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from benchmarks.rivals import CASES
from diffsep.discovery.guided.confirmation.screen import screen
from diffsep.discovery.guided.rivals import neighbourhood
from diffsep.samples.loading import read_samples

CHAIN = [(), (0,), (1,)]


def chain(effect, shift=0.0, spread=lambda x: 1, n=20_000):
    """A -> B -> C, with A shifted in the second table."""
    rng, tables = np.random.default_rng(0), []
    for level in (0, shift):
        a = rng.normal(level, 1, n)
        b = effect(a) + spread(a) * rng.normal(size=n)
        tables.append(pd.DataFrame({"A": a, "B": b, "C": 0.8 * b + rng.normal(size=n)}))
    return tables


def test_straight_normal_rows_keep_their_moments():
    samples = read_samples(*chain(lambda a: a / 2))
    seen = screen(samples, CHAIN, [(0, 1)], 0.05)
    assert seen.moments is samples.moments
    assert (seen.confirms, seen.bent) == (False, [])


def test_the_dispersion_is_the_sandwich_ratio():
    """With noise proportional to a normal regressor, that ratio is the regressor's kurtosis."""
    seen = screen(read_samples(*chain(lambda a: a / 2, spread=abs)), CHAIN, [(0, 1)], 0.05)
    assert seen.moments.dispersion == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("n", [20_000, 50_000])
def test_straightening_gives_the_moments_of_the_best_line_through_both_tables(n):
    """For A ~ N(0, 1) or N(1, 1), the line through A² has the slope 1."""
    seen = screen(read_samples(*chain(np.square, shift=1, n=n)), CHAIN, [(0, 1)], 0.05)
    covariances = seen.moments.covariances * np.outer(seen.moments.scale, seen.moments.scale)
    expected = [[1, 1, 0.8], [1, 2, 1.6], [0.8, 1.6, 2.28]]
    np.testing.assert_allclose(covariances, [expected] * 2, rtol=0.06)
    assert seen.bent == [(0, 1)]


def test_a_straightened_pair_is_listed_as_curved():
    graph = ds.guided(*chain(lambda a: a + a**2 / 4, shift=1, n=2000))
    assert [{pair.source, pair.target} for pair in graph.curved] == [{"A", "B"}]
    assert (graph.evidence, graph.nuisances) == ((), ())


def test_halves_of_a_sparse_table_show_nothing():
    rng = np.random.default_rng(0)
    for _ in range(3):
        latent = rng.normal(size=(300, 1)) + rng.normal(size=(300, 25))
        table = (latent > 1.2) * rng.normal(6, 1.5, latent.shape)
        graph = ds.guided(table[:150], table[150:])
        assert (graph.evidence, graph.unsettled, graph.nuisances) == ((), (), ())


def test_threads_change_no_byte(monkeypatch):
    tables, results = CASES["hidden-variance"](1, variables=12)[:2], []
    for rows in (0, 1000):
        monkeypatch.setattr(neighbourhood, "_ROWS_FOR_THREADS", rows)
        results.append(ds.guided(*tables).to_json())
    assert results[0] == results[1]


def test_a_clear_change_is_not_charged_for_the_heavy_tails_of_others():
    tables = chain(lambda a: a / 2, spread=abs)
    tables[1]["C"] += 0.3 * tables[1].B
    assert screen(read_samples(*tables), CHAIN, [(0, 1), (1, 2)], 0.05).moments.dispersion == 1
