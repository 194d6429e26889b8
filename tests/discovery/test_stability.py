import numpy as np
import pytest
from distributed import LocalCluster

import diffsep as ds

MODEL = ds.Model.parse("A -> C [only=2, beta=1]; B -> C [only=2, beta=-1]; C -> D [beta=0.5]")


@pytest.mark.parametrize("options", [{}, {"method": "ldiffpc"}, {"method": "idi", "estimator": "gaussian"}])
def test_true_edges_are_stable_and_others_are_not(options):
    tables = MODEL.sample(1500)
    graph = ds.stability(*tables, subsamples=12, **options)
    assert graph.evidence == ds.discover(*tables, **options).evidence
    assert {(f.x, f.y) for f in graph.frequencies if f.edge > 0.7} == MODEL.difference
    assert all(f.forward + f.backward <= f.edge + 1e-12 for f in graph.frequencies)


def test_frequencies_equal_a_plain_loop_over_the_same_rows():
    a, b = ds.Model.random(5, degree=3, changes=5, seed=2).sample((150, 100))
    graphs = []
    for index in range(10):
        rng = np.random.default_rng([7, index])
        graphs.append(ds.ldiffpc(*(t.iloc[rng.choice(len(t), len(t) // 2, replace=False)] for t in (a, b))))
    graph = ds.stability(a, b, method="ldiffpc", subsamples=10, fraction=0.5, seed=7)
    assert any(0 < frequency.edge < 1 for frequency in graph.frequencies)
    for f in graph.frequencies:
        assert f.forward == np.mean([(f.x, f.y) in g.directed for g in graphs])
        assert f.backward == np.mean([(f.y, f.x) in g.directed for g in graphs])
        assert f.edge - f.forward - f.backward == pytest.approx(
            np.mean([(f.x, f.y) in g.undirected for g in graphs])
        )


def test_a_column_that_turns_constant_in_a_subsample_does_no_harm():
    tables = [table.assign(rare=np.arange(300) == 5) for table in MODEL.sample(300)]
    graph = ds.stability(*tables, method="ldiffpc", subsamples=10, fraction=0.5, exclude=["D"])
    assert "rare" in graph.variables
    assert {(f.x, f.y) for f in graph.frequencies if f.edge > 0.5} == MODEL.difference


@pytest.mark.slow
def test_processes_and_a_dask_cluster_give_the_same_result(cli, tmp_path):
    cli("simulate", "demo", "-n", 150, "-o", tmp_path)
    arguments = "discover", tmp_path / "env1.csv", tmp_path / "env2.csv", "--stability", 8, "--json"
    alone = cli(*arguments)
    assert '"frequencies"' in alone.out
    assert cli(*arguments, "--jobs", 2).out == alone.out
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert cli(*arguments, "--scheduler", cluster.scheduler_address).out == alone.out


def test_a_model_has_no_rows_to_draw():
    with pytest.raises(ds.DiffsepError, match="needs tables"):
        ds.stability(MODEL)
