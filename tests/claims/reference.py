"""A census written the slow and obvious way: one structure at a time, with every path listed."""

import random
from fractions import Fraction
from itertools import combinations, permutations

import networkx as nx

from tests.separation.reference import arrows, is_diff_separated, subsets

IDS = (
    "proposition-1",
    "proposition-2",
    "proposition-2-either",
    "proposition-2-exists",
    "proposition-2-exists-either",
    "proposition-3",
    "diff-faithfulness",
    "invariance-criterion",
)


def covariance(model, env):
    """In the rationals, with a large random whole number for each symbol."""

    def number(parameter):
        return (
            parameter
            if isinstance(parameter, Fraction)
            else random.Random(str(parameter)).randrange(1, 10**9)
        )

    weights = {}
    for name in model.order:
        weights[name] = {
            noise: (noise == name)
            + sum(number(e.coefficient(env)) * weights[e.source][noise] for e in model.incoming[name])
            for noise in model.order
        }
    variances = {name: Fraction(number(node.noise(env))) for name, node in model.nodes.items()}
    return {
        (x, y): sum(weights[x][noise] * weights[y][noise] * variance for noise, variance in variances.items())
        for x in weights
        for y in weights
    }


def partial(moments, x, y, given):
    if not given:
        return moments[x, y]
    z, *rest = given
    through = partial(moments, x, z, rest) * partial(moments, y, z, rest) / partial(moments, z, z, rest)
    return partial(moments, x, y, rest) - through


def is_invariant(model, y, x, given):
    for env in (1, 2):
        graph = nx.DiGraph([*arrows(model, env), *((("noise", name), name) for name in model.nodes)])

        def linked(node, end, conditioned, graph=graph):
            return node == end or (
                node not in conditioned and not nx.is_d_separator(graph, node, end, set(conditioned))
            )

        for u, v in model.difference & arrows(model, env):
            if linked(("noise", v), x, given) and linked(u, y, (*given, x)):
                return False
            if linked(("noise", v), y, (*given, x)) and linked(u, x, given):
                return False
    return True


def violated(model, reading=None):
    """Those of IDS that fail in a structure with unchanged noise."""
    moments = [covariance(model, env) for env in (1, 2)]
    separated, equal, found = {}, {}, set()
    for x, y in permutations(model.variables, 2):
        sets = subsets(model, x, y)
        separated[x, y] = {z for z in sets if is_diff_separated(model, x, y, z, reading=reading)}
        equal[x, y] = {
            z for z in sets if len({partial(m, x, y, z) / partial(m, x, x, z) for m in moments}) == 1
        }
        if equal[x, y] != {z for z in sets if is_invariant(model, y, x, z)}:
            found.add("invariance-criterion")
    for (x, y), sets in separated.items():
        either = equal[x, y] | equal[y, x]
        failures = {
            "proposition-1": bool(sets) == bool({(x, y), (y, x)} & model.difference),
            "proposition-2": sets - equal[x, y],
            "proposition-2-either": sets - either,
            "proposition-2-exists": sets and not equal[x, y],
            "proposition-2-exists-either": sets and not either,
            "proposition-3": bool(sets) != bool(separated[y, x]),
            "diff-faithfulness": sets != equal[x, y],
        }
        found |= {name for name, failed in failures.items() if failed}
    return found


def compelled(names, edges):
    """The arrows that every DAG with the same skeleton and colliders has, by trying every order."""

    def colliders(dag):
        pairs = combinations(sorted(dag), 2)
        return {(a, c, b) for (a, b), (c, d) in pairs if b == d and not {(a, c), (c, a)} & dag}

    dags = ({tuple(sorted(edge, key=order.index)) for edge in edges} for order in permutations(names))
    return set.intersection(*(dag for dag in dags if colliders(dag) == colliders(set(edges))))
