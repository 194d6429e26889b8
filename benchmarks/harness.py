"""What the benchmarks share. Each one is a module with `run(options)`, which prints Markdown tables."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

PEERS = Path(os.environ.get("DIFFSEP_PEERS", Path.home() / ".cache" / "diffsep-peers"))
# A child starts with its parent's peak memory on record, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def parse_options(parser=None):
    parser = parser or argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="folder of the public datasets")
    parser.add_argument("--seed", type=int, default=1000, help="first seed")
    parser.add_argument("--quick", action="store_true", help="fewer repeats and smaller inputs")
    return parser.parse_args()


def timed(function, repeats=1):
    """The least wall time of some calls, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def measured(*arguments, **environment):
    """Wall seconds, peak megabytes and standard output of a fresh interpreter."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)
    seconds, peak = map(float, done.stderr.split()[-2:])
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout


def print_table(title, headers, rows):
    print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        cells = (f"{cell:,.0f}" if isinstance(cell, float) and cell >= 1000 else cell for cell in row)
        print(f"| {' | '.join(f'{c:.3g}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True)


def peer_python(name, requirements):
    """The interpreter of a peer's own environment, which is built on first use."""
    folder = PEERS / name
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists() or ready.read_text() != " ".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        ready.write_text(" ".join(requirements))
    return python
