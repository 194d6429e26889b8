"""Definitions 2 to 4 and the invariance criterion, restated for a whole batch of structures.

Nodes are positions, and a conditioning set is an integer with a bit for each node. Most edges point from
their smaller end to their larger, which makes the loops short. Tests tie all of this to the public functions.
"""

from functools import cache
from itertools import permutations, product

from diffsep.claims.facts.bits import Bits, union
from diffsep.separation.reading import Reading

Adjacency = list[list[Bits]]
Marks = tuple[list[Bits], list[Bits], list[tuple[Bits, Bits]]]  # as a collider, a non-collider, an end


class Graph:
    """One directed graph in each structure. `edges[u][v]` holds the structures that have u -> v."""

    def __init__(self, edges: Adjacency, everyone: Bits) -> None:
        self.edges, self.everyone, self.nodes = edges, everyone, range(len(edges))
        self.children = [[(v, edges[u][v]) for v in self.nodes if edges[u][v]] for u in self.nodes]
        self.parents = [[(u, edges[u][v]) for u in self.nodes if edges[u][v]] for v in self.nodes]
        self._is_ordered = all(u < v for u in self.nodes for v, _ in self.children[u])
        # reaches[u][v]: v is a descendant of u, or u itself
        self.reaches = [[everyone if u == v else edges[u][v] for v in self.nodes] for u in self.nodes]
        for via, u, v in permutations(self.nodes, 3):
            if self.reaches[u][via] and self.reaches[via][v]:
                self.reaches[u][v] |= self.reaches[u][via] & self.reaches[via][v]
        self._connected: dict[tuple[int, int], tuple[list[Bits], list[Bits]]] = {}

    def connected(self, start: int, given: int) -> tuple[list[Bits], list[Bits]]:
        """For each node, where it is d-connected to `start`, and where its noise is."""
        if (start, given) not in self._connected:
            variables = [self.everyone if node == start else 0 for node in self.nodes]
            noises, before = variables.copy(), None
            # Bayes-Ball: up to the parents, and then down to the children.
            while before != (before := noises + ([] if self._is_ordered else variables)):
                for u in reversed(self.nodes):
                    if not given >> u & 1:
                        noises[u] |= union(noises[v] & edge for v, edge in self.children[u])
                        variables[u] |= noises[u]
                for v in self.nodes:
                    arriving = union(variables[u] & edge for u, edge in self.parents[v] if variables[u])
                    (noises if given >> v & 1 else variables)[v] |= arriving
            self._connected[start, given] = variables, noises
        return self._connected[start, given]

    def adjusts(self, cause: int, outcome: int, given: int) -> Bits:
        """The adjustment criterion."""
        first_steps = [edge & self.reaches[child][outcome] for child, edge in enumerate(self.edges[cause])]
        forbidden = union(
            step & self.reaches[v][z] for v, step in enumerate(first_steps) for z in members(given)
        )
        edges = self.edges.copy()
        edges[cause] = [edge ^ step for edge, step in zip(edges[cause], first_steps, strict=True)]
        return self.everyone ^ (forbidden | Graph(edges, self.everyone).connected(cause, given)[0][outcome])


class GraphFacts:
    """The graphs of a batch. `differs[u][v]` holds the edges of D, and `differs[v][v]` the changed noises."""

    def __init__(
        self, first: Adjacency, second: Adjacency, differs: Adjacency, everyone: Bits, reading: Reading
    ) -> None:
        self.differs, self.everyone, self.reading = differs, everyone, reading
        self.environments = Graph(first, everyone), Graph(second, everyone)
        either = [[a | b for a, b in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)]
        self.union = Graph(either, everyone)
        self.nodes = self.union.nodes
        self.targets = [union(differs[u][v] for u in self.nodes if u != v) for v in self.nodes]
        self._path_graphs = self.environments if reading.per_environment else (self.union,)
        # Definition 2: an inner node has a target among its ancestors.
        below = [union(self.targets[u] & self.union.reaches[u][v] for u in self.nodes) for v in self.nodes]
        strictly = [union(below[u] & edge for u, edge in self.union.parents[v]) for v in self.nodes]
        self._below_target = strictly if reading.strict_ancestors else below
        self._unseparated: dict[tuple[int, int], list[Bits]] = {}
        self._marked: dict[int, Marks] = {}
        self._joined: dict[int, list[Bits]] = {}
        self._fed: dict[tuple[Graph, int, int], list[Bits]] = {}

    def diff_separated(self, x: int, y: int, given: int) -> Bits:
        """Definition 4."""
        if (x, given) not in self._unseparated:
            reached = [self._relevant_paths(graph, x, given) for graph in self._path_graphs]
            self._unseparated[x, given] = [union(bits) for bits in zip(*reached, strict=True)]
        return self.everyone ^ self._unseparated[x, given][y]

    def invariant(self, response: int, regressor: int, given: int) -> Bits:
        """The criterion: the coefficient depends on no changed edge or noise, in either graph."""
        left, right = (regressor, given), (response, given | 1 << regressor)
        depends = 0
        for graph in self.environments:
            depends |= self._edge_term(graph, left, right) | self._noise_term(graph, left, right)
        return self.everyone ^ depends

    def _relevant_paths(self, graph: Graph, start: int, given: int) -> list[Bits]:
        """For each node, where a path from `start` is active, and diff-relevant or conditionally so.

        Each clause looks at one edge or node of the path. So paths that have the same nodes and end alike are
        extended together, as the structures in which one is active, and those in which one is relevant too.
        """
        opened = [union(row[z] for z in members(given)) for row in graph.reaches]
        as_collider, as_non_collider, as_end = self._marks(given)
        steps = [
            [(u, edge, True, self.differs[u][v]) for u, edge in graph.parents[v]]
            + [(w, edge, False, self.differs[v][w]) for w, edge in graph.children[v]]
            for v in self.nodes
        ]
        found = [0] * len(self.nodes)
        paths = {(1 << start, start, False): (self.everyone, 0)}  # by nodes, last node, and whether entered
        while paths:
            longer: dict[tuple[int, int, bool], tuple[Bits, Bits]] = {}
            for (visited, last, entered), (active, relevant) in paths.items():
                found[last] |= relevant | active & as_end[last][entered]
                for node, edge, upwards, changed in steps[last]:
                    collider = entered and upwards
                    if visited >> node & 1 or (given >> last & 1 and not collider):
                        continue
                    if step := active & edge & opened[last] if collider else active & edge:
                        inner = as_collider[last] if collider else as_non_collider[last]
                        here = as_end[last][upwards] if last == start else inner
                        key = visited | 1 << node, node, not upwards
                        old = longer.get(key, (0, 0))
                        longer[key] = (
                            old[0] | step,
                            old[1] | step & (relevant | here | changed),
                        )
            paths = longer
        return found

    def _marks(self, given: int) -> Marks:
        """What makes a path relevant at each node, by its role. An end is left by a tail, or entered."""
        if given not in self._marked:
            joined = [self._clause_2(v, given) if self.reading.endpoints else 0 for v in self.nodes]
            self._marked[given] = (
                [self._below_target[v] | self._clause_1(v, given) for v in self.nodes],
                [self._below_target[v] | self._clause_2(v, given) for v in self.nodes],
                [(joined[v], joined[v] | self._clause_3(v, given)) for v in self.nodes],
            )
        return self._marked[given]

    def _clause_1(self, collider: int, given: int) -> Bits:
        """The collider has a descendant that is a target in the set."""
        return self._above_target(collider, given)

    def _clause_2(self, non_collider: int, given: int) -> Bits:
        """An active path joins the non-collider to a target in the set.

        The target should be off the path, but on an active path it would be a collider that meets clause 1.
        """
        if given not in self._joined:
            joined = self._joined[given] = [0] * len(self.nodes)
            for z, graph in product(members(given), self._path_graphs):
                for node, connected in enumerate(graph.connected(z, given ^ 1 << z)[0]):
                    joined[node] |= connected & self.targets[z]
        return self._joined[given][non_collider]

    def _clause_3(self, endpoint: int, given: int) -> Bits:
        """The endpoint, which the path points into, has a descendant that is a target in the set."""
        return self._above_target(endpoint, given)

    def _above_target(self, node: int, given: int) -> Bits:
        return union(self.union.reaches[node][z] & self.targets[z] for z in members(given))

    def _edge_term(self, graph: Graph, left: tuple[int, int], right: tuple[int, int]) -> Bits:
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
                union(connected[u] & edge & self.differs[u][v] for u, edge in graph.parents[v])
                for v in self.nodes
            ]
        return self._fed[graph, start, given]


@cache
def members(given: int) -> tuple[int, ...]:
    return tuple(node for node in range(given.bit_length()) if given >> node & 1)
