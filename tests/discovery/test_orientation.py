from itertools import combinations, permutations

import networkx as nx
import pytest

import diffsep as ds
from diffsep.discovery.orientation import orient


class Scripted(ds.EqualityTest):
    """Joins the given pairs. Any other pair is separated by its listed set, or else by the empty one."""

    def __init__(self, joined, separators=None):
        self.joined = {frozenset(pair) for pair in joined.split()}
        self.separators = {frozenset(pair): set(given) for pair, given in (separators or {}).items()}
        self.variables = sorted(set().union(*self.joined))

    def compare(self, response, regressor, given):
        pair = frozenset(self.variables[index] for index in (response, regressor))
        separator = self.separators.get(pair, set())
        return ds.Comparison(
            float(pair not in self.joined and {self.variables[i] for i in given} == separator)
        )


def test_two_colliders_that_disagree_leave_their_edge_undirected():
    graph = ds.discover(Scripted("AB BC CD"))
    assert graph.directed == {("A", "B"), ("D", "C")}
    assert graph.undirected == {("B", "C")}
    assert [(c.kind, c.x, c.y) for c in graph.conflicts] == [("arrows", "B", "C")]


def test_arrows_that_would_close_a_cycle_stay_undirected():
    # The colliders A -> B <- P, B -> C <- Q and C -> A <- R.
    graph = ds.discover(Scripted("AB BC CA PB QC RA", {"PC": "B", "QA": "C", "RB": "A"}))
    assert graph.directed == {("P", "B"), ("Q", "C"), ("R", "A")}
    assert graph.undirected == {("A", "B"), ("B", "C"), ("A", "C")}
    assert [conflict.kind for conflict in graph.conflicts] == ["cycle"] * 3


def unshielded(dag):
    graph = dag.to_undirected()
    return [
        (x, m, y) for m in graph for x, y in combinations(sorted(graph[m]), 2) if not graph.has_edge(x, y)
    ]


@pytest.mark.parametrize("with_knowledge", [False, True])
def test_meek_rules_give_the_arrows_common_to_all_equivalent_dags(with_knowledge):
    for seed in range(150):
        model = ds.Model.random(5, degree=2 + seed % 3 * 0.6, changes=0, seed=seed)
        dag = model.to_networkx(1)
        required = list(dag.edges)[seed % 3 :: 4] if with_knowledge else []
        colliders = {(x, m, y) for x, m, y in unshielded(dag) if dag.has_edge(x, m) and dag.has_edge(y, m)}
        common = set(dag.edges)
        triples = unshielded(dag)
        for order in permutations(dag):
            arrows = {tuple(sorted(edge, key=order.index)) for edge in dag.edges}
            if arrows >= set(required) and {t for t in triples if {t[:2], t[:0:-1]} <= arrows} == colliders:
                common &= arrows
        proposals = [[(x, m), (y, m)] for x, m, y in colliders]
        pattern = orient(
            list(dag.edges), proposals, set(triples) - colliders, ds.Knowledge(required=required)
        )
        assert {(source, target) for source, target, directed in pattern.edges if directed} == common
        assert not pattern.conflicts


@pytest.mark.slow
def test_any_answers_of_a_test_give_an_acyclic_graph():
    for seed in range(60):
        graph = ds.ldiffpc(
            *ds.Model.random(7, degree=5, changes=14, seed=seed).sample(400), colliders="first"
        )
        assert nx.is_directed_acyclic_graph(nx.DiGraph(list(graph.directed)))
