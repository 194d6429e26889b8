"""How far the default method's accuracy hangs on each fitted constant: each is halved, and doubled."""

import dataclasses
from unittest import mock

import numpy as np

import diffsep as ds
from benchmarks.harness import parse_options, print_table
from benchmarks.problems import skeleton_f1
from benchmarks.rivals import CASES
from benchmarks.row_worlds import ROW_CASES
from diffsep.constants.guided import GUIDED
from diffsep.parallel import distribute

# The worlds that each step's constants could matter in.
WORLDS = {
    "prepare": [
        "autocorrelated",
        "clustered",
        "sorted",
        "lognormal",
        "skewed",
        "counts",
        "missing",
        "binary",
    ],
    "explain": [
        "all-noises",
        "hidden-fixed",
        "hidden-variance",
        "hidden-effect",
        "factor",
        "gain",
        "standardised",
        "sensor-noise",
    ],
    "confirm": ["none", "curved", "binary", "skewed", "clustered", "autocorrelated"],
}


def errors(task):
    """The mean of 1 - F1 over the step's worlds, with one constant scaled."""
    step, name, factor, seeds = task
    record = vars(getattr(GUIDED, step))
    changed = {} if name is None else {name: _scaled(record[name], factor)}
    with mock.patch.dict(record, changed):
        drawn = [(CASES | ROW_CASES)[world](seed, variables=12) for world in WORLDS[step] for seed in seeds]
        graphs = [ds.guided(*each[:2]) for each in drawn]
    scores = [
        skeleton_f1([*g.directed, *g.undirected], each.truth) for g, each in zip(graphs, drawn, strict=True)
    ]
    return 1 - float(np.mean(scores))


def _scaled(value, factor):
    if isinstance(value, tuple):
        return tuple(each * factor for each in value)
    return max(1, round(value * factor)) if isinstance(value, int) else value * factor


def run(options):
    seeds = range(options.seed, options.seed + (1 if options.quick else 4))
    for step in WORLDS:
        names = [
            field.name
            for field in dataclasses.fields(getattr(GUIDED, step))
            if "fitted" in field.type.__metadata__
        ]
        tasks = [
            (step, None, 1, seeds),
            *((step, name, factor, seeds) for name in names for factor in (0.5, 2)),
        ]
        usual, *scaled = distribute(errors, tasks, jobs=-1)
        rows = [[name, *scaled[2 * k : 2 * k + 2]] for k, name in enumerate(names)]
        runs = len(WORLDS[step]) * len(seeds)
        title = f"{step}: 1 - F1 over {runs} runs at 12 variables, {usual:.3f} as released"
        print_table(title, ["constant", "halved", "doubled"], rows)


if __name__ == "__main__":
    run(parse_options())
