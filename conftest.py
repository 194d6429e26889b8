"""Fixtures and Hypothesis profiles for tests/ and proofs_check/."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from diffsep.cli import main

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **_common)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main.run([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    """The folder of public datasets, which the project does not ship."""
    folder = Path(os.environ.get("DIFFSEP_DATA", Path(__file__).parent.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set DIFFSEP_DATA to the folder of public datasets")
    return folder


@pytest.fixture
def constants(monkeypatch):
    """Change some fields of a frozen record of constants, for one test."""

    def change(record, **values):
        for name, value in values.items():
            assert name in vars(record)
            monkeypatch.setitem(vars(record), name, value)

    return change
