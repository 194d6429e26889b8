"""The default method on rows as they come: simulated worlds, and real tables with no change."""

import itertools

import numpy as np
import pandas as pd

import diffsep as ds
from benchmarks.dci import Dci
from benchmarks.guided_real import COLOURS, CORE, halves, real_tables, wide_tables
from benchmarks.harness import parse_options, print_table
from benchmarks.incidents import FAULT_FREE_ROWS
from benchmarks.rivals import DCI_SEEDS, accuracy, dci_f1
from benchmarks.row_worlds import ROW_CASES


def fault_free_pairs(folder):
    """Stretches of the plant's fault-free operation that do not overlap."""
    runs = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    long, short = runs.pop("d00_te"), runs.pop("d00")
    starts = [run[:FAULT_FREE_ROWS] for run in runs.values()]
    yield from ((run[: len(run) // 2], run[len(run) // 2 :]) for run in (long, short))
    yield from itertools.product([short], [long, long[:480], long[480:]])
    yield from itertools.product([short, long], starts)
    yield from itertools.combinations(starts, 2)


def shifted_colours(folder, rng, count):
    """The experiments; then half of the reference against the rest, cut to a third of a colour's range."""
    table = pd.read_csv(folder / "uniform_reference.csv")[CORE]
    for name in ("uniform_red_mid.csv", "uniform_green_strong.csv"):
        yield table, pd.read_csv(folder / name)[CORE]
    for _, colour in zip(range(count), itertools.cycle(COLOURS)):
        first, second = halves(table, rng)
        start = rng.choice([0, 1 / 3, 2 / 3])
        yield first, second[second[colour].between(*table[colour].quantile([start, min(1, start + 1 / 3)]))]


def false_alarms(name, comparisons):
    graphs = [ds.discover(*tables) for tables in comparisons]
    edges = [len(graph.evidence) for graph in graphs]
    return (
        name,
        len(graphs),
        sum(edges),
        np.count_nonzero(edges),
        sum(bool(graph.mechanisms) for graph in graphs),
    )


def unchanged(folder, seed, repeats):
    rng = np.random.default_rng(seed)
    yield false_alarms("Tennessee Eastman, fault-free stretches", fault_free_pairs(folder / "tennessee"))
    yield false_alarms(
        "light tunnel, one colour shifted", shifted_colours(folder / "light_tunnel", rng, repeats // 5)
    )
    for tables, count in ((real_tables(folder), repeats), (wide_tables(folder), max(1, repeats // 5))):
        for name, table in tables:
            yield false_alarms(f"{name}, random halves", (halves(table, rng) for _ in range(count)))


def run(options):
    seeds = range(options.seed, options.seed + (3 if options.quick else 30))
    with Dci() as peer:
        rows = (
            [name, *accuracy(case, seeds)[:2], dci_f1(peer, case, seeds[:DCI_SEEDS])]
            for name, case in ROW_CASES.items()
        )
        print_table("Rows as they come", ["World", "F1", "Null runs with an edge", "DCI's F1"], rows)
    if options.data:
        headers = ["Comparison", "Runs", "Edges", "Runs with an edge", "Runs with a mechanism"]
        rows = unchanged(options.data, options.seed, 3 if options.quick else 100)
        print_table("Real tables in which no effect changed", headers, rows)


if __name__ == "__main__":
    run(parse_options())
