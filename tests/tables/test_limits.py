"""Past a limit the refusal is quick and small; within them, wide sparse tables stay sparse."""

import gzip
import tracemalloc

import numpy as np
import pytest
import scipy.sparse

from diffsep.errors import LimitError
from diffsep.samples.loading import load_samples
from diffsep.samples.screening import MAX_VARIABLES
from diffsep.tables import formats
from diffsep.tables.table import MAX_COLUMNS


@pytest.fixture(autouse=True)
def little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


def refused(table, limit):
    with pytest.raises(LimitError, match=limit):
        load_samples(table, table)


@pytest.mark.slow
def test_variables():
    wide = np.random.default_rng(0).normal(size=(20, MAX_VARIABLES + 1))
    refused(wide, "limit of 5,000.*--top")
    assert len(load_samples(wide, wide, top=10).variables) == 10


def test_columns(tmp_path):
    (path := tmp_path / "wide.csv").write_text("1," * MAX_COLUMNS + "1\n")
    refused(path, "limit of 250,000")
    refused(np.broadcast_to(0.0, (20, MAX_COLUMNS + 1)), "limit of 250,000")


def test_cells():
    refused(np.broadcast_to(0.0, (10**9, 20)), "limit of 500,000,000 cells")


def test_file_size_counts_what_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 10**6)
    (plain := tmp_path / "t.csv").write_bytes(b"1,2\n" * 10**6)
    (packed := tmp_path / "t.csv.gz").write_bytes(gzip.compress(plain.read_bytes()) * 100)
    refused(plain, "limit of 1,000,000 bytes")
    refused(packed, "limit of 1,000,000 bytes")


def test_top_never_makes_a_sparse_matrix_dense():
    matrix = scipy.sparse.random_array((10_000, 1500), density=0.002, rng=0).tocsr()
    samples = load_samples(matrix, matrix, top=5)
    variances = matrix.power(2).mean(axis=0) - matrix.mean(axis=0) ** 2
    assert set(samples.variables) == {f"X{k}" for k in np.argsort(variances)[-5:]}
