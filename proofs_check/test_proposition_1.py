"""LDiffPC, Proposition 1: some set diff-separates X and Y if and only if they are not adjacent in D."""

from itertools import combinations

from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import structures
from proofs_check.verdicts import holds, replayed, search_refutes


@given(structures(max_nodes=6))
def test_holds(model):
    assert holds("proposition-1", model)


@given(structures(max_nodes=8))
def test_the_parents_of_the_later_node_are_such_a_set(model):
    for x, y in combinations(model.order, 2):
        parents = set(model.graph().parents[y]) - {x}
        assert ds.is_diff_separated(model, x, y, parents) == ((x, y) not in model.difference)


def test_is_false_if_endpoints_count_as_non_colliders():
    assert search_refutes("proposition-1", reading="endpoints")
    assert replayed("proposition-1", "X -> M [changed]; M -> Y; X -> Y", "endpoints") == [
        "{} does not diff-separate X and Y",
        "{M} does not diff-separate X and Y",
        "D has X -> M",
    ]
