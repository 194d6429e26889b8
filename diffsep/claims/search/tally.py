"""Counts over some structures, which add up over chunks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.bits import Bits, from_flags, to_flags
from diffsep.claims.facts.space import Digits
from diffsep.claims.search.scope import Scope
from diffsep.claims.statements.claim import Claim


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
    places: int = 0
    failed_places: int = 0

    def plus(self, other: Tally) -> Tally:
        smallest = min(filter(None, (self.smallest, other.smallest)), default=None)
        return Tally(
            self.premise_held + other.premise_held,
            self.violations + other.violations,
            smallest,
            self.places + other.places,
            self.failed_places + other.failed_places,
        )


def tally_batch(
    claims: Sequence[Claim], scope: Scope, digits: Digits, start: int | None = None
) -> list[Tally]:
    """A structure counts once, however many of its namings meet the premise or break the claim.

    `start` is the rank of the first structure in a random draw, where each structure gets one naming.
    """
    if not digits.size:
        return [Tally() for _ in claims]
    space, facts = scope.space, BatchFacts(scope.space, digits, scope.reading)
    premised, violated = [0] * len(claims), [0] * len(claims)
    places = np.zeros((len(claims), 2), np.int64)
    for view, tried in views(claims, scope, facts, start):
        for index in tried:
            held, failed = claims[index].judge(view, view.everyone & ~violated[index])
            premised[index] |= held
            violated[index] |= failed
            if claims[index].counted:
                places[index] += claims[index].count_places(view)
    edges, changes = space.edge_counts(digits), space.change_counts(digits)
    weights = edges.astype(np.uint16) << 8 | changes

    def smallest(failed: Bits) -> Specimen:
        flags = to_flags(failed, facts.count)
        lightest = np.flatnonzero(flags & (weights == weights[flags].min()))
        best = lightest[np.lexsort(digits[::-1, lightest])[0]]
        return Specimen(space.nodes, int(edges[best]), int(changes[best]), tuple(digits[:, best].tolist()))

    return [
        Tally(held.bit_count(), failed.bit_count(), smallest(failed) if failed else None, *counts)
        for held, failed, counts in zip(premised, violated, places.tolist(), strict=True)
    ]


def views(
    claims: Sequence[Claim], scope: Scope, facts: BatchFacts, start: int | None = None
) -> Iterator[tuple[BatchFacts, list[int]]]:
    """The batch under each naming, with the indices of the claims that are tried under it."""
    causal, renamed = (
        [i for i, claim in enumerate(claims) if claim.namings == kind] for kind in ("causal", "all")
    )
    if causal:
        yield facts, causal
    for turn, naming in enumerate(scope.all_namings if renamed else ()):
        among = None
        if start is not None and not scope.is_exhaustive:
            among = from_flags((start + np.arange(facts.count)) % len(scope.all_namings) == turn)
        yield facts.named(naming, among), renamed
