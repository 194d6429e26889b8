"""The definition, word for word: regress in every order, count the parameters, and keep the smallest.

It uses the standard library alone. Generic numbers are random residues modulo a large prime.
"""

import random
from functools import cache
from itertools import combinations, permutations, product

PRIME = 2**89 - 1
KINDS = (None, "same", "changed", "only=1", "only=2")


def structures(size, changed_noise):
    """(edges, noisy): a kind for each ordered pair that is joined, and the nodes whose noise changes."""
    pairs = list(combinations(range(size), 2))
    for flags in product([False, True][: 1 + changed_noise], repeat=size):
        for kinds in product(KINDS, repeat=len(pairs)):
            yield (
                {p: kind for p, kind in zip(pairs, kinds, strict=True) if kind},
                {v for v in range(size) if flags[v]},
            )


@cache
def number(*label):
    return random.Random(repr(label)).randrange(1, PRIME)


def covariances(size, edges, noisy, env):
    effects = []
    for v in range(size):
        row = [int(noise == v) for noise in range(size)]
        for u in range(v):
            kind = edges.get((u, v))
            if kind in ("same", "changed", f"only={env}"):
                beta = number(u, v, env if kind == "changed" else 1)
                row = [(own + beta * above) % PRIME for own, above in zip(row, effects[u], strict=True)]
        effects.append(row)
    noises = [number(v, env if v in noisy else 1) for v in range(size)]
    return tuple(
        tuple(
            sum(a * w * b for a, w, b in zip(first, noises, second, strict=True)) % PRIME
            for second in effects
        )
        for first in effects
    )


@cache
def regression(matrix, response, regressors):
    """The slopes and the residual variance, by Gauss-Jordan elimination."""
    names = [*regressors, response]
    rows = [[matrix[a][b] for b in names] for a in names]
    for step in range(len(regressors)):
        inverse = pow(rows[step][step], -1, PRIME)
        pivots = [entry * inverse % PRIME for entry in rows[step]]
        rows = [[(a - row[step] * b) % PRIME for a, b in zip(row, pivots, strict=True)] for row in rows]
        rows[step] = pivots
    return [row[-1] for row in rows[:-1]], rows[-1][-1]


def explained(matrices, order):
    """The size of an order's structure, its edges and its changed noises."""
    edges, noisy = {}, set()
    for place, node in enumerate(order):
        before = tuple(sorted(order[:place]))
        (slopes, variance), (slopes2, variance2) = (regression(matrix, node, before) for matrix in matrices)
        for parent, first, second in zip(before, slopes, slopes2, strict=True):
            if first and second:
                edges[parent, node] = "same" if first == second else "changed"
            elif first or second:
                edges[parent, node] = "only=1" if first else "only=2"
        if variance != variance2:
            noisy.add(node)
    size = len(edges) + list(edges.values()).count("changed") + len(order) + len(noisy)
    return size, frozenset(edges.items()), frozenset(noisy)


def equivalents(size, edges, noisy):
    matrices = [covariances(size, edges, noisy, env) for env in (1, 2)]
    found = [explained(matrices, order) for order in permutations(range(size))]
    assert found[0] == (min(found)[0], frozenset(edges.items()), noisy), (
        "the truth must be among the smallest"
    )
    return {(edges, noisy) for count, edges, noisy in found if count == found[0][0]}
