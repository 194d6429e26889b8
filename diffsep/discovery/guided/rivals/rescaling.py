"""A gain needs a child.

A factor on a column with no children is the same model as that factor on all its incoming effects and its
noise. Those effects did change in the recorded units, so they are edges. Only a child, on which the column's
causes still have their old effect, shows that the units changed and the mechanism did not.

A neighbour that has most of the column's own causes shows nothing of the kind. The edge between such
siblings could point either way, or be a hidden cause of both, so it is neither a child nor a parent here.
"""

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import SHARED
from diffsep.discovery.guided.rivals.hypothesis import GAIN, Hypothesis
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.regression.least_squares import Moments, inverse, partial_out, regress


def rescaled_mechanisms(hypothesis: Hypothesis, moments: Moments, problem: Problem) -> dict[int, list[int]]:
    """The columns that were multiplied by a factor which no child vouches for, each with its causes."""
    has_gain = hypothesis.own_states[GAIN, : hypothesis.size] != 0
    changes = np.bincount(np.ravel(hypothesis.changes()).astype(int), minlength=hypothesis.size)
    suspects = [v for v in np.flatnonzero(has_gain | (changes > 1)).tolist() if v >= hypothesis.exogenous]
    if not suspects or problem.penalties.has_free_gains:
        return {}
    deviations = np.sqrt(moments.covariances.diagonal(axis1=1, axis2=2))
    pooled = np.einsum(
        "e,euv,eu,ev->uv",
        moments.sizes / moments.sizes.sum(),
        moments.covariances,
        1 / deviations,
        1 / deviations,
    )
    is_parent, ties = np.hsplit(hypothesis.states != 0, [hypothesis.size])
    # Of the columns that a hidden cause ties together, one with no parents of its own stands in for it.
    is_root = np.count_nonzero(is_parent, axis=1) == 0
    is_parent |= ties @ ties.T & is_root & ~is_root[:, None]
    found: dict[int, list[int]] = {}
    for v in suspects:
        shared = np.count_nonzero(is_parent[is_parent[:, v]] & is_parent[v], axis=1)
        causes = _causes(is_parent, pooled, v, problem) if shared.all() else []
        shared = np.count_nonzero(is_parent[is_parent[:, v]][:, causes], axis=1)
        children = np.flatnonzero(is_parent[:, v]).tolist()
        are_siblings = causes and np.all(shared >= max(2, len(causes) // 2 + 1))
        is_childless = are_siblings and not any(_mediates(pooled, v, child, causes) for child in children)
        if is_childless and (has_gain[v] or _has_one_factor(moments, v, causes, problem)):
            found[v] = causes
    return {v: causes for v, causes in found.items() if found.keys().isdisjoint(causes)}


def _has_one_factor(moments: Moments, v: int, causes: list[int], problem: Problem) -> bool:
    """Whether several slopes changed, all by one positive factor, and the noise changed the same way."""
    fits = regress(moments, [(v, *causes)])
    (before, after), variances = fits.slopes[:, 0], fits.variances[:, 0]
    weights = 1 / variances.sum(axis=0)
    if (
        np.count_nonzero((after - before) ** 2 * weights > problem.penalties.effect[SHARED]) < 2
        or before * after @ weights <= 0
    ):
        return False
    factor = before * after @ weights / (before**2 @ weights)
    allowed = GUIDED.explain.factor_errors * np.sqrt(variances[1] + factor**2 * variances[0])
    allowed += GUIDED.explain.factor_slack * abs((factor - 1) * before)
    has_noise = (fits.noise[1, 0] / fits.noise[0, 0] - factor) * (factor - 1) > 0
    return bool(has_noise and np.all(abs(after - factor * before) <= allowed))


def _causes(is_parent: Flags, pooled: Floats, v: int, problem: Problem) -> list[int]:
    """The column's parents, with each sibling among them replaced by its own parents where those matter."""
    causes, siblings = np.flatnonzero(is_parent[v]).tolist(), set[int]()
    while found := [c for c in causes if _are_siblings(is_parent, pooled, v, causes, c)]:
        siblings.update(found)
        causes = sorted({*causes, *np.flatnonzero(is_parent[found].any(axis=0)).tolist()} - siblings)
    precision = inverse(pooled[np.ix_([v, *causes], [v, *causes])])
    squared_correlations = precision[0, 1:] ** 2 / (precision[0, 0] * precision.diagonal()[1:])
    gains = -problem.sizes.sum() * np.log1p(-squared_correlations)
    return [
        cause for cause, gain in zip(causes, gains, strict=True) if gain > problem.penalties.effect[SHARED]
    ]


def _are_siblings(is_parent: Flags, pooled: Floats, v: int, causes: list[int], other: int) -> bool:
    """Whether the two share a parent, and the other's parents account for most of what v's causes do."""
    own = [cause for cause in causes if cause != other]
    theirs = [parent for parent in np.flatnonzero(is_parent[other]).tolist() if parent != v]
    if set(own).isdisjoint(theirs) or _mediates(pooled, other, v, own):
        return False
    columns = [v, *own, *theirs]
    block = pooled[np.ix_(columns, columns)]
    weights = np.pad(partial_out(block, range(1, 1 + len(own)))[0][:, 0], (1, len(theirs)))
    left = partial_out(block, range(1 + len(own), len(columns)))[1]
    return bool(weights @ left @ weights < (1 - GUIDED.explain.share_of_sibling) * weights @ block @ weights)


def _mediates(pooled: Floats, middle: int, end: int, causes: list[int]) -> bool:
    """Whether most of the causes' effect on `end` goes once `middle` is held fixed."""
    columns = [end, middle, *causes]
    block = pooled[np.ix_(columns, columns)]
    total = partial_out(block, range(2, len(columns)))[0][:, 0]
    direct = partial_out(block, range(1, len(columns)))[0][1:, 0]
    return bool(
        direct @ block[2:, 2:] @ direct < GUIDED.explain.share_of_sibling**2 * total @ block[2:, 2:] @ total
    )
