"""A gain needs a child.

A factor on a column with no children is the same model as that factor on all its incoming effects and its
noise. Those effects did change in the recorded units, so they are edges. Only a child, on which the column's
causes still have their old effect, shows that the units changed and the mechanism did not.

A neighbour that has the column's own causes shows nothing of the kind. The edge between such siblings could
point either way, or be a hidden cause of both, so it is neither a child nor a parent here.
"""

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import SHARED
from diffsep.discovery.guided.rivals.hypothesis import GAIN, Hypothesis
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.regression.least_squares import inverse, partial_out


def rescaled_mechanisms(hypothesis: Hypothesis, problem: Problem) -> dict[int, list[int]]:
    """The columns whose gain no child vouches for, each with its causes."""
    found: dict[int, list[int]] = {}
    gains = [v for v in np.flatnonzero(hypothesis.own_states[GAIN]).tolist() if v >= hypothesis.exogenous]
    if not gains:
        return found
    factors = np.array([hypothesis.shrinkage(0), hypothesis.shrinkage(1)])
    pooled = np.einsum(
        "e,euv,eu,ev->uv", problem.sizes / problem.sizes.sum(), problem.covariances, factors, factors
    )
    is_parent = hypothesis.states[:, : hypothesis.size] != 0
    for v in gains:
        children = np.flatnonzero(is_parent[:, v]).tolist()
        causes = _causes(is_parent, pooled, v, problem)
        if causes and all(_are_siblings(is_parent, pooled, v, causes, child) for child in children):
            found[v] = causes
    return found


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
    if set(own).isdisjoint(theirs):
        return False
    columns = [v, *own, *theirs]
    block = pooled[np.ix_(columns, columns)]
    weights = np.pad(partial_out(block, range(1, 1 + len(own)))[0][:, 0], (1, len(theirs)))
    left = partial_out(block, range(1 + len(own), len(columns)))[1]
    return bool(weights @ left @ weights < (1 - GUIDED.explain.share_of_sibling) * weights @ block @ weights)
