"""Which mechanisms of which conditions agree with the baseline.

These tests are quick and lenient, and use the moments alone. They only decide where to look, and whose rows
may be borrowed. Nothing is reported on their word.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.arrays import Flags, Floats
from diffsep.constants.survey import SURVEY
from diffsep.discovery.survey.structure import Parents
from diffsep.graphs.reachability import closure
from diffsep.regression.least_squares import RIDGE, inverse


class Agreement(NamedTuple):
    """Conditions and variables are given by position.

    Attributes
    ----------
    differs
        By condition and variable: whether the mechanism seems to differ from the baseline's.
    rewired, restless
        Whether it does so in a slope; and whether there is even a hint that its noise does.
    newcomers
        For each condition, the variables that seem to have become a parent of some other.
    contested
        By condition and variable: whether a weak change that many conditions share may have leaked into the
        reference. That is so if those which agree one by one differ from the baseline when taken together, or
        if the baseline's slope is nearer to the condition's than to the reference's.
    """

    differs: Flags
    rewired: Flags
    restless: Flags
    newcomers: list[set[int]]
    contested: Flags


class _Fit(NamedTuple):
    """One regression in several tables. A variable that is no parent has the slope it would get as one."""

    slopes: Floats
    variances: Floats
    coefficients: Floats  # of the parents and the constant
    precision: Floats
    noise: Floats
    degrees: Floats
    centre: Floats


def agreement(grams: Floats, parents: Parents, alpha: float) -> Agreement:
    """Test each mechanism against the baseline, and then against all the others that agreed with it."""
    count, width = len(grams) - 1, len(parents)
    differing, rewired, restless, contested = np.zeros((4, count, width), dtype=bool)
    newcomers: list[set[int]] = [set() for _ in range(count)]
    children, squares = defaultdict(list), np.diagonal(grams, axis1=1, axis2=2)
    for child, own in enumerate(parents):
        for parent in own:
            children[parent].append(child)
    level = min(1, SURVEY.suspicion * alpha / width)
    for child, own in enumerate(parents):
        at = [*sorted(own), -1]
        is_parent = np.isin(np.arange(width), at)
        # A descendant is no possible parent, and one of many strangers stands out more easily by chance.
        limits, leak_limits = (
            -special.ndtri(np.where(is_parent, each, each / width) / 2) for each in (level, SURVEY.leak_level)
        )
        later = list(closure(children, [child]))
        limits[later] = leak_limits[later] = np.inf
        sums = np.concatenate([grams[:, at], grams[:, [child]], squares[:, None]], axis=1)
        baseline, conditions = _fit(sums[:1], at, child), _fit(sums[1:], at, child)
        reference, leaks = baseline, False
        for turn in range(SURVEY.rounds, 0, -1):
            slopes = _slope_scores(conditions, reference) > limits
            noise, shift = _other_scores(conditions, reference)
            differs = slopes.any(axis=1) | (np.maximum(noise, shift) > -special.ndtri(level / 2))
            if leaks or differs.all() or turn == 1:
                break
            agreeing = sums[1:] * ~differs[:, None, None]
            pool = agreeing.sum(axis=0, keepdims=True)
            leaks = bool(np.any(_slope_scores(_fit(pool, at, child), baseline) > leak_limits))
            reference = baseline if leaks else _fit(sums[:1] + pool - agreeing, at, child)
        differing[:, child], rewired[:, child] = differs, slopes.any(axis=1)
        restless[:, child] = noise > SURVEY.noise_errors
        is_nearer = abs(baseline.slopes - conditions.slopes) < abs(baseline.slopes - reference.slopes)
        contested[:, child] = leaks | (slopes & is_nearer).any(axis=1)
        for condition, newcomer in np.argwhere(slopes & ~is_parent).tolist():
            newcomers[condition].add(newcomer)
    return Agreement(differing, rewired, restless, newcomers, contested)


def _fit(sums: Floats, at: list[int], child: int) -> _Fit:
    """`sums` holds each table's rows of the Gram matrix for `at` and for the child, and then its diagonal."""
    across, sizes = sums[:, :-2], sums[:, -1, -1]
    precision = inverse(across[:, :, at])
    loadings = precision @ across
    coefficients = loadings[:, :, child]
    left = np.maximum(sums[:, -1] - np.einsum("ekp,ekp->ep", across, loadings), RIDGE * sums[:, -1])
    degrees = np.maximum(sizes - len(at), 1)
    noise = left[:, child] / degrees
    slopes = (sums[:, -2] - np.einsum("ek,ekp->ep", coefficients, across)) / left
    variances = 1 / left
    slopes[:, at], variances[:, at] = coefficients, abs(np.diagonal(precision, axis1=1, axis2=2))
    centre = across[:, -1, at] / sizes[:, None]
    return _Fit(
        slopes[:, :-1], variances[:, :-1] * noise[:, None], coefficients, precision, noise, degrees, centre
    )


def _slope_scores(one: _Fit, other: _Fit) -> Floats:
    return np.asarray(abs(one.slopes - other.slopes) / np.sqrt(one.variances + other.variances))


def _other_scores(own: _Fit, reference: _Fit) -> tuple[Floats, Floats]:
    """The |z| of the noise, and of the level where the condition's rows lie."""
    noise = abs(np.log(own.noise / reference.noise)) / np.sqrt(2 / own.degrees + 2 / reference.degrees)
    shift = np.sum((own.coefficients - reference.coefficients) * own.centre, axis=1)
    doubt = abs(own.centre[:, None] @ reference.precision @ own.centre[:, :, None])[:, 0, 0]
    return noise, abs(shift) / np.sqrt(own.noise / own.degrees + reference.noise * doubt)
