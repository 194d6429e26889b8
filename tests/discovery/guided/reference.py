"""The joint BIC, computed slowly from the rows, and data for the tests."""

import functools
import itertools

import numpy as np

from diffsep import Model
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED

ENVIRONMENTS = {ABSENT: [], FIRST: [(1, 0)], SECOND: [(0, 1)], SHARED: [(1, 1)], CHANGED: [(1, 0), (0, 1)]}
COLLIDER = "X -> Z [beta=1, beta2=0.2]; Y -> Z [beta=-0.5, beta2=0.6]; Z -> W [beta=0.8]"


def tables(notation=COLLIDER, n=1000, seed=0):
    return Model.parse(notation).sample(n, seed=seed)


def skeleton(graph):
    return {frozenset(pair) for pair in (*graph.directed, *graph.undirected)}


def family_cost(rows, child, states, *, noise_may_change=True):
    """For tables whose means are zero. `states` maps each parent to its state."""
    degrees = np.array([len(table) - 1 for table in rows])
    # The penalties as the manual lists them.
    log_n = np.log(degrees.sum())
    parent = log_n + 2 * np.log(max(1, rows[0].shape[1] / 4))
    penalties = {
        ABSENT: 0,
        SHARED: parent,
        FIRST: parent + 2,
        SECOND: parent + 2,
        CHANGED: parent + log_n + 2,
    }
    sides = np.repeat([0, 1], [len(table) for table in rows])
    stacked = np.vstack(rows)
    columns = [stacked[:, u] * np.take(where, sides) for u in states for where in ENVIRONMENTS[states[u]]]
    design, response = np.reshape(columns, (-1, len(sides))).T, stacked[:, child]

    def squares(variances):
        root = variances[sides] ** -0.5
        slopes = np.linalg.lstsq(design * root[:, None], response * root)[0]
        return np.bincount(sides, (response - design @ slopes) ** 2)

    variances = np.ones(2)
    shared = degrees.sum() * np.log(squares(variances).sum() / degrees.sum())
    for _ in range(5):
        variances = squares(variances) / degrees
    changed = degrees @ np.log(variances) + (log_n if noise_may_change else np.inf)
    return min(shared, changed) + sum(penalties[state] for state in states.values())


def least_cost(rows):
    """Over every order, and every state of every predecessor."""

    @functools.cache
    def best(child, earlier):
        choices = itertools.product(ENVIRONMENTS, repeat=len(earlier))
        return min(family_cost(rows, child, dict(zip(earlier, states, strict=True))) for states in choices)

    orders = itertools.permutations(range(rows[0].shape[1]))
    return min(sum(best(v, tuple(sorted(order[:k]))) for k, v in enumerate(order)) for order in orders)
