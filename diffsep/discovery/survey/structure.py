"""The parents that all conditions share, learned from all their rows.

The pooled covariances give the edges, and the directions that colliders settle. The other directions are
chosen so that the conditions need the fewest changes of mechanism.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.constants.survey import SURVEY
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.knowledge import Knowledge
from diffsep.graphs.reachability import closure
from diffsep.regression.least_squares import RIDGE, Moments, inverse
from diffsep.samples.samples import Samples

Parents = list[frozenset[int]]


def gram_matrices(pairs: Sequence[Samples], names: Sequence[str]) -> Floats:
    """The sums of products of the baseline and then of each condition, with a constant as the last column.

    The columns are in the baseline's standard deviations, from its means. The rows count by their worth.
    """
    grams, unit = np.empty((len(pairs) + 1, len(names) + 1, len(names) + 1)), None
    for place, (pair, side) in enumerate([(pairs[0], 0), *((pair, 1) for pair in pairs)]):
        position = {name: k for k, name in enumerate(pair.variables)}
        at = np.array([position[name] for name in names])
        covariances, means, _, sizes, scale, *_ = pair.moments
        unit = scale[at] * np.sqrt(covariances[0, at, at]) if unit is None else unit
        factors = scale[at] / unit
        mean = np.append((means[side, at] - means[0, at]) * factors, 1)
        grams[place] = sizes[side] * np.outer(mean, mean)
        grams[place, :-1, :-1] += (
            (sizes[side] - 1) * covariances[side, at[:, None], at] * np.outer(factors, factors)
        )
    return grams


def shared_parents(grams: Floats, names: Sequence[str], knowledge: Knowledge) -> tuple[Parents, set[Arrow]]:
    """Each variable's parents, by position, and the arrows whose direction the data settle."""
    pooled, rows = _pooled(grams)
    # A sequence that neither names nor units decide, which every tie of the search follows.
    at = np.argsort(np.sum(pooled**2, axis=0).round(9), kind="stable")
    width = len(names)
    halves = np.stack([pooled[at[:, None], at]] * 2)
    moments = Moments(halves, np.zeros((2, width)), np.zeros(width), np.full(2, rows / 2), np.ones(width))
    structure = Structure(moments, [names[k] for k in at], range(width), knowledge, seed=0)
    found = [(u, v) for u, v, _ in structure.edges().tolist()]
    settled = set(structure.identified(found))
    parents: Parents = [frozenset()] * width
    reversible, sure = [], set()
    for arrow in found:
        u, v = int(at[arrow[0]]), int(at[arrow[1]])
        parents[v] |= {u}
        if arrow not in settled and knowledge.allows(names[v], names[u]):
            reversible.append((u, v))
        else:
            sure.add((u, v))
    cost, margin = cache(partial(_cost, grams)), GUIDED.explain.arrow_margin * math.log(rows)
    for group in _groups(reversible):
        (least, best), *others = _orientations(parents, group, cost)
        for v, own in best.items():
            parents[v] = own
        for arrow in group if len(others) + 1 < SURVEY.most_orientations else ():
            u, v = arrow if arrow[0] in best[arrow[1]] else arrow[::-1]
            if next((total - least for total, other in others if v in other[u]), 0) > margin:
                sure.add((u, v))
    return parents, sure


def _pooled(grams: Floats) -> tuple[Floats, float]:
    """The correlations within the tables, and the rows that they are worth."""
    sizes, sums = grams[:, -1, -1], grams[:, -1, :-1]
    means = sums / sizes[:, None]
    variances = np.diagonal(grams, axis1=1, axis2=2)[:, :-1] / sizes[:, None] - means**2
    weights = 1 / np.maximum(1, variances.max(axis=1) / SURVEY.widest_variance)
    scatter = np.tensordot(weights, grams, 1)[:-1, :-1] - (sums.T * weights) @ means
    spread = np.sqrt(np.diag(scatter))
    return scatter / np.outer(spread, spread), float(weights @ (sizes - 1))


def _groups(arrows: Sequence[Arrow]) -> list[list[Arrow]]:
    """The connected parts. Turning an edge of one changes no mechanism of another."""
    links = defaultdict(list)
    for u, v in arrows:
        links[u].append(v)
        links[v].append(u)
    part: dict[int, int] = {}
    groups = defaultdict(list)
    for u, v in arrows:
        if u not in part:
            part |= closure(links, [u])
        groups[part[u]].append((u, v))
    return list(groups.values())


def _orientations(
    parents: Parents, arrows: Sequence[Arrow], cost: Callable[[int, frozenset[int]], float]
) -> list[tuple[float, Mapping[int, frozenset[int]]]]:
    """The ways to direct these edges, each with its cost and its ends' parents, the cheapest first.

    They are reached by covered reversals, which keep the independences (Chickering, 1995).
    """
    nodes = list(dict.fromkeys(node for arrow in arrows for node in arrow))
    first = tuple(parents[v] for v in nodes)
    costs, waiting = {first: 0.0}, [(0.0, 0, first)]
    while waiting and len(costs) < SURVEY.most_orientations:
        so_far, _, state = heapq.heappop(waiting)
        own = dict(zip(nodes, state, strict=True))
        for arrow in arrows:
            u, v = arrow if arrow[0] in own[arrow[1]] else arrow[::-1]
            turned = {u: own[u] | {v}, v: own[u]}
            if own[v] == own[u] | {u} and (new := tuple((own | turned).values())) not in costs:
                costs[new] = so_far + sum(cost(k, turned[k]) - cost(k, own[k]) for k in turned)
                heapq.heappush(waiting, (costs[new], len(costs), new))
    ranked = sorted(costs, key=costs.__getitem__)
    return [(costs[state], dict(zip(nodes, state, strict=True))) for state in ranked]


def _cost(grams: Floats, child: int, parents: frozenset[int]) -> float:
    """The BIC of one mechanism, of which each table may change the noise, and one coefficient or all."""
    at = np.array([*sorted(parents), -1])
    gram, across, total = grams[:, at[:, None], at], grams[:, at, child], grams[:, child, child]
    sizes, precision = grams[:, -1, -1], inverse(gram)
    penalty, agrees = math.log(sizes.sum()), np.ones(len(grams), dtype=bool)
    for _ in range(SURVEY.rounds):
        slopes = inverse(gram[agrees].sum(axis=0)) @ across[agrees].sum(axis=0)
        left = across - gram @ slopes
        shared = total - (across + left) @ slopes
        one = np.max(left**2 / np.diagonal(gram, axis1=1, axis2=2), axis=1)
        every = np.einsum("ej,ejk,ek->e", left, precision, left)
        squares = np.maximum([shared, shared - one, shared - every], RIDGE * total)
        noise = squares[0, agrees].sum() / sizes[agrees].sum()
        fits = np.array(
            [sizes * np.log(noise) + squares / noise, sizes * (np.log(squares / sizes) + 1) + penalty]
        )
        costs = (fits + penalty * np.array([[0], [1], [len(at)]])).reshape(-1, len(grams))
        agrees = costs.argmin(axis=0) == 0
        agrees[0] = True
    return float(costs.min(axis=0).sum())
