"""The causal orders that explain a structure's two covariance matrices with no extra parameter.

docs/identification.md proves that these are the orders which keep every fixed edge and make no new unshielded
collider in G1 or G2. An edge is fixed if it is in such a collider, or if its ends have different signatures.

Such an order is built from its end, by removing one node after another. A node that may be removed stays so
while others go. So whether u can come after v is settled greedily: remove all that can go but v.
"""

from collections.abc import Hashable, Iterator

from diffsep.errors import LimitError, ModelError
from diffsep.graphs.reachability import closure
from diffsep.model.model import Model

Arrow = tuple[str, str]
Arrows = frozenset[Arrow]

MAX_STEPS = 100_000_000  # looks at a neighbour, over all the greedy removals
_STEPS_PER_NODE = 10


class Orders:
    """An order is represented by the edges of the model that it reverses."""

    def __init__(self, model: Model) -> None:
        _check_scope(model)
        self._model, self._steps = model, 0
        self._parents, self._children = model.graph()
        self._edges = [(edge.source, edge.target) for edge in model.edges]
        self._graphs = [model.graph(env) for env in (1, 2)]
        self._own_parents = [
            {name: set(found) for name, found in graph.parents.items()} for graph in self._graphs
        ]
        self._neighbours = [
            {name: {name, *graph.parents[name], *graph.children[name]} for name in model.nodes}
            for graph in self._graphs
        ]
        signatures = {name: _signature(model, name) for name in model.nodes}
        self._free = {
            (u, v) for u, v in self._edges if signatures[u] == signatures[v] and not self._collides(u, v)
        }

    def reversing(self, source: str, target: str) -> Arrows | None:
        """An equivalent order that reverses this edge, or None if there is none."""
        if (source, target) not in self._free:
            return None
        turned = self._removals(target, until=source)
        return turned if (source, target) in turned else None

    def open_arrows(self) -> set[Arrow]:
        """The arrows of D that some equivalent order reverses."""
        found: set[Arrow] = set()
        candidates = self._free & self._model.difference
        for target in reversed(self._model.order):
            if any((u, target) in candidates and (u, target) not in found for u in self._parents[target]):
                found |= self._removals(target) & candidates
        return found

    def around(self, start: Arrows, keeping: Arrow | None = None) -> Iterator[Arrows]:
        """Every equivalent order that agrees with `start` on `keeping`, by reversing covered edges."""
        seen, waiting, free = {start}, [start], sorted(self._free - {keeping})
        yield start
        for turned in waiting:
            for edge in free:
                if (step := turned ^ {edge}) not in seen and self._is_covered(edge, turned):
                    seen.add(step)
                    waiting.append(step)
                    yield step

    def _collides(self, source: str, target: str) -> bool:
        return any(
            source in parents[target] and not parents[target] <= neighbours[source]
            for parents, neighbours in zip(self._own_parents, self._neighbours, strict=True)
        )

    def _removals(self, kept: str, until: str | None = None) -> Arrows:
        """Remove all that can go while `kept` stays. Its non-ancestors go first, and reverse nothing."""
        waiting = list(closure(self._parents, [kept]))
        remaining, turned = set(waiting), list[Arrow]()
        waiting.reverse()
        self._steps += sum(_STEPS_PER_NODE + len(self._parents[node]) for node in waiting)
        if self._steps > MAX_STEPS:
            raise LimitError("Identification is past its limit of work: too many arrows may be open.")
        while waiting and (until is None or until in remaining):
            node = waiting.pop()
            if node != kept and node in remaining and self._can_be_last(node, remaining):
                remaining.remove(node)
                turned += [(node, child) for child in self._children[node] if child in remaining]
                waiting += remaining.intersection((*self._parents[node], *self._children[node]))
        return frozenset(turned)

    def _can_be_last(self, node: str, remaining: set[str]) -> bool:
        if any(child in remaining and (node, child) not in self._free for child in self._children[node]):
            return False
        for graph, neighbours in zip(self._graphs, self._neighbours, strict=True):
            around = neighbours[node] & remaining
            if any(child in remaining and not around <= neighbours[child] for child in graph.children[node]):
                return False
        return True

    def _is_covered(self, edge: Arrow, turned: Arrows) -> bool:
        """Whether the ends share their other parents where they are joined, and can be consecutive."""

        def parents(node: str) -> set[str]:
            kept = {u for u in self._parents[node] if (u, node) not in turned}
            return kept | {v for v in self._children[node] if (node, v) in turned}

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
    if len(model.variables) < len(model.graphical.nodes):
        raise ModelError("Identification is defined for models with no latent node and no <->.")
    if not model.shares_order:
        raise ModelError("Identification is defined for two environments that share one causal order.")
