import random
from collections import Counter
from itertools import combinations, combinations_with_replacement

import pytest

import diffsep as ds
from diffsep.model.parts import Edge, Kind, Node
from tests.identification import reference


def model_of(size, edges, noisy):
    nodes = [Node(str(v), noise_changed=v in noisy) for v in range(size)]
    return ds.Model(nodes, [Edge(str(u), str(v), Kind(kind)) for (u, v), kind in dict(edges).items()])


def compared(size, edges, noisy):
    """Check one structure against the definition, and return the numbers of its arrows."""
    model = model_of(size, edges, noisy)
    expected = {model_of(size, *found) for found in reference.equivalents(size, edges, noisy)}
    listed, graph = ds.equivalents(model), ds.identify(model)
    assert (listed[0], len(listed), set(listed)) == (model, len(expected), expected)
    assert graph.directed == frozenset.intersection(*(other.difference for other in expected))
    for other in expected:
        assert set(map(frozenset, other.difference)) == set(map(frozenset, graph.directed | graph.undirected))
    return model, expected, graph


@pytest.mark.parametrize(
    ("size", "changed_noise", "row"),
    [
        (3, False, (125, 225, 225, 0)),
        (3, True, (1_000, 1_800, 1_548, 198)),
        pytest.param(4, False, (15_625, 56_250, 56_250, 0), marks=pytest.mark.slow),
    ],
)
def test_every_small_structure_agrees_with_the_definition(size, changed_noise, row):
    totals = Counter()
    for edges, noisy in reference.structures(size, changed_noise):
        model, _, graph = compared(size, edges, noisy)
        totals.update(
            all=1, arrows=len(model.difference), known=len(graph.directed), open=bool(graph.undirected)
        )
    assert tuple(totals.values()) == row


@pytest.mark.parametrize(("size", "count"), [(4, 120), (5, 40), pytest.param(6, 100, marks=pytest.mark.slow)])
def test_structures_with_many_open_arrows_agree_with_the_definition(size, count):
    rng, opened = random.Random(size), 0
    for _ in range(count):
        kinds = rng.choices(reference.KINDS, k=rng.randint(2, 6))
        edges = {pair: kind for pair in combinations(range(size), 2) if (kind := rng.choice(kinds))}
        rate = rng.choice([0.3, 0.8, 1])
        model, expected, graph = compared(size, edges, {v for v in range(size) if rng.random() < rate})
        opened += len(graph.undirected)
        for edge in model.edges:
            reversing = {other for other in expected if edge.target in other.graph().parents[edge.source]}
            assert set(ds.equivalents(model, reversing=(edge.source, edge.target))) == reversing
    assert opened > count / 2


def test_an_equivalent_with_numbers_has_the_same_covariances():
    model = ds.Model.parse(
        "A -> {B C} [changed]; B -> C [changed]; C -> D; D -> E [only=2]; {A B C} [changed]"
    )
    first, *others = ds.equivalents(model.with_numbers())
    assert len(others) == 5
    for x, y in combinations_with_replacement("ABCDE", 2):
        for env in (1, 2):
            assert {ds.covariance(other, x, y, env=env) for other in others} == {
                ds.covariance(first, x, y, env=env)
            }


def test_a_route_through_the_other_graph_fixes_an_arrow():
    model = "A -> C [only=1]; A -> B -> C [only=2]; W -> B; {A B C} [changed]"
    assert ("A", "C") in ds.identify(model).directed


def test_a_thousand_nodes():
    chain = "; ".join(f"X{v} -> X{v + 1} [changed]; X{v} [changed]" for v in range(999))
    assert ds.identify(chain).directed == {("X998", "X999")}
    assert len(ds.equivalents(chain, limit=3)) == 3


def test_the_result_saves_and_says_that_it_ignores_numbers(tmp_path):
    graph = ds.identify("demo")
    assert [notice.kind for notice in graph.notices] == ["generic"]
    for name in ("graph.json", "graph.html"):
        graph.save(tmp_path / name)
    assert ds.load(tmp_path / "graph.json") == graph


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("A <-> B", {}, "no latent node and no <->"),
        ("U [latent]; U -> {A B}", {}, "no latent node"),
        ("A -> B [only=1]; B -> A [only=2]", {}, "one causal order"),
        ("A -> B; B [gain2=2]", {}, "gain"),
        ("A -> B", {"reversing": ("B", "A")}, "no edge B -> A"),
        ("A -> B", {"reversing": "AB"}, "must be a pair"),
        ("A -> B", {"limit": 0}, "at least 1"),
    ],
)
def test_what_is_outside_the_definition_is_refused(model, options, cause):
    with pytest.raises(ds.DiffsepError, match=cause):
        ds.equivalents(model, **options)


def test_too_many_equivalents_are_refused():
    complete = "; ".join(
        f"X{u} -> X{v} [changed]; {{X{u} X{v}}} [changed]" for u, v in combinations(range(12), 2)
    )
    assert len(ds.identify(complete).undirected) == 66
    with pytest.raises(ds.DiffsepError, match="Ask for fewer"):
        ds.equivalents(ds.Model.parse(complete).with_numbers())
