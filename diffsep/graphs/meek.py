"""Meek's (1995) rules: the arrows that a partially directed graph implies."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from diffsep.graphs.reachability import Node


def implied_arrows(
    arrows: Container[tuple[Node, Node]],
    lines: Iterable[tuple[Node, Node]],
    non_colliders: Iterable[tuple[Node, Node, Node]],
    precedes: Callable[[Node, Node], bool],
    *,
    fourth_rule: bool,
) -> Iterator[tuple[Node, Node]]:
    """The directions of `lines` that one round of the rules forces.

    `non_colliders` are the unshielded triples (x, middle, y) known not to be colliders, and `precedes` says
    whether one node must come before another. Only background knowledge needs the fourth rule.
    """
    around: dict[Node, list[tuple[Node, Node]]] = defaultdict(list)
    for x, middle, y in non_colliders:
        around[middle] += [(x, y), (y, x)]
    for a, b in (way for line in lines for way in (line, line[::-1])):
        beyond = [c for c, other in around[a] if other == b]
        if (
            any((c, a) in arrows for c in beyond)
            or precedes(a, b)
            or any((c, b) in arrows and (d, b) in arrows for c, d in around[a])
            or (fourth_rule and any(precedes(c, b) for c in beyond))
        ):
            yield a, b
