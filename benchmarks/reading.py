"""Reading and checking two tables, against the bare library call that only parses or copies them."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import parse_options, print_table, timed
from diffsep.samples.loading import load_samples


def peak_megabytes(function):
    """The most memory that Python and NumPy held during a call. A parser's own buffers are not counted."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def cases(folder, rng, rows, columns):
    """Each case's name, shape, source, options and bare counterpart. A source serves as both tables."""

    def frame(n, p):
        return pd.DataFrame(rng.standard_normal((n, p)).round(6)).add_prefix("v")

    def saved(name, table, options=None, **dialect):
        path = folder / f"{name}.csv"
        table.to_csv(path, index=False, **dialect)
        return name, table.shape, path, options or {}, lambda: pd.read_csv(path, **dialect)

    small, tall = frame(500, 10), frame(rows, 10)
    array = np.ascontiguousarray(tall)
    yield saved("Small CSV", small)
    yield saved("Tall CSV", tall)
    yield saved("Tall CSV, decimal commas", tall, sep=";", decimal=",")
    yield saved("Tall CSV, ids and gaps", tall.mask(tall > 3).assign(id=[f"s{k}" for k in range(rows)]))
    yield saved("Wide CSV, top 50", frame(200, columns), {"top": 50})
    yield "Small frame", small.shape, small, {}, small.copy
    yield "Tall frame", tall.shape, tall, {}, tall.copy
    yield "Tall array", tall.shape, array, {}, array.copy


def measure(name, shape, source, options, bare, repeats):
    def ours():
        return load_samples(source, source, **options)

    def theirs():
        return bare(), bare()

    seconds, bare_seconds = timed(ours, repeats)[0], timed(theirs, repeats)[0]
    memory = peak_megabytes(ours)
    size = f"{shape[0]:,} x {shape[1]:,}"
    return name, size, 1000 * seconds, seconds / bare_seconds, memory, memory / peak_megabytes(theirs)


def run(options):
    rows, columns, repeats = (50_000, 2_000, 2) if options.quick else (1_000_000, 20_000, 3)
    with tempfile.TemporaryDirectory() as folder:
        inputs = cases(Path(folder), np.random.default_rng(options.seed), rows, columns)
        print_table(
            "Reading two tables, against pandas.read_csv (files) or one copy (frames and arrays)",
            ["Input", "Each table", "Time (ms)", "Time ratio", "Peak memory (MB)", "Memory ratio"],
            (measure(*case, repeats) for case in inputs),
        )


if __name__ == "__main__":
    run(parse_options())
