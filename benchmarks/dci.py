"""DCI (Wang, Squires, Belyaeva and Uhler, 2018), run in an environment of its own.

The peer's interpreter runs this same file, and answers one pickled request after another. Times are taken
inside it, so they hold neither its start-up nor the transfer.
"""

import pickle
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

REQUIREMENTS = ["causaldag==0.1a163"]
# (alpha_ug, alpha_skeleton). The first pair is DCI's default.
THRESHOLDS = [(0.01, 0.1), (0.001, 0.01), (0.01, 0.01), (0.05, 0.05)]


class Dci:
    """One DCI process. Use it in a `with` block."""

    def __enter__(self):
        from benchmarks.harness import peer_python

        command = [peer_python("dci", REQUIREMENTS), "-m", "benchmarks.dci"]
        root = Path(__file__).parent.parent
        self._process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def run(self, first, second, thresholds=THRESHOLDS[0], *, timeout, **options):
        """The seconds taken, and the adjacency matrix; None for the matrix if the time ran out."""
        options |= dict(zip(("alpha_ug", "alpha_skeleton"), thresholds, strict=True))
        return self._call("dci", first, second, options, timeout)

    def run_stability(self, first, second, *, subsamples=50, jobs=1, timeout):
        """Like `run`, for stability selection at DCI's default thresholds alone.

        The grids are explicit because the default `alpha_ug_grid` holds 1 and 10, which are not levels of a
        test. With one point in each grid, DCI runs once per subsample.
        """
        options = {
            "alpha_ug_grid": [0.01],
            "alpha_skeleton_grid": [0.1],
            "alpha_orient_grid": [0.1],
            "n_bootstrap_iterations": subsamples,
            "n_jobs": jobs,
            "random_state": 0,
        }
        seconds, result = self._call("dci_stability_selection", first, second, options, timeout)
        return seconds, None if result is None else result[0]

    def _call(self, name, first, second, options, timeout):
        import numpy as np

        tables = [np.asarray(table, dtype=float) for table in (first, second)]
        pickle.dump((name, tables, options, timeout), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _serve():
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with warnings.catch_warnings(action="ignore"):
        import causaldag

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    while sys.stdin.buffer.peek():
        name, tables, options, timeout = pickle.load(sys.stdin.buffer)
        started = time.perf_counter()
        try:
            signal.setitimer(signal.ITIMER_REAL, timeout)
            result = getattr(causaldag, name)(*tables, **options)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except TimeoutError:
            result = None
        pickle.dump((time.perf_counter() - started, result), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
