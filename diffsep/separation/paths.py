"""The paths between two variables, each with the clauses that make it count and the nodes that block it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, product

from diffsep.errors import LimitError
from diffsep.model.model import Model
from diffsep.model.network import Given, Query
from diffsep.model.parts import ABSENT, Edge
from diffsep.model.questions import on_any_model
from diffsep.separation.open_paths import open_relevant_path
from diffsep.separation.reading import Reading, ReadingLike
from diffsep.separation.relevance import Clause, Relevance, colliders

MAX_PATHS = 20_000
# Yen's algorithm lists the shortest paths first, at a cost that grows quickly with both numbers.
_MOST_NODES_BY_LENGTH = _MOST_PATHS_BY_LENGTH = 200

_SENTENCES = {
    "non-collider": "non-collider {0} is in Z",
    "collider": "collider {0} has no descendant in Z",
    "absent": "{0} -> {1} is absent",
}


@dataclass(frozen=True)
class Block:
    """The first place at which a path is blocked in one graph.

    Attributes
    ----------
    kind
        "non-collider" (it is in Z), "collider" (it has no descendant in Z) or "absent" (a missing edge).
    nodes
        The node, or the missing edge.
    env
        1 for G1, 2 for G2, and 0 for their union.
    """

    kind: str
    nodes: tuple[str, ...]
    env: int

    def __str__(self) -> str:
        return (f"in G{self.env}, " if self.env else "") + _SENTENCES[self.kind].format(*self.nodes)


@dataclass(frozen=True)
class Path:
    """A simple path in G1 ∪ G2, judged given one conditioning set.

    Attributes
    ----------
    nodes, edges
        In order from x to y.
    clauses
        Why the path counts; empty if it does not.
    blocks
        Where it is blocked, in each graph that the reading asks about; empty if it is open in one of them.
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    clauses: tuple[Clause, ...]
    blocks: tuple[Block, ...]

    @property
    def relevance(self) -> str:
        """One of "diff-relevant", "conditionally diff-relevant" and "irrelevant"."""
        if not self.clauses:
            return "irrelevant"
        return "diff-relevant" if self.clauses[0].name.startswith("2") else "conditionally diff-relevant"

    @property
    def is_open(self) -> bool:
        return not self.blocks

    @property
    def connects(self) -> bool:
        """Whether the path is open and counts, so that Z does not diff-separate its endpoints."""
        return bool(self.clauses) and self.is_open

    def __str__(self) -> str:
        return walk_text(self.nodes, self.edges)

    def __repr__(self) -> str:
        return f"<Path {self}: {self.relevance}, {'open' if self.is_open else 'blocked'}>"


@on_any_model
def paths(model: Model, x: str, y: str, given: Given = (), *, reading: ReadingLike = None) -> Iterator[Path]:
    """Lazily list the simple paths from x to y in G1 ∪ G2, each judged by Definitions 2 to 4.

    The first is a shortest one. However many there are, each next one takes linear time.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    given
        The variables that are conditioned on: one name or several.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    iterator of Path
        Each path with the clauses that make it count and the nodes that block it.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> list(paths(Model.example("figure-2a"), "X", "Y", given="Z"))
    [<Path X -> Z -> Y: diff-relevant, blocked>]
    """
    query = model.query(x, y, given)
    return Judge(model, query, Reading.parse(reading)).paths()


def separates(relevance: Relevance, x: str, y: str) -> bool:
    """Definition 4, for the set and the reading of `relevance`."""
    if relevance.model.shares_order:
        return open_relevant_path(relevance, x, y) is None
    query = Query(x, y, tuple(sorted(relevance.given)))
    return Judge(relevance.model, query, relevance.reading).connecting_path() is None


class Judge:
    """Applies the definitions to the paths of one query."""

    def __init__(self, model: Model, query: Query, reading: Reading) -> None:
        self._model, self._query = model.graphical, query
        self._relevance = Relevance(self._model, query.given, reading)

    def paths(self) -> Iterator[Path]:
        """Where the causal orders differ, two opposite edges can join a pair. Each makes its own path."""
        model = self._model
        for nodes in _simple_paths(model, self._query.x, self._query.y):
            for edges in product(*(_edges_between(model, *step) for step in pairwise(nodes))):
                yield self.path(nodes, edges)

    def path(self, nodes: tuple[str, ...], edges: tuple[Edge, ...] = ()) -> Path:
        edges = edges or edges_along(self._model, nodes)
        blocks = [self._block(nodes, edges, env) for env in self._relevance.reading.graphs]
        blocked = tuple(filter(None, blocks)) if all(blocks) else ()
        return Path(nodes, edges, self._relevance.clauses(nodes, edges), blocked)

    def connecting_path(self) -> Path | None:
        """An open path that counts, or None if there is none."""
        if not self._model.shares_order:  # the fast search needs G1 ∪ G2 to be acyclic
            for count, path in enumerate(self.paths()):
                if path.connects:
                    return path
                if count >= MAX_PATHS:
                    raise LimitError(f"Where the causal orders differ, the limit is {MAX_PATHS:,} paths.")
            return None
        witness = open_relevant_path(self._relevance, self._query.x, self._query.y)
        return self.path(witness()) if witness else None

    def listing(self, most: int) -> tuple[tuple[Path, ...], bool]:
        """At most `most` paths, and whether there are more. If any path connects, the first one does."""
        x, y, _ = self._query
        listed = list(islice(self.paths(), most + 1))
        capped = len(listed) > most
        if capped and len(self._model.nodes) <= _MOST_NODES_BY_LENGTH and most <= _MOST_PATHS_BY_LENGTH:
            listed = list(map(self.path, islice(_shortest_paths(self._model, x, y), most)))
        if capped and not any(path.connects for path in listed) and (witness := self.connecting_path()):
            listed.append(witness)
        listed.sort(key=lambda path: (not path.connects, not path.is_open, len(path.nodes), path.nodes))
        return tuple(listed[:most]), capped

    @cached_property
    def _opened(self) -> dict[int, Mapping[str, str]]:
        graphs = self._relevance.reading.graphs
        return {env: self._model.ancestors(self._query.given, env) for env in graphs}

    def _block(self, nodes: Sequence[str], edges: Sequence[Edge], env: int) -> Block | None:
        for edge in edges:
            if edge.kind is ABSENT[env]:
                return Block("absent", (edge.source, edge.target), env)
        meeting = colliders(edges)
        for node in nodes[1:-1]:
            if node in meeting:
                if node not in self._opened[env]:
                    return Block("collider", (node,), env)
            elif node in self._relevance.given:
                return Block("non-collider", (node,), env)
        return None


def edges_along(model: Model, nodes: Sequence[str], env: int = 0) -> tuple[Edge, ...]:
    """The edges between consecutive nodes of a walk in `model.graph(env)`."""
    return tuple(
        next(edge for edge in _edges_between(model, *step) if edge.kind is not ABSENT[env])
        for step in pairwise(nodes)
    )


def walk_text(nodes: Sequence[str], edges: Sequence[Edge]) -> str:
    """A walk written like `X -> Y <- W`."""
    steps = zip(nodes[1:], edges, strict=True)
    return nodes[0] + "".join(f" {'->' if edge.target == node else '<-'} {node}" for node, edge in steps)


def _edges_between(model: Model, first: str, second: str) -> list[Edge]:
    incoming, outgoing = model.incoming, model.outgoing
    # From the end with fewer edges, so that a hub costs nothing.
    near, far = sorted((first, second), key=lambda node: len(incoming[node]) + len(outgoing[node]))
    return [edge for edge in incoming[near] + outgoing[near] if far in (edge.source, edge.target)]


def _shortest_paths(model: Model, x: str, y: str) -> Iterator[tuple[str, ...]]:
    import networkx as nx

    skeleton: nx.Graph[str] = nx.Graph(sorted((edge.source, edge.target) for edge in model.edges))
    return map(tuple, nx.shortest_simple_paths(skeleton, x, y))


def _neighbours_towards(model: Model, y: str) -> dict[str, list[str]]:
    """The neighbours of every node that is linked to y, those nearest to y first and then by name."""
    parents, children = model.graph()
    neighbours, distance, waiting = {}, {y: 0}, [y]
    for node in waiting:
        neighbours[node] = list(dict.fromkeys([*parents[node], *children[node]]))
        for other in neighbours[node]:
            if other not in distance:
                distance[other] = distance[node] + 1
                waiting.append(other)
        neighbours[node].sort(key=lambda other: (distance[other], other))
    return neighbours


def _simple_paths(model: Model, x: str, y: str) -> Iterator[tuple[str, ...]]:
    """Depth-first search with Johnson's (1975) blocking, so that no dead end is tried twice."""
    neighbours = _neighbours_towards(model, y)
    if x not in neighbours:
        return
    trail, choices, fruitful = {x: None}, [iter(neighbours[x])], [False]
    dead: set[str] = set()
    revives: dict[str, set[str]] = defaultdict(set)
    while choices:
        step = next(choices[-1], None)
        if step == y:
            fruitful[-1] = True
            yield (*trail, y)
        elif step is None:
            node, _ = trail.popitem()
            choices.pop()
            if not fruitful.pop():
                dead.add(node)
                for other in neighbours[node]:
                    revives[other].add(node)
            elif fruitful:
                fruitful[-1] = True
                freed = [node]
                for other in freed:
                    revived = revives.pop(other, set()) & dead
                    dead -= revived
                    freed += revived
        elif step not in trail and step not in dead:
            trail[step] = None
            choices.append(iter(neighbours[step]))
            fruitful.append(False)
