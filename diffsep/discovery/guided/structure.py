"""The learned order as the rest of the method needs it: parents, suspected changes, and identified arrows."""

import graphlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diffsep.discovery.guided.kernels import SHARED, Score
from diffsep.discovery.guided.search import OrderSearch
from diffsep.discovery.knowledge import Knowledge, Point

Arrow = tuple[int, int]

# An arrow needs more than one coincidence of variances or means can give.
_MARGIN_IN_CHANGES = 1.25
_KNOWN, _IMPLIED = 4, 2  # strengths of a pull. The search's own trials have 1.
_MOST_TURNS = 5


class Structure(NamedTuple):
    """Variables are given by position.

    Attributes
    ----------
    suspects
        The edges (parent, child) that the score marks as changed.
    identified
        The suspects whose direction the data settle, and any such arrows that the knowledge rules out.
    """

    parents: tuple[tuple[int, ...], ...]
    suspects: tuple[Arrow, ...]
    identified: tuple[Arrow, ...]


def learn_structure(score: Score, names: Sequence[str], knowledge: Knowledge, seed: int) -> Structure:
    def ruled_out(arrows: Sequence[Arrow]) -> list[Arrow]:
        return [(a, b) for a, b in arrows if not knowledge.allows(names[a], names[b])]

    search = OrderSearch(score, range(len(names)), seed)
    search.improve()
    clashes: list[Arrow] = []
    if knowledge.precedence or knowledge.forbidden:
        clashes = _identified(search, ruled_out([(a, b) for a, b, _ in search.edges().tolist()]), score)
        search = OrderSearch(score, _known_order(names, knowledge), seed)
        search.pull[:] = _known_pull(names, knowledge)
        for _ in range(_MOST_TURNS):
            search.improve()
            # A forbidden arrow says nothing about the order, until its pair turns out to have changed.
            turned = [(a, b) for a, b in ruled_out(_suspects(search)) if not search.pull[a, b]]
            turned = [(a, b) for a, b in turned if knowledge.allows(names[b], names[a])]
            if not turned:
                break
            for a, b in turned:
                search.pull[b, a], search.pull[a, b] = _IMPLIED, -_IMPLIED
    parents: list[list[int]] = [[] for _ in names]
    for parent, child, _ in search.edges().tolist():
        parents[child].append(parent)
    suspects = _suspects(search)
    identified = _identified(search, suspects, score) + clashes
    return Structure(tuple(tuple(sorted(each)) for each in parents), tuple(suspects), tuple(identified))


def _suspects(search: OrderSearch) -> list[Arrow]:
    return sorted((parent, child) for parent, child, state in search.edges().tolist() if state != SHARED)


def _identified(search: OrderSearch, arrows: Sequence[Arrow], score: Score) -> list[Arrow]:
    margins = search.margins(np.array(arrows, dtype=np.int64).reshape(-1, 2))
    least = _MARGIN_IN_CHANGES * score.change_penalty
    return [arrow for arrow, margin in zip(arrows, margins, strict=True) if margin > least]


def _known_order(names: Sequence[str], knowledge: Knowledge) -> list[int]:
    sorter: graphlib.TopologicalSorter[Point] = graphlib.TopologicalSorter(dict.fromkeys(names, ()))
    for earlier, later in knowledge.precedence:
        sorter.add(later, earlier)
    position: dict[Point, int] = {name: index for index, name in enumerate(names)}
    return [position[point] for point in sorter.static_order() if point in position]


def _known_pull(names: Sequence[str], knowledge: Knowledge) -> NDArray[np.int8]:
    tiers = np.array([knowledge.tier_of.get(name, np.nan) for name in names])
    precedes = tiers[:, None] < tiers
    position = {name: index for index, name in enumerate(names)}
    for source, target in knowledge.required:
        if source in position and target in position:
            precedes[position[source], position[target]] = True
    pull: NDArray[np.int8] = _KNOWN * (precedes.astype(np.int8) - precedes.T)
    return pull
