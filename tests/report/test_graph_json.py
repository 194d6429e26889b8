import json
import math
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import diffsep as ds
from diffsep.discovery.result import Mechanism
from tests.report.results import chain, full_result

STORED = Path(__file__).with_name("format_1.json")


def reloaded(graph, folder):
    graph.save(folder / "graph.json")
    return ds.load(folder / "graph.json")


def test_a_stored_file_still_opens():
    """Never write format_1.json again: it stands for the results that users have kept."""
    assert ds.load(STORED) == full_result()


def test_every_field_is_saved():
    saved = set(json.loads(full_result().to_json())) - {"format", "edges"}
    assert saved == {field.name for field in fields(ds.DifferenceGraph)} - {
        "evidence",
        "samples",
        "inputs",
        "parents",
    }


@pytest.mark.parametrize(
    "make",
    [
        full_result,
        chain,
        lambda: ds.ldiffpc(ds.Model.example("figure-2b")),
        lambda: ds.ldiffpc(*ds.Model.example("demo").sample(300), knowledge={"tiers": [["dose"], ["size"]]}),
    ],
)
def test_loads_back_equal(make, tmp_path):
    graph = make()
    loaded = reloaded(graph, tmp_path)
    assert loaded == graph
    assert loaded.to_json() == graph.to_json()


def test_infinities_and_numpy_numbers_give_strict_json(tmp_path):
    mechanism = Mechanism(np.str_("mek"), ("noise",), math.inf, np.float64(0.5))
    graph = replace(full_result(), mechanisms=(mechanism,), settings={"seed": np.int64(3)})
    json.loads(graph.to_json(), parse_constant=pytest.fail)
    assert reloaded(graph, tmp_path) == graph


def test_unknown_fields_of_a_later_release_are_ignored(tmp_path):
    content = json.loads(STORED.read_text())
    content["novelty"] = content["edges"][0]["novelty"] = 1
    (tmp_path / "later.json").write_text(json.dumps(content))
    assert ds.load(tmp_path / "later.json") == full_result()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2.*Upgrade"),
        (lambda text: text.replace('"format": 1', '"format": 0'), "no format 0"),
        (lambda text: text[:500], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not a saved difference graph"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"format": 1, "claims": []}', "variables"),
        (lambda text: text.replace('"first": 0.5', '"first": "half"'), r"edges\[0\].first"),
        (lambda text: text.replace('"source": "raf"', '"source": "ras"'), "'ras' is not among"),
        (lambda text: text.replace('"dose"', '"raf"', 1), "listed twice"),
        (lambda text: text.replace("20.0", "0"), "scales"),
    ],
)
def test_a_bad_file_gets_a_clear_error(damage, cause, tmp_path):
    (tmp_path / "bad.json").write_text(damage(STORED.read_text()))
    with pytest.raises(ds.DiffsepError, match=cause):
        ds.load(tmp_path / "bad.json")
