"""The ways in which users name models and files, and the wrong types that they pass."""

import networkx as nx
import pandas as pd
import pytest

import diffsep as ds

MODEL = ds.Model.example("witness-a")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for table, name in zip(MODEL.sample(200), "ab", strict=True):
        table.to_csv(f"home/{name}.csv", index=False)
    for name in ("model.txt", "model.dagitty"):
        (tmp_path / "home" / name).write_text(str(MODEL))
    return tmp_path / "home"


@pytest.mark.parametrize("model", ["witness-a", MODEL.notation, "~/model.txt"])
def test_a_query_takes_whatever_load_does(model, home):
    assert ds.explain(model, "X", on="Y") == ds.explain(MODEL, "X", on="Y")
    assert ds.score(ds.ldiffpc(MODEL), model).f1 == 1


@pytest.mark.parametrize("folder", ["home", "~"])
def test_an_input_is_protected_wherever_the_working_folder_is(folder, home, monkeypatch):
    model = ds.Model.load(f"{folder}/model.dagitty")
    results = {
        "a.csv": ds.ldiffpc(f"{folder}/a.csv", f"{folder}/b.csv"),
        "model.txt": ds.audit(f"{folder}/model.txt"),
        "model.dagitty": ds.ldiffpc(model),
    }
    monkeypatch.chdir(home)
    for name, result in results.items():
        with pytest.raises(ds.DiffsepError, match="is an input"):
            result.save(name)
    results["a.csv"].save("~/result.json")
    assert ds.load("result.json") == results["a.csv"]


@pytest.mark.parametrize("truth", [["W -> Y"], [("W", "Y")], nx.DiGraph([("W", "Y")])])
def test_a_truth_has_several_spellings(truth):
    assert ds.score(ds.ldiffpc(MODEL), truth).f1 == 1


def test_labelled_matrices_are_aligned():
    matrix = pd.DataFrame([[0, 0, 0], [2, 0, 0], [0, 0, 0]], index=list("pqr"), columns=list("pqr"))
    model = ds.Model.from_matrices(matrix, matrix.loc[list("rqp"), list("prq")])
    assert model == ds.Model.parse("p -> q [beta=2]; {p q r} [noise=1]")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ds.is_invariant(nx.DiGraph(), "X", on="Y"), "Expected a Model.*not DiGraph"),
        (lambda: ds.coefficient(MODEL, "X", on="Y", given=3), "no node 3"),
        (lambda: ds.Model.parse(None), "Expected notation, not NoneType"),
        (lambda: ds.load(None), "path of a file, not NoneType"),
        (lambda: ds.ldiffpc(MODEL).save(None), "path of a file, not NoneType"),
        (lambda: ds.score(ds.ldiffpc(MODEL), None), "the truth must hold lists of names"),
        (lambda: ds.score(ds.ldiffpc(MODEL), ds.ldiffpc(MODEL).to_matrix()), "is not a pair of variables"),
        (lambda: ds.discover(MODEL.sample(50)), "must have rows and columns.*Give two tables"),
        (lambda: ds.discover(MODEL, method="brute-force", search="growing"), "is a search itself"),
        (lambda: ds.discover(*[ds.Covariance([[1, 0], [0, 1]], 50, names=5)] * 2), "list of names, not 5"),
    ],
)
def test_a_wrong_type_is_a_clear_error(call, cause):
    with pytest.raises(ds.DiffsepError, match=cause):
        call()


def test_a_repeated_list_option_adds_up(cli, tmp_path):
    cli("simulate", "demo", "-o", tmp_path)
    tables = tmp_path / "env1.csv", tmp_path / "env2.csv"
    assert (
        "among 4 variables" in cli("discover", *tables, "--exclude", "dose", "--exclude", "size,stress").out
    )
