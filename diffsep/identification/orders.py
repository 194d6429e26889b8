"""The causal orders that explain a structure's two covariance matrices with no extra parameter.

docs/identification.md proves that these are the orders which keep every fixed edge and make no new unshielded
collider in G1 or G2. An edge is fixed if it is in such a collider, or if its ends have different signatures.

Such an order is built from its end, by removing one node after another. A node that may be removed stays so
while others go. So whether u can come after v is settled greedily: remove all that can go but v.
"""

import functools
from collections import deque
from collections.abc import Hashable, Iterable, Iterator

from diffsep.errors import LimitError, ModelError
from diffsep.graphs.reachability import closure
from diffsep.model.model import Model

Arrow = tuple[str, str]
Arrows = frozenset[Arrow]

# A step is one look-up within a comparison of two sets. A pass of a Python loop costs about 20.
MAX_STEPS = 500_000_000
_STEPS_PER_PASS = 20


class Orders:
    """An order is represented by the edges of the model that it reverses."""

    def __init__(self, model: Model) -> None:
        _check_scope(model)
        self._model, self._steps = model, 0
        self._parents, self._children = model.graph()
        self._graphs = [model.graph(env) for env in (1, 2)]
        self._own_parents = [
            {name: set(found) for name, found in graph.parents.items()} for graph in self._graphs
        ]
        self._neighbours = [
            {name: {name, *graph.parents[name], *graph.children[name]} for name in model.nodes}
            for graph in self._graphs
        ]
        signatures = {name: _signature(model, name) for name in model.nodes}
        self._alike = {
            (e.source, e.target) for e in model.edges if signatures[e.source] == signatures[e.target]
        }
        self._is_free = functools.cache(self._may_turn)

    def reversing(self, source: str, target: str) -> Arrows | None:
        """An equivalent order that reverses this edge, or None if there is none."""
        self._steps = 0  # each such question has the whole budget
        if not self._is_free(source, target):
            return None
        remaining, turned = set(ancestors := closure(self._parents, [target])), set[Arrow]()
        for node in self._remove(remaining, ancestors, {target}):
            turned.update((node, child) for child in self._children[node] if child in remaining)
            if node == source:
                return frozenset(turned)
        return None

    def open_arrows(self) -> set[Arrow]:
        """The arrows of D that some equivalent order reverses."""
        candidates = {arrow for arrow in self._alike & self._model.difference if self._is_free(*arrow)}
        heads = {target for _, target in candidates}
        targets = [name for name in self._model.order if name in heads]
        ancestors = closure(self._parents, targets)
        return candidates.intersection(self._reversible(targets, set(ancestors), ancestors))

    def around(self, start: Arrows, keeping: Arrow | None = None) -> Iterator[Arrows]:
        """Every equivalent order that agrees with `start` on `keeping`, by reversing covered edges."""
        seen, waiting = {start}, [start]
        free = sorted(edge for edge in self._alike if edge != keeping and self._is_free(*edge))
        yield start
        for turned in waiting:
            for edge in free:
                if (step := turned ^ {edge}) not in seen and self._is_covered(edge, turned):
                    seen.add(step)
                    waiting.append(step)
                    yield step

    def _may_turn(self, source: str, target: str) -> bool:
        """Whether the ends are alike, and the edge is in no unshielded collider."""
        if (source, target) not in self._alike:
            return False
        self._spend(len(self._parents[target]))
        return not any(
            source in parents[target] and not parents[target] <= neighbours[source]
            for parents, neighbours in zip(self._own_parents, self._neighbours, strict=True)
        )

    def _reversible(
        self, targets: list[str], remaining: set[str], released: Iterable[str]
    ) -> Iterator[Arrow]:
        """What can go while all the targets stay can go for each, so the two halves share that work."""
        list(self._remove(remaining, released, set(targets)))
        if len(targets) == 1:
            yield from (
                (parent, targets[0]) for parent in self._parents[targets[0]] if parent not in remaining
            )
        elif targets:
            early, late = targets[: len(targets) // 2], targets[len(targets) // 2 :]
            self._spend(len(remaining))
            yield from self._reversible(early, remaining.copy(), late)
            yield from self._reversible(late, remaining, early)

    def _remove(self, remaining: set[str], candidates: Iterable[str], kept: set[str]) -> Iterator[str]:
        """Take out of `remaining`, one by one, the candidates that can go and the nodes that this frees."""
        waiting = deque(candidates)
        is_waiting = set(waiting)
        while waiting:
            is_waiting.remove(node := waiting.popleft())
            if node not in kept and self._can_be_last(node, remaining):
                remaining.remove(node)
                yield node
                near = (*self._parents[node], *self._children[node])
                freed = [other for other in near if other in remaining and other not in is_waiting]
                waiting += freed
                is_waiting.update(freed)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise LimitError(f"Identification is past its limit of {MAX_STEPS:,} steps.")

    def _can_be_last(self, node: str, remaining: set[str]) -> bool:
        self._spend(_STEPS_PER_PASS * (1 + len(self._parents[node]) + len(self._children[node])))
        if any(child in remaining and not self._is_free(node, child) for child in self._children[node]):
            return False
        for graph, neighbours in zip(self._graphs, self._neighbours, strict=True):
            around = neighbours[node] & remaining
            for child in filter(remaining.__contains__, graph.children[node]):
                if not around <= neighbours[child]:
                    return False
                self._spend(len(around))
        return True

    def _is_covered(self, edge: Arrow, turned: Arrows) -> bool:
        """Whether the ends share their other parents where they are joined, and can be consecutive."""

        def parents(node: str) -> set[str]:
            kept = {u for u in self._parents[node] if (u, node) not in turned}
            return kept | {v for v in self._children[node] if (node, v) in turned}

        self._spend(_STEPS_PER_PASS * sum(len(self._parents[end]) + len(self._children[end]) for end in edge))
        source, target = edge[::-1] if edge in turned else edge
        before, others = parents(source), parents(target) - {source}
        for neighbours in self._neighbours:
            if target in neighbours[source] and before & neighbours[source] != others & neighbours[target]:
                return False
        # A parent in the other graph alone may lie on a second route from the source.
        seen, waiting = set(before), list(others - before)
        for node in waiting:
            fresh = parents(node) - seen
            seen |= fresh
            waiting += fresh
        return source not in seen


def _signature(model: Model, name: str) -> Hashable:
    """Only an edge whose ends agree in this can turn round without a new parameter."""
    incoming = model.incoming[name]
    if not model.nodes[name].noise_changed:
        return frozenset((edge.source, edge.kind) for edge in incoming if edge.differs)
    return True if all(edge.differs for edge in incoming) else name  # True: its whole mechanism changed


def _check_scope(model: Model) -> None:
    if model.hidden_count:
        raise ModelError("Identification is defined for models with no latent node and no <->.")
    if not model.shares_order:
        raise ModelError("Identification is defined for two environments that share one causal order.")
