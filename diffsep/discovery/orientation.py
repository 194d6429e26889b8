"""From a skeleton to arrows: knowledge first, then what the data say, then Meek's rules.

Arrows are proposed in rounds and judged together, so the result depends on no order of names. A pair whose
proposals disagree, or would close a cycle, stays undirected and is listed.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from diffsep.discovery.knowledge import Knowledge, Pair, Point, unordered
from diffsep.discovery.result import Conflict
from diffsep.graphs.meek import implied_arrows
from diffsep.graphs.reachability import closure

Triple = tuple[str, str, str]


class Pattern(NamedTuple):
    """Each edge as (source, target, directed), in sorted order, and the conflicts."""

    edges: tuple[tuple[str, str, bool], ...]
    conflicts: tuple[Conflict, ...]


def known_skeleton(found: Iterable[Pair], knowledge: Knowledge) -> set[Pair]:
    """The pairs that are joined once the knowledge has had its say."""
    return {unordered(*pair) for pair in (*found, *knowledge.required) if knowledge.may_join(*pair)}


def orient(
    found: Collection[Pair],
    proposals: Iterable[Sequence[Pair]],
    non_colliders: Collection[Triple],
    knowledge: Knowledge,
) -> Pattern:
    """Orient the pairs that the data `found` joined.

    Each of `proposals` is a group of arrows that stand or fall together, such as the two of a collider.
    `non_colliders` are the unshielded triples (x, middle, y) that are definitely not colliders.
    """
    graph = _PartialGraph(known_skeleton(found, knowledge), knowledge)
    graph.conflicts += _skeleton_clashes({unordered(*pair) for pair in found}, knowledge)
    graph.apply_knowledge()
    known = set(graph.arrows)
    graph.propose([arrow for group in proposals if graph.is_allowed(group) for arrow in group])
    while implied := list(graph.meek_arrows(non_colliders)):
        graph.propose(implied)
    for x, middle, y in non_colliders:
        inward = {(x, middle), (y, middle)}
        for source, target in inward & known if inward <= graph.arrows else ():
            message = (
                f"The knowledge makes {x} -> {middle} <- {y} a collider, though the data say it is none."
            )
            graph.conflicts.append(Conflict("knowledge", source, target, message))
    edges = [(*arrow, True) for arrow in graph.arrows] + [
        (*pair, False) for pair in graph.open | graph.disputed
    ]
    conflicts = sorted(set(graph.conflicts), key=lambda c: (c.x, c.y, c.kind, c.message))
    return Pattern(tuple(sorted(edges)), tuple(conflicts))


def _skeleton_clashes(found: set[Pair], knowledge: Knowledge) -> Iterator[Conflict]:
    for x, y in found:
        if not knowledge.may_join(x, y):
            clash = (
                "is known to be unchanged" if (x, y) in knowledge.unchanged else "both arrows are ruled out"
            )
            yield Conflict("knowledge", x, y, f"{x} - {y} differs in the data, but {clash}.")
    for x, y in knowledge.required:
        if unordered(x, y) not in found:
            yield Conflict("knowledge", x, y, f"{x} -> {y} is required, though the data show no change.")


class _PartialGraph:
    def __init__(self, skeleton: set[Pair], knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.open = set(skeleton)
        self.disputed: set[Pair] = set()
        self.arrows: set[Pair] = set()
        self.conflicts: list[Conflict] = []

    def apply_knowledge(self) -> None:
        tiers, required = self.knowledge.tier_of, set(self.knowledge.required)
        implied = []
        for x, y in list(self.open):
            allowed = [arrow for arrow in ((x, y), (y, x)) if self.knowledge.allows(*arrow)]
            if len(allowed) == 1:
                # Tiers and required arrows are known to be acyclic; what forbidden arrows imply is not.
                if allowed[0] in required or (x in tiers and tiers[x] != tiers.get(y, tiers[x])):
                    self._draw(allowed[0])
                else:
                    implied.append(allowed[0])
        self.propose(implied)

    def is_allowed(self, group: Sequence[Pair]) -> bool:
        """Whether the knowledge lets these arrows stand. Those that it rules out are listed."""
        refused = [arrow for arrow in group if not self.knowledge.allows(*arrow)]
        for x, y in refused:
            message = f"The data point to {x} -> {y}, which the knowledge rules out."
            self.conflicts.append(Conflict("knowledge", x, y, message))
        return not refused

    def propose(self, arrows: Iterable[Pair]) -> None:
        proposed = {arrow for arrow in arrows if unordered(*arrow) in self.open}
        agreed = {(x, y) for x, y in proposed if (y, x) not in proposed}
        for x, y in proposed - agreed:
            if x < y:
                self._dispute("arrows", x, y, f"The evidence points both ways on {x} - {y}.")
        precedes = self._precedes(agreed)
        for x, y in agreed:
            if precedes(y, x):
                self._dispute("cycle", x, y, f"{x} -> {y} would close a cycle.")
            else:
                self._draw((x, y))

    def meek_arrows(self, non_colliders: Collection[Triple]) -> Iterator[Pair]:
        has_knowledge = bool(self.knowledge)
        return implied_arrows(
            self.arrows, self.open, non_colliders, self._precedes(()), fourth_rule=has_knowledge
        )

    def _precedes(self, extra: Iterable[Pair]) -> Callable[[str, str], bool]:
        """Whether the arrows, the extra ones and the knowledge put one variable before another."""
        successors: dict[Point, list[Point]] = defaultdict(list)
        for earlier, later in (*self.arrows, *extra, *self.knowledge.precedence):
            successors[earlier].append(later)
        return lambda earlier, later: later in closure(successors, [earlier])

    def _draw(self, arrow: Pair) -> None:
        self.open.remove(unordered(*arrow))
        self.arrows.add(arrow)

    def _dispute(self, kind: str, x: str, y: str, message: str) -> None:
        self.open.remove(unordered(x, y))
        self.disputed.add(unordered(x, y))
        self.conflicts.append(Conflict(kind, x, y, message))
