"""Whether some open path counts under Definitions 2 and 3, decided without listing paths.

Reachability alone cannot decide this, since a walk may fetch a changed edge by a detour that no simple path
can make. But an open path has a simple shape. Call Z and its ancestors the basin. Drop the edges out of Z,
and every simple path within the basin is open. A path that leaves the basin runs down to an endpoint, and
passes each mark (whatever makes a path count) on to the nodes below. So a path that counts has a mark

- next to an endpoint, and a breadth-first search completes it; or
- in the basin, on an edge or a collider from which two disjoint routes lead to the two endpoints.

Both take linear time. Only a marked collider, and under strict ancestors a target that is an endpoint's
parent, need a pass of their own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from diffsep.model.parts import ABSENT, Edge
from diffsep.separation.relevance import Relevance

Nodes = tuple[str, ...]
# Writing a path out can cost more than knowing that it exists, so it is put off.
Witness = Callable[[], Nodes]
_State = tuple[str, bool]  # a node, and whether the path points into it
_ROOT = ""  # no node has this name


def open_relevant_path(relevance: Relevance, x: str, y: str) -> Witness | None:
    """A function that gives an open path from x to y which counts, or None if Z diff-separates them."""
    if not relevance.model.targets:
        return None
    region = relevance.model.ancestors([x, y, *sorted(relevance.given)])
    for env in relevance.reading.graphs:
        search = _Search(relevance, x, y, env, region)
        if witness := search.marked_at_an_end() or search.marked_in_the_basin():
            return witness
    return None


class _Search:
    """The search within one graph. Every open path lies in `region`, the ancestors of the query."""

    def __init__(self, relevance: Relevance, x: str, y: str, env: int, region: Mapping[str, str]) -> None:
        self.marks, self.model, self.given = relevance, relevance.model, relevance.given
        self.ends, self.region, self.absent = (x, y), region, ABSENT[env]
        self.basin = self.model.ancestors(sorted(self.given), env)

    def marked_at_an_end(self) -> Witness | None:
        for near, far in (self.ends, self.ends[::-1]):
            for prefix, steps in self._marked_beginnings(near):
                if path := self._complete(prefix, steps, far):
                    return lambda: path if path[0] == self.ends[0] else path[::-1]
        return None

    def marked_in_the_basin(self) -> Witness | None:
        inner = [node for node in self.basin if node not in self.ends]
        edges = [edge for node in self.basin for edge in self._into(node) if self._is_marked(edge)]
        meetings = [node for node in inner if node in self.marks.above_target and len(self._into(node)) > 1]
        if not edges and not meetings:
            return None
        core = self._core(inner)
        for edge in edges:
            if edge.source in core and edge.target in core:
                return lambda: self._through([edge.source, edge.target])
        for node in meetings:
            parents = [edge.source for edge in self._into(node) if edge.source in core]
            if node in core and len(parents) > 1 and node in self._core(inner, collider=node):
                return lambda: self._through(parents, collider=node)
        return None

    def _into(self, node: str) -> list[Edge]:
        """The edges into a node that an open path can use."""
        absent, given = self.absent, self.given
        return [e for e in self.model.incoming[node] if e.kind is not absent and e.source not in given]

    def _out_of(self, node: str) -> list[Edge]:
        if node in self.given:
            return []
        absent, region = self.absent, self.region
        return [e for e in self.model.outgoing[node] if e.kind is not absent and e.target in region]

    def _is_marked(self, edge: Edge) -> bool:
        """Whether every open path through this edge counts."""
        marks, source, target = self.marks, edge.source, edge.target
        if edge.differs or target in (marks.above_target if target in self.ends else marks.below_target):
            return True
        return source not in self.ends and (source in marks.below_target or marks.is_joined(source))

    def _marked_beginnings(self, near: str) -> Iterator[tuple[Nodes, list[_State]]]:
        """Prefixes from an endpoint, each with the next steps after which any open path counts."""
        every = self.marks.reading.endpoints and self.marks.is_joined(near)
        steps = [(edge.source, False) for edge in self._into(near) if every or self._is_marked(edge)]
        steps += [(edge.target, True) for edge in self._out_of(near) if every or self._is_marked(edge)]
        yield (near,), steps
        if self.marks.reading.strict_ancestors:  # a changed edge does not mark its own target
            for edge in self._into(near):
                if (parent := edge.source) not in self.ends and not self._is_marked(edge):
                    yield (near, parent), [(e.source, False) for e in self._into(parent) if e.differs]

    def _complete(self, prefix: Nodes, steps: list[_State], far: str) -> Nodes | None:
        """A shortest open path that goes on from `prefix` by one of `steps`. Being shortest, it is simple."""
        before: dict[_State, _State | None] = dict.fromkeys(steps)
        waiting = list(steps)
        for state in waiting:
            node, pointed_into = state
            if node == far:
                return prefix + tuple(name for name, _ in reversed(list(_chain(before, state))))
            following = [(edge.target, True) for edge in self._out_of(node)]
            if not pointed_into or node in self.basin:
                following += [(edge.source, False) for edge in self._into(node)]
            for step in following:
                if step not in before and step[0] not in prefix:
                    before[step] = state
                    waiting.append(step)
        return None

    def _moves(self, node: str, collider: str | None) -> list[str]:
        """Where a route may go next: either way within the basin, and only down outside it."""
        down = [] if node == collider else [edge.target for edge in self._out_of(node)]
        up = [edge.source for edge in self._into(node)] if node in self.basin else []
        return down + [parent for parent in up if parent != collider]

    @cached_property
    def _gates(self) -> dict[str, str]:
        """For a node outside the basin, the last node that all its routes to the endpoints pass."""
        gates = {end: end for end in self.ends}
        for node in reversed(self.model.order):
            if node in self.region and node not in self.basin and node not in gates:
                below = {gates[edge.target] for edge in self._out_of(node) if edge.target in gates}
                if below:
                    gates[node] = below.pop() if len(below) == 1 else node
        return gates

    def _core(self, inner: Iterable[str], collider: str | None = None) -> set[str]:
        """The nodes of the basin with two disjoint routes to the endpoints, and the gates that they use."""
        links: dict[str, set[str]] = defaultdict(set)
        for node in inner:
            for step in self._moves(node, collider):
                if gate := self._gates.get(step):
                    links[_ROOT].add(gate)
                    links[gate].update((_ROOT, node))
                    links[node].add(gate)
                elif step in self.basin:
                    links[node].add(step)
        return _on_cycles_through_root(links)

    def _through(self, starts: list[str], collider: str | None = None) -> Nodes:
        """The path made of two disjoint routes from `starts` to the endpoints."""
        import networkx as nx

        source, sink = 0, 1
        graph: nx.DiGraph[str | int] = nx.DiGraph([(source, start) for start in starts])
        for node in self.region:
            if node != collider:
                steps = [sink] if node in self.ends else self._moves(node, collider)
                graph.add_edges_from((node, step) for step in steps)
        routes = {route[-2]: route[1:-1] for route in nx.node_disjoint_paths(graph, source, sink, cutoff=2)}
        x, y = self.ends
        return (*reversed(routes[x]), *([collider] if collider else []), *routes[y])


def _chain(before: dict[_State, _State | None], state: _State | None) -> Iterator[_State]:
    while state is not None:
        yield state
        state = before[state]


def _on_cycles_through_root(links: dict[str, set[str]]) -> set[str]:
    """The root's neighbours and its biconnected components, by Hopcroft and Tarjan's low points."""
    depth, low, parent = {_ROOT: 0}, {_ROOT: 0}, {}
    stack = [(_ROOT, iter(links[_ROOT]))]
    while stack:
        node, neighbours = stack[-1]
        for neighbour in neighbours:
            if neighbour not in depth:
                depth[neighbour] = low[neighbour] = len(stack)
                parent[neighbour] = node
                stack.append((neighbour, iter(links[neighbour])))
                break
            low[node] = min(low[node], depth[neighbour])
        else:
            stack.pop()
            if stack:
                low[parent[node]] = min(low[parent[node]], low[node])
    found = set()
    for node, above in parent.items():
        if above == _ROOT or (above in found and low[node] < depth[above]):
            found.add(node)
    return found
