import json
import subprocess
import sys
from fractions import Fraction

import pytest

import diffsep as ds
from diffsep.claims.statements.catalog import CLAIMS
from diffsep.claims.statements.claim import PredicateError
from diffsep.errors import LimitError, ModelError, OptionError
from tests.algebra.reference import Moments


@pytest.fixture(scope="module")
def trial():
    return ds.check()


def outcome(claim, **options):
    (only,) = ds.check(claim, **options)
    return only


def size(witness):
    return len(witness.model.nodes), len(witness.model.edges), len(witness.model.difference)


def test_exactly_the_refuted_claims_have_a_witness_that_breaks_them(trial):
    for each in trial:
        assert (each.witness is not None) == (each.verdict == "refuted")
        if each.witness:
            assert not CLAIMS[each.id].holds_in(each.witness.model)
            assert not CLAIMS[each.id].holds_in(each.witness.numeric_model)
            assert any(fact.first is not None for fact in each.witness.facts)


def test_a_witness_has_the_fewest_nodes_and_its_two_exact_values(trial):
    witness = trial["proposition-2"].witness
    assert witness.model == ds.Model.parse("X1 -> X3; X2 -> X3 [changed]")
    assert list(map(str, witness.facts)) == [
        "{} diff-separates X3 and X1",
        "r(X1 ~ X3) differs: 1/3 against 1/6",
    ]
    x, y = witness.variables
    textbook = [Moments(witness.numeric_model, env).regression(y, [x])[0][0] for env in (1, 2)]
    assert textbook == [witness.facts[1].first, witness.facts[1].second] == [Fraction(1, 3), Fraction(1, 6)]


def test_scripts_recompute_the_values_without_diffsep(trial):
    witnesses = [each.witness for each in trial if each.witness]
    witnesses.append(outcome("invariance-criterion", search="coefficients", nodes=2).witness)
    program = "import sys; sys.modules['diffsep'] = None\n" + "\n".join(w.script for w in witnesses)
    done = subprocess.run([sys.executable, "-"], input=program, capture_output=True, text=True, check=True)
    for fact in (fact for witness in witnesses for fact in witness.facts):
        assert str(fact).replace("²", "^2") in done.stdout


def test_a_script_fails_if_its_numbers_show_nothing(trial):
    script = trial["proposition-2"].witness.script.replace("('X2', 'X3'): 2", "('X2', 'X3'): 1")
    with pytest.raises(AssertionError):
        exec(script, {})


def test_a_statement_stays_text_in_the_script(capsys):
    words = '\'"""\nraise SystemExit\\'
    claim = ds.Claim(id=words, statement=words, conclusion=lambda case, x, y, z: case.either_equal(x, y, z))
    exec(outcome(claim, nodes=2).witness.script, {})
    assert words in capsys.readouterr().out


def test_a_premise_that_never_holds_is_vacuous():
    found = outcome("lemma-2", nodes=2)
    assert (found.verdict, found.premise_held, found.witness) == ("vacuous", 0, None)


@pytest.mark.parametrize("seed", [0, 1])
def test_random_search_shrinks_to_the_size_of_the_census_witness(trial, seed):
    for each in ds.check(
        ["proposition-2", "proposition-2-either", "lemma-2-unconditional"],
        search="random",
        samples=500,
        seed=seed,
    ):
        assert each.structures == 500
        assert size(each.witness) == size(trial[each.id].witness)


def test_random_search_repeats_from_its_seed():
    first, again, other = (
        ds.check(["proposition-2", "lemma-1"], search="random", nodes=5, samples=300, seed=s)
        for s in (7, 7, 8)
    )
    assert first.to_json() == again.to_json()
    assert first.claims != other.claims


def test_coefficient_search_finds_a_cancellation_that_symbols_cannot_have():
    found = ds.check(["lemma-1-unconditional", "invariance-criterion-if"], search="coefficients", nodes=3)
    assert found.scope.is_exhaustive
    assert found["lemma-1-unconditional"].structures == 25**3
    # b / (b² + 1) is the same for b and 1/b.
    assert found["lemma-1-unconditional"].witness.model.edges[0].betas == (2, Fraction(1, 2))
    assert found["invariance-criterion-if"].verdict == "holds-in-scope"


@pytest.mark.parametrize(
    "options", [{"nodes": 3}, {"search": "random", "nodes": 4}, {"search": "coefficients"}]
)
def test_every_search_can_be_narrowed(options):
    if "search" in options:
        options = {**options, "samples": 500}
    unchanged_noise = ds.Claim(
        id="noise", over="pairs", conclusion=lambda case, x, y: not case.noise_changed(x)
    )
    same_graphs = ds.Claim(
        id="graphs",
        over="pairs",
        conclusion=lambda case, x, y: case.has_edge(x, y, env=1) == case.has_edge(x, y, env=2),
    )
    one_target = ds.Claim(
        id="one", over="structures", conclusion=lambda case: sum(map(case.is_target, case.variables)) < 2
    )

    def refuted(**narrowing):
        found = ds.check([unchanged_noise, same_graphs, one_target], **options, **narrowing)
        return {each.id for each in found if each.violations}

    assert refuted() == {"graphs", "one"}
    assert refuted(kinds="changed", changed_noise=True) == {"noise", "one"}
    assert refuted(max_changes=1) == {"graphs"}


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=pytest.mark.slow),
        {"search": "random", "samples": 40},
        {"search": "coefficients", "samples": 40},
    ],
)
def test_a_conjecture_on_models_counts_like_the_built_in_claim(options):
    own = ds.Claim(
        id="own",
        premise=lambda case, x, y, z: ds.is_diff_separated(case.model, x, y, z, reading=case.reading),
        conclusion=lambda case, x, y, z: ds.coefficients_equal(case.model, y, on=x, given=z),
    )
    mine, built_in = ds.check([own, "proposition-2"], nodes=3, **options)
    assert mine.violations > 0
    assert (mine.premise_held, mine.violations) == (built_in.premise_held, built_in.violations)
    assert mine.witness.model == built_in.witness.model
    separated, equal, values = mine.witness.facts
    assert str(separated).startswith("is_diff_separated(model, ")
    assert str(equal).endswith("gives False")
    assert values == built_in.witness.facts[1]


def test_a_violation_that_no_numbers_show_keeps_its_symbols(capsys):
    claim = ds.Claim(id="numeric", conclusion=lambda case, x, y, z: not case.model.unknowns)
    witness = outcome(claim, nodes=2).witness
    assert witness.numeric_model is None
    exec(witness.script, {})
    assert "r(X2 ~ X1) is equal" in capsys.readouterr().out


def test_every_question_has_its_sentence():
    def asks(case, x, y):
        answers = [case.is_d_separated(x, y, env=1), case.is_ancestor(x, y), case.is_invariant(y, on=x)]
        answers += [case.has_edge(x, y), case.is_target(y), case.noise_changed(y), case.variance_equal(y, x)]
        return not answers[4]

    assert list(
        map(str, outcome(ds.Claim(id="asks", over="pairs", conclusion=asks), nodes=2).witness.facts)
    ) == [
        "{} does not d-separate X1 and X2 in G1",
        "X1 is an ancestor of X2",
        "r(X2 ~ X1) is not invariant by the criterion",
        "X1 -> X2 is in G1 ∪ G2",
        "X2 is a target",
        "The noise of X2 is not changed",
        "Var(X2 | X1) is equal: 1 and 1",
    ]


@pytest.mark.parametrize(
    ("conclusion", "message"),
    [
        (lambda case, x, y, z: 1 / 0, r"test_trial.py, line \d+: ZeroDivisionError"),
        (lambda case, x, y, z: None, "returned None"),
        (lambda case, x, y, z: case.is_diff_separated(x, x, z), "two different variables"),
        (lambda case, x, y, z: case.variance_equal(x, [x]), "cannot also be in `given`"),
        (lambda case, x, y, z: case.is_target("x1"), "Did you mean 'X1'"),
        (lambda case, x, y, z: case.draws("frist", x, y), "Did you mean 'first'"),
        (lambda case, x, y, z: case.has_edge(x, y, env=3), "env must be 1 or 2"),
    ],
)
def test_a_broken_predicate_is_one_clear_error(conclusion, message):
    with pytest.raises(PredicateError, match=message):
        ds.check(ds.Claim(id="broken", conclusion=conclusion), nodes=2)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"claims": "propositon-2"}, OptionError, "Did you mean 'proposition-2'"),
        ({"claims": []}, OptionError, "no claim"),
        ({"claims": 3}, OptionError, "Unknown claim 3"),
        ({"claims": ["lemma-1", ds.Claim(id="lemma-1", conclusion=max.__call__)]}, OptionError, "same id"),
        ({"nodes": 1}, OptionError, "at least 2"),
        ({"nodes": 10, "search": "random"}, LimitError, "limit of 9"),
        ({"search": "randm"}, OptionError, "Did you mean 'random'"),
        ({"samples": 10}, OptionError, "--search random"),
        ({"coefficients": [1]}, OptionError, "--search coefficients"),
        ({"search": "coefficients", "coefficients": [0, 1]}, OptionError, "not 0"),
        ({"search": "coefficients", "coefficients": "12"}, OptionError, "must be a list"),
        ({"search": "coefficients", "coefficients": ["two"]}, ModelError, "not a number"),
        ({"search": "coefficients", "coefficients": range(1, 20)}, LimitError, "14 coefficients"),
        ({"kinds": ["only=3"]}, OptionError, "kind of change"),
        ({"jobs": 0}, OptionError, "jobs"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        ds.check(**options)


def test_a_predicate_must_take_what_the_claim_ranges_over():
    with pytest.raises(OptionError, match=r"function of \(case, x, y, given\)"):
        ds.Claim(id="short", conclusion=lambda case, x, y: True)


def test_the_result_prints_and_saves(trial, tmp_path):
    assert "That is not a proof" in repr(trial)
    trial.save(tmp_path / "trial.json")
    saved = json.loads((tmp_path / "trial.json").read_text(encoding="utf-8"))
    assert [entry["id"] for entry in saved["claims"]] == list(CLAIMS)
