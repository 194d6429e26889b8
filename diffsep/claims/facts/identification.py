"""What two covariance matrices identify, for a whole batch: by the criterion, and by the definition."""

from functools import cached_property, reduce
from itertools import permutations, product
from operator import and_

import numpy as np
from numpy.typing import NDArray

from diffsep.claims.facts.bits import Bits, from_flags, to_flags, union
from diffsep.claims.facts.facts import Facts
from diffsep.claims.facts.graphs import GraphFacts, members
from diffsep.errors import LimitError

MAX_VARIABLES = 7


def reversible_into(graphs: GraphFacts, kept: int) -> list[Bits]:
    """For each node, where an equivalent order puts it after `kept`, as in `identification.orders`."""
    nodes, everyone, differs = graphs.nodes, graphs.everyone, graphs.differs
    joined = [[[g.edges[u][v] | g.edges[v][u] for v in nodes] for u in nodes] for g in graphs.environments]
    whole = [
        differs[v][v] & ~union(edge ^ differs[u][v] for u, edge in graphs.union.parents[v]) for v in nodes
    ]

    def is_free(u: int, v: int) -> Bits:
        unlike, collides = differs[u][u] | differs[v][v], 0
        for (graph, adjacent), p in product(zip(graphs.environments, joined, strict=True), nodes):
            unlike |= graph.edges[p][u] & differs[p][u] ^ graph.edges[p][v] & differs[p][v]
            collides |= graph.edges[u][v] & graph.edges[p][v] & ~adjacent[p][u] if p != u else 0
        return (everyone ^ unlike | whole[u] & whole[v]) & ~collides

    # A node must stay while both nodes of any of its obstacles do.
    obstacles = [[(v, v, edge & ~is_free(u, v)) for v, edge in graphs.union.children[u]] for u in nodes]
    for graph, adjacent in zip(graphs.environments, joined, strict=True):
        for u, v, w in permutations(nodes, 3):
            if graph.edges[u][v]:
                obstacles[u].append((v, w, graph.edges[u][v] & adjacent[u][w] & ~adjacent[v][w]))
    stays, before = [everyone] * len(nodes), None
    while before != (before := stays.copy()):
        for u in reversed(nodes):
            if u != kept:
                stays[u] &= union(bits & stays[v] & stays[w] for v, w, bits in obstacles[u])
    return [everyone ^ bits for bits in stays]


class SmallestOrders:
    """The orders whose regressions need the fewest parameters, from a dynamic programme over subsets.

    A step (node, before) regresses a node on the set of its predecessors.
    """

    def __init__(self, facts: Facts) -> None:
        if len(facts.variables) > MAX_VARIABLES:
            raise LimitError(
                f"The definition compares every order, so the limit is {MAX_VARIABLES} variables."
            )
        self._facts, self._nodes = facts, range(len(facts.variables))
        full = (1 << len(self._nodes)) - 1
        steps = [(node, before) for before in range(full) for node in self._nodes if not before >> node & 1]
        costs = {step: self._cost(*step) for step in steps}
        early, late = (np.full((full + 1, facts.count), 100, np.uint8) for _ in range(2))
        early[0] = late[full] = 0
        for node, before in steps:
            after = before | 1 << node
            np.minimum(early[after], early[before] + costs[node, before], out=early[after])
        for node, before in reversed(steps):
            np.minimum(late[before], costs[node, before] + late[before | 1 << node], out=late[before])
        # Whether the step begins a cheapest way to finish, and whether some smallest order takes it.
        self._tight, self._taken = {}, {}
        for node, before in steps:
            rest = costs[node, before] + late[before | 1 << node]
            self._tight[node, before] = from_flags(rest == late[before])
            self._taken[node, before] = from_flags(early[before] + rest == late[0])

    def arrow(self, source: int, target: int) -> Bits:
        """Where every smallest order has this changed edge."""
        return self._facts.everyone & ~union(
            taken & self._equal(target, source, before) if before >> source & 1 else taken
            for (node, before), taken in self._taken.items()
            if node == target
        )

    def pair(self, x: int, y: int) -> Bits:
        """Where all smallest orders agree with D on whether this pair changed."""
        differs = self._facts.answer(("differs", x, y)) | self._facts.answer(("differs", y, x))
        return self._facts.everyone & ~union(
            taken & ~(self._equal(node, other, before) ^ differs)
            for one, other in ((x, y), (y, x))
            for (node, before), taken in self._taken.items()
            if node == one and before >> other & 1
        )

    @cached_property
    def connected(self) -> Bits:
        """Where exchanges of two consecutive nodes lead through all the smallest orders."""
        smallest = {
            order: reduce(and_, (self._tight[v, sum(1 << u for u in order[:k])] for k, v in enumerate(order)))
            for order in permutations(self._nodes)
        }
        reached, unstarted = {}, (1 << self._facts.count) - 1
        for order, bits in smallest.items():
            reached[order] = bits & unstarted
            unstarted ^= reached[order]
        before = None
        while before != (before := reached.copy()):
            for order, bits in smallest.items():
                swaps = ((*order[: k - 1], order[k], order[k - 1], *order[k + 1 :]) for k in self._nodes[1:])
                reached[order] |= bits & union(reached[swap] for swap in swaps)
        return self._facts.everyone & ~union(bits ^ reached[order] for order, bits in smallest.items())

    def _equal(self, node: int, regressor: int, before: int) -> Bits:
        return self._facts.answer(("equal", "coefficient", node, regressor, before ^ 1 << regressor))

    def _cost(self, node: int, before: int) -> NDArray[np.uint8]:
        """One for each distinct slope that is not zero, and one if the residual variance changes."""
        facts = self._facts
        spared = [facts.answer(("equal", "covariance", node, node, before))]
        for parent in members(before):
            first, second = (
                facts.answer(("d_separated", node, parent, before ^ 1 << parent, env)) for env in (1, 2)
            )
            spared += [first, second | self._equal(node, parent, before)]
        cost = np.full(facts.count, len(spared), np.uint8)
        for bits in spared:
            cost -= to_flags(bits, facts.count).view(np.uint8)
        return cost
