"""IDI's nearest-neighbour test against tigramite's CMIknn, and how often IDI recovers the paper's diamond."""

import json
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import diffsep as ds
from benchmarks.calibration import draw_samples
from benchmarks.calibration_cases import Case
from benchmarks.calibration_laws import additive
from benchmarks.harness import parse_options, peer_python, print_table, timed
from diffsep.compiled import serial_blas
from diffsep.equality.information import conditioning
from diffsep.equality.information.neighbours import Points, neighbour_terms
from diffsep.equality.information.nonparametric import NonparametricTest

PEER = ["tigramite==5.2.10.1", "numba", "scipy", "scikit-learn", "joblib"]
# Prints each array's estimate, and its least time on one thread.
PEER_SCRIPT = """
import json, sys, time
import numpy as np
from tigramite.independence_tests.cmiknn import CMIknn

results = []
for columns, k in zip(np.load(sys.argv[1]).values(), json.loads(sys.argv[2])):
    roles, times = np.array([0, 1] + [2] * (len(columns) - 2)), []
    for _ in range(int(sys.argv[3])):
        estimator, array = CMIknn(knn=k, transform="ranks", workers=1), columns.copy()
        started = time.perf_counter()
        value = estimator.get_dependence_measure(array, roles)
        times.append(time.perf_counter() - started)
    results.append([float(value), min(times)])
print(json.dumps(results))
"""
ARROWS, LINES = {("Y", "W"), ("Z", "W")}, {("X", "Y"), ("X", "Z")}


def cmiknn(arrays, ks, repeats):
    """The peer's estimates, and its seconds for each."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "arrays.npz"
        np.savez(path, *arrays)
        command = [peer_python("tigramite", PEER), "-c", PEER_SCRIPT, path, json.dumps(ks), str(repeats)]
        return np.array(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)).T


def speed_row(rows, given, options):
    """A test that rejects, and so runs to its end. The peer makes each estimate that it made."""
    case = Case("", additive(0.3, given=given), additive(1, given=given), (rows, rows))
    samples = draw_samples(case, np.random.default_rng(options.seed))
    repeats = 3 if options.quick else 10

    def ask(test):
        return test.compare(1, 0, tuple(range(2, 2 + given)))

    with mock.patch.object(conditioning, "neighbour_terms", side_effect=neighbour_terms) as spy:
        ask(NonparametricTest(samples))
    calls = [call.args for call in spy.call_args_list]
    # The estimates alternate between the environments.
    arrays = [samples.rows[turn % 2].T[: 2 + len(points.z)] for turn, (points, _) in enumerate(calls)]
    ks = [k for _, k in calls]
    values, seconds = cmiknn(arrays, ks, repeats)
    with serial_blas():
        preparing, _ = timed(lambda: NonparametricTest(samples), 4 * repeats)
        fresh = [NonparametricTest(samples) for _ in range(4 * repeats)]  # so that nothing is cached
        testing, _ = timed(lambda: ask(fresh.pop()), len(fresh))
    gap = np.abs(values - list(map(rank_information, arrays, ks))).max()
    peer = seconds.sum()
    ratios = peer / testing, peer / (preparing + testing)
    return [f"{rows:,}", given, len(calls), 1e3 * testing, 1e3 * peer, *ratios, f"{gap:.0e}"]


def rank_information(columns, k):
    """The estimate as published, on the ranks of x, y, then Z: shape (variables, at most FAR rows)."""
    ranks = columns.argsort(axis=1).argsort(axis=1).astype(np.int16)
    ranks = ranks[:, ranks[2 if len(ranks) > 2 else 0].argsort()]
    points = Points(ranks[0], ranks[1], ranks[2:], np.zeros(ranks.shape[1], np.intp))
    return float(neighbour_terms(points, k).mean())


def random_diamond(rng):
    """Coefficients from ±U(0.25, 2), but for the one that makes the routes cancel in environment 1."""
    a, b, c, *second = rng.uniform(0.25, 2, 7) * rng.choice([-1, 1], 7)
    edges = zip(["X -> Y", "X -> Z", "Y -> W", "Z -> W"], [a, b, c, -a * c / b], second, strict=True)
    lines = [f"{edge} [beta={first:.12f}, beta2={then:.12f}]" for edge, first, then in edges]
    return ds.Model.parse("; ".join([*lines, "{X Y Z W} [noise=1]"]))


def diamond_rates(models, estimator, seed):
    """The shares of datasets that give the skeleton, and the CPDAG."""
    graphs = [
        ds.idi(*model.sample(1000, seed=seed + k), estimator=estimator) for k, model in enumerate(models)
    ]
    skeleton = {frozenset(pair) for pair in ARROWS | LINES}
    return [
        f"{np.mean([set(map(frozenset, g.directed | g.undirected)) == skeleton for g in graphs]):.1%}",
        f"{np.mean([(g.directed, g.undirected) == (ARROWS, LINES) for g in graphs]):.1%}",
    ]


def run(options):
    print_table(
        "One test of equal information, against the same estimates by CMIknn, on one thread each",
        [
            "Rows",
            "Set size",
            "Estimates",
            "diffsep (ms)",
            "CMIknn (ms)",
            "Ratio",
            "With a search's set-up",
            "Largest gap (nats)",
        ],
        (speed_row(rows, given, options) for rows in (1000, 10_000) for given in (0, 1, 3)),
    )
    datasets = 20 if options.quick else 500
    rng = np.random.default_rng(options.seed)
    families = {
        "fixed": [ds.Model.example("diamond")] * datasets,
        "random": [random_diamond(rng) for _ in range(datasets)],
    }
    print_table(
        f"The diamond: {datasets} datasets of 1,000 rows in each environment",
        ["Coefficients", "Estimator", "Skeleton", "CPDAG"],
        (
            [name, estimator, *diamond_rates(models, estimator, options.seed)]
            for name, models in families.items()
            for estimator in ("gaussian", "knn")
        ),
    )


if __name__ == "__main__":
    run(parse_options())
