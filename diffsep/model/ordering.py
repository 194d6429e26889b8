"""The causal orders of a model's two environments."""

import graphlib
from collections.abc import Callable, Sequence
from itertools import pairwise

from diffsep.errors import ModelError
from diffsep.graphs.reachability import Dag
from diffsep.model.parts import Edge

Order = tuple[str, ...]


def causal_orders(graph: Callable[[int], Dag], edges: Sequence[Edge]) -> tuple[Order, Order]:
    """One order for each environment. It is the same object twice if one order suits both."""
    try:
        shared = _sorted(graph(0))
    except graphlib.CycleError:
        return _own_order(graph(1), edges, 1), _own_order(graph(2), edges, 2)
    return shared, shared


def _sorted(graph: Dag) -> Order:
    return tuple(graphlib.TopologicalSorter(graph.parents).static_order())


def _own_order(graph: Dag, edges: Sequence[Edge], env: int) -> Order:
    try:
        return _sorted(graph)
    except graphlib.CycleError as error:
        cycle = error.args[1]
        steps = set(pairwise(cycle))
        line = max(edge.line or 0 for edge in edges if (edge.source, edge.target) in steps)
        place = f"Line {line}: " if line else ""
        raise ModelError(f"{place}{' -> '.join(cycle[:20])} is a cycle in G{env}.") from None
