"""The bit sets give the same answer as the public functions, to every question."""

import random
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations, product

import networkx as nx
import numpy as np
import pytest

from diffsep import Reading
from diffsep.claims.facts import algebra as algebra_bits
from diffsep.claims.facts import kernels
from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.bits import from_flags, mapped
from diffsep.claims.facts.single import ModelFacts
from diffsep.claims.facts.space import Space
from diffsep.claims.statements.case import ALGORITHMS
from diffsep.claims.statements.catalog import CLAIMS
from tests.claims import reference

KINDS = ("changed", "only=1", "only=2")
NUMBERS = tuple(map(Fraction, ("1", "-1", "2", "1/2")))


def queries(nodes):
    return [
        (x, y, z)
        for x, y in permutations(range(nodes), 2)
        for z in range(1 << nodes)
        if not (z >> x | z >> y) & 1
    ]


def questions(nodes, *, identifiable=True):
    pairs, every = list(permutations(range(nodes), 2)), queries(nodes)
    yield from ((kind, node) for kind in ("target", "noise") for node in range(nodes))
    yield from ((kind, *pair) for kind in ("differs", "compelled", "ancestor") for pair in pairs)
    yield from (("edge", *pair, graph) for pair in pairs for graph in range(3))
    yield from (("d_separated", *query, graph) for query in every for graph in range(3))
    yield from ((kind, *query) for kind in ("diff_separated", "invariant") for query in every)
    yield from (
        ("equal", measure, *q) for measure in ("coefficient", "information", "covariance") for q in every
    )
    yield from (("equal", "covariance", x, x, z) for x, _, z in every)
    yield from (("adjusts", *query, graph) for query in every for graph in (1, 2))
    if nodes <= 4:  # these take expressions in a single model
        yield from (("equal", "effect", *pair, 0) for pair in pairs)
        for x, y in combinations_with_replacement(range(nodes), 2):
            yield "equal", "precision", x, y, (1 << nodes) - 1 & ~(1 << x | 1 << y)
    if identifiable:
        yield from (("identified", *pair) for pair in pairs)
    yield from (("keeps", name, *pair) for name in ALGORITHMS for pair in combinations(range(nodes), 2))
    yield from (("draws", name, *pair) for name in ALGORITHMS for pair in pairs)


def assert_tied(space, digits, asked, reading=None):
    batch, asked = BatchFacts(space, digits, Reading.parse(reading)), list(asked)
    for index in range(batch.count):
        single = ModelFacts(batch.model(index), reading)
        assert [q for q in asked if batch.answer(q) >> index & 1 != single.answer(q)] == [], single.model()


def test_every_structure_on_three_nodes():
    space = Space(3, KINDS)
    assert_tied(space, space.between(0, 125), questions(3))


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (Space(4, KINDS, changed_noise=True), 40),
        (Space(4, KINDS, changed_noise=True, coefficients=NUMBERS), 40),
        pytest.param(Space(5, KINDS), 15, marks=pytest.mark.slow),
        pytest.param(Space(6, KINDS, changed_noise=True, max_changes=2), 3, marks=pytest.mark.slow),
        pytest.param(Space(5, KINDS, changed_noise=True), 1000, marks=pytest.mark.slow),
        pytest.param(Space(7, KINDS, max_changes=3), 20, marks=pytest.mark.slow),
        pytest.param(Space(9, KINDS, max_changes=3), 1, marks=pytest.mark.slow),
    ],
)
def test_random_structures(space, count):
    assert_tied(space, space.drawn(0, count, seed=1), questions(space.nodes))


@pytest.mark.parametrize(
    "space",
    [
        Space(3, KINDS, changed_noise=True, hidden=2),
        Space(4, KINDS, changed_noise=True, two_orders=True),
        Space(3, KINDS, coefficients=NUMBERS, hidden=1, two_orders=True),
    ],
)
@pytest.mark.parametrize("count", [8, pytest.param(80, marks=pytest.mark.slow)])
def test_wider_scopes(space, count):
    assert_tied(space, space.drawn(0, count, seed=6), questions(space.nodes, identifiable=False))


def test_a_naming_is_the_renamed_model():
    space = Space(4, KINDS, changed_noise=True)
    batch = BatchFacts(space, space.drawn(0, 12, seed=7), Reading()).named((2, 0, 3, 1))
    for index in range(batch.count):
        single = ModelFacts(batch.model(index), None)
        assert [q for q in questions(4) if batch.answer(q) >> index & 1 != single.answer(q)] == []


@pytest.mark.parametrize("reading", Reading.all(), ids=str)
@pytest.mark.parametrize(
    ("nodes", "count", "two_orders"),
    [
        (5, 25, False),
        (4, 15, True),
        pytest.param(6, 300, False, marks=pytest.mark.slow),
        pytest.param(5, 30, True, marks=pytest.mark.slow),
    ],
)
def test_diff_separation_under_every_reading(reading, nodes, count, two_orders):
    space = Space(nodes, KINDS, max_changes=3, two_orders=two_orders)
    assert_tied(
        space, space.drawn(0, count, seed=2), (("diff_separated", *q) for q in queries(nodes)), reading
    )


@pytest.mark.parametrize(
    ("nodes", "count", "reading"), [(3, 125, None), (4, 12, "endpoints,per-environment")]
)
def test_claims_fail_where_the_plain_reference_says(nodes, count, reading):
    space = Space(nodes, KINDS)
    digits = space.between(0, count) if count == space.size else space.drawn(0, count, seed=3)
    batch = BatchFacts(space, digits, Reading.parse(reading))
    violated = {name: CLAIMS[name].judge(batch)[1] for name in reference.IDS}
    for index in range(count):
        found = {name for name, bits in violated.items() if bits >> index & 1}
        assert found == reference.violated(batch.model(index), reading)


def test_compelled_arrows_are_those_of_every_equivalent_dag():
    space = Space(5, ("changed",))
    batch = BatchFacts(space, space.drawn(0, 60, seed=4), Reading())
    for index in range(batch.count):
        pairs = permutations(range(5), 2)
        found = {(space.names[x], space.names[y]) for x, y in pairs if batch.compelled(x, y) >> index & 1}
        assert found == reference.compelled(space.names, batch.model(index).difference)


def test_d_separation_agrees_with_networkx():
    space = Space(5, KINDS)
    batch = BatchFacts(space, space.drawn(0, 10, seed=5), Reading())
    for index, (x, y, z) in product(range(batch.count), queries(5)[::7]):
        given = {name for node, name in enumerate(space.names) if z >> node & 1}
        expected = nx.is_d_separator(batch.model(index).to_networkx(2), space.names[x], space.names[y], given)
        assert batch.d_separated(x, y, z, 2) >> index & 1 == expected


def test_a_tiny_cache_and_short_calls_change_no_equality(monkeypatch):
    space = Space(4, KINDS)
    digits = space.between(5000, 6001)
    expected = algebra_bits.equal_bits(space, digits, kernels.COEFFICIENT)
    monkeypatch.setattr(algebra_bits, "_CACHED_VALUES", 1)
    monkeypatch.setattr(algebra_bits, "_PRODUCTS_PER_CALL", 2**15)
    assert algebra_bits.equal_bits(space, digits, kernels.COEFFICIENT) == expected


def test_modular_arithmetic_agrees_with_python():
    prime, rng = kernels.PRIME, random.Random(0)
    values = [1, 2**31 - 1, 2**31, prime - 1, prime - 2**31, *(rng.randrange(1, prime) for _ in range(20))]
    assert all(kernels._times(a, b) == a * b % prime for a, b in product(values, repeat=2))
    assert all(kernels._inverse(a) == pow(a, -1, prime) for a in values)


def test_mapped_calls_once_for_each_distinct_input_however_wide():
    rng, calls = np.random.default_rng(0), []
    columns = (rng.random((70, 9)) < 0.5)[:, rng.integers(9, size=500)]

    def parity(flags):
        calls.append(flags)
        return [sum(flags) % 2 == 1]

    assert mapped(parity, list(map(from_flags, columns)), 500) == [from_flags(columns.sum(axis=0) % 2 == 1)]
    assert len(calls) == 9
