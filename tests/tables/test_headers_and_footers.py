"""Rows above and below the observations, which must become neither observations nor names."""

import numpy as np
import pandas as pd
import pytest

from diffsep.samples.loading import load_samples
from tests.tables.reference import assert_holds, clean, refusal

A, B = (clean(seed, names=("dose", "mass", "level")) for seed in (0, 1))
HEADER, BODY = B.to_csv(index=False, lineterminator="\n").split("\n", 1)
INDEXED_BODY = B.to_csv(lineterminator="\n").split("\n", 1)[1]


def summarised(*labels):
    return pd.concat([B, B.agg(["mean", "std"]).set_axis(labels)]).to_csv()


FILES = {
    "mean and SD": summarised("Mean", "SD"),
    "SD and mean": summarised("SD", "Mean"),
    "total and N": summarised("Total", "N"),
    "bare units": f"{HEADER}\nmg,kg,ng/ml\n{BODY}",
    "units after a gap": f"{HEADER}\n\nmg,kg,ng/ml\n{BODY}",
    "units beside an index": f",{HEADER}\n-,mg,kg,ng/ml\n{INDEXED_BODY}",
    "a comment with commas": f"# Study 4, arm A, week 2\n{HEADER}\n{BODY}",
    "a wider line of notes": f"Date,2024-05-03,Site,North\n{HEADER}\n{BODY}",
    "numpy.savetxt": f"# {HEADER}\n{BODY}".replace(",", " "),
}


@pytest.mark.parametrize("name", FILES)
def test_the_clean_table_is_found(name, tmp_path):
    (tmp_path / "b.csv").write_text(FILES[name])
    assert_holds(load_samples(A, tmp_path / "b.csv"), A, B)


def test_a_last_row_named_like_a_spread_is_an_observation(tmp_path):
    B.rename(index={len(B) - 1: "SD"}).to_csv(tmp_path / "b.csv")
    assert_holds(load_samples(A, tmp_path / "b.csv"), A, B)


def test_names_that_look_like_units_stay_under_a_title(tmp_path):
    first, second = (table.set_axis(["m", "s", "g"], axis=1) for table in (A, B))
    (tmp_path / "b.csv").write_text(f"Trial\nm,s,g\n{BODY}")
    assert_holds(load_samples(first, tmp_path / "b.csv"), first, second)


@pytest.mark.parametrize(("names", "decimals"), [(["2010", "1990", "1995"], 0), (["0.5", "2", "8"], 4)])
def test_numbers_unlike_those_below_are_names(names, decimals, tmp_path):
    first, second = ((10 * table / table.std()).round(decimals).set_axis(names, axis=1) for table in (A, B))
    second.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    assert_holds(load_samples(first, tmp_path / "b.csv"), first, second)


def test_an_unnamed_first_column_of_measurements_is_noticed(tmp_path):
    B.rename(columns={"dose": ""}).to_csv(tmp_path / "b.csv", index=False)
    assert "unnamed" in [notice.kind for notice in load_samples(A, tmp_path / "b.csv").notices]


def test_many_genes_in_rows_need_transposing():
    cells = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30))).add_prefix("sample")
    cells.insert(0, "gene", [f"GENE{index}" for index in range(200)])
    assert "--transpose" in refusal(cells, cells)


def test_wide_tables_of_the_same_subjects_do_not():
    wide = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(30, 200)))
        .add_prefix("GENE")
        .add_prefix("p", axis=0)
    )
    assert len(load_samples(wide, wide.iloc[:, :170]).variables) == 170
