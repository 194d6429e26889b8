"""Each estimate against a closed form or a plain optimiser."""

import numpy as np
import pytest
from scipy import optimize, signal, special

from diffsep.regression.dependence import serial_inflation
from diffsep.regression.logistic import logistic_fit
from diffsep.regression.robust import corrected_fit


def test_logistic_slopes_maximise_the_penalised_likelihood():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 200))
    x -= x.mean(axis=1, keepdims=True)
    outcome, design = rng.random(200) < special.expit(1 + x[0] - x[1] / 2), np.vstack([np.ones(200), x])

    def cost(slopes):
        chance = special.expit(slopes @ design)
        penalty = np.linalg.slogdet((design * chance * (1 - chance)) @ design.T)[1] / 2
        return -np.log(np.where(outcome, chance, 1 - chance)).sum() - penalty

    assert logistic_fit(x, outcome).slopes == pytest.approx(
        optimize.minimize(cost, np.zeros(3)).x[1:], abs=1e-4
    )


def test_separated_outcomes_give_a_finite_and_doubtful_slope():
    x = np.linspace(-1, 1, 100)[None]
    fit = logistic_fit(x, x[0] > 0)
    assert 0 < fit.slopes[0] < 4 * np.sqrt(fit.variances[0]) < np.inf


@pytest.mark.parametrize("kept", [0, 0.5, 0.9])
def test_the_inflation_of_a_first_order_series(kept):
    series = signal.lfilter([1], [1, -kept], np.random.default_rng(0).normal(size=(8, 20_000)))
    assert serial_inflation(series)[0].mean() == pytest.approx((1 + kept) / (1 - kept), rel=0.1)


def test_known_reading_errors_are_undone_and_the_errors_are_right():
    fits = []
    for x, noise, error in np.random.default_rng(0).normal(size=(400, 3, 500)):
        read, y = x + 0.7 * error, 2 * x + noise
        fits.append(corrected_fit((read - read.mean())[None], y - y.mean(), np.diag([0, 0.49])))
    slopes, variances = (np.array([fit[k][0] for fit in fits]) for k in (0, 1))
    assert slopes.mean() == pytest.approx(2, abs=0.03)
    assert variances.mean() == pytest.approx(slopes.var(), rel=0.2)
