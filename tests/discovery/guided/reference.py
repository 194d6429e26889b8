"""The joint BIC, computed slowly from the rows, and data for the tests."""

import functools
import itertools

import numpy as np

from diffsep import Model
from diffsep.discovery.guided.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED

ENVIRONMENTS = {ABSENT: [], FIRST: [(1, 0)], SECOND: [(0, 1)], SHARED: [(1, 1)], CHANGED: [(1, 0), (0, 1)]}
COLLIDER = "X -> Z [beta=1, beta2=0.2]; Y -> Z [beta=-0.5, beta2=0.6]; Z -> W [beta=0.8]"


def tables(notation=COLLIDER, n=1000, seed=0):
    return Model.parse(notation).sample(n, seed=seed)


def skeleton(graph):
    return {frozenset(pair) for pair in (*graph.directed, *graph.undirected)}


def family_cost(score, rows, child, states):
    """For tables whose means are zero. `states` maps each parent to its state."""
    sides = np.repeat([0, 1], [len(table) for table in rows])
    stacked = np.vstack(rows)
    columns = [stacked[:, u] * np.take(where, sides) for u in states for where in ENVIRONMENTS[states[u]]]
    design, response = np.reshape(columns, (-1, len(sides))).T, stacked[:, child]

    def squares(variances):
        root = variances[sides] ** -0.5
        slopes = np.linalg.lstsq(design * root[:, None], response * root)[0]
        return np.bincount(sides, (response - design @ slopes) ** 2)

    variances = np.ones(2)
    shared = score.degrees.sum() * np.log(squares(variances).sum() / score.degrees.sum())
    for _ in range(5):
        variances = squares(variances) / score.degrees
    changed = score.degrees @ np.log(variances) + score.change_penalty
    return min(shared, changed) + sum(score.penalties[state] for state in states.values())


def least_cost(score, rows):
    """Over every order, and every state of every predecessor."""

    @functools.cache
    def best(child, earlier):
        choices = itertools.product(ENVIRONMENTS, repeat=len(earlier))
        return min(
            family_cost(score, rows, child, dict(zip(earlier, states, strict=True))) for states in choices
        )

    orders = itertools.permutations(range(rows[0].shape[1]))
    return min(sum(best(v, tuple(sorted(order[:k]))) for k, v in enumerate(order)) for order in orders)
