"""Files that a release wrote. They are never regenerated: each later release must open them whole."""

import json
from pathlib import Path

import pytest

import diffsep as ds

FOLDER = Path(__file__).parent


def holds(now, stored):
    """Whether everything that was stored is still there. Later releases may add keys."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/result_*.json")), ids=lambda path: path.stem)
def test_a_result_opens_whole(path, tmp_path):
    graph, stored = ds.load(path), json.loads(path.read_text())
    assert holds(json.loads(graph.to_json()), stored | {"format": json.loads(graph.to_json())["format"]})
    assert graph.directed == {
        (edge["source"], edge["target"]) for edge in stored["edges"] if edge["directed"]
    }
    graph.save(tmp_path / "page.html")
    assert all(edge["source"] in str(graph) for edge in stored["edges"])


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/model_*.txt")), ids=lambda path: path.stem)
def test_a_model_keeps_its_meaning(path):
    model = ds.Model.load(path)
    for x, y, env, covariance in json.loads(path.with_suffix(".json").read_text()):
        assert str(ds.covariance(model, x, y, env=env)) == covariance
