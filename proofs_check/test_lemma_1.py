"""LDiffPC, Lemma 1: under Assumption 3, X and Y are adjacent in D if and only if no set gives equality."""

from hypothesis import given

from diffsep.claims.strategies import structures
from proofs_check.premises import diff_faithful
from proofs_check.verdicts import holds, holds_with_its_premise, replayed, search_refutes


@given(diff_faithful)
def test_holds(model):
    assert holds_with_its_premise("lemma-1", model)


@given(structures(max_nodes=6, changed_noise=True))
def test_holds_without_the_assumption_if_both_regressions_are_tested(model):
    assert holds("lemma-1-unconditional", model)


def test_is_false_without_the_assumption_for_one_fixed_regression():
    assert search_refutes("lemma-1-one-regression")
    assert replayed("lemma-1-one-regression", "X -> M [changed]; M -> Y; X -> Y") == [
        "D has X -> M",
        "r(X ~ Y) differs: 1/3 against 3/11",
        "r(X ~ Y | M) differs: 1/3 against 1/6",
    ]


def test_particular_numbers_can_hide_a_changed_edge():
    assert search_refutes("lemma-1-unconditional", search="coefficients")
    facts = replayed("lemma-1-unconditional", "X -> Y [beta=2, beta2=0.5]; {X Y} [noise=1]")
    assert facts[-1] == "r(X ~ Y) is equal: 2/5 and 2/5"
