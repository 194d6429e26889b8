"""LDiffPC, Theorem 1: under Assumption 3, Algorithm 1 finds D's skeleton and draws only arrows of D."""

from hypothesis import given

import diffsep as ds
from proofs_check.premises import with_a_rule, with_a_triple
from proofs_check.verdicts import holds_with_its_premise, replayed, search_refutes

FIGURE_2B = ds.Model.example("figure-2b").notation
WRONG_ARROW = ['LDiffPC with the collider rule "first" finds X -> Z, Y -> Z', "D has X -> Z, Z -> Y"]


@given(with_a_triple | with_a_rule)
def test_holds(model):
    assert holds_with_its_premise("theorem-1", model)


@given(with_a_triple | with_a_rule)
def test_holds_whichever_separating_set_comes_first(model):
    assert holds_with_its_premise("theorem-1-any-order", model)


def test_is_false_without_the_assumption():
    assert search_refutes("theorem-1-unconditional")
    assert replayed("theorem-1-unconditional", FIGURE_2B)[:2] == WRONG_ARROW


def test_is_false_with_the_assumption_if_paths_must_be_active_within_one_environment():
    assert search_refutes("theorem-1", reading="per-environment")
    facts = replayed("theorem-1", FIGURE_2B, "per-environment")
    assert facts[:3] == ["diff-faithfulness holds throughout", *WRONG_ARROW]
