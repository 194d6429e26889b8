"""Tables that could be misread without a word, or refused without need."""

import gzip
import io
import warnings

import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from diffsep.samples.loading import load_samples
from diffsep.tables.options import checked_options
from diffsep.tables.sources import read_tables
from tests.tables.reference import assert_holds, clean, refusal

A, B = (clean(seed, names=("dose", "mass", "level")) for seed in (0, 1))
BODY = B.to_csv(index=False, header=False)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="b.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def table(source, **options):
    return read_tables(source, source, checked_options(options))[0]


def lower(matrix):
    return matrix.where(np.tri(len(matrix), dtype=bool))


MATRICES = {
    "square": lambda matrix: matrix.to_csv(),
    "no row names": lambda matrix: matrix.to_csv(index=False),
    "named first column": lambda matrix: matrix.to_csv(index_label="variable"),
    "other order of rows": lambda matrix: matrix[::-1].to_csv(),
    "lower": lambda matrix: lower(matrix).to_csv(),
    "upper": lambda matrix: lower(matrix).T.to_csv(),
    "zeros above": lambda matrix: lower(matrix).fillna(0).to_csv(),
    "ragged": lambda matrix: "\n".join(line.rstrip(",") for line in lower(matrix).to_csv().splitlines()),
}


@pytest.mark.parametrize("form", MATRICES)
def test_a_covariance_matrix_is_no_table_of_rows(form, saved):
    paths = [saved(MATRICES[form](frame.cov()), f"{k}.csv") for k, frame in enumerate((A, B))]
    assert "--covariance" in refusal(*paths)
    samples = load_samples(*paths, covariance=[40, 50])
    assert samples.sizes == (40, 50)
    np.testing.assert_allclose(samples.moments.covariances, load_samples(A, B).moments.covariances)


def test_covariances_on_the_command_line(cli, saved):
    tables = ds.Model.parse("A -> B [beta=0.5, beta2=1.5]; B -> C [beta=0.8]").sample(300, seed=0)
    paths = [saved(frame.cov().to_csv(), f"{k}.csv") for k, frame in enumerate(tables)]
    assert "1 changed edge" in cli("discover", *paths, "--covariance", 300).out
    assert "ds.Covariance" in refusal(*(frame.corr() for frame in tables))
    assert "There is none" in refusal(*tables, covariance=300)


@pytest.mark.parametrize(
    "header",
    ["dose,Body,\n,mass,level\n", "Drug,Body,level\ndose,mass,\n", "In,Out,Out\ndose,mass,level\n"],
)
def test_merged_header_cells(header, saved):
    assert_holds(load_samples(A, saved(header + BODY)), A, B)


def test_names_that_repeat_take_their_groups(saved):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)))
    path = saved("age,Left,,Right,\n,x,y,x,y\n" + frame.to_csv(index=False, header=False))
    assert table(path).names == ["age", "Left x", "Left y", "Right x", "Right y"]


@pytest.mark.parametrize("index_name", [None, "subject"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_several_header_rows_as_pandas_writes_them(suffix, index_name, tmp_path):
    columns = pd.MultiIndex.from_product([["web", "db"], ["latency", "load"], ["mean"]])
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=columns)
    frame = frame.rename(index="s{}".format).rename_axis(index_name)
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path := tmp_path / f"b.{suffix}")
    flat = frame.set_axis([" ".join(name) for name in columns], axis=1)
    assert_holds(load_samples(frame, path), flat, flat)


def test_a_first_row_that_may_be_data_needs_the_header_option(saved):
    ratings = np.random.default_rng(0).integers(1, 6, (50, 3))
    path = saved("2,3,4\n" + pd.DataFrame(ratings).to_csv(index=False, header=False))
    assert "header=" in refusal(path, path)
    assert (table(path, header=0).names, table(path, header=0).n) == (["2", "3", "4"], 50)
    for none in (None, "none", False):
        assert (table(path, header=none).names, table(path, header=none).n) == (["X0", "X1", "X2"], 51)
    assert "no row 400" in refusal(path, path, header=400)
    assert "whole number" in refusal(path, path, header="top")


def with_subtotals(frame, statistic, label):
    parts = [frame[:15], frame[15:]]
    return pd.concat([row for part in parts for row in (part, part.agg([statistic]).set_axis([label]))])


SUMMARISED = {
    "mean and SD": pd.concat([B, B.agg(["mean", "std"]).set_axis(["Mean", "Std Dev"])]),
    "rounded": pd.concat([B, B.agg(["mean"]).round(1).set_axis(["Avg"])]),
    "describe": pd.concat([B, B.describe()]),
    "describe with no labels": pd.concat([B, B.describe()], ignore_index=True),
    "another language": pd.concat([B, B.agg(["std", "mean"]).round(3).set_axis(["Streuung", "Mittel"])]),
    "subtotals": with_subtotals(B, "sum", "Subtotal"),
    "subtotals and total": pd.concat([with_subtotals(B, "sum", "小計"), B.agg(["sum"]).set_axis(["合計"])]),
    "group means": with_subtotals(B, "mean", "moyenne"),
}


@pytest.mark.parametrize("form", SUMMARISED)
def test_summaries_are_left_out_of_files_and_frames(form, saved):
    for source in SUMMARISED[form], saved(SUMMARISED[form].to_csv()):
        samples = load_samples(A, source)
        assert_holds(samples, A, B)
        assert "skipped" in [notice.kind for notice in samples.notices]


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.75, 1])
def test_a_quantile_below_rows_with_gaps_is_a_summary(share):
    rows = np.random.default_rng(0).normal(size=(30, 6))
    rows[[3, 4, 9], [0, 0, 2]] = np.nan
    assert table(np.vstack([rows, np.nanmean(rows, axis=0), np.nanquantile(rows, share, axis=0)])).n == 30


def test_observations_are_not_taken_for_summaries():
    random = np.random.default_rng(0)
    for _ in range(40):
        n, width = random.integers(4, 60), random.integers(2, 30)
        frozen = np.repeat(random.normal(size=(n, width)), 4, axis=0)
        for rows in random.integers(1, 6, (n, width)), random.poisson(0.3, (n, width)), frozen:
            assert table(rows).n == len(rows)


@pytest.mark.parametrize("groups", [("NA", "EU"), ("01", "1"), ("null", "treated")])
def test_every_label_is_a_group(groups, saved):
    both = pd.concat([A.assign(arm=groups[0]), B.assign(arm=groups[1])])
    for source in both, saved(both.to_csv(index=False)):
        assert_holds(load_samples(source, by="arm"), A, B)
        assert_holds(load_samples(source, by="arm", groups=groups[::-1]), B, A)


def test_na_beside_two_groups_is_a_gap(saved):
    both = pd.concat([A.assign(arm="u"), B.assign(arm="v"), A[:3].assign(arm="NA")])
    assert_holds(load_samples(saved(both.to_csv(index=False)), by="arm"), A, B)


def test_an_index_can_split_the_table(tmp_path):
    both = pd.concat({"u": A, "v": B}, names=["arm", None])
    both.to_parquet(path := tmp_path / "both.parquet")
    both.reset_index(0).to_parquet(folder := tmp_path / "parts", partition_cols=["arm"], index=False)
    for source in both, path, folder:
        assert_holds(load_samples(source, by="arm"), A, B)


def test_numbered_cells_in_numbered_trials_are_read_as_given():
    for shape in (40, 6), (20, 30):
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=shape))
        frame = frame.add_prefix("cell").add_prefix("trial", axis=0)
        assert len(load_samples(frame, frame).variables) == shape[1]


def test_binary_formats(tmp_path, saved):
    from pyarrow import feather

    paths = [saved(gzip.compress(B.to_parquet()), "outer.parquet.gz")]
    paths.append(saved(B.to_parquet(compression="gzip"), "inner.parquet.gz"))
    with warnings.catch_warnings(action="ignore"):
        feather.write_feather(B, tmp_path / "old.feather", version=1)
    paths.append(tmp_path / "old.feather")
    for version in (114, 118):
        B.to_stata(buffer := io.BytesIO(), version=version, write_index=False)
        paths.append(saved(buffer.getvalue(), f"{version}.dta"))
    for path in paths:
        assert_holds(load_samples(A, path), A, B)
    assert "SPSS" in refusal(A, saved(b"$FL2@(#) SPSS DATA FILE".ljust(400, b"\0"), "b.sav"))
    assert "SAS" in refusal(A, saved(b"HEADER RECORD".ljust(400, b"\0"), "b.xpt"))


def test_layers_of_anndata(tmp_path, saved):
    import anndata

    data = anndata.AnnData(A.to_numpy(), var=pd.DataFrame(index=A.columns), layers={"counts": B.to_numpy()})
    data.raw = anndata.AnnData(2 * B.to_numpy(), var=data.var)
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(tmp_path / "b.h5ad")
    path = saved(gzip.compress((tmp_path / "b.h5ad").read_bytes()), "b.h5ad.gz")
    for layer, expected, others in (
        (None, A, "counts, raw"),
        ("counts", B, "X, raw"),
        ("raw", 2 * B, "X, counts"),
    ):
        samples = load_samples(A, path, layer=layer)
        assert_holds(samples, A, expected)
        assert f"matrix {layer or 'X'} of b.h5ad.gz. It also holds {others}," in samples.notices[0].message
    assert "X, counts, raw" in refusal(A, path, layer="spliced")
    assert "AnnData" in refusal(A, B, layer="counts")


@pytest.mark.parametrize("code", "*.")
def test_a_code_for_a_gap_names_the_option(code, saved):
    assert "missing=" in refusal(A, saved(B.to_csv(index=False) + f"1,{code},2\n"))
