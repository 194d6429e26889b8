"""Choosing, aligning and screening columns."""

import json

import numpy as np
import pandas as pd
import pytest

from diffsep.samples.loading import load_samples
from tests.tables.reference import assert_holds, clean, noticed, refusal

A, B = clean(0), clean(1)
BOTH = pd.concat([A.assign(arm="pre"), B.assign(arm="post")], ignore_index=True)


def added(**columns):
    return A.assign(**columns), B.assign(**columns)


def test_columns_are_aligned_by_name():
    samples = load_samples(A[["y", "Größe", "mass"]], B.rename(columns={"mass": " MASS ", "y": "Y"}))
    assert_holds(samples, A, B)
    assert samples.listed == ("y", "Größe", "mass")
    assert not samples.notices


def test_names_that_differ_only_in_case_can_be_two_variables():
    first, second = (clean(seed, names=("n", "N", "y")) for seed in (0, 1))
    assert_holds(load_samples(first, second[["N", "y", "n"]]), first, second)
    assert noticed(load_samples(first, second[["N", "y"]]), "one-table") == {"n"}
    assert noticed(load_samples(first[["N", "y"]], second), "one-table") == {"n"}


def test_a_column_in_one_table_only():
    wider = B.assign(extra=np.arange(40) % 3)
    samples = load_samples(A, wider)
    assert_holds(samples, A, B)
    assert noticed(samples, "one-table") == {"extra"}
    assert "table 1 has no column 'extra'" in refusal(A, wider, columns=["y", "extra"])
    assert "1 column in common" in refusal(A, wider[["y", "extra"]])
    assert not load_samples(A, wider, exclude="extra").notices


def test_columns_and_exclude():
    assert load_samples(A, B, columns=["Y", "mass"]).listed == ("y", "mass")
    assert load_samples(A, B, exclude="mass").listed == ("Größe", "y")
    assert "Did you mean 'mass'" in refusal(A, B, exclude="mas")
    assert "only mass remains" in refusal(A, B, columns="mass")


def test_options_are_recorded_as_json():
    samples = load_samples(BOTH, by="arm", groups=("post", "pre"), exclude="y", top=np.int64(5), sheet=None)
    expected = {"by": "arm", "groups": ["post", "pre"], "exclude": ["y"], "top": 5}
    assert json.loads(json.dumps(samples.options)) == expected
    assert load_samples(samples) is samples


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"colums": ["y"]}, "Did you mean 'columns'"),
        ({"transform": "lg"}, "Did you mean 'log'"),
        ({"top": 1}, "at least 2"),
        ({"transpose": "no"}, "True or False"),
        ({"separator": "ab"}, "separator"),
        ({"decimal": ";"}, "decimal mark"),
        ({"encoding": "rot13"}, "encoding"),
        ({"groups": ["a", "b"]}, "--by"),
        ({"by": "y"}, "two were given"),
        ({"columns": object()}, "list of names"),
        ({"categorical": ["mas"]}, "Did you mean 'mass'"),
    ],
)
def test_faulty_options(options, cause):
    assert cause in refusal(A, B, **options)


def test_by_splits_one_table():
    samples = load_samples(BOTH, by="ARM")
    assert_holds(samples, A, B)
    assert [environment.label for environment in samples.environments] == ["pre", "post"]
    assert samples.environments[1].row_ids[0] == 40
    assert_holds(load_samples(BOTH, by="arm", groups=["Post", "pre"], columns=list(BOTH)), B, A)
    assert "--by" in refusal(BOTH)
    assert "Did you mean 'arm'" in refusal(BOTH, by="arms")
    assert "Did you mean 'post'" in refusal(BOTH, by="arm", groups=["pre", "pots"])


def test_groups_that_are_spelt_in_two_ways():
    table = BOTH.assign(arm=["é", "e\u0301 "] * 20 + ["post"] * 39 + ["POST"])
    samples = load_samples(table, by="arm", groups=["é", "post"])
    assert samples.sizes == (40, 39)
    assert "POST" in samples.notices[0].message


def test_numeric_groups():
    table = pd.concat([B.assign(dose=10.0), A.assign(dose=2.0), A.assign(dose=np.nan)])
    samples = load_samples(table, by="dose")
    assert_holds(samples, A, B)
    assert [environment.label for environment in samples.environments] == ["dose = 2", "dose = 10"]
    assert "40 rows" in samples.notices[0].message
    assert_holds(load_samples(table, by="dose", groups=["10.0", 2]), B, A)
    assert "--groups" in refusal(table.fillna(5), by="dose")


def test_text_is_left_out_for_a_linear_method():
    tables = added(site=list("uv") * 20, day=pd.date_range("2024-01-01", periods=40))
    samples = load_samples(*tables)
    assert_holds(samples, A, B)
    assert noticed(samples, "text") == {"site", "day"}
    assert "site" in refusal(*tables, columns=["y", "mass", "site"])


def test_a_column_of_numbers_in_one_table_and_words_in_the_other():
    assert "'ND' is text" in refusal(A, B.assign(y="ND"))


@pytest.mark.parametrize("cells", [[True, False], ["TRUE", "false"]])
def test_true_and_false(cells):
    assert load_samples(*added(z=cells * 20)).rows[0][:2, -1].tolist() == [1, 0]
    assert load_samples(*added(z=cells * 20), categorical=[]).categories == {"z": ("False", "True")}


def test_categories():
    first = A.assign(site=list("vu") * 20, grade=[2, 10] * 20, kind=pd.Categorical([1, 2] * 20))
    second = B.assign(site=list("wv") * 20, grade=[10.0, 3.0] * 20, kind=pd.Categorical([2, 1] * 20))
    first["who"] = second["who"] = [f"person {k}" for k in range(40)]
    first.loc[0, ["site", "y"]] = "only in a dropped row", np.nan
    samples = load_samples(first, second, categorical=["grade"])
    assert samples.categories == {"grade": ("2", "3", "10"), "kind": ("1", "2"), "site": ("u", "v", "w")}
    site = samples.variables.index("site")
    assert [rows[:2, site].tolist() for rows in samples.rows] == [[0, 1], [2, 1]]
    assert noticed(samples, "text") == {"who"}


def test_ids_counters_and_timestamps_are_left_out_unless_asked_for():
    count = np.arange(40)
    tables = added(counter=count, timestamp=1e9 + count**1.1, patientID=count * 7 % 41)
    assert noticed(load_samples(*tables), "bookkeeping") == {"counter", "timestamp", "patientID"}
    assert "counter" in load_samples(*tables, columns=["y", "counter"]).variables


def test_variables_that_only_resemble_bookkeeping_are_kept():
    tables = added(dose=np.arange(40) // 2, acid=np.arange(40) ** 3 % 997, NO=np.arange(40) * 11 % 31)
    tables = [table.rename(columns={"y": "mass index"}).sort_values("mass index") for table in tables]
    assert not load_samples(*tables).notices


@pytest.mark.parametrize("name", ["No.", "Patient Number", "SEQN", "X"])
def test_values_that_number_the_rows_are_left_out_under_any_name(name):
    first, second = added(**{name: np.arange(1, 41)})
    assert noticed(load_samples(first, second.sort_values("y")), "bookkeeping") == {name}
    mixed = BOTH.assign(**{name: np.random.default_rng(0).permutation(80)})
    assert noticed(load_samples(mixed, by="arm"), "bookkeeping") == {name}
    assert name in load_samples(first, second, columns=["y", name]).variables


def test_a_table_of_ranks_is_kept():
    assert len(load_samples(A.rank(), B.rank()).variables) == 3


def test_missing_values_that_cost_most_rows_name_the_columns_to_exclude():
    gappy = B.assign(y=B.y.mask(B.index >= 10), mass=B.mass.mask(B.index == 0))
    message = refusal(A, gappy)
    assert all(part in message for part in ["31 of the 40", "y (30 missing)", "--exclude"])
    assert "mass" not in message
    assert load_samples(A, gappy, exclude="y").sizes == (40, 39)


def test_constant_and_empty_columns_are_left_out_and_cost_no_rows():
    same = {f"c{k}": [k, np.nan] * 20 for k in range(22)}
    samples = load_samples(A.assign(**same, flag=0, gap=np.nan), B.assign(**same, flag=1, gap=None))
    assert_holds(samples, A, B)
    empty, constant, moved = samples.notices
    assert (empty.variables, constant.variables, moved.variables) == (("gap",), tuple(same), ("flag",))
    assert moved.kind == "settings"


def test_a_column_that_is_constant_once_rows_are_dropped():
    first, second = added(z=[1] + [0] * 39)
    first.loc[0, "y"] = second.loc[0, "y"] = np.nan
    assert noticed(load_samples(first, second), "constant") == {"z"}


def test_a_fixed_variable_gets_noise_that_is_uncorrelated_and_ignores_order_and_units():
    held = B.assign(mass=[0.3, 0.1 + 0.2] * 20)
    samples = load_samples(A, held)
    assert samples.fixed == {"mass": 2}
    assert noticed(samples, "fixed") == {"mass"}
    np.testing.assert_allclose(np.corrcoef(samples.rows[1].T)[1], [0, 1, 0], atol=1e-12)
    units = [1e-9, 1e9, 3]
    other = load_samples((A * units).iloc[:, ::-1], held * units)
    np.testing.assert_allclose(other.rows[1], samples.rows[1] * units, rtol=1e-9)


def test_transforms():
    first, second = abs(A) + 1, abs(B) + 1
    samples = load_samples(first.assign(c=0), second.assign(c=0), transform="log")
    assert_holds(samples, np.log(first), np.log(second))
    second.loc[3, "y"] = 0
    assert_holds(load_samples(first, second, transform="log1p"), np.log1p(first), np.log1p(second))
    assert all(part in refusal(first, second, transform="log") for part in ["row 3", "'y'", "log1p"])


def test_top_ranks_by_variance_within_the_tables_after_the_transform():
    rng = np.random.default_rng(0)
    first, second = np.exp(rng.normal(size=(2, 200, 5)) * [0.1, 1, 2, 0.01, 3]) * [1e6, 1, 1, 1, 1]
    second[:, 3] += 1e4  # a shift between the tables is no variance
    second[:, 4] = 1  # and a fixed variable can have no edge
    first[0, 1] = np.nan
    assert load_samples(first, second, top=2).variables == ("X0", "X2")
    assert load_samples(first, second, top=2, transform="log").variables == ("X1", "X2")


@pytest.mark.parametrize("sizes", [(40, 40), (40, 50)])
@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_numpy, pd.DataFrame.reset_index])
def test_variables_in_rows(form, sizes):
    first, second = clean(0, sizes[0]), clean(1, sizes[1])
    assert "--transpose" in refusal(form(first.T), form(second.T))
    samples = load_samples(form(first.T), form(second.T), transpose=True)
    np.testing.assert_array_equal(samples.rows[1], second)


def test_genes_in_rows_that_outnumber_the_samples():
    cells = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 12))).rename(index="g{}".format)
    assert "--transpose" in refusal(cells.add_prefix("ctrl"), cells.add_prefix("drug"))


def test_more_variables_than_rows_in_the_same_subjects_is_fine():
    cells = np.random.default_rng(0).normal(size=(2, 30, 200))
    tables = [pd.DataFrame(x).add_prefix("gene").rename(index="patient {}".format) for x in cells]
    assert len(load_samples(*tables).variables) == 200


def test_a_few_samples_of_many_named_genes_are_fine():
    tables = [pd.DataFrame(x).add_prefix("gene") for x in np.random.default_rng(0).normal(size=(2, 8, 200))]
    assert load_samples(*tables, top=3).sizes == (8, 8)


def test_dates_as_groups():
    table = pd.concat([A.assign(day=pd.Timestamp("2024-01-01")), B.assign(day=pd.Timestamp("2024-06-01"))])
    assert_holds(load_samples(table, by="day", groups=["2024-06-01", "2024-01-01"]), B, A)


def test_too_few_rows():
    assert "2 rows, too few" in refusal(A, B[:2])
    assert "no rows" in refusal(A, B[:0])


@pytest.mark.parametrize(("factor", "cause"), [(1e200, "too large"), (1e-200, "too small")])
def test_numbers_whose_squares_do_not_fit(factor, cause):
    assert cause in refusal(A, B * [1, 1, factor])
