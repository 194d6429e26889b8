"""LDiffPC, Proposition 3: some set diff-separates X from Y if and only if some set does Y from X."""

from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import queries, readings, structures
from proofs_check.verdicts import holds


@given(structures(), readings())
def test_holds(model, reading):
    assert holds("proposition-3", model, reading)


@given(queries(structures(max_nodes=8)), readings())
def test_the_same_set_serves_both_ways(drawn, reading):
    model, x, y, z = drawn
    forward, backward = (ds.is_diff_separated(model, *pair, z, reading=reading) for pair in ((x, y), (y, x)))
    assert forward == backward
