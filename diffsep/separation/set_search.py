"""Searching for conditioning sets by what stands in their way.

When a set fails, some walks show why. They stay open under every larger set that holds none of their
non-colliders. So a search need only branch on those few nodes, and where none can be conditioned on, no
larger set can succeed.
"""

from collections.abc import Callable, Iterable, Iterator

from diffsep.errors import LimitError, require_whole
from diffsep.model.model import Model

Names = tuple[str, ...]
# None if a sorted set succeeds. Otherwise nodes, of which any larger set that succeeds must hold one.
Obstacles = Callable[[Names], Iterable[str] | None]
_Branch = tuple[Names, frozenset[str]]  # a set, and the nodes that other branches have tried adding

# Trying a set costs the size of the model, plus a fixed part.
MAX_WORK = 20_000_000
_WORK_PER_SET = 100


class SetSearch:
    """A search among the observed ancestors of x and y. A set that succeeds still does when cut to those."""

    def __init__(self, model: Model, x: str, y: str, obstacles: Obstacles, max_set_size: int | None) -> None:
        if max_set_size is not None:
            require_whole("max_set_size", max_set_size)
        # An edge of D between the two can be neither blocked nor made invariant.
        self._obstacles: Obstacles = (lambda _: ()) if {(x, y), (y, x)} & model.difference else obstacles
        near = model.ancestors([x, y]) if model.shares_order else model.nodes
        self._pool = (near.keys() & model.variables) - {x, y}
        self._largest = len(self._pool) if max_set_size is None else max_set_size
        later = max(x, y, key=model.order_in(1).index)
        self._promising = set(model.graph().parents[later])
        self._most_sets, self._tried = most_sets(model), 0

    def one(self) -> Names | None:
        """A set that succeeds and from which no single member can be dropped, or None."""
        stack: list[Iterator[_Branch]] = [iter([((), frozenset())])]
        while stack:
            if (branch := next(stack[-1], None)) is None:
                stack.pop()
            elif (obstacles := self._try(branch[0])) is None:
                return self._shrunk(branch[0])
            else:
                stack.append(self._branches(branch, obstacles))
        return None

    def minimal(self) -> list[Names]:
        """The sets that succeed while none of their subsets does, by size and then by name."""
        found: list[Names] = []
        level: list[Iterator[_Branch]] = [iter([((), frozenset())])]
        while level:
            smaller, following = [frozenset(names) for names in found], []
            for branch in (branch for branches in level for branch in branches):
                self._count()
                if any(map(frozenset(branch[0]).issuperset, smaller)):
                    continue
                if (obstacles := self._obstacles(branch[0])) is None:
                    found.append(branch[0])
                else:
                    following.append(self._branches(branch, obstacles))
            level = following
        return sorted(found, key=lambda names: (len(names), names))

    def _branches(self, branch: _Branch, obstacles: Iterable[str]) -> Iterator[_Branch]:
        names, tried = branch
        if len(names) < self._largest:
            candidates = self._pool.intersection(obstacles).difference(names, tried)
            for node in sorted(candidates, key=lambda node: (node not in self._promising, node)):
                yield tuple(sorted((*names, node))), tried
                tried |= {node}

    def _shrunk(self, names: Names) -> Names:
        size = None
        while size != len(names):
            size = len(names)
            for node in names:
                fewer = tuple(other for other in names if other != node)
                if self._obstacles(fewer) is None:
                    names = fewer
        return names

    def _try(self, names: Names) -> Iterable[str] | None:
        self._count()
        return self._obstacles(names)

    def _count(self) -> None:
        self._tried += 1
        if self._tried > self._most_sets:
            raise LimitError(
                f"The search is past the limit of {self._most_sets:,} conditioning sets for a model of this "
                "size. Bound it with max_set_size."
            )


def most_sets(model: Model) -> int:
    """How many conditioning sets one search may try."""
    return MAX_WORK // (_WORK_PER_SET + len(model.nodes) + len(model.edges))
