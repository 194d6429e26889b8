"""Starting points for the nuisances that touch too many columns to be found one change at a time."""

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, SECOND, SHARED
from diffsep.discovery.guided.rivals.hypothesis import GAIN, NOISE, Hypothesis
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.regression.least_squares import Moments, partial_out, regress
from diffsep.samples.samples import Samples

_ITERATIONS = 20


def is_standardised(samples: Samples) -> bool:
    """Whether the variances agree far better than two samples' do. The tables' units are then unknown."""
    sizes = np.array(samples.sizes)
    names = [
        name for name in samples.variables if name not in samples.exogenous and name not in samples.fixed
    ]
    error, slack = np.sqrt(np.sum(2 / sizes)), abs(1 / sizes[0] - 1 / sizes[1])
    variances = samples.moments.covariances.diagonal(axis1=1, axis2=2)
    variances = variances[:, [samples.variables.index(name) for name in names]]
    if (
        samples.rows is not None
        and samples.recorded
        and np.median(abs(np.log(variances[1] / variances[0]))) < error / 2
    ):
        names = [
            name for name in names if name in samples.recorded.positions
        ]  # before outliers were set aside
        variances = np.array(
            [np.nanvar(samples.recorded.matrix(side, names), axis=0, ddof=1) for side in (0, 1)]
        )
    return bool(
        np.all(abs(np.log(variances[1] / variances[0])) <= GUIDED.explain.standardised_z * error + slack)
    )


def with_gains(hypothesis: Hypothesis, moments: Moments, problem: Problem) -> Hypothesis:
    """The hypothesis with the gains that leave the fewest noises and slopes changed.

    A gain g on v multiplies its noise and each slope into it by g, and each slope out of it by 1 / g. In
    logarithms these are linear equations, of which the real changes break a few, so the fit is a robust one.
    `moments` are without the gains that the hypothesis has.
    """
    size, late = hypothesis.size, range(hypothesis.exogenous, hypothesis.size)
    families = [[v, *np.flatnonzero(hypothesis.states[v])] for v in late]
    fits = regress(moments, families)
    origin = np.minimum(np.arange(size + hypothesis.hidden), size)  # `size` stands for no gain
    origin[: hypothesis.exogenous] = size
    for v, copies in problem.copies.items():
        origin[copies] = v
    found = [
        (v, size, np.log(noise[1] / noise[0]) / 2, np.sum(0.5 / degrees))
        for v, noise, degrees in zip(late, fits.noise.T, fits.degrees.T, strict=True)
    ]
    for index, (v, *parents) in enumerate(families):
        for place, u in enumerate(parents):
            slopes, variances = fits.slopes[:, index, place], fits.variances[:, index, place]
            if slopes[0] * slopes[1] > 0 and origin[u] != v:
                found.append((v, origin[u], np.log(slopes[1] / slopes[0]), np.sum(variances / slopes**2)))
    old, penalty = hypothesis.own[1, GAIN, :size], problem.penalties.own[GAIN, SECOND]
    if penalty:  # that a column has no gain is one more equation
        found += [(v, size, -old[v], variance / 4) for v, _, _, variance in found[: len(late)]]
    gains = old + _robust_levels(np.array(found), size, problem.penalties.parameter)
    gains[: hypothesis.exogenous] = 0
    has_gain = (gains**2 > penalty * np.sum(0.5 / problem.sizes)) & problem.comparable
    new = hypothesis.with_hidden(0)
    new.own[1, GAIN, :size] = np.append(gains * has_gain, 0)[origin[:size]]
    new.own_states[GAIN, :size] = np.append(has_gain, False)[origin[:size]] * SECOND
    return new


def _robust_levels(equations: Floats, size: int, cutoff: float) -> Floats:
    """Levels from rows (a, b, level a - level b, variance), where level `size` is zero.

    The loss starts as the absolute error, and then gives up on errors whose square is far past `cutoff`.
    """
    import scipy.sparse.linalg

    ends, (gaps, variances) = equations[:, :2].astype(int), equations[:, 2:].T
    signs = np.tile([1.0, -1.0], len(ends))
    design = scipy.sparse.csc_array(
        (signs, (np.repeat(np.arange(len(ends)), 2), ends.ravel())), (len(ends), size + 1)
    )[:, :size]
    squares = np.zeros(len(ends))
    for iteration in range(_ITERATIONS):
        power = 0.5 if 2 * iteration < _ITERATIONS else 2
        weighted = design.T * (1 / variances / (1 + squares / (1 if power < 1 else cutoff)) ** power)
        levels = scipy.sparse.linalg.spsolve(
            (weighted @ design + 1e-9 * scipy.sparse.eye_array(size)).tocsc(), weighted @ gaps
        )
        squares = (design @ levels - gaps) ** 2 / variances
    return np.asarray(levels)


def may_have_factor(hypothesis: Hypothesis) -> bool:
    """A cause of most columns joins its children into cliques, which a sparse system seldom has."""
    late = hypothesis.states[hypothesis.exogenous :, hypothesis.exogenous : hypothesis.size]
    parents = [set(np.flatnonzero(row).tolist()) for row in late]
    triangles = sum(len(own & parents[u]) for own in parents for u in own)
    return triangles >= max(2, GUIDED.explain.triangles_for_factor * len(late))


def with_factor(hypothesis: Hypothesis, completed: Floats, sizes: Floats) -> Hypothesis:
    """No edges among the columns, and one more hidden cause: their first principal component."""
    new, late = hypothesis.with_hidden(1), np.arange(hypothesis.exogenous, hypothesis.size)
    given = np.setdiff1d(np.arange(completed.shape[1]), late)
    pooled = np.tensordot(sizes / sizes.sum(), completed, 1)
    slopes = partial_out(pooled, given.tolist())[0][:, late]
    left = partial_out(completed, given.tolist())[1][:, late[:, None], late]
    deviations = np.sqrt(left.diagonal(axis1=1, axis2=2).mean(axis=0))
    correlations = left / np.outer(deviations, deviations)
    direction = correlations.mean(axis=0)[np.argmax(np.sum(correlations**2, axis=(0, 1)))]
    for _ in range(_ITERATIONS):
        direction = correlations.mean(axis=0) @ direction
        direction /= np.linalg.norm(direction)
    variances = correlations @ direction @ direction
    loadings = direction * np.sqrt(0.8 * variances[0]) * deviations
    new.effects[:], new.states[:] = 0, ABSENT
    new.effects[:, late[:, None], given], new.states[np.ix_(late, given)] = slopes.T, SHARED
    new.effects[:, late, -1], new.states[late, -1] = loadings, SHARED
    new.own[1, NOISE, -1], new.own_states[NOISE, -1] = variances[1] / variances[0] - 1, SECOND
    totals = left.diagonal(axis1=1, axis2=2)
    new.own[:, NOISE, late] = np.maximum(totals - np.outer(variances / variances[0], loadings**2), totals / 5)
    return new
