"""Hypothesis strategies for property tests of your own. They need the `hypothesis` extra.

Examples
--------
>>> from hypothesis import given
>>> import diffsep as ds
>>> @given(queries(structures(max_nodes=4)))
... def test_symmetry(drawn):
...     model, x, y, z = drawn
...     assert ds.is_diff_separated(model, x, y, z) == ds.is_diff_separated(model, y, x, z)
>>> test_symmetry()
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product
from typing import TYPE_CHECKING

from diffsep.errors import OptionError, import_extra, require_choice, require_whole
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.model.model import Model
from diffsep.model.parts import Edge, Kind, Node, exact
from diffsep.separation.reading import Reading

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = import_extra("hypothesis.strategies", "hypothesis")

_VARIANCES = (Fraction(1), Fraction(2), Fraction(1, 2), Fraction(3))


def structures(
    min_nodes: int = 2,
    max_nodes: int = 5,
    *,
    kinds: Sequence[str] = KINDS_OF_CHANGE,
    changed_noise: bool = False,
    hidden: int = 0,
    two_orders: bool = False,
) -> st.SearchStrategy[Model]:
    """Models with no numbers, on X1, X2, ... in any causal order.

    `kinds` are the ways in which an edge may differ. There are `hidden` more nodes, U1, U2, ..., which are
    latent and have no parents. With `two_orders`, environment 2 has a causal order of its own. Structures
    shrink to fewer nodes, fewer edges, fewer changes, and names in one causal order.
    """
    require_whole("min_nodes", min_nodes, 1)
    require_whole("max_nodes", max_nodes, min_nodes)
    require_whole("hidden", hidden)
    kinds = [kinds] if isinstance(kinds, str) else kinds
    for kind in kinds:
        require_choice("kind of change", kind, KINDS_OF_CHANGE)
    # Absent and unchanged edges come twice: where nearly everything changes, nothing is separated.
    options = st.sampled_from([None, None, Kind.SAME, Kind.SAME, *map(Kind, kinds)])

    @st.composite
    def structure(draw: st.DrawFn) -> Model:
        names = [f"X{number}" for number in range(1, draw(st.integers(min_nodes, max_nodes)) + 1)]
        causes = [f"U{number}" for number in range(1, hidden + 1)]
        nodes = [Node(name, name in causes, changed_noise and draw(st.booleans())) for name in names + causes]
        order = draw(st.permutations(names))
        second = causes + (draw(st.permutations(order)) if two_orders else order)
        edges = []
        for source, target in [*combinations(order, 2), *product(causes, names)]:
            if (kind := draw(options)) and second.index(source) < second.index(target):
                edges.append(Edge(source, target, kind))
            elif kind:  # the pair's edge in environment 2 must point the other way
                both = Edge(source, target, Kind.ONLY_1), Edge(target, source, Kind.ONLY_2)
                edges += [edge for edge in both if kind in (edge.kind, Kind.SAME, Kind.CHANGED)]
        return Model(nodes, edges)

    return structure()


def models(
    source: st.SearchStrategy[Model] | None = None,
    *,
    coefficients: Iterable[object] = (1, 2, -1, -2, "1/2", "-1/2"),
) -> st.SearchStrategy[Model]:
    """The structures of `source` with small rational numbers, so that paths sometimes cancel."""
    values = list(dict.fromkeys(map(exact, coefficients)))
    if len(values) < 2 or 0 in values:
        raise OptionError("Give at least two different coefficients, and not 0.")

    @st.composite
    def model(draw: st.DrawFn) -> Model:
        def pair(numbers: Sequence[Fraction], differs: bool) -> tuple[Fraction, Fraction]:
            first = draw(st.sampled_from(numbers))
            return first, draw(st.sampled_from([n for n in numbers if n != first])) if differs else first

        structure = draw(structures() if source is None else source)
        nodes = [
            replace(node, variances=pair(_VARIANCES, node.noise_changed)) for node in structure.nodes.values()
        ]
        edges = []
        for edge in structure.edges:
            first, second = pair(values, edge.kind is Kind.CHANGED)
            edges.append(
                replace(edge, betas=(first if edge.is_in(1) else None, second if edge.is_in(2) else None))
            )
        return Model(nodes, edges)

    return model()


def queries(
    source: st.SearchStrategy[Model] | None = None,
) -> st.SearchStrategy[tuple[Model, str, str, tuple[str, ...]]]:
    """(model, x, y, given), with a model from `source`: by default from `structures()`."""

    @st.composite
    def query(draw: st.DrawFn) -> tuple[Model, str, str, tuple[str, ...]]:
        model = draw((structures() if source is None else source).filter(lambda m: len(m.variables) > 1))
        x, y, *others = draw(st.permutations(model.variables))
        return model, x, y, tuple(sorted(name for name in others if draw(st.booleans())))

    return query()


def readings() -> st.SearchStrategy[Reading]:
    """The eight readings of diff-separation, which shrink to the default."""
    return st.sampled_from(Reading.all())
