import json
import os
import signal
import subprocess
import sys
import time

import pytest

import diffsep as ds

DEMO_EDGES = [("growth", "stress"), ("kinase", "nutrient"), ("kinase", "receptor")]


@pytest.fixture
def tables(cli, tmp_path):
    assert cli("simulate", "demo", "-o", tmp_path).status == 0
    return tmp_path / "env1.csv", tmp_path / "env2.csv"


def pairs(outcome):
    assert outcome.status == 0, outcome.err
    return sorted(
        tuple(sorted((edge["source"], edge["target"]))) for edge in json.loads(outcome.out)["edges"]
    )


def command(*arguments):
    return [sys.executable, "-m", "diffsep", *map(str, arguments)]


@pytest.mark.parametrize("method", [[], ["--method", "ldiffpc"], ["--method", "brute-force", "--test", "f"]])
def test_simulated_changes_are_found(cli, tables, method):
    assert pairs(cli("discover", *tables, *method, "--json")) == DEMO_EDGES
    assert "F1 1.00" in cli("discover", *tables, *method, "--truth", "demo").out


def test_options_reach_the_method(cli, tables):
    options = "--method ldiffpc --alpha 0.01 --test permutation --max-set-size 1 --colliders first --seed 3"
    outcome = cli(
        "discover", *tables, *options.split(), "--columns", "kinase, receptor,nutrient,size", "--json"
    )
    result = json.loads(outcome.out)
    expected = {"alpha": 0.01, "test": "permutation", "max_set_size": 1, "colliders": "first", "seed": 3}
    assert result["settings"].items() >= expected.items()
    assert (result["format"], sorted(result["variables"])) == (1, ["kinase", "nutrient", "receptor", "size"])


def test_a_model_is_a_name_a_file_or_the_notation(cli, tmp_path):
    notation = ds.Model.example("witness-a").notation
    (tmp_path / "model.txt").write_text(notation, encoding="utf-16")
    for model in ("witness-a", tmp_path / "model.txt", notation):
        assert pairs(cli("discover", "--model", model, "--json")) == [("W", "Y")]


def test_knowledge_and_outputs(cli, tables, tmp_path):
    known, saved = tmp_path / "known.toml", tmp_path / "result.json"
    known.write_text('required = ["stress -> growth"]')
    assert cli("discover", *tables, "--method", "ldiffpc", "--knowledge", known, "-o", saved).status == 0
    assert ("stress", "growth") in ds.load(saved).directed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "two tables"),
        (["A", "B", "--model", "demo"], "two tables"),
        (["A", "missing.csv"], "missing.csv"),
        (["A", "B", "--method", "ldifpc"], "Did you mean 'ldiffpc'"),
        (["A", "B", "--method", "ldiffpc", "--keep-outliers"], "guided"),
        (["A", "B", "--alpha", "0"], "between 0 and 1"),
        (["A", "B", "--columns", "kinase,sise"], "size"),
        (["A", "B", "-o", "A"], "is an input"),
        (["A", "B", "--jobs", "2"], "--stability"),
        (["--model", "X -> Y -> X"], "cycle"),
    ],
)
def test_input_to_mend_gets_one_message_and_status_2(cli, tables, arguments, message):
    files = dict(zip("AB", tables, strict=True))
    outcome = cli("discover", *(files.get(argument, argument) for argument in arguments))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_simulate_repeats_itself_but_overwrites_nothing_else(cli, tables, tmp_path):
    before = tables[0].read_bytes()
    assert cli("simulate", "demo", "-o", tmp_path).status == 0
    assert cli("simulate", "demo", "-o", tmp_path, "--seed", 1).status == 2
    assert tables[0].read_bytes() == before
    assert cli("simulate", "demo", "-o", tmp_path, "-n", 7, "--overwrite").status == 0
    assert len(tables[0].read_text().splitlines()) == 8
    assert ds.Model.load(tmp_path / "truth.txt") == ds.Model.example("demo")


def test_simulate_overwrites_nothing_in_the_home_folder(cli, tables, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before = tables[0].read_bytes()
    assert cli("simulate", "demo", "--output=~", "--seed", 1).status == 2
    assert tables[0].read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("method", ["guided", "ldiffpc"])
def test_hash_seed_and_threads_do_not_change_a_byte(cli, tmp_path, method):
    cli("simulate", ds.Model.random(18, changes=6).notation, "-o", tmp_path)
    outputs = set()
    for count in ("1", "3"):
        variables = dict.fromkeys(("PYTHONHASHSEED", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"), count)
        arguments = command(
            "discover", tmp_path / "env1.csv", tmp_path / "env2.csv", "--method", method, "--json"
        )
        outputs.add(subprocess.check_output(arguments, env=os.environ | variables))
    assert len(outputs) == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_search_cleanly(cli, tmp_path):
    cli("simulate", ds.Model.random(34, changes=8).notation, "-n", 5000, "-o", tmp_path)
    before = set(tmp_path.iterdir())
    arguments = [
        "discover",
        "env1.csv",
        "env2.csv",
        "--method",
        "ldiffpc",
        "--test",
        "f",
        "-o",
        "result.json",
    ]
    with subprocess.Popen(
        command(*arguments, "--time-limit", 1e9),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as process:
        try:
            assert any("tests remain" in line for line in process.stderr)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=20) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    "arguments", [["--help"], ["discover", "--help"], ["check", "--help"], ["--version"]]
)
def test_help_loads_no_heavy_library(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "diffsep", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "diffsep" in done.stdout
    assert not loaded & {"numpy", "pandas", "scipy", "sympy", "numba", "networkx", "flint", "lark", "joblib"}


@pytest.mark.parametrize(
    ("files", "options", "variables"),
    [
        (["wine/winequality-red.csv", "wine/winequality-white.csv"], [], 12),
        (["ovarian/apoptosis_1.csv", "ovarian/apoptosis_2.csv"], [], 10),
        (
            ["light_tunnel/uniform_reference.csv", "light_tunnel/uniform_t_ir_1_strong.csv"],
            ["--columns", "red,green,blue,current,ir_1,ir_2,ir_3"],
            7,
        ),
        (["penguins/penguins.csv"], ["--by", "species", "--groups", "Adelie,Gentoo"], 5),
    ],
)
def test_ldiffpc_runs_on_public_data(cli, real_data, files, options, variables):
    outcome = cli(
        "discover", *(real_data / name for name in files), *options, "--method", "ldiffpc", "--json"
    )
    result = json.loads(outcome.out)
    assert len(result["variables"]) == variables
    assert len(result["edges"]) + len(result["separations"]) == variables * (variables - 1) // 2
