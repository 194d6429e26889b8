"""diffsep's theorem on what two covariance matrices identify. docs/identification.md proves it."""

from itertools import combinations_with_replacement

from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import structures
from proofs_check.premises import meeting
from proofs_check.verdicts import holds

with_an_open_arrow = meeting(
    lambda case: any(case.edge_differs(x, "X3") and not case.is_identified(x, "X3") for x in ("X1", "X2")),
    changed_noise=True,
    max_changes=5,
)


@given(structures(max_nodes=9))
def test_all_of_d_is_identified_if_no_noise_changes(model):
    assert ds.identify(model).directed == model.difference


@given(with_an_open_arrow)
def test_the_criterion_is_the_definition(model):
    assert holds("identification-criterion", model)


@given(with_an_open_arrow)
def test_an_open_arrow_is_reversed_by_a_model_with_the_same_covariances(model):
    numeric = model.with_numbers()
    source, target = min(model.difference - ds.identify(model).directed)
    (other,) = ds.equivalents(numeric, reversing=(source, target), limit=1)
    assert (target, source) in other.difference
    for x, y in combinations_with_replacement((source, target), 2):
        assert all(
            ds.covariance(other, x, y, env=env) == ds.covariance(numeric, x, y, env=env) for env in (1, 2)
        )
