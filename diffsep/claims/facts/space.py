"""Every structure on some ordered nodes, and batches of them held as digits.

A structure picks one option in each slot. There is a slot for each node (its noise) and for each pair (its
edge, which points from the earlier node to the later). A slot lists its options from the simplest on, the
unchanged ones first. With coefficients given, the options carry numbers and a structure is a numeric model.

Hidden nodes come first, and have no parents. With two orders, the order is that of environment 1, and an edge
of environment 2 may point backwards. Only the choices that leave G2 acyclic are then structures.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, permutations, product

import numpy as np
from numpy.typing import NDArray

from diffsep.claims.facts.kernels import unrank
from diffsep.claims.facts.two_orders import count_acyclic, is_acyclic, reordered
from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node

Option = Node | tuple[Edge, ...]
Naming = tuple[int, ...]  # for each name in sorted order, the place of its node among the observed ones
Digits = NDArray[np.uint8]  # [slot, structure]


def is_change(option: Option) -> bool:
    return option.noise_changed if isinstance(option, Node) else any(edge.differs for edge in option)


@dataclass(frozen=True)
class Space:
    """The structures on `nodes` observed nodes with these kinds of change, and at most `max_changes`."""

    nodes: int
    kinds: tuple[str, ...]
    changed_noise: bool = False
    max_changes: int | None = None
    coefficients: tuple[Fraction, ...] = ()
    hidden: int = 0
    two_orders: bool = False

    @property
    def width(self) -> int:
        """The number of nodes, hidden ones included."""
        return self.hidden + self.nodes

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(f"X{number}" for number in range(1, self.nodes + 1))

    @cached_property
    def ends(self) -> list[tuple[int, int]]:
        """Each slot's source and target. A node's own slot has the node as both."""
        return [(node, node) for node in range(self.width)] + list(combinations(range(self.width), 2))

    @cached_property
    def slots(self) -> list[list[Option]]:
        return [list(self._noises(u) if u == v else self._edges(u, v)) for u, v in self.ends]

    @cached_property
    def position(self) -> dict[str, int]:
        hidden = [f"U{number}" for number in range(1, self.hidden + 1)]
        return {name: index for index, name in enumerate([*hidden, *self.names])}

    @property
    def ranks(self) -> int:
        """The number of ways to fill the slots. With two orders, not all of them are structures."""
        return self._completions[0][-1]

    @cached_property
    def size(self) -> int:
        return count_acyclic(self) if self.two_orders else self.ranks

    def between(self, start: int, stop: int) -> Digits:
        """The structures with these ranks in lexicographic order."""
        completions = np.array(self._completions, np.int64)
        digits = np.empty((len(self.slots), stop - start), np.uint8)
        unrank(start, self._unchanged, completions, digits)
        return self.admitted(digits) if self.two_orders else digits

    def admitted(self, digits: Digits) -> Digits:
        """Those of some choices that are structures of this space."""
        kept = self.change_counts(digits) <= self._budget
        return digits.compress(kept & is_acyclic(self, digits) if self.two_orders else kept, axis=1)

    def drawn(self, start: int, stop: int, seed: int) -> Digits:
        """A stretch of the seed's endless sequence. Each structure has its own density and rate of change."""
        slots = len(self.slots)
        each = 3 * slots + 2 + self.width * self.two_orders
        stream = np.random.PCG64(seed).advance(start * each)
        draws = np.random.Generator(stream).random((stop - start, each)).T
        density, rate = 0.2 + 0.8 * draws[0], draws[1]
        presence, change, choice = draws[2 : 3 * slots + 2].reshape(3, slots, -1)
        unchanged = self._unchanged[:, None]
        changed = np.array([[len(options)] for options in self.slots]) - unchanged
        absence = (np.arange(slots) >= self.width)[:, None]  # whether option 0 means "no edge"
        present = ~absence | (presence < density)
        changes = present & (changed > 0) & (change < rate)
        changes &= np.where(changes, change, 1).argsort(axis=0).argsort(axis=0) < self._budget
        digits = np.where(changes, unchanged + choice * changed, absence + choice * (unchanged - absence))
        digits = np.ascontiguousarray(digits * (present & (unchanged + changed > 1)), np.uint8)
        return reordered(self, digits, draws[3 * slots + 2 :]) if self.two_orders else digits

    def model(self, structure: Sequence[int], names: Sequence[str] | None = None) -> Model:
        """`names` are those of the observed nodes, in causal order."""
        chosen = [options[digit] for options, digit in zip(self.slots, structure, strict=True)]
        nodes = [option for option in chosen if isinstance(option, Node)]
        edges = [edge for option in chosen if isinstance(option, tuple) for edge in option]
        if names is not None and tuple(names) != self.names:
            new = dict(zip(self.position, [*list(self.position)[: self.hidden], *names], strict=True))
            nodes = [Node(new[n.name], n.latent, n.noise_changed, n.variances) for n in nodes]
            nodes.sort(key=lambda node: node.name)
            edges = [Edge(new[e.source], new[e.target], e.kind, e.betas) for e in edges]
        return Model(nodes, edges)

    def arrows(self, option: Option, env: int = 0) -> list[tuple[int, int]]:
        """An option's edges in G1, in G2, or by default in D, as positions."""
        edges = () if isinstance(option, Node) else option
        chosen = (edge for edge in edges if (edge.is_in(env) if env else edge.differs))
        return [(self.position[edge.source], self.position[edge.target]) for edge in chosen]

    def edge_counts(self, digits: Digits) -> NDArray[np.uint8]:
        return np.asarray((digits[self.width :] > 0).sum(axis=0, dtype=np.uint8))

    def change_counts(self, digits: Digits) -> NDArray[np.uint8]:
        return np.asarray((digits >= self._unchanged[:, None].astype(np.uint8)).sum(axis=0, dtype=np.uint8))

    @cached_property
    def _unchanged(self) -> NDArray[np.int64]:
        return np.array(
            [sum(not is_change(option) for option in options) for options in self.slots], np.int64
        )

    @property
    def _budget(self) -> int:
        return len(self.slots) if self.max_changes is None else min(self.max_changes, len(self.slots))

    @cached_property
    def _completions(self) -> list[list[int]]:
        """[slot][k]: the ways to fill this slot and the later ones with at most k changes."""
        table = [[1] * (self._budget + 1)]
        for options, unchanged in zip(self.slots[::-1], self._unchanged[::-1].tolist(), strict=True):
            later, changed = table[0], len(options) - unchanged
            table.insert(0, [unchanged * a + changed * b for a, b in zip(later, [0, *later], strict=False)])
        return table

    def _noises(self, position: int) -> Iterator[Node]:
        name = list(self.position)[position]
        one, two = (Fraction(1), Fraction(2)) if self.coefficients else (None, None)
        yield Node(name, position < self.hidden, False, (one, one))
        if self.changed_noise:
            for variances in dict.fromkeys([(one, two), (two, one)]):
                yield Node(name, position < self.hidden, True, variances)

    def _edges(self, earlier: int, later: int) -> Iterator[tuple[Edge, ...]]:
        source, target = (list(self.position)[end] for end in (earlier, later))
        values: Sequence[Fraction | None] = self.coefficients or [None]
        betas: dict[Kind, list[tuple[Fraction | None, Fraction | None]]] = {
            Kind.SAME: [(value, value) for value in values],
            Kind.CHANGED: list(permutations(values, 2)) if self.coefficients else [(None, None)],
            Kind.ONLY_1: [(value, None) for value in values],
            Kind.ONLY_2: [(None, value) for value in values],
        }
        yield ()
        if later < self.hidden:
            return
        kinds = [kind for kind in Kind if kind is Kind.SAME or kind.value in self.kinds]
        forwards = [Edge(source, target, kind, pair) for kind in kinds for pair in betas[kind]]
        yield from zip(forwards)
        if self.two_orders and earlier >= self.hidden and Kind.ONLY_2 in kinds:
            backwards = [Edge(target, source, Kind.ONLY_2, pair) for pair in betas[Kind.ONLY_2]]
            yield from zip(backwards)
            yield from product([edge for edge in forwards if edge.kind is Kind.ONLY_1], backwards)
