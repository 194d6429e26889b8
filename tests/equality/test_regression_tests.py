import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import diffsep as ds
from diffsep.equality.permutation import PermutationTest
from diffsep.equality.protocol import EqualityTest, Question
from diffsep.equality.robust import RobustTest
from diffsep.equality.slopes import FTest
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.loading import load_samples


def fits(tables, given, **options):
    regressors = ["X1", *(f"X{index}" for index in given)]
    results = [sm.OLS(table["X0"], sm.add_constant(table[regressors])).fit(**options) for table in tables]
    return [fit.params["X1"] for fit in results], np.array([fit.bse["X1"] ** 2 for fit in results])


@pytest.mark.parametrize("given", [(), (3,), (2, 3, 4)])
@pytest.mark.parametrize("seed", range(5))
def test_statistics_agree_with_statsmodels(seed, given):
    tables = [
        t * [1, 50, 0.01, 3, 1] + 7
        for t in ds.Model.random(5, degree=3, law="t5", seed=seed).sample((80, 50))
    ]
    samples = load_samples(*tables)
    degrees = np.array([80, 50]) - len(given) - 2

    slopes, variances = fits(tables, given)
    p_value = stats.f.sf((slopes[0] - slopes[1]) ** 2 / variances.sum(), 1, degrees.sum())
    assert FTest(samples).compare(0, 1, given) == pytest.approx((p_value, *slopes))
    assert PermutationTest(samples).compare(0, 1, given)[1:] == pytest.approx(slopes)

    slopes, variances = fits(tables, given, cov_type="HC3")
    welch = variances.sum() ** 2 / (variances**2 / degrees).sum()
    p_value = 2 * stats.t.sf(abs(slopes[0] - slopes[1]) / variances.sum() ** 0.5, welch)
    assert RobustTest(samples).compare(0, 1, given) == pytest.approx((p_value, *slopes))


@pytest.mark.parametrize("alpha", [0.05, 0.6, 1.0])
@pytest.mark.parametrize("size", range(6))
def test_the_sweep_answers_as_the_plain_loop_does(size, alpha):
    test = FTest(load_samples(*ds.Model.random(7, degree=4, changes=8, seed=size).sample(150)))
    questions = [
        question
        for x, y, other in [(0, 1, 2), (2, 6, 0), (5, 3, 6), (1, 4, 3)]
        for question in (
            Question(x, y),
            Question(x, y, required=other),
            Question(x, y, banned=frozenset([other])),
        )
    ]
    swept = test.scan(questions, size, alpha, lambda done: None)
    looped = EqualityTest.scan(test, questions, size, alpha, lambda done: None)
    assert [f and f.given for f in swept] == [f and f.given for f in looped]
    assert [f.p_value for f in swept if f] == pytest.approx([f.p_value for f in looped if f])


def rejection_rate(test, draw, runs=300):
    rng = np.random.default_rng(0)
    return np.mean([bool(ds.ldiffpc(*draw(rng), test=test).evidence) for _ in range(runs)])


def line(rng, n, slope=1.0, spread=1.0, noise=lambda x: 1):
    x = spread * rng.standard_normal(n)
    return pd.DataFrame({"x": x, "y": slope * x + noise(x) * rng.standard_normal(n)})


@pytest.mark.slow
def test_the_default_holds_its_level_where_the_f_test_does_not():
    def draw(rng):
        return line(rng, 300, noise=np.abs), line(rng, 300, noise=lambda x: 4 * np.abs(x))

    assert rejection_rate("f", draw) > 0.2
    assert 0.02 < rejection_rate("robust", draw) < 0.085


@pytest.mark.slow
def test_the_permutation_test_is_studentized_and_two_sided():
    assert (
        rejection_rate("permutation", lambda rng: (line(rng, 60), line(rng, 60, spread=3) + 5), 200) < 0.085
    )
    for slope in (-1, 3):
        assert (
            rejection_rate("permutation", lambda rng, s=slope: (line(rng, 200), line(rng, 200, s)), 10) == 1
        )


@pytest.mark.slow
def test_the_permutation_test_holds_its_level_where_noise_grows_with_x_in_one_table():
    rng = np.random.default_rng(0)
    draws = (load_samples(line(rng, 250), line(rng, 60, noise=np.abs)) for _ in range(150))
    assert np.mean([PermutationTest(samples).compare(1, 0, ()).p_value <= 0.05 for samples in draws]) < 0.1


def test_permutation_p_values_are_seeded_and_never_zero():
    samples = load_samples(*ds.Model.parse("X -> Y [beta=1, beta2=5]; Z").sample(200))
    assert PermutationTest(samples).compare(1, 0, ()).p_value == 1 / 1000
    assert PermutationTest(samples, alpha=0.001).compare(1, 0, ()).p_value < 0.001
    p_values = [PermutationTest(samples, seed=seed).compare(2, 0, ()).p_value for seed in (0, 0, 1, 2, 3)]
    assert p_values[0] == p_values[1]
    assert len(set(p_values)) > 1
    assert p_values[0] == pytest.approx(FTest(samples).compare(2, 0, ()).p_value, abs=0.06)


def test_benjamini_hochberg_agrees_with_scipy():
    p_values = np.random.default_rng(0).random(30) ** 4
    expected = stats.false_discovery_control([*p_values, *[1] * 20])[:30]
    np.testing.assert_allclose(benjamini_hochberg(p_values, 50), expected)
