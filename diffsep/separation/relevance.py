"""Definitions 2 and 3: what makes a path diff-relevant, or conditionally diff-relevant."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from diffsep.graphs.reachability import Reach, closure
from diffsep.model.model import Model
from diffsep.model.parts import ABSENT, Edge
from diffsep.separation.reading import Reading

_SENTENCES = {
    "2a": "{0} -> {1} is in D",
    "2b": "inner node {0} has the target {1} as an ancestor",
    "3.1": "collider {0} has the target {1} as a descendant in Z",
    "3.2": "non-collider {0} is joined to the target {1} in Z",
    "3.3": "it points into {0}, which has the target {1} as a descendant in Z",
}


@dataclass(frozen=True)
class Clause:
    """One reason for which a path counts.

    Attributes
    ----------
    name
        "2a" or "2b" for the two clauses of Definition 2; "3.1", "3.2" or "3.3" for those of Definition 3.
    witnesses
        Nodes, of which the first is on the path and the last is a target. For "2a" they are the changed
        edge, and for "3.2" the whole joining walk.
    """

    name: str
    witnesses: tuple[str, ...]

    def __str__(self) -> str:
        return _SENTENCES[self.name].format(self.witnesses[0], self.witnesses[-1])


class Relevance:
    """The marks that one conditioning set and one reading put on the nodes of a model.

    Attributes
    ----------
    below_target
        The nodes that have a target as an ancestor, each with that target.
    above_target
        The nodes that have a target in Z as a descendant, each with that target.
    """

    def __init__(self, model: Model, given: Sequence[str], reading: Reading) -> None:
        self.model, self.given, self.reading = model, frozenset(given), reading
        self._targets = tuple(name for name in given if name in model.targets)
        self._reaches: dict[tuple[str, ...], list[Reach]] = {}
        self.below_target = _below_targets(model, reading.strict_ancestors)
        self.above_target = model.ancestors(self._targets)

    def is_joined(self, node: str) -> bool:
        """Whether an active path joins a node outside Z to a target in Z."""
        return bool(self._targets) and any(node in reach.variables for reach in self._from(self._targets))

    def clauses(self, nodes: Sequence[str], edges: Sequence[Edge]) -> tuple[Clause, ...]:
        """Each clause that holds of a path, with its first witness. Definition 3 yields to Definition 2."""
        first: dict[str, Clause] = {}
        for definition in (self._definition_2, self._definition_3):
            for clause in definition(nodes, edges):
                first.setdefault(clause.name, clause)
            if first:
                break
        return tuple(first.values())

    def _definition_2(self, nodes: Sequence[str], edges: Sequence[Edge]) -> Iterator[Clause]:
        for edge in edges:
            if edge.differs:
                yield Clause("2a", (edge.source, edge.target))
        for node in nodes[1:-1]:
            if node in self.below_target:
                yield Clause("2b", (node, self.below_target[node]))

    def _definition_3(self, nodes: Sequence[str], edges: Sequence[Edge]) -> Iterator[Clause]:
        meeting = colliders(edges)
        for node in nodes:
            if node in meeting and node in self.above_target:
                yield Clause("3.1", (node, self.above_target[node]))
        on_path = set(nodes)
        targets = tuple(target for target in self._targets if target not in on_path)
        for node in nodes if self.reading.endpoints else nodes[1:-1]:
            if node not in meeting and (walk := self._joining_walk(node, targets)):
                yield Clause("3.2", walk)
                break
        for end, edge in ((nodes[0], edges[0]), (nodes[-1], edges[-1])):
            if edge.target == end and end in self.above_target:
                yield Clause("3.3", (end, self.above_target[end]))

    def _joining_walk(self, node: str, targets: tuple[str, ...]) -> tuple[str, ...] | None:
        for env, reach in zip(self.reading.graphs, self._from(targets), strict=True):
            if node in reach.variables or node in reach.noises:
                return reach.walk(node, noise=node in reach.noises)[::-1]
            # A walk that rises into Z ends there, and a reach does not record it.
            for edge in self.model.outgoing[node]:
                if edge.target in reach.noises and edge.kind is not ABSENT[env]:
                    return (node, *reach.walk(edge.target, noise=True)[::-1])
        return None

    def _from(self, targets: tuple[str, ...]) -> list[Reach]:
        # One pass serves all targets: a walk that returns to its own target may as well start there.
        if targets not in self._reaches:
            self._reaches[targets] = [
                Reach(self.model.graph(env), targets, self.given) for env in self.reading.graphs
            ]
        return self._reaches[targets]


def colliders(edges: Sequence[Edge]) -> set[str]:
    """The nodes at which two consecutive edges of a path meet head to head."""
    return {before.target for before, after in pairwise(edges) if before.target == after.target}


@functools.lru_cache(maxsize=8)
def _below_targets(model: Model, strict: bool) -> Mapping[str, str]:
    children, targets = model.graph().children, sorted(model.targets)
    if not strict:
        return closure(children, targets)
    above: dict[str, str] = {}
    for target in targets:
        for child in children[target]:
            above.setdefault(child, target)
    return {node: above[start] for node, start in closure(children, above).items()}
