import logging
from pathlib import Path

import pytest

import diffsep as ds
from diffsep.claims.facts.graphs import GraphFacts
from diffsep.claims.search import census
from diffsep.claims.witness.replay import ReplayError
from diffsep.errors import LimitError

# Violations on 3 and on 4 nodes.
PINNED = {
    "proposition-1": (0, 0),
    "proposition-2": (27, 8517),
    "proposition-2-either": (0, 18),
    "proposition-2-exists": (12, 4684),
    "proposition-2-exists-either": (0, 0),
    "proposition-3": (0, 0),
    "diff-faithfulness": (38, 11_003),
    "lemma-1-unconditional": (0, 0),
    "lemma-2-unconditional": (2, 850),
    "lemma-3-unconditional": (0, 168),
    "theorem-1": (0, 0),
    "idi-skeleton": (12, 4684),
    "invariance-criterion": (0, 0),
    "conservative-colliders": (0, 0),
}
SOME = ["proposition-2", "proposition-2-either", "theorem-1"]


def violations(claim, **options):
    return ds.check(claim, **options)[claim].violations


@pytest.fixture
def small_chunks(monkeypatch):
    """Sixteen chunks on four nodes."""
    monkeypatch.setattr(census, "_plan", lambda *_: 999)


@pytest.mark.parametrize(("nodes", "structures", "faithful"), [(3, 125, 87), (4, 15_625, 4622)])
def test_pinned_counts(nodes, structures, faithful):
    trial = ds.check(PINNED, nodes=nodes)
    assert {o.id: o.violations for o in trial} == {name: counts[nodes - 3] for name, counts in PINNED.items()}
    assert {outcome.structures for outcome in trial} == {structures}
    assert trial["theorem-1"].premise_held == faithful


def test_endpoints_as_non_colliders_refute_proposition_1():
    assert [violations("proposition-1", nodes=nodes, reading="endpoints") for nodes in (3, 4)] == [12, 5604]


@pytest.mark.parametrize("clause", ["_clause_1", "_clause_2", "_clause_3"])
def test_dropping_a_clause_of_definition_3_changes_a_count(monkeypatch, clause):
    scope = ds.check("proposition-3").scope
    monkeypatch.setattr(GraphFacts, clause, lambda *_: 0)
    assert census.count([census.CLAIMS["proposition-2-either"]], scope)[0].violations > 18


@pytest.mark.parametrize("term", ["_edge_term", "_noise_term"])
def test_dropping_a_term_of_the_criterion_refutes_it_and_the_replay_objects(monkeypatch, term):
    assert violations("invariance-criterion", nodes=3, changed_noise=True) == 0
    monkeypatch.setattr(GraphFacts, term, lambda *_: 0)
    with pytest.raises(ReplayError, match="'invariance-criterion' fails in"):
        ds.check("invariance-criterion", nodes=3, changed_noise=True)


def test_chunks_change_nothing(request):
    whole = ds.check(SOME)
    request.getfixturevalue("small_chunks")
    assert ds.check(SOME) == whole


def test_processes_give_the_same_result(request):
    expected = ds.check(SOME)
    request.getfixturevalue("small_chunks")
    assert ds.check(SOME, jobs=2) == expected


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_result(request):
    distributed = pytest.importorskip("distributed")
    own = ds.Claim(id="own", conclusion=lambda case, x, y, z: case.is_diff_separated(x, y, z) or len(z) < 2)
    expected = ds.check([*SOME, own])
    request.getfixturevalue("small_chunks")
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", scheduler_port=0, **options) as cluster:
        assert ds.check([*SOME, own], scheduler=cluster.scheduler_address) == expected
        assert cluster.scheduler.n_tasks > 1


def test_resumes_after_an_interruption(monkeypatch, small_chunks, tmp_path, caplog):
    expected, file, real, started = ds.check(SOME), tmp_path / "census.json", census._tally_chunk, []

    def interrupted(claims, scope, chunk):
        started.extend([chunk.start] * (scope.nodes == 4))
        if len(started) == 6:
            raise KeyboardInterrupt
        return real(claims, scope, chunk)

    monkeypatch.setattr(census, "_tally_chunk", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ds.check(SOME, checkpoint=file)
    with caplog.at_level(logging.WARNING, "diffsep"):
        assert ds.check(SOME, checkpoint=file) == expected
    assert "Resuming after 4,995 of 15,625" in caplog.text
    assert ds.check(SOME, checkpoint=file) == expected
    assert started[6:] == list(range(4995, 15_625, 999))


def test_a_checkpoint_serves_one_trial_and_overwrites_nothing_else(tmp_path):
    file = tmp_path / "census.json"
    ds.check("proposition-3", nodes=3, checkpoint=file)
    for claim, options in [("proposition-1", {}), ("proposition-3", {"reading": "endpoints"})]:
        with pytest.raises(ds.DiffsepError, match="other claims, another scope"):
            ds.check(claim, nodes=3, checkpoint=file, **options)
    file.write_text("my notes")
    with pytest.raises(ds.DiffsepError, match="not a checkpoint"):
        ds.check("proposition-3", nodes=3, checkpoint=file)
    assert Path(file).read_text() == "my notes"


def test_a_checkpoint_in_the_home_folder_overwrites_nothing_either(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "notes.json").write_text("my notes")
    with pytest.raises(ds.DiffsepError, match="not a checkpoint"):
        ds.check("proposition-3", nodes=3, checkpoint="~/notes.json")
    assert (tmp_path / "notes.json").read_text() == "my notes"


@pytest.mark.parametrize("nodes", [7, 9])
def test_a_hopeless_census_is_refused(nodes):
    with pytest.raises(LimitError, match=r"far more than 2 days on 1 worker.*--search random"):
        ds.check(nodes=nodes)


def test_the_estimate_counts_the_workers(monkeypatch, caplog):
    monkeypatch.setattr(census, "_probe", lambda *_: (100_000, 1e-5))
    scope = ds.check("proposition-3", nodes=6, search="random", samples=1).scope
    with pytest.raises(LimitError, match="about 4 days on 1 worker"):
        census._plan([], scope, 5**15, workers=1, resumable=False)
    census._plan([], scope, 5**15, workers=8, resumable=False)
    assert "may take 11 hours. With --checkpoint" in caplog.text


@pytest.mark.slow
def test_the_criterion_on_every_single_edge_of_every_six_node_dag():
    (outcome,) = ds.check("invariance-criterion", nodes=6, kinds="changed", max_changes=1)
    assert (outcome.structures, outcome.violations) == (2**15 + 15 * 2**14, 0)
