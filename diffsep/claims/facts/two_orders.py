"""Keeping G2 acyclic in a space whose edges may point backwards in environment 2."""

from __future__ import annotations

import functools
import math
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

import flint
import numpy as np

from diffsep.model.parts import Node

if TYPE_CHECKING:
    from diffsep.arrays import Flags, Floats
    from diffsep.claims.facts.space import Digits, Space


def is_acyclic(space: Space, digits: Digits) -> Flags:
    """For each choice of options, whether its nodes can all be placed after their parents in G2."""
    parents = np.zeros((space.width, digits.shape[1]), np.uint16)
    for (u, v), options, row in zip(space.ends, space.slots, digits, strict=True):
        for source, target in ((u, v), (v, u)):
            has_arrow = np.array(
                [(source, target) in space.arrows(option, 2) for option in options], np.uint16
            )
            parents[target] |= (has_arrow << source).take(row)
    placed = np.zeros(digits.shape[1], np.uint16)
    for _, node in product(range(space.width), repeat=2):
        placed |= ((parents[node] & ~placed) == 0).astype(np.uint16) << node
    return np.asarray(placed == (1 << space.width) - 1)


def count_acyclic(space: Space) -> int:
    """The number of structures, by inclusion and exclusion over the sources of G2, as Robinson counts DAGs.

    A count is a polynomial, with one term for each number of changes.
    """
    change = flint.fmpz_poly([0, 1])
    slots = dict(zip(space.ends, space.slots, strict=True))

    @functools.cache
    def ways(u: int, v: int, arrow_allowed: bool) -> Any:
        """The options of a slot that give G2 no edge, or if allowed the edge u -> v."""
        options = (
            o for o in slots[min(u, v), max(u, v)] if space.arrows(o, 2) in ([], [(u, v)] * arrow_allowed)
        )
        return sum(
            change if (o.noise_changed if isinstance(o, Node) else space.arrows(o)) else change**0
            for o in options
        )

    @functools.cache
    def count(nodes: frozenset[int]) -> Any:
        total = flint.fmpz_poly([not nodes])
        for size in range(1, len(nodes) + 1):
            for sources in combinations(nodes, size):
                rest = nodes.difference(sources)
                factors = [ways(u, v, False) for u, v in combinations(sources, 2)]
                factors += [ways(u, v, True) for u, v in product(sources, rest)]
                total -= (-1) ** size * math.prod(factors, start=count(rest))
        return total

    nodes = range(space.width)
    terms = math.prod((ways(node, node, False) for node in nodes), start=count(frozenset(nodes))).coeffs()
    return int(sum(terms if space.max_changes is None else terms[: space.max_changes + 1]))


def reordered(space: Space, digits: Digits, draws: Floats) -> Digits:
    """Fit drawn structures to a random order of environment 2, in which nodes move by up to three places.

    A changed option that points against that order gives way to one that does not, and an unchanged one to
    no edge.
    """
    places = np.arange(space.width)[:, None] + 3 * draws
    places[: space.hidden] = -1
    for (u, v), options, row in zip(space.ends, space.slots, digits, strict=True):
        for source, target in ((u, v), (v, u)) * (u != v):
            fitting = [d for d, option in enumerate(options) if space.arrows(option, 2) == [(target, source)]]
            fitting = [digit for digit in fitting if space.arrows(options[digit])] or [0]
            mended = np.arange(len(options), dtype=np.uint8)
            for digit, option in enumerate(options):
                if space.arrows(option, 2) == [(source, target)]:
                    mended[digit] = fitting[digit % len(fitting)] if space.arrows(option) else 0
            row[:] = np.where(places[source] > places[target], mended.take(row), row)
    return digits
