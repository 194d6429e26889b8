"""All the structures of a space that share a difference graph, in every causal order that suits it."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import permutations

import numpy as np

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.facts import Facts
from diffsep.claims.facts.space import Space
from diffsep.claims.statements.case import Case, Names, where
from diffsep.errors import LimitError
from diffsep.model.model import Model
from diffsep.separation.reading import Reading

MAX_VARIABLES = 6
MAX_STRUCTURES = 2**20  # in one causal order

Arrows = frozenset[tuple[int, int]]


def first_exception(
    facts: Facts, arrows: Arrows, predicate: Callable[[Case], object]
) -> Callable[[], Model] | None:
    """A function that builds a structure with this D in which the predicate fails, or None."""
    for sharing in _sharing(facts.space, arrows, facts.reading, facts.variables):
        if failed := sharing.everyone ^ where(predicate, sharing, sharing.everyone):
            return partial(sharing.model, (failed & -failed).bit_length() - 1)
    return None


@lru_cache(1024)
def _sharing(space: Space, arrows: Arrows, reading: Reading, variables: Names) -> list[BatchFacts]:
    if space.nodes > MAX_VARIABLES:
        raise LimitError(f"`always` tries every causal order, so the limit is {MAX_VARIABLES} variables.")
    found = []
    for naming in permutations(range(space.nodes)):
        placed = frozenset((naming[u] + space.hidden, naming[v] + space.hidden) for u, v in arrows)
        if (space.two_orders or all(u < v for u, v in placed)) and (batch := _batch(space, placed, reading)):
            found.append(batch.named(naming, variables=variables))
    return found


@lru_cache(1024)
def _batch(space: Space, arrows: Arrows, reading: Reading) -> BatchFacts | None:
    """The ordered structures with these arrows of D among the observed nodes."""
    choices = [
        [
            digit
            for digit, option in enumerate(options)
            if u < space.hidden or set(space.arrows(option)) == arrows & {(u, v), (v, u)}
        ]
        for (u, v), options in zip(space.ends, space.slots, strict=True)
    ]
    if (count := math.prod(map(len, choices))) > MAX_STRUCTURES:
        raise LimitError(
            f"{count:,} structures share this D and one order, and the limit is {MAX_STRUCTURES:,}."
        )
    digits, ranks = np.empty((len(choices), count), np.uint8), np.arange(count)
    for slot in reversed(range(len(choices) * bool(count))):
        ranks, picks = np.divmod(ranks, len(choices[slot]))
        digits[slot] = np.take(choices[slot], picks)
    digits = space.admitted(digits)
    return BatchFacts(space, digits, reading) if digits.size else None
