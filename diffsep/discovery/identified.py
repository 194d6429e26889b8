"""What two covariance matrices identify, as a `DifferenceGraph`."""

import sys
from dataclasses import replace
from fractions import Fraction

from diffsep.discovery.assembly import empty_graph
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import counted
from diffsep.identification.orders import Orders
from diffsep.model.model import Model
from diffsep.model.parts import Edge
from diffsep.model.questions import on_any_model
from diffsep.notices import Notice


@on_any_model
def identify(model: Model) -> DifferenceGraph:
    """The part of the difference graph D that the two environments' covariance matrices determine.

    No method that sees only those matrices can know more. The answer is exact for almost all numbers, so it
    reads the model's graphs and not its numbers.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.

    Returns
    -------
    DifferenceGraph
        Every edge of D. It is undirected if an equivalent model reverses it, which
        `equivalents(model, reversing=(source, target), limit=1)` then gives.

    Raises
    ------
    ModelError
        If the model has latent nodes, correlated noises or two causal orders.
    LimitError
        If hundreds of densely joined nodes have all their edges and noises changed.

    Examples
    --------
    >>> identify("X -> Y [changed]").directed
    {('X', 'Y')}
    >>> identify("X -> Y [changed]; {X Y} [changed]").undirected
    {('X', 'Y')}
    """
    opened = Orders(model).open_arrows()
    changed = sorted((edge for edge in model.edges if edge.differs), key=lambda e: (e.source, e.target))
    evidence = tuple(_evidence(model, edge, (edge.source, edge.target) not in opened) for edge in changed)
    notices = []
    if opened:
        message = (
            f"The direction is open for {counted(opened, 'edge')}: each is reversed in some model that has "
            "the same two covariance matrices and as few parameters."
        )
        notices.append(
            Notice("open-arrow", message, tuple(sorted({end for arrow in opened for end in arrow})))
        )
    if model.states_values:
        message = "These directions hold for almost all numbers."
        notices.append(Notice("generic", message))
    graph = empty_graph(model, Knowledge(), {"method": "identify"})
    return replace(graph, evidence=evidence, notices=tuple(notices))


def _evidence(model: Model, edge: Edge, directed: bool) -> Evidence:
    """The direct effects, which are slopes given the target's other parents."""
    given = tuple(sorted(set(model.graph().parents[edge.target]) - {edge.source}))
    match edge.coefficient(1), edge.coefficient(2):
        case Fraction() as first, Fraction() as second if abs(first) + abs(second) < sys.float_info.max:
            numbers = float(first), float(second), float(second - first)
            return Evidence(edge.source, edge.target, directed, *numbers, given=given)
    return Evidence(edge.source, edge.target, directed, given=given)
