import pytest

import diffsep as ds

CHAIN = ds.Model.parse("X -> Y [changed]; Y -> Z [changed]")
COLLIDER = ds.Model.parse("X -> Y [changed]; Z -> Y [changed]")


def clashes(graph):
    return {(c.x, c.y) for c in graph.conflicts if c.kind == "knowledge"}


@pytest.mark.parametrize(
    "knowledge", [{"tiers": [["X"], ["Y", "Z"]]}, {"required": ["X -> Y"]}, {"forbidden": [("Y", "X")]}]
)
def test_one_known_direction_spreads_by_meek_rules(knowledge):
    assert not ds.ldiffpc(CHAIN).directed
    graph = ds.ldiffpc(CHAIN, knowledge=knowledge)
    assert graph.directed == CHAIN.difference
    assert not graph.conflicts


def test_tiers_win_over_a_collider_and_the_clash_is_listed():
    graph = ds.ldiffpc(COLLIDER, knowledge={"tiers": ["X", "Y", "Z"]})
    assert graph.directed == {("X", "Y"), ("Y", "Z")}
    assert clashes(graph) == {("Z", "Y")}


def test_tiers_win_over_a_non_collider_and_the_clash_is_listed():
    graph = ds.ldiffpc(CHAIN, knowledge={"tiers": [["X", "Z"], ["Y"]]})
    assert graph.directed == COLLIDER.difference
    assert clashes(graph) == COLLIDER.difference


def test_an_unchanged_pair_invents_no_collider():
    graph = ds.ldiffpc(CHAIN, knowledge={"unchanged": ["Z -- X"]})
    assert (graph.directed, graph.conflicts) == (set(), ())
    shielded = ds.ldiffpc(ds.Model.parse("X -> Y -> Z <- X [changed]"), knowledge={"unchanged": ["X -- Z"]})
    assert shielded.undirected == {("X", "Y"), ("Y", "Z")}
    assert clashes(shielded) == {("X", "Z")}


def test_forbidding_both_arrows_removes_the_edge():
    graph = ds.ldiffpc(CHAIN, knowledge={"forbidden": ["X -> Y", "Y -> X"]})
    assert not any({edge.source, edge.target} == {"X", "Y"} for edge in graph.evidence)
    assert clashes(graph) == {("X", "Y")}


def test_a_required_arrow_is_drawn_and_its_lack_of_evidence_is_listed():
    tables = ds.Model.parse("X -> Y").sample(500)
    graph = ds.ldiffpc(*tables, knowledge={"required": ["X -> Y"]})
    assert graph.directed == clashes(graph) == {("X", "Y")}
    assert graph.evidence[0].p_value > 0.05


@pytest.mark.parametrize("method", ["guided", "ldiffpc", "brute-force", "idi"])
def test_every_method_takes_knowledge(method):
    tables = ds.Model.parse("X -> Y [beta=0.2, beta2=2]; {X Y} [noise=1]").sample(500)
    for source, target in ("XY", "YX"):
        graph = ds.discover(*tables, method=method, knowledge=ds.Knowledge(tiers=[[source], [target]]))
        assert graph.directed == {(source, target)}
    graph = ds.discover(*tables, method=method, knowledge={"unchanged": ["X -- Y"]})
    assert (graph.evidence, clashes(graph)) == ((), {("X", "Y")})


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required": ["X -> Y", "Y -> Z", "Z -> X"]}, "cycle"),
        ({"required": ["Z -> Y", "Y -> X"], "tiers": ["X", "Z"]}, "cycle"),
        ({"tiers": [["X"], ["X", "Y"]]}, "X in two tiers"),
        ({"required": ["X -> Y"], "forbidden": ["X -> Y"]}, "also forbids"),
        ({"required": ["Y -> X"], "unchanged": ["X -- Y"]}, "unchanged"),
        ({"forbidden": ["X -- Y"]}, "not a pair"),
        ({"tiers": [[1, 2]]}, "lists of names"),
        ({"tiers": [["x"]]}, "Did you mean 'X'"),
        ({"teirs": []}, "Did you mean 'tiers'"),
    ],
)
def test_bad_knowledge_is_refused(knowledge, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ds.ldiffpc(CHAIN, knowledge=knowledge)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_gives_the_same_knowledge(tmp_path, encoding):
    path = tmp_path / "known.toml"
    path.write_text('tiers = [["âge"], ["Y"]]\r\nrequired = ["Y -> Z"]\r\n', encoding=encoding, newline="")
    assert ds.Knowledge.load(path) == ds.Knowledge(tiers=[["âge"], ["Y"]], required=[("Y", "Z")])


def test_the_settings_repeat_the_knowledge():
    graph = ds.ldiffpc(CHAIN, knowledge={"tiers": ["X", "Y"]})
    assert ds.ldiffpc(CHAIN, knowledge=graph.settings["knowledge"]) == graph


@pytest.mark.parametrize(("text", "message"), [("", "no knowledge"), ("X -> Y", "not TOML")])
def test_a_file_without_knowledge_is_refused(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(ds.DiffsepError, match=message):
        ds.Knowledge.load(tmp_path / "known.toml")
