"""Each estimator against its definition and against closed forms."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from benchmarks.information import rank_information
from diffsep.equality.information.blocks import Blocks
from diffsep.equality.information.counts import count_terms, refine
from diffsep.equality.information.gaussian import GaussianTest
from diffsep.equality.information.neighbours import FAR, Points, neighbour_terms
from diffsep.equality.information.nonparametric import NonparametricTest
from diffsep.samples.loading import load_samples
from diffsep.tables.covariance import Covariance


def plain_terms(points, k):
    """The definition, from every distance."""

    def gaps(column, is_category=False):
        distances = np.abs(column[:, None].astype(float) - column)
        return np.where(distances > 0, np.inf, 0) if is_category else distances

    to_z = np.max([gaps(points.strata, True), *map(gaps, points.z)], axis=0)
    to_xz = np.maximum(to_z, gaps(points.x, points.x_is_category))
    to_yz = np.maximum(to_z, gaps(points.y, points.y_is_category))
    joint = np.sort(np.maximum(to_xz, to_yz), axis=1)
    used = np.clip(np.isfinite(joint).sum(axis=1) - 1, 1, k)
    radii = np.maximum(joint[np.arange(len(joint)), used], 1)[:, None]
    in_z, in_xz, in_yz = (special.digamma((to < radii).sum(axis=1)) for to in (to_z, to_xz, to_yz))
    return special.digamma(used) + in_z - in_xz - in_yz


@pytest.mark.parametrize("seed", range(60))
def test_the_kernel_follows_the_definition(seed):
    rng = np.random.default_rng(seed)
    rows, dimensions, k = rng.choice([12, 128, 129, 400]), rng.integers(4), rng.integers(1, 11)
    x_is_category, y_is_category = dimensions > 0 and rng.random() < 0.4, rng.random() < 0.4
    columns = rng.integers(rng.choice([5, 300, FAR]), size=(2 + dimensions, rows)).astype(np.int16)
    columns[:2] %= np.where([[x_is_category], [y_is_category]], rng.choice([2, 40]), FAR).astype(np.int16)
    strata = refine(np.zeros(rows, np.intp), rng.integers(rng.choice([1, 3, 50]), size=rows))
    order = np.lexsort((columns[2 if dimensions else 0], strata))
    x, y, *_ = columns = columns[:, order]
    points = Points(x, y, columns[2:], strata[order], x_is_category, y_is_category)
    assert neighbour_terms(points, k) == pytest.approx(plain_terms(points, k))


def test_ranks_give_the_gaussian_information_across_several_kernel_calls():
    z, x, noise = np.random.default_rng(0).standard_normal((3, 9000))
    assert rank_information(np.array([x, x + noise]), 5) == pytest.approx(math.log(2) / 2, abs=0.03)
    assert rank_information(np.array([x + z, x + noise - z, z]), 5) == pytest.approx(
        math.log(2) / 2, abs=0.03
    )


def estimate(columns, categorical=()):
    table = np.column_stack(columns).astype(float)
    test = NonparametricTest(load_samples(table, table, categorical=categorical), alpha=1)
    return test.compare(0, 1, tuple(range(2, len(columns)))).first


def test_gaussian_information_and_correlation_are_exact_on_covariances():
    # X = Z + e, Y = ±2 X + Z + e
    covariances = [np.linalg.inv(np.eye(3) - [[0, 0, 1], [b, 0, 1], [0, 0, 0]]) for b in (2, -1)]
    samples = load_samples(*(Covariance(root @ root.T, n=104) for root in covariances))
    p_value, *informations = GaussianTest(samples).compare(0, 1, (2,))
    assert informations == pytest.approx([math.log(5) / 2, math.log(2) / 2])
    assert p_value == pytest.approx(2 * stats.norm.sf((math.asinh(2) - math.asinh(1)) / math.sqrt(2 / 100)))
    assert GaussianTest(samples, signed=True).compare(0, 1, (2,))[1:] == pytest.approx(
        (2 / 5**0.5, -(0.5**0.5))
    )


@pytest.mark.parametrize("given", [0, 1, 3])
@pytest.mark.parametrize("slope", [0, 1, 3])
def test_neighbours_give_the_gaussian_information(given, slope):
    x, noise, *z = np.random.default_rng(1).standard_normal((2 + given, 5000))
    value = estimate([x + sum(z), slope * x + noise - 2 * sum(z), *z])
    assert value == pytest.approx(math.log1p(slope**2) / 2, abs=0.06)


def test_counts_give_the_information_of_bits():
    x, y = np.random.default_rng(2).integers(2, size=(2, 20_000))
    flipped = x ^ (np.random.default_rng(3).random(len(x)) < 0.1)
    assert estimate([x, y]) == pytest.approx(0, abs=3e-4)
    assert estimate([x, y, x ^ y]) == pytest.approx(math.log(2), abs=1e-3)
    assert estimate([x, flipped]) == pytest.approx(math.log(2) - stats.entropy([0.1, 0.9]), abs=0.015)


def test_a_mixture_of_uniforms_has_its_closed_form():
    """X is uniform on m values, and Y on [X, X + 2]."""
    rng = np.random.default_rng(4)
    x = rng.integers(5, size=8000)
    y, expected = x + 2 * rng.random(len(x)), math.log(5) - 4 / 5 * math.log(2)
    assert estimate([x, y], ["X0"]) == pytest.approx(expected, abs=0.03)
    z = rng.integers(3, size=len(x))
    assert estimate([y + 5 * z, x, z], ["X1", "X2"]) == pytest.approx(expected, abs=0.04)


def test_a_mixture_of_gaussians_matches_quadrature():
    rng = np.random.default_rng(5)
    x, (noise, z) = rng.integers(2, size=8000), rng.standard_normal((2, 8000))
    entropy, _ = integrate.quad(lambda y: special.entr(stats.norm.pdf(y, [0, 2]).mean()), -10, 12)
    assert estimate([x, 2 * x + noise + z, z]) == pytest.approx(entropy - stats.norm.entropy(), abs=0.03)


def test_chance_is_the_mean_over_every_shuffle_within_strata():
    strata, x, y = np.array(
        [[0, 0, 0, 0, 0, 1, 1, 1, 2], [0, 0, 1, 1, 2, 0, 1, 1, 0], [0, 0, 1, 1, 1, 2, 2, 0, 1]]
    )
    shuffles = itertools.product(*(itertools.permutations(y[strata == s]) for s in range(3)))
    means = [count_terms(x, np.concatenate(parts), strata).terms.mean() for parts in shuffles]
    assert count_terms(x, y, strata).chance == pytest.approx(np.mean(means))


def test_the_spread_of_counts_is_the_jackknife():
    x, y, strata = np.random.default_rng(6).integers(4, size=(3, 70))
    totals = [count_terms(*np.delete([x, y, strata], row, axis=1)).terms.sum() for row in range(70)]
    assert count_terms(x, y, strata).spread == pytest.approx(np.var(totals))


def test_blocks_use_every_row_and_none_twice_in_a_block():
    blocks = Blocks(np.arange(250.0)[:, None], np.array([True]), 100, seed=0)
    assert set(blocks.codes[0]) == set(range(250))
    assert [len(set(block)) for block in blocks.codes[0].reshape(3, 100)] == [100] * 3
    weights = np.bincount(blocks.codes[0]) / 300
    assert blocks.effective_rows == pytest.approx(1 / np.sum(weights**2))


def test_bits_that_share_only_a_number_are_independent_given_it():
    z, *noise = np.random.default_rng(7).standard_normal((3, 20_000))
    assert estimate([*(2 * z + noise > 0), z]) == pytest.approx(0, abs=0.01)
