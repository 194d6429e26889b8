from itertools import permutations

import pytest
import sympy
from hypothesis import given, settings

import diffsep as ds
from diffsep.claims.strategies import queries, structures
from diffsep.separation.paths import edges_along
from tests.algebra.reference import Moments
from tests.separation import reference
from tests.separation.strategies import chain, complete, sparse, with_latents


@given(with_latents(5))
def test_the_criterion_agrees_with_the_exact_oracle_on_every_query(model):
    for response, regressor in permutations(model.variables, 2):
        for z in reference.subsets(model, response, regressor):
            asked = {"on": regressor, "given": z}
            assert ds.is_invariant(model, response, **asked) == ds.coefficients_equal(
                model, response, **asked
            )


@given(queries(sparse(14)))
def test_the_criterion_agrees_with_the_exact_oracle_on_larger_graphs(drawn):
    model, y, x, z = drawn
    assert ds.is_invariant(model, y, on=x, given=z) == ds.coefficients_equal(model, y, on=x, given=z)


@settings(max_examples=max(15, settings().max_examples // 10))
@given(queries(structures(3, 4)))
def test_the_two_derivative_formulas_against_sympy(drawn):
    model, y, x, z = drawn
    numeric = model.with_numbers()
    moments = Moments(numeric, 1)
    x_star, rest = moments.residual(x, z), moments.residual(y, [x, *z])
    cov, of, noise = moments.covariance, moments.variable, moments.noise
    r, point = ds.coefficient(model, y, on=x, given=z), point_of(model, numeric)
    for v in model.nodes:
        w = ds.parameter(numeric, v)
        derivative = sympy.diff(r, ds.parameter(model, v)).xreplace(point)
        assert cov(x_star, x_star) * derivative == cov(noise(v), x_star) * cov(noise(v), rest) / w**2
        for u in (edge.source for edge in model.incoming[v] if edge.is_in(1)):
            derivative = sympy.diff(r, ds.parameter(model, u, v)).xreplace(point)
            terms = cov(noise(v), x_star) * cov(of(u), rest) + cov(noise(v), rest) * cov(of(u), x_star)
            assert cov(x_star, x_star) * derivative == terms / w


def point_of(model, numeric):
    places = [(name,) for name in model.nodes] + sorted(reference.arrows(model, 1))
    return {ds.parameter(model, *place): ds.parameter(numeric, *place) for place in places}


@given(queries(with_latents()))
def test_dependencies_are_the_changed_symbols_of_the_coefficient(drawn):
    model, y, x, z = drawn
    found = ds.dependencies(model, y, on=x, given=z)
    for env in (1, 2):
        places = [filter(None, (d.source, d.target)) for d in found if env in d.envs]
        symbols = ds.coefficient(model, y, on=x, given=z, env=env).free_symbols
        assert {ds.parameter(model, *place, env=env) for place in places} == {
            symbol for symbol in symbols if "__" in symbol.name
        }


@given(queries(sparse() | with_latents()))
def test_each_walk_is_open_and_passes_its_change(drawn):
    model, y, x, z = drawn
    for found in ds.dependencies(model, y, on=x, given=z):
        graph = reference.arrows(model, found.envs[0])
        assert (found.walk[0], found.walk[-1]) == (y, x)
        assert {found.from_regressor[-1], found.from_response[-1]} == {
            found.source or found.target,
            found.target,
        }
        assert all(edge.is_in(found.envs[0]) for edge in edges_along(model, found.walk))
        for walk, conditioned in ((found.from_regressor, z), (found.from_response, (*z, x))):
            for before, node, after in zip(walk, walk[1:], walk[2:], strict=False):
                assert ({(before, node), (after, node)} <= graph) == (node in conditioned)


@given(queries(sparse(7) | with_latents()))
def test_the_search_against_trying_every_set(drawn):
    model, y, x, _ = drawn
    every = [z for z in reference.subsets(model, x, y) if ds.coefficients_equal(model, y, on=x, given=z)]
    assert ds.find_invariant_set(model, y, on=x) in (every or [None])
    assert ds.find_invariant_set(model, y, on=x, max_set_size=1) in (
        [z for z in every if len(z) < 2] or [None]
    )


@pytest.mark.parametrize(
    ("notation", "forward", "backward"),
    [
        ("X -> Y; Y [changed]", True, False),
        ("X -> Y; X [changed]", True, False),
        ("X -> Y; X <-> Y; X [changed]", False, False),
        ("X -> Y; U -> X; U -> Y; U [latent, changed]", False, False),
        ("X -> Z [only=1]; Z -> Y [only=2]", True, True),
    ],
)
def test_changed_noise_and_latent_nodes(notation, forward, backward):
    model = ds.Model.parse(notation)
    assert (ds.is_invariant(model, "Y", on="X"), ds.is_invariant(model, "X", on="Y")) == (forward, backward)


@pytest.mark.slow
def test_large_graphs():
    long = chain(10_000, "[changed]")
    assert not ds.is_invariant(long, "X9999", on="X0")
    assert ds.find_invariant_set(long, "X9999", on="X0") == ("X9998",)
    dense = ds.Model.parse(complete(30, "[changed]").notation.replace("X0 -> X29 [changed]", "X0 -> X29"))
    assert len(ds.find_invariant_set(dense, "X29", on="X0")) == 28
    assert ds.find_invariant_set(dense, "X0", on="X29") is None
