"""Stability selection beside DCI's, both with 50 subsamples of 70% of the rows and in one process."""

import diffsep as ds
from benchmarks.dci import Dci
from benchmarks.harness import parse_options, print_table, timed
from benchmarks.problems import Setting

SUBSAMPLES = 50


def run(options):
    variables, timeout = (15, 30) if options.quick else (30, 240)
    rows = []
    with Dci() as dci:
        for seed in range(options.seed, options.seed + 3):
            first, second, _ = Setting(variables=variables).draw(seed)
            ours, _ = timed(lambda a=first, b=second: ds.stability(a, b, subsamples=SUBSAMPLES), repeats=3)
            theirs, answer = dci.run_stability(first, second, subsamples=SUBSAMPLES, timeout=timeout)
            at_least = "" if answer is not None else "> "
            rows.append([variables, seed, f"{at_least}{theirs:.1f}", ours, f"{at_least}{theirs / ours:.0f}"])
    print_table(
        "Stability selection, n = 1,000", ["variables", "seed", "DCI (s)", "diffsep (s)", "ratio"], rows
    )


if __name__ == "__main__":
    run(parse_options())
