from itertools import combinations, permutations

import networkx as nx
import pytest
from hypothesis import given, settings

import diffsep as ds
from diffsep.claims.strategies import models, readings
from diffsep.diagnosis.audit import Cancellation
from diffsep.errors import LimitError, ModelError
from tests.algebra.reference import Moments
from tests.separation import reference
from tests.separation.strategies import chain, with_latents


@settings(max_examples=max(20, settings().max_examples // 5))
@given(models(with_latents(4), coefficients=(1, -1)), readings())
def test_against_asking_every_query_by_other_means(model, reading):
    moments = [Moments(model, env) for env in (1, 2)]
    violations, cancellations, queries = set(), set(), 0
    for y, x in permutations(model.variables, 2):
        for z in reference.subsets(model, x, y):
            queries += 1
            slopes = [each.regression(y, [x, *z])[0][0] for each in moments]
            equal = slopes[0] == slopes[1]
            if equal != reference.is_diff_separated(model, x, y, z, reading=reading):
                structural = equal == ds.is_invariant(model, y, on=x, given=z)
                violations.add((y, x, z, equal, "structural" if structural else "accidental"))
            for env, slope in enumerate(slopes, start=1):
                if slope == 0 and not nx.is_d_separator(model.to_networkx(env), x, y, set(z)):
                    cancellations.add(Cancellation(env, *sorted((x, y)), z))
    result = ds.audit(model, reading=reading)
    assert {(v.response, v.regressor, v.given, v.equal, v.cause) for v in result.violations} == violations
    assert set(result.cancellations) == cancellations
    assert result.queries == queries


def test_example_1_is_diff_faithful_but_not_faithful():
    result = ds.audit(ds.Model.example("example-1"))
    assert (result.diff_faithful, result.faithful) == (True, (False, True))
    assert Cancellation(1, "W", "X", ()) in result.cancellations


def test_swapped_coefficients_are_an_accident_and_figure_2b_is_not():
    swapped, broken = (ds.audit(ds.Model.example(name)).violations for name in ("figure-5b", "figure-2b"))
    assert [(v.title, v.cause) for v in swapped] == [("r(W ~ X)", "accidental"), ("r(X ~ W)", "accidental")]
    assert [(v.title, v.cause) for v in broken] == [("r(X ~ Y)", "structural"), ("r(Y ~ X)", "structural")]


def test_38_structures_on_three_nodes_are_not_diff_faithful():
    assert sum(not ds.audit(model).diff_faithful for model in reference.structures(3)) == 38


def test_a_bounded_audit_says_so():
    model = ds.Model.example("demo")
    result = ds.audit(model, max_set_size=1)
    assert result.violations == tuple(v for v in ds.audit(model).violations if len(v.given) <= 1)
    assert result.queries == 2 * len(list(combinations(model.variables, 2))) * 6
    assert all("for sets of up to 1" in sentence for sentence in result.summary)
    assert ds.audit(model, max_set_size=99).max_set_size is None


def test_refusals():
    with pytest.raises(LimitError, match=r"max_set_size.* to 2 or less"):
        ds.audit(chain(40))
    with pytest.raises(LimitError, match="Ask about one pair"):
        ds.audit(chain(1000))
    with pytest.raises(ModelError, match="two observed"):
        ds.audit(ds.Model.parse("U -> X; U [latent]"))
