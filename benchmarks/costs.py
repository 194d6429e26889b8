"""The default method's time in each world, beside that of a clean table and beside DCI's."""

from functools import partial

import numpy as np

import diffsep as ds
from benchmarks.dci import Dci
from benchmarks.harness import parse_options, print_table, timed
from benchmarks.rivals import CASES, as_dci_takes
from benchmarks.row_worlds import ROW_CASES, ROW_WORLDS

# A wide system of the series world is seldom stationary, and "autocorrelated" has as many lags.
WORLDS = CASES | {name: ROW_CASES[name] for name in ROW_WORLDS}
DCI_WIDTH, DCI_PATIENCE = 50, 100


def seconds(case, seeds, width):
    return float(
        np.median([timed(partial(ds.guided, *case(seed, variables=width)[:2]))[0] for seed in seeds])
    )


def against_clean(seed, widths):
    clean = None
    for name, case in WORLDS.items():
        own = [seconds(case, range(seed, seed + count), width) for width, count in widths.items()]
        clean = clean or own
        yield name, *(cell for each, base in zip(own, clean, strict=True) for cell in (each, each / base))


def against_dci(seed, names):
    with Dci() as peer:
        for name in names:
            ours, tables = (
                seconds(WORLDS[name], [seed], DCI_WIDTH),
                WORLDS[name](seed, variables=DCI_WIDTH)[:2],
            )
            theirs, matrix = peer.run(*map(as_dci_takes, tables), timeout=DCI_PATIENCE * ours)
            yield name, ours, "over " * (matrix is None) + f"{theirs / ours:.0f}"


def run(options):
    ds.guided(*CASES["hidden-variance"](0)[:2])  # compiles
    widths = {30: 1} if options.quick else {30: 5, 300: 1}  # with their numbers of seeds
    headers = ["world", *(cell for width in widths for cell in (f"{width} variables (s)", "times clean"))]
    print_table("Median time", headers, against_clean(options.seed, widths))
    title = (
        f"{DCI_WIDTH} variables. DCI, with its defaults, is stopped at {DCI_PATIENCE} times diffsep's time"
    )
    names = ["none"] if options.quick else [name for name in WORLDS if " " not in name]
    print_table(title, ["world", "seconds", "DCI / diffsep"], against_dci(options.seed, names))


if __name__ == "__main__":
    run(parse_options())
