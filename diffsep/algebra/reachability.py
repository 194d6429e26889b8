"""Which partial covariances can differ from zero: d-connection, in linear time.

One pass of Shachter's Bayes-Ball (1998) finds both the variables and the noises that are d-connected to a
source. Graphs are numbered like environments, with 0 for G1 ∪ G2.
"""

from collections import deque
from collections.abc import Container, Iterable

from diffsep.model.model import Model
from diffsep.model.parts import Kind

# The kind of edge that each graph lacks.
ABSENT = (None, Kind.ONLY_2, Kind.ONLY_1)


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
        self,
        model: Model,
        sources: Iterable[str],
        given: Container[str],
        env: int,
        within: Container[str] | None = None,
    ) -> None:
        self._given = given
        noises: dict[str, str | None] = dict.fromkeys(sources)
        variables = dict(noises)
        self.noises, self.variables = noises, variables
        incoming, outgoing, absent = model.incoming, model.outgoing, ABSENT[env]
        within = model.nodes if within is None else within
        rising, falling = deque(noises), deque(noises)
        while rising or falling:
            if rising:
                node = rising.popleft()
                for edge in incoming[node]:
                    parent = edge.source
                    if parent not in noises and parent not in given and edge.kind is not absent:
                        noises[parent] = node
                        rising.append(parent)
                        if parent not in variables:
                            variables[parent] = parent  # the walk turns here, from rising to falling
                            falling.append(parent)
            if falling:
                node = falling.popleft()
                for edge in outgoing[node]:
                    child = edge.target
                    if child in variables or child not in within or edge.kind is absent:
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


def ancestors_in(model: Model, names: Iterable[str], env: int) -> dict[str, str]:
    """The named nodes and their ancestors in one graph, each with the nearest named node at or below it."""
    found = {name: name for name in names}
    waiting, absent = list(found), ABSENT[env]
    for node in waiting:
        for edge in model.incoming[node]:
            if edge.source not in found and edge.kind is not absent:
                found[edge.source] = found[node]
                waiting.append(edge.source)
    return found
