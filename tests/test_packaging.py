"""The installed product, away from the checkout and without any extra."""

import dataclasses
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import typing
import zipfile
from pathlib import Path

import pytest

import diffsep as ds
from diffsep.constants.guided import GUIDED
from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.tables.options import TableOptions

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in ds.__all__:
        assert getattr(ds, name).__doc__
        assert f"`{name}" in reference


def test_the_version_is_stated_alike(cli):
    assert cli("--version").out == f"diffsep {ds.__version__}\n"
    assert f"version: {ds.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def wheel(folder):
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    (path,) = folder.glob("*.whl")
    assert {"diffsep/py.typed", "diffsep/report/templates/page.html"} <= set(zipfile.ZipFile(path).namelist())
    return path


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX paths")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_every_command(source, tmp_path):
    pytest.importorskip("uv")
    environment = tmp_path / "environment"
    subprocess.run([*UV, "venv", "--python", sys.executable, environment], check=True)
    install = ["pip", "install", "--compile-bytecode", "--python", environment, source(tmp_path)]
    subprocess.run([*UV, *install], check=True)

    # A file in the place of each cache folder makes the install unwritable, even for root.
    (package,) = environment.glob("lib/*/site-packages/diffsep")
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}

    def run(*arguments):
        command = [environment / "bin" / "diffsep", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    run("simulate", "demo", "-o", "demo")
    tables = "demo/env1.csv", "demo/env2.csv"
    first, again = (run("discover", *tables, "--json") for _ in range(2))
    assert len(json.loads(first.stdout)["edges"]) == 3
    assert (first.stderr, again.stdout) == ("", first.stdout)  # so small a question compiles nothing
    compiling, cached = (run("discover", *tables, "--method", "ldiffpc") for _ in range(2))
    assert ("Compiling" in compiling.stderr, cached.stderr, cached.stdout) == (True, "", compiling.stdout)
    assert "r(X ~ Y) changes" in run("explain", "witness-a", "X", "Y").stdout
    assert run("check", "proposition-2", "--nodes", "3", "--expect", "refuted").returncode == 0
    for extra, options in {
        "plot": ["-o", "graph.png"],
        "dask": ["--stability", "2", "--scheduler", "127.0.0.1:1"],
    }.items():
        refused = run("discover", *tables, *options)
        assert refused.returncode == 2
        assert f'pip install ".[{extra}]"' in refused.stderr


@pytest.mark.parametrize("name", [name for name in ds.__all__ if inspect.isfunction(getattr(ds, name))])
def test_help_describes_every_parameter_and_the_result(name):
    function = getattr(ds, name)
    sections = re.search(r"^Parameters\n-+\n(.*?)^Returns\n-+\n\S", inspect.getdoc(function), re.M | re.S)
    described = {word for line in sections[1].splitlines() if line[:1].strip() for word in line.split(", ")}
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            assert typing.get_origin(parameter.annotation) is typing.Unpack
            assert "**options" in described or TableOptions.__annotations__.keys() <= described
        else:
            assert parameter.name in described


@pytest.mark.parametrize(
    "record", [*vars(GUIDED).values(), NEIGHBOURS], ids=lambda record: type(record).__name__
)
def test_every_constant_says_where_it_comes_from(record):
    for field in dataclasses.fields(record):
        assert field.type.__metadata__ in {("derived",), ("conventional",), ("fitted",)}
