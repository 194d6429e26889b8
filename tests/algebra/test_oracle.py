from fractions import Fraction

import pytest
import sympy

import diffsep as ds
from diffsep.algebra.oracle import ExactOracle


@pytest.mark.parametrize("seed", range(10))
def test_rational_coefficients_solve_the_normal_equations(seed):
    model = ds.Model.random(5, degree=3, changes=3, noise_changes=1, seed=seed)
    found = ExactOracle(model, model.variables).coefficients(0, 1, (2, 4))
    for env in (0, 1):
        coefficients = sympy.zeros(5)
        for edge in model.edges:
            coefficients[int(edge.target[1]), int(edge.source[1])] = edge.betas[env] or 0
        effects = (sympy.eye(5) - coefficients).inv()
        covariance = effects * sympy.diag(*(node.variances[env] for node in model.nodes.values())) * effects.T
        expected = covariance[[1, 2, 4], [1, 2, 4]].solve(covariance[[1, 2, 4], 0])[0]
        assert Fraction(str(found[env])) == expected


@pytest.mark.parametrize("noise", ["", "; {X Y} [noise=1]"])
@pytest.mark.parametrize("other", ["1.00000000000000000000000000001", str(2**61), str(2**127)])
def test_there_is_no_tolerance_and_no_unlucky_number(other, noise):
    assert not ds.coefficients_equal(ds.Model.parse(f"X -> Y [beta=1, beta2={other}]{noise}"), "Y", on="X")


def test_decimals_cancel_exactly():
    model = ds.Model.parse("X -> M [beta=0.1, beta2=0.2]; M -> Y [beta=3]; X -> Y [beta=0.3, beta2=0]")
    assert ds.coefficients_equal(model, "Y", on="X")
    assert not ds.coefficients_equal(model, "Y", on="X", given="M")


def test_equality_is_not_symmetric():
    model = ds.Model.example("witness-a")
    assert ds.coefficients_equal(model, "Y", on="X")
    assert not ds.coefficients_equal(model, "X", on="Y")


def test_a_long_chain_is_answered():
    model = ds.Model.parse("N0 -> N1 [changed]; " + " -> ".join(f"N{index}" for index in range(1, 3000)))
    assert not ds.coefficients_equal(model, "N2999", on="N0")
    assert ds.coefficients_equal(model, "N2999", on="N0", given=["N5"])
