import inspect
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

import diffsep as ds
from diffsep.cli.discover import discover
from diffsep.discovery.options import MethodOptions
from diffsep.notices import Notice
from diffsep.report.drawing import placement as layout
from diffsep.report.graph.page import html as graph_html
from tests.report.results import AWKWARD_NAMES, chain, fitted, full_result, model_of

DEMO = ds.Model.example("demo")


class Page(HTMLParser):
    """A page's tags, its texts, the texts of elements with an id, and what it refers to."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.by_id, self.references = [], [], {}, []
        self._id = None
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.references += [value for key, value in attributes if key.endswith(("href", "src"))]
        self._id = dict(attributes).get("id")
        self.by_id.setdefault(self._id, "")

    def handle_endtag(self, tag):
        self._id = None

    def handle_data(self, data):
        self.texts.append(data)
        self.by_id[self._id] = self.by_id.get(self._id, "") + data


def saved(result, folder):
    result.save(folder / "page.html")
    return Page((folder / "page.html").read_text("utf-8"))


def run_call(page, **names):
    exec(page.by_id["call"], names)
    return names["result"]


def test_a_page_holds_everything_in_the_result(tmp_path):
    graph = full_result()
    page = saved(graph, tmp_path)
    for expected in (
        *(item.message for item in (*graph.notices, *graph.conflicts)),
        *("raf → mek", "+2 ± 0.5", "Curved pairs", "One factor, 3,", "raf → mek 90%", "akt — erk — mek"),
        *("erk — raf", "With diffsep 0.1.0", "Edge plots need the rows"),
    ):
        assert expected in page.text
    assert page.tags.count("svg") == 1


def test_a_page_has_a_plot_for_each_edge_and_refers_only_to_itself(tmp_path):
    graph = fitted(DEMO)
    page = saved(graph, tmp_path)
    assert page.tags.count("figcaption") == len(graph.evidence) == 3
    assert all(f"treated: slope {edge.second:.3g}" in page.text for edge in graph.evidence)
    assert {link.removeprefix("#") for link in page.references} - {"data:,"} <= page.by_id.keys()


def test_names_stay_text(tmp_path):
    graph = chain()
    model = model_of(graph)
    explanation = ds.explain(model, "</svg><script>", on="_x", given=["<b>", "-x"])
    for result in (graph, explanation, ds.audit(model, max_set_size=0)):
        for page in (saved(result, tmp_path), Page(result._repr_html_())):
            assert not {"b", "i", "script"} & set(page.tags)
            assert set(AWKWARD_NAMES) <= set(page.texts)


@pytest.mark.slow
def test_a_page_of_200_edges_is_small():
    graph = fitted(ds.Model.random(100, degree=4.5, changes=200), 2000)
    html = graph_html(graph, whole=True)
    assert html.count("<figcaption>") == 200
    assert len(html) < 1.5e6


def test_a_graph_too_large_to_draw_still_gets_its_page(monkeypatch):
    monkeypatch.setattr(layout, "MAX_LINKS", 1)
    text = Page(graph_html(full_result(), whole=True)).text
    assert "No picture" in text
    assert "raf → mek" in text


@pytest.mark.slow
def test_pages_have_the_same_bytes_in_every_process(tmp_path):
    script = (
        "import sys, diffsep as ds; from tests.report.results import fitted;"
        "model = ds.Model.random(60, degree=3, changes=55); fitted(model).save(sys.argv[1] + 'graph.html');"
        "ds.explain(model, 'X1', on='X2').save(sys.argv[1] + 'query.html')"
    )
    for seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script, str(tmp_path / seed)]
        subprocess.run(command, check=True, env=environment, cwd=Path(__file__).parents[2])
    for name in ("graph.html", "query.html"):
        assert (tmp_path / f"1{name}").read_bytes() == (tmp_path / f"2{name}").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        "discover 'a b.csv' ./-b.csv --exclude '\"size, cm\"' --alpha 0.01",
        "discover 'a b.csv' ./-b.csv --method brute-force --max-set-size 1 --test f",
        "discover 'a b.csv' ./-b.csv --method idi --estimator gaussian --columns dose,stress,growth",
        "discover both.csv --by arm --groups treated,control --method ldiffpc --stability 3 --seed 4",
        "discover --model figure-2b --oracle diff-separation --reading endpoints",
        "explain example-2 W X --given Y,M --limit 1 --reading endpoints",
        "explain figure-2b --max-set-size 0",
        "check proposition-2 proposition-3 --nodes 3 --kinds changed",
    ],
)
def test_the_command_and_the_call_on_a_page_repeat_the_run(arguments, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (frame.rename(columns={"size": "size, cm"}) for frame in DEMO.sample(300))
    first.to_csv("a b.csv", index=False)
    second.to_csv("-b.csv", index=False)
    pd.concat([first.assign(arm="control"), second.assign(arm="treated")]).to_csv("both.csv", index=False)
    original = cli(*shlex.split(arguments), "--json", "-o", "page.html")
    assert original.status == 0, original.err
    page = Page(Path("page.html").read_text("utf-8"))
    _, verb, *rest = shlex.split(page.by_id["command"])
    assert cli(verb, "--json", *rest).out == original.out
    assert run_call(page).to_json().strip() == original.out.strip()


def test_data_frames_and_knowledge_are_repeated_in_python_only(tmp_path):
    first, second = DEMO.sample(300)
    graph = ds.ldiffpc(
        first, second, knowledge={"tiers": [["dose"], ["size"]], "forbidden": ["size -> growth"]}
    )
    page = saved(graph, tmp_path)
    assert "command" not in page.by_id
    assert run_call(page, first=first, second=second) == graph


def test_every_flag_that_a_page_may_quote_exists():
    assert inspect.signature(discover).parameters.keys() >= MethodOptions.__annotations__.keys()


def test_an_explanation_page(tmp_path):
    explanation = ds.explain(ds.Model.example("witness-a"), "X", on="Y")
    page = saved(explanation, tmp_path)
    for expected in (
        "r(X ~ Y) changes",
        *explanation.notes,
        *(f.text for f in explanation.formulas),
        "W -> Y",
    ):
        assert expected in page.text


def test_a_claims_page(tmp_path):
    trial = ds.check(["proposition-2", "proposition-3"], nodes=3)
    refuted = replace(trial["proposition-2"], statement="<b>Bold</b>")
    trial = replace(trial, claims=(refuted, trial["proposition-3"]))
    for page in (saved(trial, tmp_path), Page(trial._repr_html_())):
        assert "b" not in page.tags
        for expected in ("1 of 2 claims refuted", "not a proof", refuted.statement, refuted.witness.script):
            assert expected in page.text


def test_rows_that_were_set_aside_are_named(tmp_path):
    graph = replace(full_result(), notices=(Notice("outliers", "Set aside 1 row.", ("raf",), ("mouse-17",)),))
    assert "mouse-17" in saved(graph, tmp_path).text
