import pytest

import diffsep as ds

# Found: A -> C <- B, and D - E.
FOUND = ds.Model.parse("{A B} -> C [changed]; D -> E [changed]")


def test_counts_by_hand():
    score = ds.score(ds.ldiffpc(FOUND), [("C", "A"), ("B", "C"), ("A", "B"), ("A", "E")])
    assert (score.precision, score.recall, score.f1) == (2 / 3, 2 / 4, 4 / 7)
    assert score.shd == 4  # one reversed, one extra, two missing
    assert (score.arrow_precision, score.oriented) == (1 / 2, 2 / 3)


def test_an_undirected_edge_differs_from_a_dag_but_not_from_a_pattern():
    graph = ds.ldiffpc(FOUND)
    assert (ds.score(graph, FOUND).f1, ds.score(graph, FOUND).shd) == (1, 1)
    assert ds.score(graph, graph).shd == ds.score(graph, graph.to_networkx().edges).shd == 0


def test_nothing_found_and_nothing_changed_is_perfect():
    model = ds.Model.parse("A -> B")
    assert ds.score(ds.ldiffpc(model), model).f1 == 1


def test_a_truth_about_other_variables_is_refused():
    with pytest.raises(ds.DiffsepError, match="shares no variable"):
        ds.score(ds.ldiffpc(FOUND), ds.Model.example("demo"))
