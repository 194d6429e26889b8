"""`<->`, named parameters, and two causal orders, against plain matrix algebra."""

import random
from itertools import combinations, permutations

import numpy as np
import pytest
import sympy

import diffsep as ds

parse = ds.Model.parse
KINDS = ["", "", "[changed]", "[only=1]", "[only=2]"]


def covariance_matrix(model, env):
    names = list(model.nodes)
    coefficients, noises = sympy.zeros(len(names)), sympy.diag(*(n.noise(env) for n in model.nodes.values()))
    for edge in model.edges:
        coefficients[names.index(edge.target), names.index(edge.source)] = edge.coefficient(env)
    for edge in model.covariances:
        u, v = names.index(edge.source), names.index(edge.target)
        noises[u, v] = noises[v, u] = edge.coefficient(env)
    effects = (sympy.eye(len(names)) - coefficients).inv()
    return effects * noises * effects.T, effects


def drawn(seed):
    """Four variables with correlated noises, and now and then a pair whose edge turns round."""
    rng = random.Random(seed)
    while True:
        lines = ["{A B C D}", *(f"{name} [changed]" for name in "ABCD" if rng.random() < 0.15)]
        for u, v in combinations("ABCD", 2):
            choice = rng.choice([None, None, "back", *KINDS])
            if choice is not None:
                lines.append(
                    f"{v} -> {u} [only=2]; {u} -> {v} [only=1]"
                    if choice == "back"
                    else f"{u} -> {v} {choice}"
                )
            if rng.random() < 0.3:
                lines.append(f"{u} <-> {v} {rng.choice(KINDS)}")
        try:
            return parse("; ".join(lines))
        except ds.DiffsepError:
            continue


@pytest.mark.parametrize("name", ["A", "D"])
def test_names_do_not_change_an_answer(name):
    model = parse(f"{name} <-> B [beta=0.2, beta2=0.5]; {name} -> C [beta=1]; {{{name} B C}} [noise=1]")
    assert ds.coefficients_equal(model, name, on="C")
    assert ds.is_invariant(model, name, on="C")
    assert [str(ds.coefficient(model, "B", on=name, env=env)) for env in (1, 2)] == ["1/5", "1/2"]
    assert "<->" in ds.explain(model, "B", on=name).to_json()


def test_it_prints_as_written_and_survives_a_file(tmp_path):
    model = parse("B <-> A [beta=0.2, beta2=0.5]")
    assert model == parse("A <-> B [beta=0.2, beta2=0.5]")
    assert model.notation == "notation=2; A <-> B [beta=0.2, beta2=0.5]"
    for name in ("model.txt", "model.dagitty"):
        model.save(tmp_path / name)
        assert ds.Model.load(tmp_path / name) == model


def test_a_file_with_no_version_keeps_the_latent_node(tmp_path, caplog):
    (tmp_path / "old.txt").write_text("B <-> A [changed]")
    expanded = parse("U_A_B [latent]; U_A_B -> {A B} [changed]")
    assert parse("notation=1; B <-> A [changed]") == expanded
    assert not caplog.text
    assert ds.Model.load(tmp_path / "old.txt") == expanded
    assert "notation=2" in caplog.text


@pytest.mark.parametrize(
    "text", ["A <-> B [beta=1]", "{A B} <-> C [beta=0.8]", "A <-> B [beta=0.1, beta2=-3]"]
)
def test_an_impossible_covariance_is_refused(text):
    with pytest.raises(ds.DiffsepError, match="not positive definite"):
        parse(f"{text}; {{A B C}} [noise=1]")
    assert not parse(text).with_numbers().unknowns  # free variances make room


@pytest.mark.parametrize("seed", range(6))
def test_algebra_and_samples_match_the_matrices(seed):
    model = drawn(seed).with_numbers(seed)
    for env, table in enumerate(model.sample(40_000), start=1):
        matrix, effects = covariance_matrix(model, env)
        assert table.cov().to_numpy() == pytest.approx(np.array(matrix, float), rel=0.05, abs=0.15)
        inverse = matrix.inv()
        for (i, x), (j, y) in permutations(enumerate("ABCD"), 2):
            rest = set("ABCD") - {x, y}
            assert ds.covariance(model, x, y, env=env) == matrix[i, j]
            assert ds.coefficient(model, x, on=y, given=rest, env=env) == -inverse[i, j] / inverse[i, i]
            assert ds.total_effect(model, x, of=y, env=env) == effects[i, j]
            assert ds.precision(model, x, y, env=env) == inverse[i, j]
            assert ds.precision(model, x, x, env=env) == inverse[i, i]


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(10, 200), marks=pytest.mark.slow)])
def test_the_graphical_criteria_match_the_algebra(seeds):
    for seed in seeds:
        model = drawn(seed)
        numeric = model.with_numbers(seed)
        for x, y, *others in permutations("ABCD"):
            valid = []
            for given in (others[:size] for size in range(3)):
                assert ds.is_invariant(model, y, on=x, given=given) == ds.coefficients_equal(
                    model, y, on=x, given=given
                )
                slope = ds.coefficient(numeric, y, on=x, given=given, env=2)
                assert ds.is_d_separated(model, x, y, given, env=2) == (slope == 0)
                valid.append(ds.is_adjustment_set(model, y, of=x, given=given, env=2))
                assert valid[-1] == (slope == ds.total_effect(numeric, y, of=x, env=2))
            found = ds.find_adjustment_set(model, y, of=x, env=2)
            assert (
                not any(valid) if found is None else ds.is_adjustment_set(model, y, of=x, given=found, env=2)
            )


def test_a_named_parameter_is_shared():
    model = parse("X -> Y [beta=a, beta2=b]; Y -> Z [beta=b, beta2=a]; {X Y} [noise=s]")
    a, b = sympy.symbols("a b")
    assert parse(str(model)) == model == ds.Model.from_networkx(model.to_networkx(1), model.to_networkx(2))
    assert ds.total_effect(model, "Z", of="X") == a * b
    assert ds.coefficients_equal(model, "Z", on="X")
    assert not ds.coefficients_equal(model.without_numbers(), "Z", on="X")
    numeric = model.with_numbers()
    assert numeric.edges[0].betas == numeric.edges[1].betas[::-1]
    assert numeric.nodes["X"].variances == numeric.nodes["Y"].variances


def test_a_changed_parameter_equals_sympys_symbol_and_looks_like_no_square():
    for name, text in {"W": "beta_W_Y__2", "ir_1": r"\beta_{ir\_1,Y}^{2}"}.items():
        found = ds.parameter(f"{name} -> Y [changed]", name, "Y", env=2)
        assert "^{(2)}" in sympy.latex(found)
        assert sympy.Symbol(text) == found
        assert (found**2 + 1).subs(sympy.Symbol(text), 3) == 10
        assert sympy.expand(found - sympy.Symbol(text)) == 0


def test_opposite_edges_make_a_path_each():
    model = parse("X -> Z [only=1]; Z -> X [only=2]; Y -> Z")
    assert {str(path): path.is_open for path in ds.paths(model, "X", "Y")} == {
        "X -> Z <- Y": False,
        "X <- Z <- Y": True,
    }
    assert ds.all_diff_separators(model, "X", "Y") == []
    assert "two causal orders" in str(ds.audit(parse("X -> Z [only=1]; Z -> X [only=2]; Y -> W; X -> Y")))
