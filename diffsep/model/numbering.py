"""Seeded numbers for a model's symbols."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from diffsep.errors import require_whole
from diffsep.model.parts import Edge, Node, Parts, Value

_SMALLEST_CHANGE = Fraction(1, 2)


def with_numbers(nodes: Sequence[Node], edges: Sequence[Edge], seed: int) -> Parts:
    """Give each symbol a number, drawn in order of name so that the order of statements has no effect."""
    require_whole("seed", seed)
    draws = _Draws(seed, [edge for edge in edges if edge.bidirected])
    new_nodes = {node.name: draws.node(node) for node in sorted(nodes, key=lambda node: node.name)}
    new_edges = {
        edge: draws.edge(edge, new_nodes)
        for edge in sorted(edges, key=lambda e: (not e.bidirected, e.source, e.target))
    }
    return [new_nodes[node.name] for node in nodes], [new_edges[edge] for edge in edges]


class _Draws:
    """Variances and covariances are drawn so that the noises' matrix has a dominant diagonal."""

    def __init__(self, seed: int, covariances: Sequence[Edge]) -> None:
        self._rng = random.Random(f"numbers {seed}")
        self._named: dict[str, Fraction] = {}
        self._shared: dict[str, list[Fraction]] = defaultdict(list)  # the largest stated size of each
        for edge in covariances:
            size = max((abs(beta) for beta in edge.betas if isinstance(beta, Fraction)), default=Fraction(0))
            for end in (edge.source, edge.target):
                self._shared[end].append(size)

    def node(self, node: Node) -> Node:
        rng, spoken_for = self._rng, sum(self._shared.get(node.name, ()))
        first, second = node.variances

        def changed(known: Fraction) -> Fraction:
            ratio = Fraction(rng.randint(20, 40), 10)
            return known * (ratio if rng.random() < 0.5 or spoken_for else Fraction(round(100 / ratio), 100))

        known = (
            self._known(first) or self._known(second) or Fraction(rng.randint(500, 1500), 1000) + spoken_for
        )
        other = changed(known) if node.noise_changed else known
        drawn = (other, known) if self._known(second) and not self._known(first) else (known, other)
        return replace(
            node, variances=(self._fill(first, lambda: drawn[0]), self._fill(second, lambda: drawn[1]))
        )

    def edge(self, edge: Edge, nodes: dict[str, Node]) -> Edge:
        scale = min(map(self._room, (nodes[edge.source], nodes[edge.target]))) if edge.bidirected else 1

        def draw(away_from: Value) -> Fraction:
            other = self._known(away_from)
            while True:
                beta = Fraction(self._rng.choice((-1, 1)) * self._rng.randint(300, 1000), 1000) * scale
                if other is None or abs(beta - other) >= _SMALLEST_CHANGE * scale:
                    return beta

        first, second = edge.betas
        if edge.is_in(1):
            first = self._fill(first, lambda: draw(second))
        if edge.is_in(2):
            second = self._fill(second, lambda: draw(first)) if edge.differs else first
        return replace(edge, betas=(first, second))

    def _room(self, node: Node) -> Fraction:
        """The size that each covariance of this noise may have."""
        shared = self._shared[node.name]
        variance = min(number for number in node.variances if isinstance(number, Fraction))
        return max(variance - sum(shared), variance / 100) / (1 + len(shared))

    def _known(self, value: Value) -> Fraction | None:
        return self._named.get(value) if isinstance(value, str) else value

    def _fill(self, value: Value, draw: Callable[[], Fraction]) -> Fraction:
        number = self._known(value) or draw()
        if isinstance(value, str):
            self._named[value] = number
        return number
