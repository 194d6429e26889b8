"""The models that two covariance matrices cannot tell apart."""

from dataclasses import replace
from fractions import Fraction
from itertools import islice, starmap
from typing import Any

import flint

from diffsep.algebra.oracle import ExactOracle
from diffsep.errors import LimitError, ModelError, OptionError, require_whole
from diffsep.identification.orders import Arrows, Orders
from diffsep.model.model import Model
from diffsep.model.parts import Edge, edge_between
from diffsep.model.questions import on_any_model

MAX_PARTS = 1_000_000  # nodes and edges, over all the models that are listed
_PARTS_PER_REGRESSION = 20  # the cost of an exact regression, in the same unit


@on_any_model
def equivalents(
    model: Model, *, reversing: tuple[str, str] | None = None, limit: int | None = None
) -> list[Model]:
    """The structures that give the same pairs of covariance matrices as this one, with as few parameters.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name. If it has all its numbers, each equivalent
        gets the numbers that reproduce both matrices exactly. Otherwise the results are structures.
    reversing
        An edge, as (source, target). Only the models in which it points the other way are listed.
    limit
        The most models to list. Their number can grow like the number of orders.

    Returns
    -------
    list of Model
        With no `reversing`, the model itself comes first, or else its structure.

    Raises
    ------
    ModelError
        If the model has latent nodes, correlated noises or two causal orders.
    LimitError
        If the models would have more than a million nodes and edges in all.

    Examples
    --------
    >>> equivalents("X -> Y [changed]; {X Y} [changed]", reversing=("X", "Y"))
    [Model.parse('X [changed]; Y [changed]; Y -> X [changed]')]
    >>> len(equivalents("X -> Y [changed]"))
    1
    """
    if limit is not None:
        require_whole("limit", limit, 1)
    orders = Orders(model)
    if reversing is None:
        found = orders.around(frozenset())
    else:
        source, target = _edge_of(model, reversing)
        if (start := orders.reversing(source, target)) is None:
            return []
        found = orders.around(start, keeping=(source, target))
    parts = (len(model.nodes) + len(model.edges)) * (1 if model.unknowns else _PARTS_PER_REGRESSION)
    most = max(1, MAX_PARTS // parts)
    listed = list(islice(found, min(limit or most + 1, most + 1)))
    if len(listed) > most:
        raise LimitError(
            f"For a model of this size the limit is {most:,} equivalents. Ask for fewer with limit."
        )
    return [reordered(model, turned) for turned in listed]


def reordered(model: Model, turned: Arrows) -> Model:
    """The model with these edges reversed, which must make an equivalent order."""
    arrows = [
        (e.target, e.source, e.kind) if (e.source, e.target) in turned else (e.source, e.target, e.kind)
        for e in model.edges
    ]
    if model.unknowns:
        bare = (replace(node, variances=(None, None)) for node in model.nodes.values())
        return Model(bare, starmap(Edge, arrows))
    nodes, edges = dict(model.nodes), dict(model.incoming)
    moved: dict[str, list[str]] = {end: [] for arrow in turned for end in arrow}
    for source, target, _ in arrows:
        if target in moved:
            moved[target].append(source)
    for name, parents in moved.items():
        (variance, *slopes), (variance2, *slopes2) = _regressions(model, name, parents)
        nodes[name] = replace(
            nodes[name], variances=(variance, variance2), noise_changed=variance != variance2
        )
        edges[name] = tuple(filter(None, map(edge_between, parents, [name] * len(parents), slopes, slopes2)))
    return Model(nodes.values(), [edge for incoming in edges.values() for edge in incoming])


def _regressions(model: Model, response: str, parents: list[str]) -> list[list[Fraction]]:
    """In each environment, the residual variance and then the slopes."""
    found: list[list[Any]] = []
    for covariance in ExactOracle(model, [response, *parents]).partial_covariances(()):
        own, *others = covariance.solve(flint.fmpq_mat([[1]] + [[0]] * len(parents))).entries()
        found.append([1 / own, *(-entry / own for entry in others)])
    return [[Fraction(int(value.p), int(value.q)) for value in values] for values in found]


def _edge_of(model: Model, arrow: tuple[str, str]) -> tuple[str, str]:
    if not isinstance(arrow, tuple | list) or len(arrow) != 2:
        raise OptionError(f"reversing must be a pair (source, target), not {arrow!r}.")
    source, target, _ = model.query(*arrow)
    if source not in model.graph().parents[target]:
        raise ModelError(f"The model has no edge {source} -> {target}.")
    return source, target
