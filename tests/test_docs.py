"""Runs every snippet of the README and of docs/, and every script in examples/."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: +(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PLAIN_CALL = re.compile(r"""diffsep (?:[\w ,./:=-]|"[^"$`\\]*"|'[^']*')+""")  # nothing for a shell to expand
LONG_EXAMPLES = {"idi_diamond.py"}


def squeezed(text):
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def in_a_shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", command], capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
    )
    return done.returncode, done.stdout, done.stderr


@pytest.fixture(params=["in-process", pytest.param("shell", marks=pytest.mark.slow)])
def run(request, cli, capsys, caplog):
    """Gives a command's status, output and notices. A new process costs a second, which is mostly spared."""

    def in_process(command):
        if not all(map(PLAIN_CALL.fullmatch, calls := command.split(" && "))):
            return in_a_shell(command)
        capsys.readouterr()
        caplog.clear()
        status, out, err = 0, "", ""
        for call in calls:
            if not status:
                status, more_out, more_err = cli(*shlex.split(call)[1:])
                out, err = out + more_out, err + more_err
        return status, out, "".join(f"{message}\n" for message in caplog.messages) + err

    return in_a_shell if request.param == "shell" else in_process


def run_console(block, run):
    """`$ ` starts a command. The other lines are its output, in which a line of `...` skips some."""
    for session in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = session.partition("\n")
        status, out, err = run(command)
        notices = re.sub(r"^Compil(ing|ed) .*\n", "", err, flags=re.MULTILINE)
        assert status == 0 or (shown and "Traceback" not in notices), f"{command}\n{notices}"
        pattern = "".join(
            r"(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in squeezed(shown).splitlines(True)
        )
        outputs = squeezed(out), squeezed(notices + out)
        assert not shown or any(re.fullmatch(pattern, output) for output in outputs), (
            f"{command}\n{outputs[1]}"
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch, cli, run):
    monkeypatch.chdir(tmp_path)
    assert cli("simulate", "demo", "-o", "demo").status == 0
    namespace = {"__name__": "snippet"}
    for language, file_name, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file_name:  # a block such as ```toml known.toml is a file that later snippets read
            Path(file_name).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "console":
            run_console(block, run)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(script, id=script.name, marks=[pytest.mark.slow] * (script.name in LONG_EXAMPLES))
        for script in sorted((ROOT / "examples").glob("*.py"))
    ],
)
def test_examples_run(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
