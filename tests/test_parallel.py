import joblib
import numpy as np
import pytest

from diffsep import DiffsepError, parallel


def test_a_numpy_integer_counts_workers():
    assert list(parallel.distribute(abs, [-1, -2], jobs=np.int64(1))) == [1, 2]


def test_joblibs_multiprocessing_backend_runs():
    with joblib.parallel_config(backend="multiprocessing"):
        assert list(parallel.distribute(lambda n: n + 1, range(3), jobs=2)) == [1, 2, 3]


@pytest.mark.slow
def test_a_scheduler_with_no_workers_is_named(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 1)
    with (
        distributed.LocalCluster(n_workers=0, dashboard_address=None, host="127.0.0.1") as cluster,
        pytest.raises(DiffsepError, match="has no workers"),
    ):
        parallel.worker_count(None, cluster.scheduler_address)
