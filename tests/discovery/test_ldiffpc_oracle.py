from itertools import islice

import pytest

import diffsep as ds
from tests.discovery.reference import every_structure, skeleton, true_skeleton


def assert_sound(model, **options):
    graph = ds.ldiffpc(model, **options)
    assert skeleton(graph) == true_skeleton(model), model
    assert graph.directed <= model.difference, model
    assert not graph.conflicts


@pytest.mark.parametrize(
    ("size", "step"), [(2, 1), (3, 1), (4, 23), pytest.param(4, 1, marks=pytest.mark.slow)]
)
def test_true_skeleton_and_no_wrong_arrow_on_every_structure(size, step):
    for model in islice(every_structure(size), 0, None, step):
        assert_sound(model)


@pytest.mark.parametrize("symbolic", [True, False])
@pytest.mark.parametrize("size", [5, 6, 7, 8])
def test_true_skeleton_and_no_wrong_arrow_on_random_models(size, symbolic):
    for seed in range(15):
        assert_sound(
            ds.Model.random(
                size, degree=3, changes=1 + seed % 6, noise_changes=seed % 3, symbolic=symbolic, seed=seed
            )
        )


def test_brute_force_finds_the_same_graph():
    for seed in range(20):
        model = ds.Model.random(5, degree=3, changes=4, symbolic=True, seed=seed)
        for rule in ("conservative", "first", "lemma-2"):
            plain, brute = (
                ds.discover(model, method=name, colliders=rule) for name in ("ldiffpc", "brute-force")
            )
            assert (brute.directed, brute.undirected) == (plain.directed, plain.undirected)


def test_example_1_is_recovered_though_its_paths_cancel():
    graph = ds.discover(ds.Model.example("example-1"))
    assert graph.directed == {("Y", "W"), ("Z", "W")}
    assert graph.undirected == {("X", "Y"), ("X", "Z")}
    assert {(s.x, s.y): s.given for s in graph.separations}["W", "X"] == ("Y", "Z")


def test_example_2_defeats_the_search_among_neighbours():
    model = ds.Model.example("example-2")
    assert skeleton(ds.ldiffpc(model)) == true_skeleton(model)
    assert skeleton(ds.ldiffpc(model, search="neighbours")) - true_skeleton(model) == {("W", "X")}


def test_the_printed_collider_rule_draws_a_wrong_arrow_on_figure_2b():
    model = ds.Model.example("figure-2b")
    assert ds.ldiffpc(model, colliders="first").directed == {("X", "Z"), ("Y", "Z")}
    graph = ds.ldiffpc(model)
    assert not graph.directed
    assert graph.ambiguous == (("X", "Z", "Y"),)


def test_the_largest_set_size_is_tested():
    model = ds.Model.parse("X -> Z [changed]; Z -> Y")
    assert skeleton(ds.ldiffpc(model)) == {("X", "Z")}
    capped = ds.ldiffpc(model, max_set_size=0)
    assert skeleton(capped) == {("X", "Z"), ("X", "Y")}
    assert not capped.directed
    assert "capped at size 0" in repr(capped)


def test_swapped_coefficients_can_hide_only_with_numbers():
    model = ds.Model.parse("X -> Y [beta=1, beta2=2]; X [noise=1]; Y [noise=2]")
    # 1/(1 + 2) = 2/(4 + 2): the regression of X on Y is equal by accident.
    assert not skeleton(ds.ldiffpc(model))
    assert skeleton(ds.ldiffpc(ds.Model.parse("X -> Y [beta=1, beta2=2]"))) == {("X", "Y")}


def test_latent_nodes_are_neither_variables_nor_conditioned_on():
    graph = ds.ldiffpc(ds.Model.parse("A <-> B [changed]; B -> C"))
    assert graph.variables == ("A", "B", "C")
    assert skeleton(graph) == {("A", "B")}


def test_the_two_oracles_part_where_diff_faithfulness_fails():
    model = ds.Model.example("figure-2b")
    graphical = ds.ldiffpc(model, oracle="diff-separation")
    assert [s.given for s in graphical.separations] == [("Z",)]
    assert [s.given for s in ds.ldiffpc(model).separations] == [()]
    assert not graphical.ambiguous


def test_the_oracle_reports_exact_coefficients_of_a_numeric_model():
    (edge,) = ds.ldiffpc(ds.Model.parse("X -> Y [beta=0.5, beta2=3]; {X Y} [noise=1]")).evidence
    assert (edge.first, edge.second, edge.p_value) == (0.5, 3, None)


@pytest.mark.parametrize("option", [{"test": "f"}, {"columns": ["X"]}, {"reading": "endpoints"}])
def test_an_option_without_effect_is_refused(option):
    with pytest.raises(ds.DiffsepError, match="cannot be used"):
        ds.ldiffpc(ds.Model.example("witness-a"), **option)
