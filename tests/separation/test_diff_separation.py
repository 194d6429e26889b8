import random
from itertools import combinations

import pytest
from hypothesis import given

import diffsep as ds
from diffsep.claims.strategies import queries, readings
from diffsep.errors import LimitError, ModelError
from diffsep.separation import set_search
from diffsep.separation.paths import Judge
from tests.separation import reference
from tests.separation.strategies import chain, complete, sparse, with_latents


def check(model, x, y, z, reading):
    separated = reference.is_diff_separated(model, x, y, z, reading=reading)
    assert ds.is_diff_separated(model, x, y, z, reading=reading) == separated, (model, x, y, z, reading)
    witness = Judge(model, model.query(x, y, z), reading).connecting_path()
    assert (witness is None) == separated
    if witness:
        assert witness.nodes in reference.simple_paths(reference.arrows(model), x, y)
        assert reference.is_active(model, witness.nodes, z, reading)
        assert reference.clauses(model, witness.nodes, z, reading)


@given(queries(sparse() | with_latents()))
def test_agrees_with_the_literal_reference(drawn):
    for reading in ds.Reading.all():
        check(*drawn, reading)


@pytest.mark.parametrize("models", [400, pytest.param(20_000, marks=pytest.mark.slow)])
def test_agrees_with_the_literal_reference_on_sparse_graphs(models):
    rng = random.Random(0)
    for seed in range(models):
        size, degree = rng.randint(5, 9), rng.uniform(1.6, 3)
        model = ds.Model.random(size, degree=degree, changes=rng.randint(1, 2), symbolic=True, seed=seed)
        for reading in ds.Reading.all():
            x, y, *z = rng.sample(model.variables, rng.randint(2, 5))
            check(model, x, y, z, reading)


@pytest.mark.parametrize(
    ("size", "counts"),
    [(3, [27, 0, 38, 12]), pytest.param(4, [8517, 18, 11003, 5604], marks=pytest.mark.slow)],
)
def test_counts_of_structures_that_refute_the_paper(size, counts):
    """Proposition 2, the same in either regression, diff-faithfulness, and Proposition 1 with endpoints."""
    found = [set(), set(), set(), set()]
    for model in reference.structures(size):
        for x, y in combinations(model.variables, 2):
            for z in reference.subsets(model, x, y):
                separated = ds.is_diff_separated(model, x, y, z)
                equal = [ds.is_invariant(model, a, on=b, given=z) for a, b in ((x, y), (y, x))]
                faults = (
                    separated and not all(equal),
                    separated and not any(equal),
                    (not separated) in equal,
                )
                for refuting, fault in zip(found, faults, strict=False):
                    refuting.update([model] * fault)
            if (ds.find_diff_separator(model, x, y, reading="endpoints") is None) != (
                (x, y) in model.difference
            ):
                found[3].add(model)
    assert list(map(len, found)) == counts


@pytest.mark.parametrize(
    ("notation", "z", "reading"),
    [
        ("X -> M; M -> Y; W -> M [changed]", [], "strict-ancestors"),
        ("X -> Y; X -> T [changed]", ["T"], "endpoints"),
        ("X -> Z [only=1]; Z -> Y [only=2]", [], "per-environment"),
    ],
)
def test_each_choice_of_reading_matters(notation, z, reading):
    model = ds.Model.parse(notation)
    assert ds.is_diff_separated(model, "X", "Y", z) != ds.is_diff_separated(
        model, "X", "Y", z, reading=reading
    )


@pytest.mark.parametrize(
    ("notation", "z", "reading"),
    [
        # A walk reaches the changed edge, but only by going there and back.
        ("X -> M -> Y; X -> A; A -> B [changed]; B -> Z", ["Z"], "default"),
        # C is a marked collider on a cycle, but on no path from X to Y.
        ("X <- C <- P <- B -> Y; B -> Q -> C; C -> Z; Z -> T [changed]", ["Z", "T"], "default"),
        # The only route from U to X passes V again.
        ("U -> V [changed]; V -> X; V -> Y", [], "strict-ancestors"),
    ],
)
def test_a_walk_is_not_a_path(notation, z, reading):
    check(ds.Model.parse(notation), "X", "Y", z, ds.Reading.parse(reading))


@pytest.mark.slow
@pytest.mark.parametrize("reading", ["default", "strict-ancestors,endpoints,per-environment"])
def test_graphs_with_too_many_paths_to_list(reading):
    dense = ds.Model.parse(f"{complete(30).notation}; X29 -> T [changed]")
    assert ds.is_diff_separated(dense, "X0", "X29", reading=reading)
    assert not ds.is_diff_separated(dense, "X3", "X4", ["T"], reading=reading)
    long = chain(10_000, "[changed]")
    assert not ds.is_diff_separated(long, "X0", "X9999", reading=reading)
    assert ds.is_diff_separated(long, "X0", "X2", ["X1", "X9999"], reading=reading)
    assert ds.find_diff_separator(long, "X0", "X9999", reading=reading) == ("X9998",)


def test_a_separator_in_a_dense_graph_is_found_without_trying_every_set():
    notation = complete(30, "[changed]").notation.replace("X0 -> X29 [changed];", "")
    (only,) = ds.minimal_diff_separators(ds.Model.parse(notation), "X0", "X29")
    assert set(only) == {f"X{index}" for index in range(1, 29)}
    assert ds.find_diff_separator(ds.Model.parse(notation), "X0", "X29") == only


@given(queries(sparse(7) | with_latents()), readings())
def test_separators_against_trying_every_set(drawn, reading):
    model, x, y, _ = drawn
    sets = reference.subsets(model, x, y)
    every = [z for z in sets if reference.is_diff_separated(model, x, y, z, reading=reading)]
    minimal = [z for z in every if not any(set(other) < set(z) for other in every)]
    assert ds.all_diff_separators(model, x, y, reading=reading) == every
    assert ds.minimal_diff_separators(model, x, y, reading=reading) == minimal
    for most in (None, 1):
        allowed = [z for z in every if most is None or len(z) <= most]
        found = ds.find_diff_separator(model, x, y, max_set_size=most, reading=reading)
        assert found in (allowed or [None])
        assert not any(tuple(sorted(set(found) - {name})) in every for name in found or ())


def test_no_separator_is_none_and_the_empty_set_is_a_separator():
    model = ds.Model.example("witness-a")
    assert ds.find_diff_separator(model, "W", "Y") is None
    assert ds.find_diff_separator(model, "X", "Y") == ()


def test_searches_past_the_limit_are_refused(monkeypatch):
    with pytest.raises(LimitError, match=r"max_set_size.* to 4 or less"):
        ds.all_diff_separators(chain(40), "X0", "X39")
    monkeypatch.setattr(set_search, "MAX_WORK", 1000)
    with pytest.raises(LimitError, match="max_set_size"):
        ds.minimal_diff_separators(chain(40, "[changed]"), "X0", "X39")


@pytest.mark.parametrize(
    ("x", "y", "z", "message"),
    [
        ("x", "Y", [], "Did you mean 'X'"),
        ("X", "X", [], "different"),
        ("X", "Y", "X", "given"),
        ("X", "Y", "U", "latent"),
    ],
)
def test_bad_queries(x, y, z, message):
    model = ds.Model.parse("X -> Y; U -> Y; U [latent]")
    for ask in (ds.is_diff_separated, ds.paths, ds.mutual_information, ds.squared_partial_correlation):
        with pytest.raises(ModelError, match=message):
            ask(model, x, y, z)
    for ask in (ds.is_invariant, ds.dependencies, ds.coefficient, ds.coefficient_difference, ds.explain):
        with pytest.raises(ModelError, match=message):
            ask(model, x, on=y, given=z)


def test_a_bare_string_is_one_name():
    assert ds.is_diff_separated(ds.Model.parse("X -> Z1 [changed]; Z1 -> Y"), "X", "Y", given="Z1")
