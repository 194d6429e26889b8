"""Definitions 2 to 4 word for word: list every simple path, and look at each. Slow, and plainly right."""

from itertools import combinations, pairwise, product

from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node
from diffsep.separation.reading import Reading


def structures(size):
    """Every labelled graph on `size` ordered nodes, named A, B, ..."""
    names = "ABCDEFGH"[:size]
    pairs = list(combinations(names, 2))
    for kinds in product([None, *Kind], repeat=len(pairs)):
        edges = [Edge(*pair, kind) for pair, kind in zip(pairs, kinds, strict=True) if kind]
        yield Model(map(Node, names), edges)


def subsets(model, x, y):
    """Every conditioning set for a pair, by size and then by name."""
    others = sorted(set(model.variables) - {x, y})
    return [given for size in range(len(others) + 1) for given in combinations(others, size)]


def arrows(model, env=None):
    """The edges of G1, of G2, or with no `env` of their union."""
    return {(edge.source, edge.target) for edge in model.edges if env is None or edge.is_in(env)}


def descendants(graph, node):
    """The node and all below it."""
    return {node}.union(*(descendants(graph, child) for parent, child in graph if parent == node))


def simple_paths(graph, x, y, avoided=()):
    if x == y:
        return [(y,)]
    steps = {a if b == x else b for a, b in graph if x in (a, b)} - set(avoided)
    return [(x, *rest) for step in sorted(steps) for rest in simple_paths(graph, step, y, (*avoided, x))]


def colliders(graph, path):
    triples = zip(path, path[1:], path[2:], strict=False)
    return {node for before, node, after in triples if (before, node) in graph and (after, node) in graph}


def is_active_in(graph, path, given):
    if not all((a, b) in graph or (b, a) in graph for a, b in pairwise(path)):
        return False
    meeting = colliders(graph, path)
    return all(
        descendants(graph, node) & set(given) if node in meeting else node not in given for node in path[1:-1]
    )


def is_active(model, path, given, reading):
    envs = (1, 2) if reading.per_environment else (None,)
    return any(is_active_in(arrows(model, env), path, given) for env in envs)


def clauses(model, path, given, reading):
    """The names of the clauses that hold: "2a" and "2b", or failing those "3.1", "3.2" and "3.3"."""
    union = arrows(model)
    changed = {(edge.source, edge.target) for edge in model.edges if edge.kind is not Kind.SAME}
    targets = {target for _, target in changed}
    found = set()
    if any((a, b) in changed or (b, a) in changed for a, b in pairwise(path)):
        found.add("2a")
    for node, target in product(path[1:-1], targets):
        if node in descendants(union, target) and not (reading.strict_ancestors and node == target):
            found.add("2b")
    if found:
        return found

    in_z = targets & set(given)
    meeting = colliders(union, path)
    if any(descendants(union, node) & in_z for node in meeting):
        found.add("3.1")
    non_colliders = set(path if reading.endpoints else path[1:-1]) - meeting
    for node, z in product(non_colliders, in_z - set(path)):
        if any(is_active(model, join, set(given) - {z}, reading) for join in simple_paths(union, node, z)):
            found.add("3.2")
    for end, neighbour in ((path[0], path[1]), (path[-1], path[-2])):
        if (neighbour, end) in union and descendants(union, end) & in_z:
            found.add("3.3")
    return found


def is_diff_separated(model, x, y, given=(), *, reading=None):
    reading = Reading.parse(reading)
    return not any(
        is_active(model, path, given, reading) and clauses(model, path, given, reading)
        for path in simple_paths(arrows(model), x, y)
    )
