"""Intercepts, gains, sensor noise, hidden causes and standardised tables."""

import pandas as pd
import pytest

import diffsep as ds

MODEL = ds.Model.parse(
    "X -> Y [beta=2]; {X Y} [noise=1]; X [intercept2=1, gain2=3, sensor=0.5]; Y [intercept=4, sensor2=2]"
)


def test_moments_follow_the_closed_form():
    first, second = MODEL.sample(200_000)
    assert list(first.mean()) == pytest.approx([0, 4], abs=0.03)
    assert list(second.mean()) == pytest.approx([3, 6], abs=0.03)
    assert list(first.cov().to_numpy().ravel()) == pytest.approx([1.5, 2, 2, 5], rel=0.02)
    assert list(second.cov().to_numpy().ravel()) == pytest.approx([13.5, 6, 6, 7], rel=0.02)


def test_settings_survive_the_notation_and_networkx():
    assert ds.Model.parse(str(MODEL)) == MODEL == ds.Model.from_networkx(*map(MODEL.to_networkx, (1, 2)))


@pytest.mark.parametrize("ask", [ds.audit, ds.ldiffpc, ds.idi, lambda model: ds.covariance(model, "X", "Y")])
def test_exact_functions_refuse_what_they_would_ignore(ask):
    with pytest.raises(ds.DiffsepError, match="gain or sensor noise, as on X, Y"):
        ask(MODEL)


def test_a_random_model_has_each_departure_and_the_same_core():
    plain = ds.Model.random(20, degree=3, seed=4)
    model = ds.Model.random(20, degree=3, shifts=3, gains=2, sensors=20, sensor_changes=4, seed=4)
    nodes = model.nodes.values()
    assert model.edges == plain.edges
    assert sum(node.intercept[0] != node.intercept[1] for node in nodes) == 3
    assert [bool(model.outgoing[node.name]) for node in nodes if node.gain[1] != 1] == [True, True]
    assert sum(node.sensor[0] < node.sensor[1] for node in nodes) == 4
    spread = plain.sample(20_000)[0].var()
    assert all(0.15**2 < node.sensor[0] / spread[node.name] < 0.6**2 for node in nodes)


@pytest.mark.parametrize(("change", "noises", "edges"), [(None, 0, 0), ("variance", 2, 0), ("effect", 0, 2)])
def test_hidden_causes(change, noises, edges):
    model = ds.Model.random(8, changes=0, hidden=[2, 8], hidden_change=change)
    assert len(model.variables) == 8
    assert [len(model.outgoing[name]) for name in ("U0", "U1")] == [2, 8]
    assert sum(node.noise_changed for node in model.nodes.values()) == noises
    assert len(model.difference) == edges


def test_simulate_standardises_each_table(cli, tmp_path):
    assert cli("simulate", MODEL.notation, "--standardise", "-o", tmp_path).status == 0
    table = pd.read_csv(tmp_path / "env2.csv")
    assert [*table.mean(), *table.std()] == pytest.approx([0, 0, 1, 1], abs=1e-8)
    assert ds.Model.load(tmp_path / "truth.txt") == MODEL
