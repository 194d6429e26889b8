"""Run every benchmark, or the named ones: python -m benchmarks [NAME ...] [--data FOLDER] [--quick]."""

import argparse
import subprocess
import sys

from benchmarks.harness import parse_options

NAMES = ["guided", "rivals", "rows", "costs", "incidents", "survey", "identifiable", "sensitivity"]
NAMES += ["stability", "subset_search", "exact", "census", "information", "calibration"]
NAMES += ["reading", "interfaces"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
options = parse_options(parser)
shared = [argument for argument in sys.argv[1:] if argument not in options.names]
for name in options.names or NAMES:
    print(f"\n## {name}", flush=True)
    # A process for each, so that none inherits another's caches or peak memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *shared], check=True)
