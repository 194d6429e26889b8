"""The learned order as the rest of the method needs it: parents, suspected changes, and identified arrows."""

import graphlib
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import SHARED, Score
from diffsep.discovery.guided.order.search import OrderSearch
from diffsep.discovery.knowledge import Knowledge, Point

Arrow = tuple[int, int]

_KNOWN, _IMPLIED = 4, 2  # weights of a constraint. The search's own trials have 1.


class Structure:
    """Learns the order under the knowledge. Variables are given by position.

    Attributes
    ----------
    suspects
        The edges (parent, child) that the score marks as changed.
    clashes
        Arrows that the data alone identify, and that the knowledge rules out.
    """

    def __init__(
        self, score: Score, names: Sequence[str], knowledge: Knowledge, seed: int, exogenous: Collection[str]
    ) -> None:
        is_late = np.array([name not in exogenous for name in names])
        first = _KNOWN * (is_late.astype(np.int8) - is_late[:, None])
        self._least_margin = GUIDED.explain.arrow_margin * score.change_penalty
        self._names, self._knowledge, self.most_parents = names, knowledge, score.most_parents
        self._search = OrderSearch(score, np.argsort(is_late, kind="stable").tolist(), seed)
        self._search.precedence[:] = first
        self._search.improve()
        self.clashes: list[Arrow] = []
        if knowledge.precedence or knowledge.forbidden:
            edges = self._search.edges().tolist()
            self.clashes = self.identified([(a, b) for a, b, _ in edges if not self._allows(a, b)])
            self._search = OrderSearch(score, _known_order(names, knowledge), seed)
            self._search.precedence[:] = np.where(first, first, _known_precedence(names, knowledge))
            self._search.improve()
            self._turn_forbidden()
        parents: list[list[int]] = [[] for _ in names]
        for parent, child, _ in sorted(self._search.edges().tolist()):
            parents[child] += [parent] * bool(is_late[child])
        self.parents = tuple(map(tuple, parents))
        self.suspects = [(a, b) for a, b in self._suspects() if is_late[b]]

    @property
    def ran_out(self) -> bool:
        return self._search.ran_out

    def identified(self, arrows: Collection[Arrow]) -> list[Arrow]:
        """Those of the learned arrows whose direction the data settle."""
        margins = self._search.margins(np.array(list(arrows), dtype=np.int64).reshape(-1, 2))
        return [arrow for arrow, margin in zip(arrows, margins, strict=True) if margin > self._least_margin]

    def _allows(self, source: int, target: int) -> bool:
        return self._knowledge.allows(self._names[source], self._names[target])

    def _suspects(self) -> list[Arrow]:
        return sorted((a, b) for a, b, state in self._search.edges().tolist() if state != SHARED)

    def _turn_forbidden(self) -> None:
        """A forbidden arrow says nothing about the order, until its pair turns out to have changed."""
        precedence = self._search.precedence
        for _ in range(GUIDED.explain.most_turns):
            turned = [(a, b) for a, b in self._suspects() if not (self._allows(a, b) or precedence[a, b])]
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


def _known_precedence(names: Sequence[str], knowledge: Knowledge) -> NDArray[np.int8]:
    tiers = np.array([knowledge.tier_of.get(name, np.nan) for name in names])
    precedes = tiers[:, None] < tiers
    position = {name: index for index, name in enumerate(names)}
    for source, target in knowledge.required:
        if source in position and target in position:
            precedes[position[source], position[target]] = True
    precedence: NDArray[np.int8] = _KNOWN * (precedes.astype(np.int8) - precedes.T)
    return precedence
