"""LDiffPC, Lemma 3: Meek's rules, applied to the pattern, give only arrows of D.

Rule 3 is taken as Meek states it: it ends in Xi -> Xj, and needs Xl and Xm to be non-adjacent.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import diffsep as ds
from diffsep.claims.strategies import structures
from proofs_check.premises import RULES, needing_rule, with_a_rule
from proofs_check.verdicts import holds, holds_with_its_premise, replayed, search_refutes
from tests.claims.reference import compelled


@given(structures(max_nodes=8) | with_a_rule)
def test_holds_from_the_true_pattern(model):
    assert holds("lemma-3-true-pattern", model)


@given(with_a_rule)
def test_holds_from_lemma_2s_pattern_under_assumption_3(model):
    assert holds_with_its_premise("lemma-3", model)


def draws_what_every_equivalent_dag_has(model):
    assert ds.ldiffpc(model, colliders="lemma-2").directed == compelled(model.variables, model.difference)


@pytest.mark.parametrize("rule", RULES)
@given(data=st.data())
def test_each_rule_draws_its_arrows(rule, data):
    draws_what_every_equivalent_dag_has(data.draw(needing_rule(rule)))


def test_is_false_from_lemma_2s_pattern_without_the_assumption():
    assert search_refutes("lemma-3-unconditional")
    facts = replayed("lemma-3-unconditional", "A -> K [only=1]; B -> K [only=1]; C -> K [only=2]")
    assert facts[:2] == [
        'LDiffPC with the collider rule "lemma-2" finds A -> K, B -> K, K -> C',
        "D has A -> K, B -> K, C -> K",
    ]
