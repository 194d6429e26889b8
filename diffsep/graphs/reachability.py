"""Which partial covariances can differ from zero: d-connection, in linear time.

One pass of Shachter's Bayes-Ball (1998) finds both the variables and the noises that are d-connected to a
source.
"""

from collections import deque
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Dag(NamedTuple):
    """A directed acyclic graph. Both mappings have every node as a key."""

    parents: Mapping[str, Sequence[str]]
    children: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, nodes: Iterable[str], arrows: Iterable[tuple[str, str]]) -> "Dag":
        parents: dict[str, list[str]] = {node: [] for node in nodes}
        children: dict[str, list[str]] = {node: [] for node in parents}
        for source, target in arrows:
            parents[target].append(source)
            children[source].append(target)
        return cls(parents, children)


class Reach:
    """What is d-connected to `sources` given `given`, in one graph. A source may itself be in `given`.

    Attributes
    ----------
    variables
        The connected variables: the sources included, the rest of `given` excluded.
    noises
        The nodes whose noise is connected. Members of `given` can be among them.

    Both map a node to the one before it on a connecting walk. `within` must be closed under parents, and
    spares the search everything below it.
    """

    def __init__(
        self, graph: Dag, sources: Iterable[str], given: Container[str], within: Container[str] | None = None
    ) -> None:
        self._given = given
        noises: dict[str, str | None] = dict.fromkeys(sources)
        variables = dict(noises)
        self.noises, self.variables = noises, variables
        parents, children = graph
        within = parents if within is None else within
        rising, falling = deque(noises), deque(noises)
        while rising or falling:
            if rising:
                node = rising.popleft()
                for parent in parents[node]:
                    if parent not in noises and parent not in given:
                        noises[parent] = node
                        rising.append(parent)
                        if parent not in variables:
                            variables[parent] = parent  # the walk turns here, from rising to falling
                            falling.append(parent)
            if falling:
                node = falling.popleft()
                for child in children[node]:
                    if child in variables or child not in within:
                        continue
                    if child not in given:
                        variables[child] = node
                        falling.append(child)
                    elif child not in noises:
                        noises[child] = node
                        rising.append(child)

    def walk(self, node: str, *, noise: bool = False) -> tuple[str, ...]:
        """A walk from a source to `node`, or to its noise, whose colliders are just its nodes in `given`."""
        nodes = [node]
        while (before := (self.noises if noise else self.variables)[node]) is not None:
            if before == node:
                noise = True
            else:
                noise = noise and node not in self._given
                nodes.append(before)
                node = before
        return tuple(reversed(nodes))


def closure(links: Mapping[Node, Iterable[Node]], starts: Iterable[Node]) -> dict[Node, Node]:
    """The starts and all that the links lead to from them, each with its nearest start.

    A graph's `parents` give ancestors, and its `children` descendants.
    """
    found = {start: start for start in starts}
    waiting = list(found)
    for node in waiting:
        for linked in links.get(node, ()):
            if linked not in found:
                found[linked] = found[node]
                waiting.append(linked)
    return found
