"""Counts over some structures, which add up over chunks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.bits import to_flags
from diffsep.claims.facts.space import Digits, Space
from diffsep.claims.statements.claim import Claim
from diffsep.separation.reading import Reading


class Specimen(NamedTuple):
    """A structure. The order of these fields is the order in which one witness is smaller than another."""

    nodes: int
    edges: int
    changes: int
    digits: tuple[int, ...]


class Tally(NamedTuple):
    premise_held: int = 0
    violations: int = 0
    smallest: Specimen | None = None

    def plus(self, other: Tally) -> Tally:
        smallest = min(filter(None, (self.smallest, other.smallest)), default=None)
        return Tally(self.premise_held + other.premise_held, self.violations + other.violations, smallest)


def tally_batch(claims: Sequence[Claim], space: Space, digits: Digits, reading: Reading) -> list[Tally]:
    facts = BatchFacts(space, digits, reading)
    edges, changes = space.edge_counts(digits), space.change_counts(digits)
    weights = edges.astype(np.uint16) << 8 | changes

    def smallest(violated: int) -> Specimen:
        flags = to_flags(violated, facts.count)
        lightest = np.flatnonzero(flags & (weights == weights[flags].min()))
        best = lightest[np.lexsort(digits[::-1, lightest])[0]]
        return Specimen(space.nodes, int(edges[best]), int(changes[best]), tuple(digits[:, best].tolist()))

    return [
        Tally(premised.bit_count(), violated.bit_count(), smallest(violated) if violated else None)
        for premised, violated in (claim.judge(facts) for claim in claims)
    ]
