import json
import subprocess
import sys
from pathlib import Path

import pytest

import diffsep as ds

MODEL = "X -> Y [changed]; Y -> Z [changed]; {X Y} [changed]"


def test_each_open_arrow_comes_with_a_model_that_reverses_it(cli, tmp_path):
    outputs = [tmp_path / f"out.{kind}" for kind in ("json", "svg", "dot", "html")]
    done = cli("identify", MODEL, *(word for path in outputs for word in ("-o", path)))
    assert done.out.splitlines()[:4] == [
        "The covariances identify D's skeleton, and 1 of 2 arrows.",
        "",
        "X -- Y",
        "Y -> Z",
    ]
    (shown,) = json.loads(outputs[0].read_text())["equivalents"]
    assert shown["reverses"] == ["X", "Y"]
    assert shown["model"] in done.out
    assert ds.Model.parse(shown["model"]) == ds.equivalents(MODEL)[1]
    assert ds.load(outputs[0]) == ds.identify(MODEL)
    assert ">Equivalent<" in outputs[1].read_text()
    assert "1 more model" in cli("identify", MODEL, "--limit", 0).out


def test_check_tries_one_model_and_an_algorithm(cli, tmp_path):
    assert "Fails at Y, X given {}" in cli("check", "proposition-2", "--model", "witness-a").out
    (tmp_path / "mine.py").write_text(
        "def nothing(oracle):\n    return []\n\ndef broken(oracle):\n    1 / 0\n"
    )
    done = cli("check", "--algorithm", f"{tmp_path}/mine.py:nothing", "--nodes", 2)
    assert "The algorithm finds no edge" in done.out
    assert (
        "mine.py, line 5: ZeroDivisionError" in cli("check", "--algorithm", f"{tmp_path}/mine.py:broken").err
    )
    assert "Name the function too" in cli("check", "--algorithm", "mine.py").err


def test_an_assumption_fails_in_a_share_and_is_not_called_refuted(cli):
    done = cli("check", "diff-faithfulness", "--expect", "refuted")
    assert (done.status, "fails in 70%" in done.out, "refuted" in done.out) == (0, True, False)


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [
        (">/dev/full", 2, "Error: Cannot write to standard output: No space left on device.\n"),
        ("| true", 141, ""),
        (">&-", 0, ""),
    ],
)
def test_the_file_is_written_whatever_becomes_of_standard_output(redirection, status, message, tmp_path):
    command = f'set -o pipefail; "$0" -m diffsep explain demo -o "$1" {redirection}'
    done = subprocess.run(
        ["bash", "-c", command, sys.executable, tmp_path / "keep.json"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (status, message)
    assert json.loads((tmp_path / "keep.json").read_text())["kind"] == "audit"
