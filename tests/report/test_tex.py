"""LaTeX that compiles with names as text, and what a notebook typesets."""

import re
import shutil
import subprocess

import pytest

import diffsep as ds
from diffsep.model.parts import Edge, Kind, Node

NAMES = [r"\input{x}", "50% & $5_a^b", "[Na+]--#~", "größe é", "IL-1β", "細胞", "^^5cend"]
ODD = ds.Model(map(Node, NAMES), [Edge(name, NAMES[0], Kind.CHANGED) for name in NAMES[1:]])
SMALL = ds.Model(map(Node, NAMES[:3]), [Edge(NAMES[1], NAMES[0]), Edge(NAMES[2], NAMES[0], Kind.CHANGED)])
RESULTS = {
    "model": lambda: ODD,
    "covariance": lambda: ds.Model.parse(
        "A <-> B [beta=0.2]; A -> B [beta=a]; B -> C [only=1]; C -> B [only=2]"
    ),
    "graph": lambda: ds.identify(ODD.with_numbers()),
    "empty": lambda: ds.identify("A -> B"),
    "explanation": lambda: ds.explain(SMALL, NAMES[1], on=NAMES[0]),
    "audit": lambda: ds.audit(SMALL),
    "trial": lambda: ds.check(["proposition-2", "idi-skeleton", "diff-faithfulness", "lemma-1"], nodes=3),
    "witness": lambda: ds.check("proposition-2", model=SMALL)["proposition-2"].witness,
}
SHOWN = {"model": NAMES[:4], "graph": NAMES[:4], "explanation": NAMES[:3], "trial": ["fails in 30%"]}


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs TeX and poppler"
)
@pytest.mark.parametrize(
    "kind",
    [
        kind if kind in ("model", "explanation") else pytest.param(kind, marks=pytest.mark.slow)
        for kind in RESULTS
    ],
)
def test_it_compiles_and_names_stay_text(kind, tmp_path):
    RESULTS[kind]().save(tmp_path / "out.tex")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "out.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1000:]
    printed = subprocess.check_output(["pdftotext", tmp_path / "out.pdf", "-"], text=True)
    for text in SHOWN.get(kind, []):
        assert re.sub(r"[^!-~]", "", text) in re.sub(r"[^!-~]", "", printed)


def test_an_environment_is_marked_unlike_a_power(tmp_path):
    ds.explain("witness-a", "X", on="Y").save(tmp_path / "out.tex")
    assert r"\left(\beta^{(2)}_{\text{W}\to\text{Y}}\right)^{2}" in (tmp_path / "out.tex").read_text()


def test_the_command_writes_each_equivalent_as_a_panel(cli, tmp_path):
    cli("identify", "X -> Y [changed]; {X Y} [changed]", "-o", tmp_path / "out.tex")
    edges = re.findall(r"\\draw\[(->|-),.*?\((v\d)\).*\((v\d)\);", (tmp_path / "out.tex").read_text())
    assert edges == [("->", "v1", "v2"), ("-", "v1", "v2"), ("->", "v2", "v1")]


@pytest.mark.slow
def test_a_real_kernel_sends_mathematics():
    client = pytest.importorskip("jupyter_client.manager")
    pytest.importorskip("ipykernel")
    manager, kernel = client.start_new_kernel()

    def shown(code):
        messages = []
        kernel.execute_interactive(code, output_hook=messages.append, timeout=100)
        return next(m["content"]["data"] for m in messages if m["msg_type"] == "execute_result")

    try:
        outcome = shown("import diffsep as ds; o = ds.check('proposition-2', nodes=3)['proposition-2']; o")
        for html in (outcome["text/html"], shown("o.witness")["text/html"]):
            assert r'mathjax_process">$\displaystyle \frac{1}{3} \neq \frac{1}{6}$' in html
            assert "<svg" in html
        assert r"\beta^{(2)}" in shown("e = ds.explain('witness-a', 'X', on='Y'); e")["text/html"]
        assert r"\beta^{(2)}" in shown("e.formulas[1]")["text/latex"]
        assert r"\beta^{(2)}" in shown("e.second")["text/latex"]
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
