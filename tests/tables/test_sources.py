"""Workbooks, binary files, and tables in memory."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from diffsep.samples.loading import load_samples
from diffsep.tables.covariance import Covariance
from tests.tables.reference import assert_holds, clean, noticed, refusal

A, B = clean(0), clean(1)


def workbook(path, startrow=0, **sheets):
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=startrow, startcol=startrow)
            if startrow:
                writer.sheets[name]["B2"] = "A title"
    return path


def labels(samples):
    return [environment.label for environment in samples.environments]


def test_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    path = workbook(tmp_path / "b.xlsx", 3, notes=pd.DataFrame({"About": ["a study"]}), data=B)
    assert_holds(load_samples(A, path), A, B)


def test_two_sheets_are_two_tables(tmp_path):
    path = workbook(tmp_path / "both.xlsx", before=A, after=B)
    samples = load_samples(path)
    assert_holds(samples, A, B)
    assert labels(samples) == ["before", "after"]
    assert samples.environments[1].path == str(path)
    assert_holds(load_samples(path, sheet=["After", "before"]), B, A)
    assert_holds(load_samples(path, path, sheet="after"), B, B)
    assert "--sheet" in refusal(A, path)
    assert "Did you mean 'after'" in refusal(A, path, sheet="aftr")
    assert "workbooks" in refusal(A, B, sheet="after")


def test_a_stray_word_in_a_workbook_is_placed(tmp_path):
    spoilt = B.astype(object)
    spoilt.loc[2, "y"] = "oops"
    assert "row 7, column 'y': 'oops'" in refusal(A, workbook(tmp_path / "b.xlsx", 3, data=spoilt))


def test_numbers_stored_as_text_in_a_workbook(tmp_path):
    assert_holds(load_samples(A, workbook(tmp_path / "b.xlsx", data=B.astype(str))), A, B)


def test_format_is_told_by_content(tmp_path):
    B.to_csv(text := tmp_path / "text.xls", sep="\t", index=False)
    book = workbook(tmp_path / "a.xlsx", data=A).rename(tmp_path / "book.csv")
    assert_holds(load_samples(book, text), A, B)


@pytest.mark.parametrize(
    ("write", "kind"),
    [
        (pd.DataFrame.to_parquet, "Parquet"),
        (pd.DataFrame.to_feather, "Feather"),
        (pd.DataFrame.to_excel, "a workbook"),
    ],
)
def test_damaged_binary_files(write, kind, tmp_path):
    write(B, path := tmp_path / "b.xlsx")
    path.write_bytes(path.read_bytes()[:-200])
    message = refusal(A, path)
    assert "b.xlsx" in message
    assert f"as {kind}" in message


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_arrow_files(write, tmp_path):
    write(B, path := tmp_path / "b.data")
    assert_holds(load_samples(A, path), A, B)


def test_labels_are_short_and_distinct(tmp_path):
    for folder in "uv":
        (tmp_path / folder).mkdir()
        A.to_csv(tmp_path / folder / "t.csv")
    assert labels(load_samples(tmp_path / "u/t.csv", tmp_path / "v/t.csv")) == ["u/t.csv", "v/t.csv"]
    assert labels(load_samples(tmp_path / "u/t.csv", tmp_path / "u/t.csv")) == ["t.csv (1)", "t.csv (2)"]
    assert labels(load_samples(A, B)) == ["table 1", "table 2"]


def test_other_frames():
    import polars as pl
    import pyarrow as pa

    frame = pl.from_pandas(B)
    forms = [frame, frame.lazy(), pa.table(B), B.to_dict("list"), B.to_dict("records"), B.astype(object)]
    for form in [*forms, B.convert_dtypes(), B.astype("string"), B.to_records(index=False)]:
        assert_holds(load_samples(A, form), A, B)


def test_nulls_and_categories_in_polars():
    import polars as pl

    frame = pl.DataFrame({"n": [1, None, 3, 7, 2, 5], "g": pl.Series(list("uvuvuv"), dtype=pl.Categorical)})
    samples = load_samples(frame, frame, categorical=[])
    assert samples.categories == {"g": ("u", "v")}
    assert samples.rows[0].tolist() == [[0, 1], [0, 3], [1, 7], [0, 2], [1, 5]]


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, scipy.sparse.csr_array, np.ma.array])
def test_arrays(form):
    first, second = (clean(seed, names=("X0", "X1", "X2")) for seed in (0, 1))
    assert_holds(load_samples(form(first.to_numpy()), form(second.to_numpy())), first, second)


def test_the_users_arrays_are_not_changed():
    first = np.asfortranarray(np.random.default_rng(0).uniform(1, 2, (30, 3)))
    second = np.asfortranarray(first * [1, 1, 0] + [0, 0, 1])
    before = first.copy(), second.copy()
    load_samples(first, second, transform="log")
    np.testing.assert_array_equal((first, second), before)


@pytest.mark.parametrize(
    ("source", "cause"),
    [(3, "not int"), (np.zeros(5), "shape"), ([[1, 2], [3]], "rows and columns"), (np.ones((9, 2)), "2")],
)
def test_what_is_no_matching_table(source, cause):
    assert cause in refusal(A.to_numpy(), source)


@pytest.mark.parametrize("store", [np.array, scipy.sparse.csr_matrix])
def test_anndata(store, tmp_path):
    import anndata

    both = pd.concat([A, B], ignore_index=True)
    obs = pd.DataFrame({"kind": ["T"] * 40 + ["B"] * 40, "depth": np.arange(80) % 7}).rename(
        index="c{}".format
    )
    data = anndata.AnnData(store(both.to_numpy()), obs=obs, var=pd.DataFrame(index=both.columns))
    with anndata.settings.override(allow_write_nullable_strings=True):  # the strings of pandas 3
        data.write_h5ad(path := tmp_path / "cells.h5ad")
    for source in data, path:
        samples = load_samples(source, by="kind")
        assert_holds(samples, A, B)
        assert samples.environments[1].row_ids[0] == "c40"
    assert load_samples(data, by="kind", columns=["y", "depth"]).listed == ("y", "depth")
    assert_holds(load_samples(data[:40], data[40:]), A, B)


def test_a_covariance_stands_in_for_its_table():
    expected = load_samples(A, B).moments
    named = Covariance(B.cov().to_numpy()[::-1, ::-1], 40, names=list(B)[::-1])
    for samples in load_samples(Covariance(A.cov(), 40), named), load_samples(A, named):
        assert samples.rows is None
        assert samples.sizes == (40, 40)
        np.testing.assert_allclose(samples.moments.covariances, expected.covariances)
    assert load_samples(named, named, top=2).variables == ("mass", "y")
    assert "--transform" in refusal(named, named, transform="log")


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [
        (Covariance(np.ones((2, 3)), 50), "square"),
        (Covariance([["a", "b"], ["c", "d"]], 50), "numbers"),
        (Covariance([[1, 0.5], [0.1, 1]], 50), "symmetric"),
        (Covariance([[1, np.nan], [np.nan, 1]], 50), "finite"),
        (Covariance([[-1, 0], [0, 1]], 50), "negative"),
        (Covariance([[1, 2], [2, 1]], 50), "positive definite"),
        (Covariance(1.9 * np.eye(3) - 0.9, 50), "positive definite"),
        (Covariance(np.eye(2), 2.5), "whole number"),
        (Covariance(np.eye(2), 2), "too few"),
        (Covariance(np.eye(2), 50, names=["a"]), "names"),
        (Covariance(np.eye(2), 50, names=["a", "a"]), "repeats"),
    ],
)
def test_faulty_covariances(covariance, cause):
    assert cause in refusal(covariance, covariance)


def test_a_variance_of_zero_is_a_fixed_variable():
    samples = load_samples(Covariance(np.diag([1, 2, 3]), 50), Covariance(np.diag([1, 0, 1]), 50))
    assert samples.fixed == {"X1": 2}
    assert noticed(samples, "fixed") == {"X1"}
    np.testing.assert_allclose(samples.environments[1].covariance, np.diag([1, 2, 1]))
