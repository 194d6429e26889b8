import json
import subprocess
import sys
from pathlib import Path

import pytest

import diffsep as ds
from diffsep.report.saving import FORMATS, check_output
from tests.report.results import full_result


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in zip(("a.csv", "b.csv"), ds.Model.example("demo").sample(300), strict=True):
        frame.to_csv(name, index=False)
    return "a.csv", "b.csv"


@pytest.fixture
def no_plot_extra(monkeypatch):
    for module in ("matplotlib", "pygraphviz"):
        monkeypatch.setitem(sys.modules, module, None)


def test_one_command_writes_every_format(cli, tables):
    outputs = [word for kind in FORMATS["graph"] for word in ("-o", f"out.{kind}")]
    outcome = cli("discover", *tables, "--method", "ldiffpc", *outputs)
    assert outcome.status == 0
    assert all(Path(f"out.{kind}").stat().st_size > 50 for kind in FORMATS["graph"])
    assert ds.load("out.json") == ds.ldiffpc(*tables)


def test_a_result_never_overwrites_its_own_tables(tables, tmp_path):
    before = Path("a.csv").read_bytes()
    graph = ds.ldiffpc(*tables)
    graph.save("graph.json")
    for result in (graph, ds.load("graph.json")):
        with pytest.raises(ds.DiffsepError, match="is an input"):
            result.save(tmp_path / "a.csv")
    assert Path("a.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("out.jpg", r"\.json, \.csv"),
        ("out", r"\.html"),
        ("no/out.svg", "does not exist"),
        ("a.csv", "an input"),
    ],
)
def test_a_bad_destination_is_refused_before_the_search(path, cause, tables):
    with pytest.raises(ds.DiffsepError, match=cause):
        check_output("graph", path, tables)


@pytest.mark.usefixtures("no_plot_extra")
def test_without_the_plot_extra(tmp_path):
    graph, model = full_result(), ds.Model.example("witness-a")
    explanation = ds.explain(model, "X", on="Y")
    for ask in (
        graph.plot,
        model.plot,
        explanation.plot,
        lambda: check_output("graph", tmp_path / "g.html"),
    ):
        with pytest.raises(ds.DiffsepError, match=r'pip install "\.\[plot\]"'):
            ask()
    assert "raf → mek" in graph._repr_html_()
    assert "not invariant" in explanation._repr_html_()
    graph.save(tmp_path / "g.dot")
    assert [path.name for path in tmp_path.iterdir()] == ["g.dot"]


def test_explanations_and_trials_are_saved_as_json_and_text(tmp_path):
    model = ds.Model.example("witness-a")
    for result in (ds.explain(model, "X", on="Y"), ds.audit(model), ds.check("proposition-3", nodes=3)):
        result.save(tmp_path / "out.json")
        result.save(tmp_path / "out.txt")
        assert json.loads((tmp_path / "out.json").read_bytes()) == json.loads(result.to_json())
        assert (tmp_path / "out.txt").read_text("utf-8").strip() == repr(result).strip()


def test_text_formats_load_no_heavy_library(tmp_path):
    script = (
        "import sys, diffsep as ds; graph = ds.load(sys.argv[1]); repr(graph);"
        "[graph.save('out.' + kind) for kind in ('json', 'csv', 'dot', 'dagitty', 'tetrad')];"
        "print(*{'matplotlib', 'pygraphviz', 'jinja2', 'networkx', 'pandas', 'numba'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, Path(__file__).with_name("format_1.json")]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == ""
