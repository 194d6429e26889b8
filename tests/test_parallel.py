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


def test_workers_start_unasked_only_for_long_work_and_never_against_joblibs_settings(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    assert [parallel.paying_jobs(seconds) for seconds in (1, 13, 1e6)] == [None, 3, 8]
    with joblib.parallel_config(n_jobs=1):
        assert parallel.paying_jobs(1e6) is None
