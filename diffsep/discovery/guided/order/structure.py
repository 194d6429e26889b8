"""The learned order as the rest of the method needs it: edges, identified arrows, and rival orders."""

import graphlib
from collections.abc import Collection, Sequence

import numpy as np

from diffsep.arrays import Flags, Integers
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import SHARED
from diffsep.discovery.guided.order.score import joint_score
from diffsep.discovery.guided.order.search import OrderSearch
from diffsep.discovery.knowledge import Knowledge, Point
from diffsep.regression.least_squares import Moments

Arrow = tuple[int, int]

_KNOWN, _IMPLIED = 4, 2  # weights of a constraint. The search's own trials have 1.


class Structure:
    """Learns the order under the knowledge, from `start` on. Nodes are given by position in the moments.

    The columns have `names`, and any further nodes are hidden causes. Those, and the columns that `start`
    leaves out, come first and get no parents.

    Attributes
    ----------
    clashes
        Arrows that the data alone identify, and that the knowledge rules out.
    """

    def __init__(
        self,
        moments: Moments,
        names: Sequence[str],
        start: Sequence[int],
        knowledge: Knowledge,
        seed: int,
        *,
        briefly: bool = False,
    ) -> None:
        first = sorted(set(range(len(moments.scale))) - set(start))
        self._nodes = np.array([*first, *sorted(start)])
        self._places = np.argsort(self._nodes)
        self._names = [names[node] if node < len(names) else "" for node in self._nodes]
        self._knowledge, score = knowledge, joint_score(moments, self._nodes, len(first), len(names))
        self._least_margin = GUIDED.explain.arrow_margin * score.change_penalty * moments.dispersion
        self._search = OrderSearch(score, self._places[[*first, *start]].tolist(), seed, briefly=briefly)
        self._search.improve()
        self.clashes: list[Arrow] = []
        if knowledge.precedence or knowledge.forbidden:
            ruled_out = [(a, b) for a, b, _ in self._search.edges().tolist() if not self._allows(a, b)]
            self.clashes = self.identified([(int(self._nodes[a]), int(self._nodes[b])) for a, b in ruled_out])
            late = self._names[len(first) :]
            known = [*range(len(first)), *(len(first) + place for place in _known_order(late, knowledge))]
            self._search = OrderSearch(score, known, seed, briefly=briefly)
            precedes = known_precedence(late, knowledge).astype(np.int8)
            self._search.precedence[len(first) :, len(first) :] = _KNOWN * (precedes - precedes.T)
            self._search.improve()
            self._turn_forbidden()

    @property
    def ran_out(self) -> bool:
        return self._search.ran_out

    @property
    def precedes(self) -> Flags:
        """[a, b] says that the knowledge, or what follows from it, puts a before b."""
        return self._search.precedence[np.ix_(self._places, self._places)] > 0

    def edges(self) -> Integers:
        """A row (parent, child, state) for each edge."""
        edges = self._search.edges()
        edges[:, :2] = self._nodes[edges[:, :2]]
        return edges

    def identified(self, arrows: Collection[Arrow]) -> list[Arrow]:
        """Those of the learned arrows whose direction the data settle."""
        margins = self._search.margins(self._placed(arrows))
        return [arrow for arrow, margin in zip(arrows, margins, strict=True) if margin > self._least_margin]

    def other_orders(self, changes: Sequence[Arrow]) -> dict[Arrow, tuple[float, Arrow]]:
        """For each change, what the best order without it costs more, and the edge that this order turns."""
        watch = self._search.rivals(self._placed(changes))
        turned = ((a, b) for a, b in self._nodes[watch.trials].tolist())
        return dict(zip(changes, zip(watch.rises.tolist(), turned, strict=True), strict=True))

    def _placed(self, arrows: Collection[Arrow]) -> Integers:
        return self._places[np.array(list(arrows), dtype=np.int64).reshape(-1, 2)]

    def _allows(self, source: int, target: int) -> bool:
        return self._knowledge.allows(self._names[source], self._names[target])

    def _turn_forbidden(self) -> None:
        """A forbidden arrow says nothing about the order, until its pair turns out to have changed."""
        precedence = self._search.precedence
        for _ in range(GUIDED.explain.most_turns):
            changes = [(a, b) for a, b, state in self._search.edges().tolist() if state != SHARED]
            turned = [(a, b) for a, b in changes if not (self._allows(a, b) or precedence[a, b])]
            turned = [(a, b) for a, b in turned if self._allows(b, a)]
            if not turned:
                return
            for a, b in turned:
                precedence[b, a], precedence[a, b] = _IMPLIED, -_IMPLIED
            self._search.improve()


def _known_order(names: Sequence[str], knowledge: Knowledge) -> list[int]:
    sorter: graphlib.TopologicalSorter[Point] = graphlib.TopologicalSorter(dict.fromkeys(names, ()))
    for earlier, later in knowledge.precedence:
        sorter.add(later, earlier)
    position: dict[Point, int] = {name: index for index, name in enumerate(names)}
    return [position[point] for point in sorter.static_order() if point in position]


def known_precedence(names: Sequence[str], knowledge: Knowledge) -> Flags:
    tiers = np.array([knowledge.tier_of.get(name, np.nan) for name in names])
    precedes = tiers[:, None] < tiers
    position = {name: index for index, name in enumerate(names)}
    for source, target in knowledge.required:
        if source in position and target in position:
            precedes[position[source], position[target]] = True
    return precedes
