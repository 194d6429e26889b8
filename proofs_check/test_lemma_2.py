"""LDiffPC, Lemma 2: under Assumption 3, an unshielded triple X - K - Y of D is a collider if and only if no
set that holds K gives equality.
"""

from hypothesis import given

from proofs_check.premises import with_a_triple
from proofs_check.verdicts import holds_with_its_premise, replayed, search_refutes


@given(with_a_triple)
def test_holds(model):
    assert holds_with_its_premise("lemma-2", model)


def test_is_false_without_the_assumption():
    assert search_refutes("lemma-2-unconditional")
    assert replayed("lemma-2-unconditional", "X -> K [only=1]; Y -> K [only=2]") == [
        "D has X -> K, Y -> K",
        "r(Y ~ X | K) is equal: 0 and 0",
    ]


def test_is_false_with_the_assumption_if_paths_must_be_active_within_one_environment():
    assert search_refutes("lemma-2", reading="per-environment")
    facts = replayed("lemma-2", "X -> K [only=1]; Y -> K [only=2]", "per-environment")
    assert facts[0] == "diff-faithfulness holds throughout"
