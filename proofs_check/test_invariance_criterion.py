"""diffsep's criterion: r(Y ~ X | Z) is generically equal if and only if it depends on no change."""

from hypothesis import given

from diffsep.claims.strategies import models, structures
from proofs_check.verdicts import holds, replayed, search_refutes


@given(structures(max_nodes=6, changed_noise=True))
def test_holds_for_generic_parameters(model):
    assert holds("invariance-criterion", model)


@given(models(structures(changed_noise=True)))
def test_an_invariant_coefficient_is_equal_whatever_the_numbers(model):
    assert holds("invariance-criterion-if", model)


def test_particular_numbers_can_equalise_a_coefficient_that_is_not_invariant():
    assert search_refutes("invariance-criterion", search="coefficients")
    assert replayed("invariance-criterion", "X -> Y [beta=2, beta2=0.5]; {X Y} [noise=1]") == [
        "r(X ~ Y) is not invariant by the criterion",
        "r(X ~ Y) is equal: 2/5 and 2/5",
    ]
