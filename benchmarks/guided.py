"""The guided method beside LDiffPC and DCI: errors, arrows, false alarms, speed and scale."""

import resource
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import diffsep as ds
from benchmarks import guided_real
from benchmarks.dci import THRESHOLDS, Dci
from benchmarks.harness import parse_options, print_table, timed
from benchmarks.problems import Setting, four_node_structures, published_network, skeleton_f1

# Each departs in one way from 20 variables, n = 1,000 and degree 3. The number is that of its seeds.
SETTINGS = {
    "10 variables": (Setting(10), 60),
    "20 variables": (Setting(), 24),
    "50 variables": (Setting(50), 4),
    "n = 200": (Setting(sizes=(200, 200)), 20),
    "degree 7": (Setting(degree=7), 6),
    "changed noise in 30%": (Setting(noisy=0.3), 12),
    "heavy tails (t3)": (Setting(heavy_tails=True), 12),
    "n = 2,000 and 200": (Setting(sizes=(2000, 200)), 8),
    "hubs": (Setting(hubs=True), 8),
    "cancelling paths": (Setting(cancelling=True), 8),
    "weak effects, uneven noise": (Setting(strengths=(0.15, 0.6), step=0.2, variances=(0.2, 3)), 8),
}
DCI_TIMEOUT = 90
EXHAUSTIVE_VARIABLES, CAPPED_SET_SIZE = 20, 3


def run(options):
    ds.guided(*Setting(10).draw(0)[:2])  # compiles
    scale(options)  # first, since it reads the process's peak memory
    with Dci() as one, Dci() as other:
        speed(options, one)
        accuracy(options, [one, other])
    false_alarms(options)
    exact_covariances(options)
    many_rows(options)
    if options.data:
        guided_real.run(options)


def pairs(graph):
    return [*graph.directed, *graph.undirected]


def accuracy(options, peers):
    draws = {name: (setting.draw, seeds) for name, (setting, seeds) in SETTINGS.items()}
    if options.data:
        draws["ecoli70, 8 changed"] = (partial(published_network, options.data / "networks/ecoli70.json"), 4)
    rows, totals = [], np.zeros(3)
    for name, (draw, seeds) in draws.items():
        problems = [draw(options.seed + k) for k in range(max(1, seeds // 6) if options.quick else seeds)]
        is_large = problems[0].first.shape[1] > EXHAUSTIVE_VARIABLES
        graphs = [ds.guided(first, second) for first, second, _ in problems]
        published = [
            ds.ldiffpc(first, second, max_set_size=CAPPED_SET_SIZE if is_large else None)
            for first, second, _ in problems
        ]
        ours, ldiffpc = (_error(map(pairs, each), problems) for each in (graphs, published))
        # DCI is slow on many variables, where the looser thresholds are also its worst.
        dci = _best_dci_error(peers, problems, THRESHOLDS[:2] if is_large else THRESHOLDS)
        counts = np.sum(
            [
                (len(graph.evidence), len(graph.directed), len(graph.directed & problem.truth))
                for graph, problem in zip(graphs, problems, strict=True)
            ],
            axis=0,
        )
        totals += counts
        ratio = ours / dci if dci else "-"
        rows.append([name, len(problems), ours, ldiffpc, "timed out" if dci is None else dci, ratio])
        rows[-1] += _arrow_shares(counts)
    print_table(
        f"Skeleton error (1 - F1). DCI at its best thresholds; LDiffPC's sets capped at {CAPPED_SET_SIZE} "
        f"past {EXHAUSTIVE_VARIABLES} variables. An arrow on a false edge counts as wrong",
        ["setting", "seeds", "guided", "LDiffPC", "DCI", "guided / DCI", "oriented", "arrows right"],
        [*rows, ["all", "", "", "", "", "", *_arrow_shares(totals)]],
    )


def _arrow_shares(counts):
    edges, arrows, right = counts
    return [f"{arrows / max(edges, 1):.1%}", f"{right / max(arrows, 1):.1%}"]


def _error(answers, problems):
    scores = [skeleton_f1(found, problem.truth) for found, problem in zip(answers, problems, strict=True)]
    return 1 - float(np.mean(scores))


def _best_dci_error(peers, problems, thresholds):
    """The least mean error among the thresholds that never timed out, or None. Each peer takes some."""

    def errors(peer, share):
        found = []
        for levels in share:
            matrices = [
                peer.run(first, second, levels, timeout=DCI_TIMEOUT)[1] for first, second, _ in problems
            ]
            if all(matrix is not None for matrix in matrices):
                answers = [[(f"X{u}", f"X{v}") for u, v in np.argwhere(matrix)] for matrix in matrices]
                found.append(_error(answers, problems))
        return found

    shares = [thresholds[k :: len(peers)] for k in range(len(peers))]
    with ThreadPoolExecutor(len(peers)) as pool:
        return min((error for found in pool.map(errors, peers, shares) for error in found), default=None)


def speed(options, peer):
    rows = []
    for variables in (20, 30) if options.quick else (20, 50):
        ours = theirs = 0.0
        seeds = range(options.seed, options.seed + (1 if options.quick else 3))
        for seed in seeds:
            first, second, _ = Setting(variables).draw(seed)
            ours += timed(partial(ds.guided, first, second), repeats=3)[0]
            theirs += peer.run(first, second, timeout=DCI_TIMEOUT)[0]
        rows.append([variables, len(seeds), theirs / len(seeds), ours / len(seeds), theirs / ours])
    title = f"Time at n = 1,000, with default options. DCI is stopped after {DCI_TIMEOUT} s"
    print_table(title, ["variables", "seeds", "DCI (s)", "guided (s)", "ratio"], rows)


def scale(options):
    rows = []
    for variables, seeds in ((100, 2), (300, 1)) if options.quick else ((100, 5), (300, 2), (1000, 2)):
        results = []
        for seed in range(options.seed, options.seed + seeds):
            first, second, truth = Setting(variables).draw(seed)
            seconds, graph = timed(partial(ds.guided, first, second))
            results.append((seconds, skeleton_f1(pairs(graph), truth)))
        seconds, f1 = np.mean(results, axis=0).tolist()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        rows.append([variables, seconds, seconds / rows[0][1] if rows else 1.0, f1, peak])
    print_table("Scale at n = 1,000", ["variables", "seconds", "growth", "F1", "peak memory (MB)"], rows)


def many_rows(options):
    size = 100_000 if options.quick else 500_000
    first, second, truth = Setting(sizes=(size, size)).draw(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "first.csv"), Path(folder, "second.csv")]
        for table, path in zip((first, second), paths, strict=True):
            np.savetxt(path, table, fmt="%.6g", delimiter=",", header=",".join(table), comments="")
        reading, _ = timed(lambda: [pd.read_csv(path) for path in paths], repeats=2)
        whole, graph = timed(partial(ds.guided, *paths), repeats=2)
    in_memory, _ = timed(partial(ds.guided, first, second), repeats=2)
    print_table(
        f"{2 * size:,} rows of 20 variables",
        ["pandas.read_csv (s)", "guided from the files (s)", "ratio", "guided from frames (s)", "F1"],
        [[reading, whole, whole / reading, in_memory, skeleton_f1(pairs(graph), truth)]],
    )


def false_alarms(options):
    rows = []
    for name, (setting, _) in SETTINGS.items():
        runs = 20 if options.quick else 100 if setting.variables > 20 or setting.degree > 3 else 300
        unchanged = replace(setting, changed=0)
        alarms = sum(bool(ds.guided(*unchanged.draw(options.seed + k)[:2]).evidence) for k in range(runs))
        rows.append([name, runs, f"{alarms / runs:.1%}"])
    print_table("No coefficient changed", ["setting", "runs", "runs with any edge"], rows)


def exact_covariances(options):
    rows = []
    for name, noisy, every in (("unchanged", 0, 1), ("changed in half", 0.5, 7)):
        results = []
        structures = four_node_structures(
            options.seed, every=every * (23 if options.quick else 1), noisy=noisy
        )
        for first, second, truth in structures:
            graph = ds.guided(ds.Covariance(first, n=10**9), ds.Covariance(second, n=10**9))
            results.append((skeleton_f1(pairs(graph), truth) < 1, not graph.directed <= truth))
        rows.append([name, len(results), *np.sum(results, axis=0).tolist()])
    headers = ["noise", "structures", "wrong skeleton", "a wrong arrow"]
    print_table("Exact covariances of four-node structures, n = 10^9", headers, rows)


if __name__ == "__main__":
    run(parse_options())
