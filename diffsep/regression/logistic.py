"""Logistic regression, with each row's influence on the slopes."""

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.regression.least_squares import inverse
from diffsep.regression.robust import RobustFit

_MOST_STEPS = 50


def logistic_fit(regressors: Floats, outcome: Floats) -> RobustFit:
    """Regress a 0/1 outcome, shape (n,), on centred regressors, shape (k, n), and an intercept.

    Firth's penalty keeps the slopes finite where the regressors separate the outcomes.
    """
    design = np.vstack([np.ones(len(outcome)), regressors])
    slopes = np.zeros(len(design))
    for _ in range(_MOST_STEPS):
        chance = special.expit(slopes @ design)
        spread = chance * (1 - chance)
        weights = inverse((design * spread) @ design.T) @ design
        leverage = np.einsum("kn,kn->n", weights, design) * spread
        step = weights @ (outcome - chance + leverage * (0.5 - chance))
        moved = abs(step @ design)
        slopes += step / max(1, moved.mean() / 2)
        if moved.max() < 1e-6:
            break
    influence = weights[1:] * (outcome - chance) / np.maximum(1 - leverage, 1e-12)
    # Under separation no residual is large, and robust errors alone would be far too small.
    variances = np.maximum(np.sum(influence**2, axis=1), np.sum(weights[1:] ** 2 * spread, axis=1))
    return RobustFit(slopes[1:], variances, influence)
