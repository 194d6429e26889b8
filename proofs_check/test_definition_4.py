"""LDiffPC, Definitions 2 to 4: Z diff-separates X and Y if it blocks every path that some clause makes count.

Each clause is tried where it alone decides, in the public functions and in the census.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diffsep as ds
from diffsep.claims.strategies import queries, readings, structures
from proofs_check.premises import CLAUSES, needing_clause
from tests.separation import reference


def is_not_separated(query):
    model, x, y, z = query
    assert not ds.is_diff_separated(model, x, y, z)
    assert any(path.connects for path in ds.paths(model, x, y, z))
    assert model not in ds.structures(
        nodes=4, kinds="changed", max_changes=1, where=lambda case: case.is_diff_separated(x, y, z)
    )


@pytest.mark.parametrize("clause", CLAUSES)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_each_clause_alone_keeps_a_pair_connected(clause, data):
    is_not_separated(data.draw(needing_clause(clause)))


@given(queries(structures(max_nodes=6)), readings())
def test_the_verdict_is_that_of_the_papers_words(query, reading):
    assert ds.is_diff_separated(*query, reading=reading) == reference.is_diff_separated(
        *query, reading=reading
    )
