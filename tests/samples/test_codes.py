"""Codes for missing cells, units, and repeated names."""

import numpy as np
import pandas as pd
import pytest

from diffsep.samples.loading import read_samples
from tests.tables.reference import clean, noticed, refusal

A, B = clean(0, 200), clean(1, 200)


def gaps(samples, name="y"):
    return np.flatnonzero(np.isnan(samples.recorded.column(1, name))).tolist()


@pytest.mark.parametrize("count", [2, 6, 120])
@pytest.mark.parametrize("code", [-999, 9999, 777.7])
def test_a_repeated_far_value_is_missing_at_any_share(code, count):
    rows = sorted(np.random.default_rng(0).choice(200, count, replace=False).tolist())
    samples = read_samples(A, B.assign(y=B.y.mask(B.index.isin(rows), code)))
    assert gaps(samples) == rows
    assert noticed(samples, "missing-codes") == {"y"}


def test_two_codes_on_a_rating_scale():
    ratings = np.arange(200.0) % 5 + 1
    coded = ratings.copy()
    coded[[3, 50]], coded[[7, 90]] = 99, -9
    assert gaps(read_samples(A.assign(y=ratings), B.assign(y=coded))) == [3, 7, 50, 90]


@pytest.mark.parametrize(
    "column",
    [
        np.where(np.arange(200) % 7, 1000 + B.y, 0),
        np.where(np.arange(200) < 170, B.y, 1023),
        np.tile([0, 1, 2, 500], 50),
        np.arange(200) % 100,
    ],
    ids=["off", "stuck", "doses", "up to 99"],
)
def test_real_readings_are_no_codes(column):
    assert not gaps(read_samples(A.assign(y=column), B.assign(y=column)))


def test_named_codes_may_be_text_or_numbers(tmp_path):
    cells = B.astype(object)
    cells.loc[3, "y"], cells.loc[5, "y"], cells.loc[8, "mass"] = "*", -1, -1
    cells.to_csv(tmp_path / "b.csv", index=False)
    for second in cells, tmp_path / "b.csv":
        samples = read_samples(A, second, missing=["*", -1])
        assert (gaps(samples), gaps(samples, "mass")) == ([3, 5], [8])


def written(table, form):
    return table.assign(y=[form.format(value) for value in abs(table.y)])


def test_two_units_in_one_column_are_refused():
    assert "'y' has two units" in refusal(A, written(B, "{:.1f}%"))
    assert all(sign in refusal(written(A, "${:.1f}"), written(B, "¥{:.1f}")) for sign in "$¥")
    mixed = written(B, "{:.1f}%")
    mixed.loc[9, "y"] = "67.8"
    assert "'67.8'" in refusal(written(A, "{:.1f}%"), mixed)
    mixed.loc[9, "y"] = "0"
    assert read_samples(written(A, "{:.1f}%"), mixed).sizes == (200, 200)


def test_repeated_names_matter_only_if_they_are_kept():
    faint = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (200, 4)), columns=["u", "u", "v", "v"])
    tables = [pd.concat([table, faint], axis=1) for table in (A, B)]
    assert read_samples(*tables, top=3).listed == tuple(A)
    assert "'u', 'v'" in refusal(*tables)
    assert "'u', 'v'" in refusal(*tables, top=6)
