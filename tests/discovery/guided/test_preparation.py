"""Messy tables are prepared without an error."""

import numpy as np
import pytest

from diffsep.discovery.guided.preparation import prepare
from diffsep.samples.loading import read_samples
from tests.discovery.guided.reference import tables
from tests.tables.reference import noticed


def prepared(first, second, **options):
    return prepare(read_samples(first, second, **options), keep_outliers=False)


@pytest.mark.parametrize("rows", [1, 2, 11])
def test_a_short_table_cannot_be_fitted(rows):
    first, second = tables()
    second.iloc[0, 0] = np.nan
    used, samples = prepared(first, second[:rows])
    assert not samples.can_fit
    assert [notice.kind for notice in samples.notices] == ["few-rows"]
    assert np.isfinite(used.moments.scale).all()
    assert np.isnan(samples.recorded.column(1, second.columns[0])[0])


def test_one_column_that_varies_cannot_be_fitted():
    used, samples = prepared(*(table[["X"]].assign(F=np.arange(1000) < 3, C=1) for table in tables()))
    assert not samples.can_fit
    assert samples.notices[-1].kind == "few-columns"
    assert used.listed == ("X", "F")
    assert list(samples.recorded.positions) == ["X", "F", "C"]


def test_related_columns_are_listed_but_not_fitted():
    first, second = (table.eval("total = X + Y").eval("twin = 2 * W") for table in tables())
    used, samples = prepared(first, second)
    assert samples.variables == ("W", "X", "Y", "Z")
    assert used.listed == tuple(first.columns)
    assert noticed(samples, "related") == {"X", "Y", "total", "W", "twin"}


@pytest.mark.parametrize("recorded", [0, 5])
def test_a_column_that_one_table_hardly_recorded_is_left_out_of_both(recorded):
    first, second = tables()
    samples = prepared(first, second.assign(W=second.W[:recorded]))[1]
    assert (samples.variables, samples.fixed) == (("X", "Y", "Z"), {})
    assert [notice.kind for notice in samples.notices] == ["empty"]
