"""Correlated noises: the groups that they form, and the latent nodes that stand for them in a graph."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from diffsep.errors import LimitError, ModelError, listing
from diffsep.graphs.reachability import closure
from diffsep.model.parts import Edge, Node, Parts

if TYPE_CHECKING:
    from diffsep.arrays import Floats

MAX_GROUP = 2_000
_SINGULAR = 1e-12


def noise_factors(
    nodes: Mapping[str, Node], covariances: Sequence[Edge], env: int
) -> Iterator[tuple[list[str], "Floats"]]:
    """Each group of linked noises that has all its numbers, with the Cholesky factor of its correlations."""
    import numpy as np

    touching: dict[str, list[Edge]] = defaultdict(list)
    for edge in covariances:
        for end in (edge.source, edge.target) * edge.is_in(env):
            touching[end].append(edge)
    links = {name: [end for e in edges for end in (e.source, e.target)] for name, edges in touching.items()}
    for start in sorted(links):
        if start not in touching:
            continue
        names = sorted(closure(links, [start]))
        edges = {edge for name in names for edge in touching.pop(name)}
        if len(names) > MAX_GROUP:
            raise LimitError(f"<-> links {len(names):,} nodes, which is past the limit of {MAX_GROUP:,}.")
        place, matrix, is_whole = {name: index for index, name in enumerate(names)}, np.eye(len(names)), True
        for edge in edges:
            match edge.coefficient(env), nodes[edge.source].noise(env), nodes[edge.target].noise(env):
                case Fraction() as shared, Fraction() as first, Fraction() as second:
                    size = float(min(shared**2 / (first * second), Fraction(1))) ** 0.5
                    if size == 1:
                        raise _impossible([edge.source, edge.target], env)
                    u, v = place[edge.source], place[edge.target]
                    matrix[u, v] = matrix[v, u] = size if shared > 0 else -size
                case _:
                    is_whole = False
        if is_whole:
            if np.linalg.eigvalsh(matrix)[0] < _SINGULAR:
                raise _impossible(names, env)
            yield names, np.linalg.cholesky(matrix).astype(float)


def _impossible(names: list[str], env: int) -> ModelError:
    return ModelError(
        f"In environment {env}, the covariances among the noises of {listing(names)} are too large for their "
        "variances: the matrix is not positive definite."
    )


def with_stand_ins(nodes: Mapping[str, Node], edges: Sequence[Edge], covariances: Sequence[Edge]) -> Parts:
    """The graph with a latent parent of both ends for each covariance. Its arrows have the same kind."""
    extended, arrows = dict(nodes), list(edges)
    for edge in covariances:
        name = stand_in_name(edge, extended)
        extended[name] = Node(name, latent=True)
        arrows += [Edge(name, end, edge.kind) for end in (edge.source, edge.target)]
    return list(extended.values()), arrows


def stand_in_name(edge: Edge, taken: Container[str]) -> str:
    name = f"U_{edge.source}_{edge.target}"
    while name in taken:
        name += "_"
    return name
