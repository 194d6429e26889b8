import json
import re
import shlex
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

import diffsep as ds
from diffsep.report.survey.picture import arranged

ODD = "=<b>[red]$x$"
STORED = Path(__file__).with_name("survey_format_1.json")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screen")
    control, treated = ds.Model.parse("X -> Y; W -> Y [changed]").sample(1200, seed=0)
    tables = {"control": control[:600], "dose 10": treated[:600], "dose 2": treated[600:], ODD: control[600:]}
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    (folder / "empty.csv").touch()
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return ds.survey(folder, baseline="control")


def test_the_overview(result):
    text = " ".join(str(result).split())
    assert text.startswith("2 changed edges in 2 of 3 conditions. Baseline: control (600 rows, 3 variables)")
    assert "Not analysed (1) empty:" in text
    assert re.search(r"dose 2 600 1 Y .* dose 10 600 1 Y ", text)
    assert f"No change was found in {ODD}." in text
    assert re.search(r"W -> Y 2 \w+ in 2 dose 2, dose 10", text)


def test_the_overview_says_what_was_done_to_only_some_conditions():
    rows = ds.Model.parse("X -> Y; W -> Y").sample(2000, seed=0)[0]
    control, calm, first, second = (rows[start : start + 500] for start in range(0, 2000, 500))
    smooth = {"slow": first.ewm(alpha=0.3).mean(), "slower": second.ewm(alpha=0.1).mean()}
    text = " ".join(str(ds.survey(control, {"calm": calm, **smooth})).split())
    assert re.search(r"slow: The rows are a series .* use --lags 0 .* Likewise in slower\.", text)
    assert "calm: " not in text


def test_the_long_tables_hold_each_graphs_rows(result, tmp_path):
    result.save(tmp_path / "edges.csv")
    result.save(tmp_path / "mechanisms.csv")
    for name, frame in (("edges", result.edges), ("mechanisms", result.ranking)):
        saved = pd.read_csv(tmp_path / f"{name}.csv")
        assert list(saved) == list(frame)
        assert list(saved["condition"]) == list(frame["condition"]) == ["dose 2", "dose 10"]
    assert list(result.edges["difference"]) == [result[f"dose {k}"].evidence[0].difference for k in (2, 10)]
    assert result.scores.loc["Y", "dose 2"] == result["dose 2"].mechanisms[0].score
    assert arranged(result).shape == (1, 3)


def test_json_opens_equal(result, tmp_path):
    result.save(tmp_path / "survey.json")
    loaded = ds.load(tmp_path / "survey.json")
    assert (loaded, str(loaded), loaded.to_json()) == (result, str(result), result.to_json())


def test_the_first_stored_format_opens_whole():
    def holds(written, stored):
        if isinstance(stored, dict):
            return all(holds(written[key], part) for key, part in stored.items())
        if isinstance(stored, list):
            return all(holds(*parts) for parts in zip(written, stored, strict=True))
        return written == stored

    assert holds(json.loads(ds.load(STORED).to_json()), json.loads(STORED.read_text()))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "Upgrade"),
        ({"conditions": 3}, "damaged"),
        ({"failed": [{"name": "drug", "cause": ""}]}, "twice"),
    ],
)
def test_damaged_json_is_refused(change, words, tmp_path):
    (tmp_path / "survey.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(ds.DiffsepError, match=words):
        ds.load(tmp_path / "survey.json")


def test_the_page_leads_to_each_condition_and_repeats_the_run(result, tmp_path, cli):
    result.save(tmp_path / "survey.html")
    page = (tmp_path / "survey.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="#(condition-\d+)">([^<]*)', page)
    assert [name for _, name in links] == ["dose 2", "dose 10"]
    for anchor, name in links:
        assert re.search(rf'id="{anchor}"[^>]*>\s*<h2[^>]*>{name} ', page)
    assert all(f'id="{anchor}"' in page for anchor in re.findall(r'<a [^>]*href="#([^"]+)"', page))
    assert "<b>" not in page
    command = shlex.split(unescape(re.search(r'id="command">(.*?)</pre>', page)[1]))
    assert str(result).endswith(cli(*command[1:]).out.partition("What each")[2].rstrip())


def test_the_command(result, folder, tmp_path, cli):
    outcome = cli("survey", folder / "control.csv", folder, "--json", "-o", tmp_path / "map.svg")
    assert (outcome.status, outcome.out) == (0, result.to_json() + "\n")
    assert "$x$" in (tmp_path / "map.svg").read_text(encoding="utf-8")
    long = pd.concat(pd.read_csv(folder / f"{name}.csv").assign(arm=name) for name in ("control", "dose 2"))
    long.to_csv(tmp_path / "long.csv", index=False)
    arguments = ["--by", "arm", "--baseline", "control", "--columns", "W,Y", "-o", tmp_path / "edges.csv"]
    assert "2 variables" in cli("survey", tmp_path / "long.csv", *arguments).out
    assert list(pd.read_csv(tmp_path / "edges.csv")["condition"]) == ["dose 2"]


def test_no_table_of_the_folder_is_overwritten(result, folder, cli):
    before = (folder / "dose 2.csv").read_bytes()
    assert cli("survey", folder, "--baseline", "control", "-o", folder / "dose 2.csv").status == 2
    with pytest.raises(ds.DiffsepError, match="is an input"):
        result["dose 10"].save(folder / "dose 2.csv")
    assert (folder / "dose 2.csv").read_bytes() == before


def test_a_conditions_own_page_offers_no_command_that_would_give_another_result(result, tmp_path):
    next(iter(result.values())).save(tmp_path / "one.html")
    page = (tmp_path / "one.html").read_text()
    assert "adjusted for a survey" in page
    assert "Repeat this run" not in page
