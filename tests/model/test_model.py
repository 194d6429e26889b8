import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import diffsep as ds
from diffsep.model.parts import NOISE_LAWS, Kind

FIRST = np.array([[0, 0, 0], [0.1, 0, 0], [2, 0.5, 0]])
SECOND = np.array([[0, 0, 0], [0.1, 0, 0], [0, -1, 0]])


def test_from_matrices():
    model = ds.Model.from_matrices(FIRST, SECOND, noise2=[1, 1, 4], names="abc")
    assert model == ds.Model.parse(
        "a -> b [beta=0.1]; a -> c [only=1, beta=2]; b -> c [beta=0.5, beta2=-1]\n"
        "{a b c} [noise=1]; c [noise2=4]"
    )


@pytest.mark.parametrize(
    ("first", "options", "message"),
    [
        (FIRST + FIRST.T, {}, "cycle"),
        (FIRST[:2], {}, "square"),
        (FIRST * np.nan, {}, "not a number"),
        (FIRST, {"names": "aab"}, "same name"),
        (FIRST, {"noise": [1, 2]}, "give 3"),
    ],
)
def test_bad_matrices_are_refused(first, options, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ds.Model.from_matrices(first, SECOND, **options)


def test_from_networkx():
    first, second = nx.DiGraph([(1, 2), (2, 3)]), nx.DiGraph([(1, 2, {"changed": True}), (1, 4)])
    assert ds.Model.from_networkx(first, second) == ds.Model.parse(
        "1 -> 2 [changed]; 2 -> 3 [only=1]; 1 -> 4 [only=2]"
    )
    with pytest.raises(ds.DiffsepError, match="DiGraph"):
        ds.Model.from_networkx(first, nx.Graph())


@pytest.mark.parametrize("symbolic", [True, False])
def test_a_model_survives_networkx_text_and_pickle(symbolic):
    model = ds.Model.random(8, degree=3, changes=7, noise_changes=2, symbolic=symbolic)
    assert ds.Model.from_networkx(model.to_networkx(1), model.to_networkx(2)) == model
    assert ds.Model.parse(str(model)) == pickle.loads(pickle.dumps(model)) == model


def test_random_models_follow_their_arguments():
    options = {"degree": 3, "changes": 7, "kinds": ["only=2"], "noise_changes": 4, "law": "laplace"}
    model = ds.Model.random(20, **options, seed=3)
    assert len(model.edges) == 30
    assert [edge.kind for edge in model.edges if edge.differs] == [Kind.ONLY_2] * 7
    assert sum(node.noise(1) != node.noise(2) for node in model.nodes.values()) == 4
    assert not model.unknowns
    assert model == ds.Model.random(20, **options, seed=3) != ds.Model.random(20, **options, seed=4)
    with pytest.raises(ds.DiffsepError, match="Cannot change 9 of 3 edges"):
        ds.Model.random(3, changes=9)


def test_samples_have_the_closed_form_covariance():
    tables = ds.Model.from_matrices(FIRST, SECOND, noise=[1, 2, 3], noise2=[1, 2, 0.5]).sample(
        (200_000, 100_000)
    )
    assert [len(table) for table in tables] == [200_000, 100_000]
    for table, matrix, noise in zip(tables, (FIRST, SECOND), ([1, 2, 3], [1, 2, 0.5]), strict=True):
        effects = np.linalg.inv(np.eye(3) - matrix)
        np.testing.assert_allclose(table.cov(), effects * noise @ effects.T, atol=0.06)


@pytest.mark.parametrize("law", NOISE_LAWS)
def test_noise_laws_have_unit_variance(law):
    shape = {
        "gaussian": stats.norm(), "laplace": stats.laplace(), "uniform": stats.uniform(),
        "exponential": stats.expon(), "t3": stats.t(3), "t5": stats.t(5),
    }[law]  # fmt: skip
    values = ds.Model.parse(f"X [noise=1, law={law}]").sample(20_000)[0]["X"]
    assert stats.kstest(values * shape.std() + shape.mean(), shape.cdf).pvalue > 0.001


def test_sampling_depends_on_the_seed_and_not_on_the_order_of_statements():
    table = ds.Model.parse("X -> Y; W -> Y [changed]; U [latent]").sample(5, seed=1)[1]
    reordered = ds.Model.parse("U [latent]; W -> Y [changed]; X -> Y")
    pd.testing.assert_frame_equal(reordered.sample(5, seed=1)[1], table, check_like=True, check_exact=True)
    assert not reordered.sample(5, seed=2)[1]["Y"].equals(table["Y"])


def test_with_numbers_keeps_the_numbers_given():
    model = ds.Model.parse("X -> Y [beta2=0.5]; X [noise2=3]; Y [changed, noise=2]").with_numbers()
    assert model.edges[0].betas[1] == 0.5 != model.edges[0].betas[0]
    assert model.nodes["X"].variances[1] == 3 != model.nodes["X"].variances[0]
    assert model.nodes["Y"].variances[0] == 2 != model.nodes["Y"].variances[1]


@pytest.mark.parametrize(
    ("response", "on", "given", "message"),
    [
        ("x", "Y", [], "Did you mean 'X'"),
        ("X", "Y", ["X"], "cannot also be in"),
        ("X", "X", [], "two different"),
        ("X", "U", [], "latent"),
        ("X", "Y", ["U"], "latent"),
    ],
)
def test_bad_queries_are_refused(response, on, given, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ds.coefficients_equal(ds.Model.parse("X -> Y <- U; U [latent]"), response, on=on, given=given)


def test_a_bare_string_is_one_name():
    assert ds.Model.parse("X -> Z1 -> Y; Z; 1").query("X", "Y", "Z1").given == ("Z1",)


def test_a_missing_file_is_not_read_as_a_node():
    with pytest.raises(ds.DiffsepError, match="not a file"):
        ds.Model.load("model.txt")
    with pytest.raises(ds.DiffsepError, match="Did you mean 'figure-2"):
        ds.Model.load("figure2a")
