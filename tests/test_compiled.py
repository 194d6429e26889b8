"""Settings of numba that users have, and a cache that a crash has damaged."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from diffsep.compiled import kernel, thread_count

@kernel
def double(number):
    return 2 * number

print(double(thread_count()))
"""


def run(folder, **settings):
    (folder / "program.py").exists() or (folder / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_NUM_THREADS": "1"} | settings
    return subprocess.run(
        [sys.executable, folder / "program.py"], env=environment, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_empty_file_in_the_cache_is_replaced(pattern, tmp_path):
    assert run(tmp_path).stdout == "2\n"
    (damaged,) = tmp_path.rglob(pattern)
    damaged.write_bytes(b"")
    assert run(tmp_path).stdout == "2\n"
    assert damaged.stat().st_size


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_NUM_THREADS": "0"}], ids=str)
def test_a_setting_that_cannot_work_is_named(setting, tmp_path):
    assert f"OptionError: {next(iter(setting))}" in run(tmp_path, **setting).stderr
