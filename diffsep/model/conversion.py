"""Models from networkx graphs and from matrices, and back to networkx."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from diffsep.errors import ModelError
from diffsep.model.parts import SETTINGS, Parts, Value, edge_between, exact, node_with, number_or_name

if TYPE_CHECKING:
    import networkx as nx

    from diffsep.model.model import Model


def parts_from_networkx(first: Any, second: Any) -> Parts:
    graphs = (first, second)
    if not all(hasattr(g, "is_directed") and g.is_directed() and not g.is_multigraph() for g in graphs):
        raise ModelError("Both graphs must be networkx DiGraphs.")
    nodes = []
    for name in dict.fromkeys([*first, *second]):
        # A node that one graph lacks is isolated there, with the same noise.
        data = [graph.nodes[name] for graph in graphs if name in graph]
        node = node_with(
            str(name), _number(data[0], "noise"), _number(data[-1], "noise"), changed=_flag(data, "changed")
        )
        settings: dict[str, Any] = {
            key: (exact(data[0].get(key, default[0])), exact(data[-1].get(key, default[1])))
            for key, default in SETTINGS.items()
        }
        nodes.append(replace(node, latent=_flag(data, "latent"), **settings))
    edges = []
    for pair in dict.fromkeys([*first.edges, *second.edges]):
        data = [graph.edges.get(pair, {"weight": 0}) for graph in graphs]
        betas = [_number(attributes, "weight") for attributes in data]
        edges.append(
            edge_between(str(pair[0]), str(pair[1]), betas[0], betas[1], changed=_flag(data, "changed"))
        )
    return nodes, [edge for edge in edges if edge is not None]


def _number(attributes: dict[str, Any], key: str) -> Value:
    return None if attributes.get(key) is None else number_or_name(attributes[key])


def _flag(data: list[dict[str, Any]], key: str) -> bool:
    return any(attributes.get(key) for attributes in data)


def parts_from_matrices(
    first: ArrayLike, second: ArrayLike, noise: ArrayLike, noise2: ArrayLike, names: Sequence[str] | None
) -> Parts:
    if labels := list(getattr(first, "columns", ())):
        first, second = (_by_label(matrix, labels) for matrix in (first, second))
        if names is None and labels != list(range(len(labels))):
            names = labels
    one, two = np.asarray(first), np.asarray(second)
    if one.ndim != 2 or one.shape[0] != one.shape[1] or one.shape != two.shape:
        raise ModelError(f"Both matrices must be square and of one size, not {one.shape} and {two.shape}.")
    size = len(one)
    names = [f"X{index}" for index in range(size)] if names is None else [str(name) for name in names]
    if len(names) != size or any(np.shape(variances) not in ((), (size,)) for variances in (noise, noise2)):
        raise ModelError(f"The matrices have {size} variables, so give {size} names and noise variances.")
    variances = zip(names, np.broadcast_to(noise, size), np.broadcast_to(noise2, size), strict=True)
    nodes = [node_with(name, exact(before), exact(after)) for name, before, after in variances]
    edges = [
        edge_between(names[source], names[target], exact(one[target, source]), exact(two[target, source]))
        for target, source in np.argwhere((one != 0) | (two != 0))
    ]
    return nodes, [edge for edge in edges if edge is not None]


def _by_label(matrix: Any, labels: list[Any]) -> Any:
    if not hasattr(matrix, "loc"):
        return matrix
    if list(matrix.index) == list(range(len(matrix))) and len(matrix) == matrix.shape[1]:
        matrix = matrix.set_axis(matrix.columns)  # rows with no labels follow the columns
    if not set(matrix.index) == set(matrix.columns) == set(labels):
        raise ModelError("The rows and the columns of both matrices must have the same labels.")
    return matrix.loc[labels, labels]


def to_networkx(model: "Model", env: int) -> "nx.DiGraph[str]":
    import networkx as nx

    if model.covariances:
        raise ModelError("A DiGraph cannot hold <->. Write a latent node in its place.")
    graph: nx.DiGraph[str] = nx.DiGraph()
    for name, node in model.nodes.items():
        graph.add_node(name, latent=node.latent, changed=node.noise_changed)
        if (variance := node.variances[env - 1]) is not None:
            graph.nodes[name]["noise"] = variance
        for key, default in SETTINGS.items():
            if (numbers := getattr(node, key)) != default:
                graph.nodes[name][key] = numbers[env - 1]
    for edge in model.edges:
        if edge.is_in(env):
            graph.add_edge(edge.source, edge.target, changed=edge.differs)
            if (beta := edge.betas[env - 1]) is not None:
                graph.edges[edge.source, edge.target]["weight"] = beta
    return graph
