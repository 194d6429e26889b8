from dataclasses import replace
from itertools import combinations, permutations

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import diffsep as ds
from diffsep.algebra.symbols import readable, symbol
from diffsep.claims.strategies import models, queries, structures
from diffsep.errors import LimitError
from diffsep.model.parts import Edge, Node
from tests.algebra.reference import Moments
from tests.separation import reference
from tests.separation.strategies import chain, complete, with_latents


@st.composite
def partly_hidden(draw):
    """A query on a numeric model, and that model with some or all of its numbers turned into symbols."""
    numeric, *query = draw(queries(models(with_latents(5))))
    is_hidden = draw(st.sampled_from([st.booleans(), st.just(True), st.just(False)]))
    nodes = [replace(n, variances=(None, None)) if draw(is_hidden) else n for n in numeric.nodes.values()]
    edges = [replace(e, betas=(None, None)) if draw(is_hidden) else e for e in numeric.edges]
    return numeric, ds.Model(nodes, edges), *query


@given(partly_hidden())
def test_expressions_against_regression_on_the_exact_covariance(drawn):
    numeric, model, y, x, z = drawn
    places = [(name,) for name in model.nodes] + sorted(reference.arrows(model))
    point = {
        ds.parameter(model, *place, env=env): ds.parameter(numeric, *place, env=env)
        for place in places
        for env in (1, 2)
    }
    slopes = []
    for env in (1, 2):
        moments = Moments(numeric, env)
        left_x, left_y = moments.residual(x, z), moments.residual(y, z)
        cov, var_y = moments.covariance(left_x, left_y), moments.covariance(left_y, left_y)
        squared = cov**2 / (moments.covariance(left_x, left_x) * var_y)
        slopes.append(moments.regression(y, [x, *z])[0][0])
        assert ds.coefficient(model, y, on=x, given=z, env=env).xreplace(point) == slopes[-1]
        assert ds.covariance(model, x, y, z, env=env).xreplace(point) == cov
        assert ds.residual_variance(model, y, z, env=env).xreplace(point) == var_y
        assert ds.squared_partial_correlation(model, x, y, z, env=env).xreplace(point) == squared
        information = ds.mutual_information(model, x, y, z, env=env).xreplace(point)
        assert float(information) == pytest.approx(float(-sympy.log(1 - squared) / 2))
    assert ds.coefficient_difference(model, y, on=x, given=z).xreplace(point) == slopes[1] - slopes[0]


def evaluated(expression):
    return expression.func(*map(evaluated, expression.args)) if expression.args else expression


@given(partly_hidden())
def test_expressions_are_built_just_as_sympy_would_build_them(drawn):
    _, model, y, x, z = drawn
    for expression in (ds.coefficient_difference(model, y, on=x, given=z), ds.covariance(model, x, y, z)):
        assert evaluated(expression) == expression


@given(queries(structures(2, 4)))
def test_expressions_are_in_lowest_terms(drawn):
    model, y, x, z = drawn
    for expression in (
        ds.coefficient(model, y, on=x, given=z),
        ds.squared_partial_correlation(model, x, y, z),
    ):
        above, below = (sympy.Mul.make_args(part) for part in sympy.fraction(expression))
        assert all(sympy.gcd(a.as_base_exp()[0], b.as_base_exp()[0]) == 1 for a in above for b in below)


def test_the_difference_shows_where_it_vanishes():
    a, b1, b2, x, w = sympy.symbols("beta_X_Y beta_W_Y__1 beta_W_Y__2 omega_X omega_W")
    above, _ = sympy.fraction(ds.coefficient_difference(ds.Model.example("witness-a"), "X", on="Y"))
    assert set(above.args) == {-1, a, x, w, b2 - b1, b1 + b2}


def test_latex():
    found = ds.coefficient(ds.Model.parse("X -> M [changed]; M -> Y"), "Y", on="X", env=2)
    assert sympy.latex(found) == r"\beta_{M Y} \beta^{(2)}_{X M}"


def test_odd_names_make_distinct_symbols_and_are_never_evaluated():
    names = ["a", "b", "a_b", "a,b", "a b", "b_", "_b", "1", "a}", "clinical", "基因", "\n", "exit()", "a__1"]
    model = ds.Model(map(Node, names), [Edge(*pair) for pair in combinations(names, 2)])
    assert len(set(map(symbol, model.unknowns))) == len(model.unknowns)
    assert sympy.latex(ds.parameter(model, "a_b", "clinical")) == r"\beta_{a\_b,clinical}"
    assert sympy.latex(ds.parameter(model, "clinical")) == r"\omega_{clinical}"
    assert ds.coefficient(model, "a__1", on="exit()", given=names[:-2]) == ds.parameter(model, *names[-2:])


@pytest.mark.parametrize(
    ("notation", "text"),
    [
        ("X -> Y", "β[X→Y] ω[X] / (β[X→Y]² ω[X] + ω[Y])"),
        ("X -> Y [beta=-0.5]; X [noise=3]", "-6 / (4 ω[Y] + 3)"),
        ("X -> Y [beta=2]; {X Y} [noise=1]", "2/5"),
        ("Y -> X [changed]; Y -> M [beta=-0.5]; M -> X [beta=1]", "β₁[Y→X] - 1/2"),
    ],
)
def test_readable_text(notation, text):
    model = ds.Model.parse(notation)
    assert readable(ds.coefficient(model, "X", on="Y"), {symbol(u): u for u in model.unknowns}) == text


def test_a_short_answer_in_a_large_dense_model():
    model, parents = complete(40), [f"X{index}" for index in range(1, 39)]
    assert ds.coefficient(model, "X39", on="X0", given=parents) == sympy.Symbol("beta_X0_X39")
    assert ds.coefficient_difference(model, "X0", on="X39") == 0


@pytest.mark.slow
def test_every_coefficient_of_a_complete_graph_on_seven_nodes_is_answered():
    model = complete(7)
    for y, x in permutations(model.variables, 2):
        for z in reference.subsets(model, x, y):
            assert ds.coefficient(model, y, on=x, given=z).free_symbols


@pytest.mark.parametrize(
    ("build", "last", "cause"),
    [
        (lambda: complete(14), "X13", "work"),
        (lambda: complete(60), "X59", "symbols"),
        (lambda: chain(10, "[beta=1e999]").with_numbers(), "X9", "digits"),
    ],
)
def test_an_expression_too_large_is_refused(build, last, cause):
    with pytest.raises(LimitError, match=f"{cause}.*coefficients_equal"):
        ds.coefficient(build(), "X0", on=last)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: ds.coefficient(model, "X", on="Y", env=0), "env must be 1 or 2"),
        (lambda model: ds.residual_variance(model, "X", "X"), "cannot also be in `given`"),
        (lambda model: ds.parameter(model, "Y", "X"), "no edge Y -> X"),
        (lambda model: ds.parameter(model, "y"), "Did you mean 'Y'"),
    ],
)
def test_bad_arguments(ask, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ask(ds.Model.parse("X -> Y"))
