import json
import os
import subprocess
import sys

import pytest

import diffsep as ds


def test_a_query_prints_what_python_prints(cli):
    status, out, err = cli("explain", "witness-b", "X", "Y", "--given", "C")
    assert (status, err) == (0, "")
    assert out == f"{ds.explain(ds.Model.example('witness-b'), 'X', on='Y', given='C')!r}\n"
    assert out.startswith("r(X ~ Y | C) changes.")


def test_json_of_a_query(cli):
    found = json.loads(cli("explain", "X -> Y; Y -> C [changed]", "Y", "X", "--given", "C", "--json").out)
    assert [found[key] for key in ("format", "equal", "diff_separated", "invariant")] == [
        1,
        False,
        False,
        False,
    ]
    assert found["paths"][0]["clauses"] == [{"name": "3.3", "witnesses": ["Y", "C"]}]
    assert found["dependencies"][0]["walk"] == ["Y", "C", "Y", "X"]
    assert found["symbols"]["beta_Y_C__2"] == {"source": "Y", "target": "C", "env": 2}


def test_a_model_alone_is_audited_under_the_chosen_reading(cli):
    assert cli("explain", "figure-2b").out.startswith("Not diff-faithful")
    found = json.loads(cli("explain", "figure-2b", "--reading", "per-environment", "--json").out)
    assert (found["format"], found["diff_faithful"], found["reading"]) == (1, True, "per-environment")


def test_an_audit_is_capped_in_the_terminal_but_not_in_json(cli):
    count = len(json.loads(cli("explain", "demo", "--limit", 2, "--json").out)["violations"])
    assert f"capped at 2 of {count}." in cli("explain", "demo", "--limit", 2).out


def test_given_may_be_repeated(cli):
    assert "r(X ~ W | Y, Z)" in cli("explain", "diamond", "X", "W", "--given", "Z", "--given", "Y").out


def test_output_files_never_replace_the_model(cli, tmp_path):
    model, saved = tmp_path / "model.txt", tmp_path / "out.json"
    model.write_text("X -> Y")
    assert cli("explain", model, "X", "Y", "--json", "-o", saved).out == saved.read_text(encoding="utf-8")
    assert cli("explain", model, "-o", model).status == 2
    assert model.read_text() == "X -> Y"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["X"], "Name a REGRESSOR"),
        (["--given", "W"], "--given needs"),
        (["X", "Y", "--max-set-size", "1"], "bounds an audit"),
        (["--max-set-size", "-1"], "at least 0"),
        (["x", "Y"], "Did you mean 'X'"),
        (["X", "Y", "--limit", "0"], "at least 1"),
        (["X", "Y", "--reading", "strickt"], "Unknown reading"),
    ],
)
def test_input_to_mend(cli, arguments, message):
    status, out, err = cli("explain", "witness-a", *arguments)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.slow
def test_the_same_bytes_for_any_hash_seed():
    model = ds.Model.random(8, degree=3, changes=3, symbolic=True, seed=3).notation
    command = [
        sys.executable,
        "-m",
        "diffsep",
        "explain",
        model,
        "X0",
        "X1",
        "--given=X2,X3",
        "--limit=3",
        "--json",
    ]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12")
    assert first == second
