"""LDiffPC, section 7: the algorithm is "sound and complete", taken to mean that it finds D's CPDAG."""

from hypothesis import given

import diffsep as ds
from proofs_check.premises import with_a_rule, with_a_triple
from proofs_check.verdicts import holds_with_its_premise, replayed, search_refutes


@given(with_a_triple | with_a_rule)
def test_holds_under_assumption_3(model):
    assert holds_with_its_premise("sound-and-complete", model)


def test_is_false_without_the_assumption():
    assert search_refutes("sound-and-complete-unconditional")
    facts = replayed("sound-and-complete-unconditional", ds.Model.example("figure-2b").notation)
    assert 'LDiffPC with the collider rule "first" finds X -> Z, Y -> Z' in facts
    assert "D's CPDAG has X - Z, Y - Z" in facts
