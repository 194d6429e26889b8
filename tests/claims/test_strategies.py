import pytest
from hypothesis import find, given, settings

import diffsep as ds
from diffsep.claims.strategies import models, queries, readings, structures
from diffsep.model.parts import Kind


@given(structures(3, 4, kinds="changed"))
def test_structures_keep_to_their_options(model):
    assert 3 <= len(model.variables) <= 4
    assert {edge.kind for edge in model.edges} <= {Kind.SAME, Kind.CHANGED}
    assert not any(node.noise_changed for node in model.nodes.values())


@given(models(structures(changed_noise=True)))
def test_models_are_numeric_and_differ_where_they_say(model):
    assert not model.unknowns
    assert all((edge.coefficient(1) != edge.coefficient(2)) == edge.differs for edge in model.edges)
    assert all((node.noise(1) != node.noise(2)) == node.noise_changed for node in model.nodes.values())
    assert ds.Model.parse(str(model)) == model


@given(queries(structures(1, 4)), readings())
def test_queries_are_valid(drawn, reading):
    model, *query = drawn
    assert list(model.query(*query)) == query
    assert reading in ds.Reading.all()


def test_names_do_not_give_the_causal_order_away():
    backward = find(
        structures(), lambda m: any(e.source > e.target for e in m.edges), settings=settings(max_examples=500)
    )
    assert backward.notation == "X2 -> X1"


def test_bad_options_fail_at_once():
    for build in (
        lambda: structures(4, 3),
        lambda: structures(kinds=["new"]),
        lambda: models(coefficients=[1]),
    ):
        with pytest.raises(ds.DiffsepError):
            build()
