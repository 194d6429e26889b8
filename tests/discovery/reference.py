"""LDiffPC written the slow and obvious way, with one least-squares fit for each test."""

from itertools import combinations, product

import numpy as np
from scipy import special

from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node


def slope_and_variance(table, response, regressor, given):
    design = np.column_stack(
        [table[regressor], *(table[name] for name in given), np.ones(len(table[regressor]))]
    )
    inverse = np.linalg.inv(design.T @ design)
    coefficients = inverse @ design.T @ table[response]
    residuals = table[response] - design @ coefficients
    return coefficients[0], residuals @ residuals / (len(design) - design.shape[1]) * inverse[0, 0]


def f_p_value(tables, response, regressor, given):
    (b1, v1), (b2, v2) = (slope_and_variance(table, response, regressor, given) for table in tables)
    rows = sum(len(table[response]) for table in tables)
    return special.fdtrc(1, rows - 2 * (len(given) + 2), (b1 - b2) ** 2 / (v1 + v2))


def subsets(names):
    return [given for size in range(len(names) + 1) for given in combinations(names, size)]


def all_p_values(a, b):
    """For each pair, the larger p-value of its two regressions under every set, smallest sets first."""
    names = sorted(a.columns)
    tables = [{name: table[name].to_numpy() for name in names} for table in (a, b)]
    return {
        (x, y): {
            given: max(f_p_value(tables, x, y, given), f_p_value(tables, y, x, given))
            for given in subsets([name for name in names if name not in (x, y)])
        }
        for x, y in combinations(names, 2)
    }


def skeleton(graph):
    return {tuple(sorted(pair)) for pair in graph.directed | graph.undirected}


def true_skeleton(model):
    return {tuple(sorted(pair)) for pair in model.difference}


def every_structure(size):
    names = "ABCDE"[:size]
    pairs = list(combinations(names, 2))
    for kinds in product([None, *Kind], repeat=len(pairs)):
        yield Model(
            map(Node, names), [Edge(*pair, kind) for pair, kind in zip(pairs, kinds, strict=True) if kind]
        )
