"""Runs every snippet of the README and of docs/, and every script in examples/."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: +(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def squeezed(text):
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def run_console(block):
    """`$ ` starts a command. The other lines are its output, in which a line of `...` skips some."""
    for session in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = session.partition("\n")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-c", command], capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
        )
        notices = re.sub(r"^Compil(ing|ed) .*\n", "", done.stderr, flags=re.MULTILINE)
        assert done.returncode == 0 or (shown and "Traceback" not in notices), f"{command}\n{notices}"
        pattern = "".join(
            r"(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in squeezed(shown).splitlines(True)
        )
        outputs = squeezed(done.stdout), squeezed(notices + done.stdout)
        assert not shown or any(re.fullmatch(pattern, output) for output in outputs), (
            f"{command}\n{outputs[1]}"
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert cli("simulate", "demo", "-o", "demo").status == 0
    namespace = {"__name__": "snippet"}
    for language, file_name, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file_name:  # a block such as ```toml known.toml is a file that later snippets read
            Path(file_name).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "console":
            run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_examples_run(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
