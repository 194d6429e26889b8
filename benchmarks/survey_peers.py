"""UT-IGSP (Squires, Wang and Uhler, 2020) and GnIES (Gamella, Taeb, Heinze-Deml and Bühlmann, 2022).

Each runs in an environment of its own, whose interpreter runs this same file on pickled surveys. Times are
taken inside it, so they hold neither its start-up nor the transfer.
"""

import pickle
import random
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks import dci
from benchmarks.harness import peer_python

ENVIRONMENTS = {"ut_igsp": ("dci", dci.REQUIREMENTS), "gnies": ("gnies", ["gnies==0.3.3"])}


def run_peer(name, surveys, *, timeout, **options):
    """For each list of tables, the seconds and each condition's target columns; None if the time ran out."""
    command = [peer_python(*ENVIRONMENTS[name]), "-m", "benchmarks.survey_peers"]
    request = [[np.asarray(table, dtype=float) for table in tables] for tables in surveys]
    request = pickle.dumps((name, request, options, timeout))
    root = Path(__file__).parent.parent
    return pickle.loads(
        subprocess.run(command, cwd=root, input=request, stdout=subprocess.PIPE, check=True).stdout
    )


def ut_igsp(tables, level):
    import causaldag as cd

    independence = cd.MemoizedCI_Tester(
        cd.partial_correlation_test, cd.partial_correlation_suffstat(tables[0]), alpha=1e-3
    )
    invariance = cd.MemoizedInvarianceTester(
        cd.gauss_invariance_test, cd.gauss_invariance_suffstat(tables[0], tables[1:]), alpha=level
    )
    settings = [{"known_interventions": []} for _ in tables[1:]]
    targets = cd.unknown_target_igsp(settings, set(range(tables[0].shape[1])), independence, invariance)[1]
    return [set(map(int, own)) for own in targets]


def gnies(tables, approach):
    """GnIES names one set of targets for all the conditions together."""
    import gnies

    return [set(map(int, gnies.fit(tables, approach=approach)[2]))] * (len(tables) - 1)


def _serve():
    name, surveys, options, timeout = pickle.load(sys.stdin.buffer)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    warnings.simplefilter("ignore")
    __import__("causaldag" if name == "ut_igsp" else name)

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    found = []
    for tables in surveys:
        random.seed(0)
        started = time.process_time()
        try:
            signal.setitimer(signal.ITIMER_REAL, timeout)
            targets = globals()[name](tables, **options)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except TimeoutError:
            targets = None
        found.append((time.process_time() - started, targets))
    pickle.dump(found, answers)


if __name__ == "__main__":
    _serve()
