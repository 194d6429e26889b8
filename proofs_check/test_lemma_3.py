"""LDiffPC, Lemma 3: Meek's rules, applied to the pattern, give only arrows of D.

Rule 3 is taken as Meek states it: it ends in Xi -> Xj, and needs Xl and Xm to be non-adjacent.
"""

from hypothesis import given

from diffsep.claims.strategies import structures
from proofs_check.verdicts import diff_faithful, holds, replayed, search_refutes


@given(structures(max_nodes=8))
def test_holds_from_the_true_pattern(model):
    assert holds("lemma-3-true-pattern", model)


@given(diff_faithful)
def test_holds_from_lemma_2s_pattern_under_assumption_3(model):
    assert holds("lemma-3", model)


def test_is_false_from_lemma_2s_pattern_without_the_assumption():
    assert search_refutes("lemma-3-unconditional")
    facts = replayed("lemma-3-unconditional", "A -> K [only=1]; B -> K [only=1]; C -> K [only=2]")
    assert facts[:2] == [
        'LDiffPC with the collider rule "lemma-2" finds A -> K, B -> K, K -> C',
        "D has A -> K, B -> K, C -> K",
    ]
