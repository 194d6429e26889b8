"""Past a stated limit, a command refuses by name, under a cap on memory and on processor time."""

import os
import subprocess
import sys

import pytest

import diffsep as ds

resource = pytest.importorskip("resource")

MOST_BYTES = 3 * 2**30
MOST_SECONDS = 60
NAMES = " ".join(f"N{index}" for index in range(3000))


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (lambda: "X -> Y\n" * 2_000_000, ["explain"], "10,000,000 characters"),
        (lambda: "{" * 1_000_000 + "X" + "}" * 1_000_000, ["explain"], "50 levels"),
        (lambda: f"{{{NAMES}}} -> {{{NAMES.lower()}}}", ["explain"], "1,000,000 edges"),
        (lambda: " ".join(f"N{index}" for index in range(300_000)), ["explain"], "200,000 nodes"),
        (lambda: f"X -> Y [beta={'9' * 1_000_000}]", ["explain"], "1,000 characters"),
        (lambda: "X -> Y", ["simulate", "-n", "10000000000", "-o", "out"], "500,000,000 cells"),
        (lambda: str(ds.Model.random(60)), ["discover", "--model"], "limit of 60 minutes"),
        (lambda: str(ds.Model.random(3000)), ["discover", "--model"], "limit of 500"),
        (
            lambda: str(ds.Model.random(3000)),
            ["discover", "--oracle", "diff-separation", "--model"],
            "of 1,000",
        ),
        (lambda: str(ds.Model.random(40)), ["explain"], "limit"),
    ],
    ids=["text", "nesting", "edges", "nodes", "number", "cells", "search", "oracle", "pairs", "audit"],
)
def test_refusal(model, arguments, message, tmp_path):
    (tmp_path / "model.txt").write_text(model())
    done = subprocess.run(
        [sys.executable, "-m", "diffsep", *arguments, "model.txt"],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
        capture_output=True,
        text=True,
        preexec_fn=capped,
    )
    assert done.returncode == 2, done.stderr
    assert message in done.stderr
