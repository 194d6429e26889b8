"""Seeded random structures."""

import math
import random
from collections.abc import Sequence

from diffsep.errors import OptionError, require_choice, require_whole
from diffsep.model.parts import NOISE_LAWS, Edge, Kind, Node, Parts, check_size

KINDS_OF_CHANGE = ("changed", "only=1", "only=2")


def random_parts(
    size: int,
    degree: float,
    changes: int | None,
    kinds: Sequence[str],
    noise_changes: int,
    law: str,
    seed: int,
) -> Parts:
    require_whole("The number of nodes", size, 1)
    require_whole("noise_changes", noise_changes)
    require_whole("seed", seed)
    require_choice("noise law", law, NOISE_LAWS)
    for name in kinds or [""]:
        require_choice("kind of change", name, KINDS_OF_CHANGE)
    if not degree >= 0:
        raise OptionError(f"degree must not be negative, not {degree}.")
    pairs = math.comb(size, 2)
    edge_count = round(min(pairs, size * degree / 2))
    check_size(size, edge_count)
    if changes is None:
        changes = math.ceil(edge_count / 5)
    require_whole("changes", changes)
    if changes > edge_count or noise_changes > size:
        raise OptionError(
            f"Cannot change {changes} of {edge_count} edges and {noise_changes} of {size} noises. "
            "Ask for fewer changes, or for a higher degree."
        )

    rng = random.Random(int(seed))
    names = [f"X{index}" for index in range(size)]
    order = rng.sample(names, size)
    edges = []
    for count, pair in enumerate(rng.sample(range(pairs), edge_count)):
        later = (1 + math.isqrt(1 + 8 * pair)) // 2
        kind = Kind(rng.choice(kinds)) if count < changes else Kind.SAME
        edges.append(Edge(order[pair - math.comb(later, 2)], order[later], kind))
    edges.sort(key=lambda edge: (int(edge.source[1:]), int(edge.target[1:])))
    noisy = set(rng.sample(names, noise_changes))
    return [Node(name, noise_changed=name in noisy, law=law) for name in names], edges
