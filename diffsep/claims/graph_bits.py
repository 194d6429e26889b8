"""Definitions 2 to 4 and the invariance criterion, restated for a whole batch of structures.

Nodes are positions in the causal order, and a conditioning set is an integer with a bit for each node. An
edge points from its smaller end to its larger, so a sequence of nodes fixes its own colliders, and only
whether the path exists and is active varies between structures. Tests tie this to the public functions.
"""

from collections.abc import Iterator
from functools import cache

from diffsep.claims.bits import Bits, union
from diffsep.separation.reading import Reading

Path = tuple[int, ...]
Table = list[list[Bits]]


class Graph:
    """One DAG in each structure. The symmetric `edges[u][v]` holds the structures that join u and v."""

    def __init__(self, edges: Table, everyone: Bits) -> None:
        self.edges, self.everyone, self.nodes = edges, everyone, range(len(edges))
        # reaches[u][v]: v is a descendant of u, or u itself
        self.reaches = [[everyone if u == v else 0 for v in self.nodes] for u in self.nodes]
        for u in self.nodes:
            for v in self.nodes[u + 1 :]:
                self.reaches[u][v] = union(self.reaches[u][w] & edges[w][v] for w in range(u, v))
        self._opened: dict[int, list[Bits]] = {}
        self._connected: dict[tuple[int, int], tuple[list[Bits], list[Bits]]] = {}

    def opened(self, given: int) -> list[Bits]:
        """For each node, where it has a descendant in `given`."""
        if given not in self._opened:
            self._opened[given] = [union(row[z] for z in members(given)) for row in self.reaches]
        return self._opened[given]

    def active_paths(self, start: int, given: int) -> Iterator[tuple[Path, Bits]]:
        """Each path from `start`, with the structures in which it exists and no inner node blocks it."""
        opened = self.opened(given)
        waiting: list[tuple[Path, Bits]] = [((start,), self.everyone)]
        while waiting:
            path, active = waiting.pop()
            last = path[-1]
            for node in self.nodes:
                collider = len(path) > 1 and path[-2] < last > node
                if node in path or (given >> last & 1 and not collider):
                    continue
                longer = active & self.edges[last][node]
                if longer := longer & opened[last] if collider else longer:
                    waiting.append(((*path, node), longer))
                    yield waiting[-1]

    def connected(self, start: int, given: int) -> tuple[list[Bits], list[Bits]]:
        """For each node, where it is d-connected to `start`, and where its noise is."""
        if (start, given) not in self._connected:
            heads, tails = [0] * len(self.nodes), [0] * len(self.nodes)
            tails[start] = self.everyone
            for path, active in self.active_paths(start, given):
                (heads if path[-2] < path[-1] else tails)[path[-1]] |= active
            variables, noises = [], []
            for node, opened in enumerate(self.opened(given)):
                variables.append(0 if given >> node & 1 else heads[node] | tails[node])
                noises.append(heads[node] & opened | (0 if given >> node & 1 else tails[node]))
            self._connected[start, given] = variables, noises
        return self._connected[start, given]


class GraphFacts:
    """The graphs of a batch. `differs[u][v]` holds the edges of D, and `differs[v][v]` the changed noises."""

    def __init__(self, first: Table, second: Table, differs: Table, everyone: Bits, reading: Reading) -> None:
        self.differs, self.everyone, self.reading = differs, everyone, reading
        self.environments = Graph(first, everyone), Graph(second, everyone)
        either = [[a | b for a, b in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)]
        self.union = Graph(either, everyone)
        self.nodes = self.union.nodes
        self.targets = [union(differs[v][:v]) for v in self.nodes]
        self._path_graphs = self.environments if reading.per_environment else (self.union,)
        self._below_target = [
            union(
                self.targets[u] & self.union.reaches[u][v] for u in range(v + (not reading.strict_ancestors))
            )
            for v in self.nodes
        ]
        self._unseparated: dict[tuple[int, int], list[Bits]] = {}
        self._relevant: dict[Path, Bits] = {}
        self._above: dict[int, list[Bits]] = {}
        self._joined: dict[tuple[int, int], list[Bits]] = {}
        self._fed: dict[tuple[Graph, int, int], list[Bits]] = {}

    def diff_separated(self, x: int, y: int, given: int) -> Bits:
        """Definition 4."""
        if (x, given) not in self._unseparated:
            unseparated = self._unseparated[x, given] = [0] * len(self.nodes)
            for graph in self._path_graphs:
                for path, active in graph.active_paths(x, given):
                    if not given >> path[-1] & 1:
                        clauses = self._clause_1(path, given) | self._clause_2(path, given)
                        relevant = self._diff_relevant(path) | clauses | self._clause_3(path, given)
                        unseparated[path[-1]] |= active & relevant
        return self.everyone ^ self._unseparated[x, given][y]

    def invariant(self, response: int, regressor: int, given: int) -> Bits:
        """The criterion: the coefficient depends on no changed edge or noise, in either graph."""
        left, right = (regressor, given), (response, given | 1 << regressor)
        depends = 0
        for graph in self.environments:
            depends |= self._first_term(graph, left, right) | self._second_term(graph, left, right)
            depends |= self._noise_term(graph, left, right)
        return self.everyone ^ depends

    def _diff_relevant(self, path: Path) -> Bits:
        """Definition 2: an edge of D, or an inner node with a target among its ancestors."""
        if path not in self._relevant:
            before = self._diff_relevant(path[:-1]) | self._below_target[path[-2]] if len(path) > 2 else 0
            self._relevant[path] = before | self.differs[path[-2]][path[-1]]
        return self._relevant[path]

    def _clause_1(self, path: Path, given: int) -> Bits:
        """A collider has a descendant that is a target in the set."""
        return union(self._above_target(given)[node] for node in _colliders(path))

    def _clause_2(self, path: Path, given: int) -> Bits:
        """An active path joins a non-collider to a target in the set that is off the path."""
        nodes = [n for n in (path if self.reading.endpoints else path[1:-1]) if n not in _colliders(path)]
        return union(self._joined_to(z, given)[n] for z in members(given) if z not in path for n in nodes)

    def _clause_3(self, path: Path, given: int) -> Bits:
        """The path points into an endpoint that has a descendant that is a target in the set."""
        ends = ((path[0], path[1]), (path[-1], path[-2]))
        return union(self._above_target(given)[end] for end, neighbour in ends if neighbour < end)

    def _above_target(self, given: int) -> list[Bits]:
        if given not in self._above:
            rows = self.union.reaches
            self._above[given] = [union(row[z] & self.targets[z] for z in members(given)) for row in rows]
        return self._above[given]

    def _joined_to(self, z: int, given: int) -> list[Bits]:
        if (z, given) not in self._joined:
            joined = [graph.connected(z, given ^ 1 << z)[0] for graph in self._path_graphs]
            self._joined[z, given] = [self.targets[z] & union(bits) for bits in zip(*joined, strict=True)]
        return self._joined[z, given]

    def _first_term(self, graph: Graph, left: tuple[int, int], right: tuple[int, int]) -> Bits:
        """A changed edge u -> v has v in N(X|Z) and u in A(Y|Z,X)."""
        return union(
            a & b for a, b in zip(graph.connected(*left)[1], self._fed_by(graph, *right), strict=True)
        )

    def _second_term(self, graph: Graph, left: tuple[int, int], right: tuple[int, int]) -> Bits:
        """A changed edge u -> v has v in N(Y|Z,X) and u in A(X|Z)."""
        return union(
            a & b for a, b in zip(graph.connected(*right)[1], self._fed_by(graph, *left), strict=True)
        )

    def _noise_term(self, graph: Graph, left: tuple[int, int], right: tuple[int, int]) -> Bits:
        """A node with a changed noise is in both N(X|Z) and N(Y|Z,X)."""
        first, second = graph.connected(*left)[1], graph.connected(*right)[1]
        return union(self.differs[v][v] & first[v] & second[v] for v in self.nodes)

    def _fed_by(self, graph: Graph, start: int, given: int) -> list[Bits]:
        """For each node, where this graph has a changed edge into it from a node d-connected to `start`."""
        if (graph, start, given) not in self._fed:
            connected = graph.connected(start, given)[0]
            self._fed[graph, start, given] = [
                union(connected[u] & graph.edges[u][v] & self.differs[u][v] for u in range(v))
                for v in self.nodes
            ]
        return self._fed[graph, start, given]


@cache
def members(given: int) -> tuple[int, ...]:
    return tuple(node for node in range(given.bit_length()) if given >> node & 1)


def _colliders(path: Path) -> list[int]:
    return [
        node for before, node, after in zip(path, path[1:], path[2:], strict=False) if before < node > after
    ]
