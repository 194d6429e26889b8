"""The default method where something other than a direct effect moves a slope, beside DCI."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import diffsep as ds
from benchmarks.dci import Dci
from benchmarks.harness import parse_options, print_table
from benchmarks.problems import skeleton_f1
from benchmarks.worlds import RIVAL_WORLDS, all_noises, draw

DCI_THRESHOLDS, DCI_SET_SIZE, DCI_TIMEOUT, DCI_SEEDS = (0.001, 0.01), 3, 6, 10
CASES = {name: partial(draw, world) for name, world in RIVAL_WORLDS.items()}


def run(options):
    seeds = range(options.seed, options.seed + (4 if options.quick else 30))
    ds.guided(*CASES["gain"](0)[:2])  # compiles
    with Dci() as peer, ThreadPoolExecutor(1) as pool:
        theirs = {name: pool.submit(dci_f1, peer, case, seeds[:DCI_SEEDS]) for name, case in CASES.items()}
        ours = {name: accuracy(case, seeds) for name, case in CASES.items()}
        headers = ["world", "F1", "DCI's F1", "null runs with an edge", "true changes unsettled"]
        headers += ["changed nuisances named", "wrong names a run"]
        rows = ([name, own[0], theirs[name].result(), *own[1:]] for name, own in ours.items())
        print_table(f"Worlds, {len(seeds)} seeds", headers, rows)
    few = [
        draw(all_noises, options.seed + k, null=True, variables=5, rows=200) for k in range(10 * len(seeds))
    ]
    share = np.mean([bool(ds.guided(*drawn[:2]).evidence) for drawn in few])
    print_table(
        "5 variables, 200 rows, every noise changed",
        ["null runs", "with an edge"],
        [[len(few), f"{share:.1%}"]],
    )


def accuracy(case, seeds):
    scores, unsettled, changes, named, changed, wrong = [], 0, 0, 0, 0, 0
    for seed in seeds:
        first, second, truth, nuisances = case(seed)
        graph, pairs = ds.guided(first, second), set(map(frozenset, truth))
        scores.append(skeleton_f1([*graph.directed, *graph.undirected], truth))
        unsettled += sum({tie.source, tie.target} in pairs for tie in graph.unsettled)
        changes += len(truth)
        changed += sum(is_changed for *_, is_changed in nuisances)
        named += sum(any(_names(each, true) for each in graph.nuisances) for true in nuisances if true[2])
        wrong += sum(not any(_names(each, true) for true in nuisances) for each in graph.nuisances)
    alarms = np.mean([bool(ds.guided(*case(seed, null=True)[:2]).evidence) for seed in seeds])
    found = f"{named} of {changed}" if changed else "-"
    return float(np.mean(scores)), f"{alarms:.0%}", f"{unsettled} of {changes}", found, wrong / len(seeds)


def _names(nuisance, true):
    """The right kind, and more than half of the columns that either has."""
    kind, columns, _ = true
    shared, either = columns & set(nuisance.variables), columns | set(nuisance.variables)
    return nuisance.kind == kind and 2 * len(shared) > len(either)


def as_dci_takes(table):
    return table.select_dtypes("number").dropna()


def dci_f1(peer, case, seeds):
    """Over the runs that it finishes."""
    scores = []
    for seed in seeds:
        first, second, truth, *_ = case(seed)
        first, second = map(as_dci_takes, (first, second))
        _, matrix = peer.run(first, second, DCI_THRESHOLDS, timeout=DCI_TIMEOUT, max_set_size=DCI_SET_SIZE)
        if matrix is not None:
            scores.append(skeleton_f1(first.columns.to_numpy()[np.argwhere(matrix)].tolist(), truth))
    return f"{np.mean(scores):.2f} ({len(scores)} runs)" if scores else "never finished"


if __name__ == "__main__":
    run(parse_options())
