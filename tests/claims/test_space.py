from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest

from diffsep.claims.facts.space import Space, is_change

KINDS = ("changed", "only=1", "only=2")
SPACES = [
    Space(3, KINDS),
    Space(3, ("only=2",), changed_noise=True),
    Space(4, ("changed",), changed_noise=True, max_changes=2),
    Space(3, KINDS, max_changes=0),
    Space(2, KINDS, changed_noise=True, coefficients=(Fraction(1), Fraction(-1, 2))),
]


def listed(space):
    every = product(*(range(len(options)) for options in space.slots))
    most = len(space.slots) if space.max_changes is None else space.max_changes
    return [s for s in every if sum(is_change(o[d]) for o, d in zip(space.slots, s, strict=True)) <= most]


@pytest.mark.parametrize("space", SPACES)
def test_ranks_follow_the_product_of_the_options(space):
    expected = listed(space)
    assert space.size == len(expected)
    assert list(map(tuple, space.between(0, space.size).T.tolist())) == expected
    assert list(map(tuple, space.between(3, 7).T.tolist())) == expected[3:7]


@pytest.mark.parametrize("space", SPACES)
def test_draws_stay_in_the_space_and_can_reach_it_all(space):
    drawn = set(map(tuple, space.drawn(0, 30_000, seed=1).T.tolist()))
    assert drawn <= set(listed(space))
    assert len(drawn) > 0.95 * space.size


def test_draws_depend_on_the_seed_and_not_on_the_chunks():
    space = Space(6, KINDS)
    whole = space.drawn(0, 50, seed=3)
    assert np.array_equal(whole, np.hstack([space.drawn(0, 17, seed=3), space.drawn(17, 50, seed=3)]))
    assert not np.array_equal(whole, space.drawn(0, 50, seed=4))


def test_sizes_are_those_of_ordered_structures():
    assert [Space(nodes, KINDS).size for nodes in (3, 4, 5, 6)] == [125, 15_625, 9_765_625, 5**15]
    # Every DAG as it is, and once more for each of its edges.
    assert Space(6, ("changed",), max_changes=1).size == 2**15 + 15 * 2**14


def test_each_structure_is_a_different_model():
    space = SPACES[1]
    assert len({space.model(s) for s in listed(space)}) == space.size


@pytest.mark.parametrize(
    "space",
    [
        Space(3, KINDS, two_orders=True),
        Space(3, ("only=2",), changed_noise=True, max_changes=2, two_orders=True),
        Space(2, KINDS, hidden=1, two_orders=True),
    ],
)
def test_two_orders_give_just_the_choices_with_no_cycle(space):
    def is_acyclic(structure):
        arrows = [
            a for options, d in zip(space.slots, structure, strict=True) for a in space.arrows(options[d], 2)
        ]
        return nx.is_directed_acyclic_graph(nx.DiGraph(arrows))

    expected = list(filter(is_acyclic, listed(space)))
    assert space.size == len(expected)
    assert list(map(tuple, space.between(0, space.ranks).T.tolist())) == expected
    drawn = set(map(tuple, space.drawn(0, 60_000, seed=1).T.tolist()))
    assert 0.9 * space.size < len(drawn)
    assert drawn <= set(expected)
