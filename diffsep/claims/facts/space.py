"""Every structure on some ordered nodes, and batches of them held as digits.

A structure picks one option in each slot. There is a slot for each node (its noise) and for each pair (its
edge, which points from the earlier node to the later). A slot lists its options from the simplest on, the
unchanged ones first. With coefficients given, the options carry numbers and a structure is a numeric model.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from diffsep.claims.facts.kernels import unrank
from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node, node_with

Option = Node | Edge | None
Digits = NDArray[np.uint8]  # [slot, structure]


def is_change(option: Option) -> bool:
    return option.noise_changed if isinstance(option, Node) else option is not None and option.differs


@dataclass(frozen=True)
class Space:
    """The structures on `nodes` nodes with these kinds of change, and at most `max_changes` of them."""

    nodes: int
    kinds: tuple[str, ...]
    changed_noise: bool = False
    max_changes: int | None = None
    coefficients: tuple[Fraction, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(f"X{number}" for number in range(1, self.nodes + 1))

    @cached_property
    def ends(self) -> list[tuple[int, int]]:
        """Each slot's source and target. A node's own slot has the node as both."""
        return [(node, node) for node in range(self.nodes)] + list(combinations(range(self.nodes), 2))

    @cached_property
    def slots(self) -> list[list[Option]]:
        names = self.names
        return [
            list(self._noises(names[u]) if u == v else self._edges(names[u], names[v])) for u, v in self.ends
        ]

    @property
    def size(self) -> int:
        return self._completions[0][-1]

    def between(self, start: int, stop: int) -> Digits:
        """The structures with these ranks in lexicographic order."""
        completions = np.array(self._completions, np.int64)
        digits = np.empty((len(self.slots), stop - start), np.uint8)
        unrank(start, self._unchanged, completions, digits)
        return digits

    def drawn(self, start: int, stop: int, seed: int) -> Digits:
        """A stretch of the seed's endless sequence. Each structure has its own density and rate of change."""
        slots = len(self.slots)
        stream = np.random.PCG64(seed).advance(start * (3 * slots + 2))
        draws = np.random.Generator(stream).random((stop - start, 3 * slots + 2)).T
        density, rate = 0.2 + 0.8 * draws[0], draws[1]
        presence, change, choice = draws[2:].reshape(3, slots, -1)
        unchanged = self._unchanged[:, None]
        changed = np.array([[len(options)] for options in self.slots]) - unchanged
        absence = (np.arange(slots) >= self.nodes)[:, None]  # whether option 0 means "no edge"
        present = ~absence | (presence < density)
        changes = present & (changed > 0) & (change < rate)
        changes &= np.where(changes, change, 1).argsort(axis=0).argsort(axis=0) < self._budget
        digits = np.where(changes, unchanged + choice * changed, absence + choice * (unchanged - absence))
        return np.ascontiguousarray(digits * present, np.uint8)

    def model(self, structure: Sequence[int]) -> Model:
        chosen = [options[digit] for options, digit in zip(self.slots, structure, strict=True)]
        return Model([n for n in chosen if isinstance(n, Node)], [e for e in chosen if isinstance(e, Edge)])

    def edge_counts(self, digits: Digits) -> NDArray[np.uint8]:
        return np.asarray((digits[self.nodes :] > 0).sum(axis=0, dtype=np.uint8))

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

    def _noises(self, name: str) -> Iterator[Node]:
        one, two = (Fraction(1), Fraction(2)) if self.coefficients else (None, None)
        yield node_with(name, one, one)
        if self.changed_noise:
            yield node_with(name, one, two, changed=True)
            if self.coefficients:
                yield node_with(name, two, one)

    def _edges(self, source: str, target: str) -> Iterator[Edge | None]:
        values: Sequence[Fraction | None] = self.coefficients or [None]
        betas: dict[Kind, list[tuple[Fraction | None, Fraction | None]]] = {
            Kind.SAME: [(value, value) for value in values],
            Kind.CHANGED: list(permutations(values, 2)) if self.coefficients else [(None, None)],
            Kind.ONLY_1: [(value, None) for value in values],
            Kind.ONLY_2: [(None, value) for value in values],
        }
        yield None
        for kind in Kind:
            if kind is Kind.SAME or kind.value in self.kinds:
                yield from (Edge(source, target, kind, pair) for pair in betas[kind])
