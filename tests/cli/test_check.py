import json

import pytest

import diffsep as ds

CONJECTURES = """
import diffsep as ds
from diffsep.claims.statements.catalog import DIFF_FAITHFULNESS

def forward(case, x, y, given):
    return case.coefficients_equal(y, on=x, given=given)

both_ways = ds.Claim(id="both-ways", statement="[red]Both[/red].", premise=forward,
                     conclusion=lambda case, x, y, given: forward(case, y, x, given))
more = [ds.Claim(id="trivial", premise=forward, conclusion=forward)]
"""


@pytest.fixture
def conjectures(tmp_path):
    (tmp_path / "mine.py").write_text(CONJECTURES)
    return tmp_path / "mine.py"


def test_json_has_the_documented_keys(cli):
    status, out, _ = cli("check", "proposition-2", "theorem-1", "--nodes", 3, "--json")
    document = json.loads(out)
    refuted, holds = document["claims"]
    assert (status, document["format"], document["scope"]["nodes"]) == (0, 1, 3)
    assert [refuted[key] for key in ("id", "verdict", "structures", "violations")] == [
        "proposition-2",
        "refuted",
        125,
        27,
    ]
    assert not ds.coefficients_equal(ds.Model.parse(refuted["witness"]["model"]), "X1", on="X3")
    assert refuted["witness"]["facts"][-1]["values"] == ["1/3", "1/6"]
    assert [holds[key] for key in ("verdict", "premise_held", "witness")] == ["holds-in-scope", 87, None]


def test_text_shows_the_scope_the_premise_and_a_witness_that_parses(cli):
    status, out, _ = cli("check", "proposition-1", "--nodes", 3, "--reading", "endpoints")
    assert status == 0
    assert "All 125 structures on 3 ordered nodes" in out
    assert "endpoints reading" in out
    assert "Premise held" in out
    numbers = next(line for line in out.splitlines() if "Numbers:" in line).partition(":")[2]
    assert (
        ds.Model.parse(numbers)
        == ds.check("proposition-1", reading="endpoints").claims[0].witness.numeric_model
    )


@pytest.mark.parametrize(
    ("claim", "expect", "status"),
    [
        ("proposition-2", "refuted", 0),
        ("proposition-2", "holds", 1),
        ("proposition-3", "holds", 0),
        ("proposition-3", "refuted", 1),
    ],
)
def test_expect_sets_the_exit_status(cli, claim, expect, status):
    outcome = cli("check", claim, "--nodes", 3, "--expect", expect, "--json")
    assert outcome.status == status
    assert json.loads(outcome.out)["claims"]
    assert (claim in outcome.err) == bool(status)


def test_a_vacuous_claim_does_not_pass_as_holding(cli):
    assert cli("check", "lemma-2", "--nodes", 2, "--expect", "holds").status == 1


@pytest.mark.parametrize(
    "search", [[], ["--search", "random", "--samples", 200], ["--search", "coefficients"]]
)
def test_conjectures_from_a_file(cli, conjectures, search):
    claims = json.loads(cli("check", "--from", conjectures, "--nodes", 3, "--json", *search).out)["claims"]
    assert {claim["id"]: claim["verdict"] for claim in claims} == {
        "both-ways": "refuted",
        "trivial": "holds-in-scope",
    }


def test_names_choose_among_own_and_built_in_claims(cli, conjectures):
    out = cli("check", "both-ways", "lemma-1", "--from", conjectures, "--nodes", 3).out
    assert "[red]Both[/red]." in out
    assert "lemma-1" in out
    assert "trivial" not in out


def test_an_edited_conjecture_does_not_resume(cli, conjectures, tmp_path):
    command = ("check", "--from", conjectures, "--nodes", 2, "--checkpoint", tmp_path / "state.json")
    assert cli(*command).out == cli(*command).out
    conjectures.write_text(CONJECTURES.replace("y, on=x", "x, on=y"))
    assert "other claims" in cli(*command).err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "defines no claim"),
        ("\nimport nothing_such", "line 2: ModuleNotFoundError"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_bad_file_is_one_message(cli, conjectures, source, message):
    conjectures.write_text(source)
    status, out, err = cli("check", "--from", conjectures)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["proposition2"], "Did you mean 'proposition-2'"),
        (["--expect", "true"], "Unknown verdict"),
        (["--reading", "endponts"], "Did you mean 'endpoints'"),
        (["--nodes", 8], "days"),
        (["--from", "missing.py"], "no such file"),
        (["--json", "--script"], "Choose one"),
        (["-o", "trial.xyz"], "xyz"),
    ],
)
def test_input_to_mend(cli, arguments, message):
    status, out, err = cli("check", *arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_script_list_and_output(cli, tmp_path, capsys):
    script = cli("check", "proposition-2", "--nodes", 3, "--script", "-o", tmp_path / "trial.json").out
    exec(script, {})
    assert "1/3 against 1/6" in capsys.readouterr().out
    assert json.loads((tmp_path / "trial.json").read_text())["claims"][0]["witness"]["script"] == script
    assert "LDiffPC, Theorem 1" in cli("check", "--list").out


def test_narrowing_options_reach_the_scope(cli):
    options = ["--kinds", "only=1,changed", "--changed-noise", "--max-changes", 2, "--coefficients", "-1,1/3"]
    out = cli(
        "check", "proposition-3", "--search", "coefficients", "--samples", 9, "--seed", 5, *options, "--json"
    ).out
    assert json.loads(out)["scope"]["text"] == (
        "9 random models (seed 5) on 4 ordered nodes; edges of D are changed or only=1; at most 2 changes; "
        "coefficients among -1, 1/3; noise may change; default reading."
    )
