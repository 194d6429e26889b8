from itertools import islice

import pytest
from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import queries, readings
from diffsep.separation.paths import Block
from diffsep.separation.relevance import Clause
from tests.separation import reference
from tests.separation.strategies import chain, complete, sparse, with_latents


@given(queries(sparse() | with_latents(5)), readings())
def test_paths_and_their_labels_agree_with_the_literal_reference(drawn, reading):
    model, x, y, z = drawn
    listed = list(ds.paths(model, x, y, z, reading=reading))
    assert sorted(path.nodes for path in listed) == reference.simple_paths(reference.arrows(model), x, y)
    for path in listed:
        assert len(path.nodes) >= len(listed[0].nodes)
        assert {clause.name for clause in path.clauses} == reference.clauses(model, path.nodes, z, reading)
        assert path.is_open == reference.is_active(model, path.nodes, z, reading)
        for clause in path.clauses:
            assert clause.witnesses[0] in path.nodes
            assert clause.witnesses[-1] in model.targets


@pytest.mark.parametrize(
    ("notation", "z", "clause", "blocks"),
    [
        ("X -> Y [changed]", [], Clause("2a", ("X", "Y")), ()),
        ("X -> M -> Y; T -> M; W -> T [changed]", [], Clause("2b", ("M", "T")), ()),
        ("X -> C <- Y; C -> T [changed]", ["T"], Clause("3.1", ("C", "T")), ()),
        ("X <- M -> Y; M -> K; K -> T [changed]", ["T"], Clause("3.2", ("M", "K", "T")), ()),
        (
            "X <- M -> Y; M -> T [changed]",
            ["M", "T"],
            Clause("3.2", ("M", "T")),
            (Block("non-collider", ("M",), 0),),
        ),
        ("X -> Y; Y -> T [changed]", ["T"], Clause("3.3", ("Y", "T")), ()),
    ],
)
def test_each_clause_names_its_witnesses(notation, z, clause, blocks):
    (path,) = ds.paths(ds.Model.parse(notation), "X", "Y", z)
    assert (path.clauses, path.blocks) == ((clause,), blocks)
    assert path.relevance == ("diff-relevant" if clause.name[0] == "2" else "conditionally diff-relevant")


def test_a_path_can_be_blocked_in_each_environment_for_another_reason():
    model = ds.Model.parse("X -> C; Y -> C [only=1]; C -> Z [only=2]")
    (path,) = ds.paths(model, "X", "Y", "Z", reading="per-environment")
    assert str(path) == "X -> C <- Y"
    assert list(map(str, path.blocks)) == [
        "in G1, collider C has no descendant in Z",
        "in G2, Y -> C is absent",
    ]
    assert next(ds.paths(model, "X", "Y", "Z")).is_open


def test_listing_is_lazy_and_does_not_recurse():
    assert len({path.nodes for path in islice(ds.paths(complete(30), "X0", "X29"), 100)}) == 100
    (path,) = ds.paths(chain(10_000), "X0", "X9999")
    assert len(path.nodes) == 10_000


def test_a_dense_dead_end_is_not_searched_again_and_again():
    model = ds.Model.parse(f"{complete(30).notation}; A -> X0 -> B")
    assert [str(path) for path in ds.paths(model, "A", "B")] == ["A -> X0 -> B"]
