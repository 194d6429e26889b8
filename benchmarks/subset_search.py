"""The exhaustive search: the compiled sweep beside one NumPy inversion for each test."""

import tempfile

import numpy as np
from scipy import special

import diffsep as ds
from benchmarks.harness import measured, parse_options, print_table, timed

_FRESH_PROCESS = """
import time
import diffsep as ds
import diffsep.equality.robust, diffsep.discovery.subset.ldiffpc
tables = ds.Model.random({size}, changes={size} // 3, seed={seed}).sample(20_000)
started = time.perf_counter()
ds.ldiffpc(*tables, test="f")
print(time.perf_counter() - started)
"""


class OneInversionPerTest(ds.EqualityTest):
    """The F test of both directions from a single batched inversion: the quickest plain NumPy form."""

    symmetric = True
    seconds_per_test = 0.0

    def __init__(self, first, second):
        self.variables = sorted(first.columns)
        self.covariances = np.stack([table[self.variables].cov() for table in (first, second)])
        self.sizes = len(first), len(second)
        self.calls = 0

    def compare(self, response, regressor, given):
        self.calls += 1
        kept = np.array([response, regressor, *given])
        precisions = np.linalg.inv(self.covariances[:, kept[:, None], kept])[:, :2, :2].tolist()
        degrees = [size - len(kept) for size in self.sizes]
        statistics = []
        for own, other in ((0, 1), (1, 0)):
            slopes = [-block[0][1] / block[own][own] for block in precisions]
            variance = sum(
                (block[other][other] / block[own][own] - slope**2) / degree
                for block, slope, degree in zip(precisions, slopes, degrees, strict=True)
            )
            statistics.append((slopes[0] - slopes[1]) ** 2 / variance)
        return ds.Comparison(special.fdtrc(1, sum(degrees), min(statistics)))


def tables_of(size, seed):
    return ds.Model.random(size, changes=size // 3, seed=seed).sample(20_000)


def fresh_process(size, seed, **environment):
    """Seconds of the first call, and the peak memory in MB."""
    code = _FRESH_PROCESS.format(size=size, seed=seed)
    _, megabytes, output = measured("-c", code, **environment)
    return float(output), megabytes


def run(options):
    small, large = (14, 20) if options.quick else (18, 25)
    rows = []
    for seed in range(options.seed, options.seed + 2):
        tables = tables_of(small, seed)
        plain = OneInversionPerTest(*tables)
        plain_time, expected = timed(lambda test=plain: ds.ldiffpc(test))
        summaries = [ds.Covariance(table.cov(), len(table)) for table in tables]  # as the plain test starts
        sweep_time, found = timed(lambda pair=summaries: ds.ldiffpc(*pair), repeats=5)
        robust_time, _ = timed(lambda pair=tables: ds.ldiffpc(*pair), repeats=2)
        assert (found.directed, found.undirected) == (expected.directed, expected.undirected)
        rows.append(
            [
                small,
                len(found.evidence),
                f"{plain.calls:,}",
                plain_time,
                sweep_time,
                plain_time / sweep_time,
                robust_time,
            ]
        )
    tables = tables_of(large, options.seed)
    sweep_time, found = timed(lambda: ds.ldiffpc(*tables, test="f"))
    rows.append([large, len(found.evidence), "", "", sweep_time, "", timed(lambda: ds.ldiffpc(*tables))[0]])
    headers = ["variables", "edges kept", "tests", "NumPy (s)", "sweep (s)", "ratio", "with HC3 retests (s)"]
    print_table("Exhaustive search, n = 20,000", headers, rows)

    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (fresh_process(6, options.seed, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
    print_table("First call in a process", ["compiling (s)", "from the cache (s)"], [[cold, warm]])
    memory = [[size, f"{2 ** (size - 2):,}", fresh_process(size, options.seed)[1]] for size in (small, large)]
    print_table("Peak memory", ["variables", "sets for each pair", "MB"], memory)


if __name__ == "__main__":
    run(parse_options())
