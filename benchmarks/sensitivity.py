"""How far the default method's accuracy hangs on each fitted constant: each is halved, and doubled."""

import dataclasses
from functools import partial
from unittest import mock

import numpy as np

import diffsep as ds
from benchmarks import incidents
from benchmarks.guided import pairs
from benchmarks.harness import parse_options, print_table
from benchmarks.problems import skeleton_f1
from benchmarks.rivals import CASES
from benchmarks.row_worlds import ROW_CASES
from benchmarks.rows import fault_free_pairs
from diffsep.constants import guided
from diffsep.parallel import distribute

# The worlds that each step's constants could matter in.
WORLDS = {
    "prepare": ["autocorrelated", "clustered", "lognormal", "skewed", "counts", "missing"],
    "explain": [name for name in CASES if name not in ("none", "hidden-fixed")],
    "confirm": ["none", "curved", "binary", "skewed", "clustered", "autocorrelated"],
}


def edge_scores(worlds, seeds):
    drawn = [(CASES | ROW_CASES)[world](seed) for world in worlds for seed in seeds]
    graphs = [ds.guided(*each[:2]) for each in drawn]
    f1 = np.mean([skeleton_f1(pairs(graph), each.truth) for graph, each in zip(graphs, drawn, strict=True)])
    return f"{f1:.3f}, {sum(len(graph.directed) for graph in graphs)}"


def ranking_scores(data):
    cases = [case for load in incidents.DATASETS.values() for case in load(data)]
    first, top_three, _ = incidents.summary(cases, list(incidents.ours(cases)))
    alarms = sum(bool(ds.guided(*tables).mechanisms) for tables in fault_free_pairs(data / "tennessee"))
    return f"{first}, {top_three}, {alarms}"


def measured_with(step, measure, change):
    # Through the module, since a worker would be sent a copy of the record itself.
    with mock.patch.dict(vars(getattr(guided.GUIDED, step)), change):
        return measure()


def _scaled(name, value, factor):
    if name.endswith("_share"):  # which must stay below 1
        return min(value * factor, (1 + value) / 2)
    if isinstance(value, tuple):
        return tuple(each * factor for each in value)
    return max(1, round(value * factor)) if isinstance(value, int) else value * factor


def vary(step, measure, title):
    record = getattr(guided.GUIDED, step)
    names = [field.name for field in dataclasses.fields(record) if "fitted" in field.type.__metadata__]
    changes = [{name: _scaled(name, getattr(record, name), factor)} for name in names for factor in (0.5, 2)]
    usual, *scaled = distribute(partial(measured_with, step, measure), [{}, *changes], jobs=-1)
    rows = [[name, *scaled[2 * k : 2 * k + 2]] for k, name in enumerate(names)]
    print_table(f"{step}: {title}. As released: {usual}", ["constant", "halved", "doubled"], rows)


def run(options):
    seeds = range(options.seed, options.seed + (1 if options.quick else 6))
    for step, worlds in WORLDS.items():
        vary(step, partial(edge_scores, worlds, seeds), f"F1 and arrows in {len(worlds) * len(seeds)} runs")
    if options.data and not options.quick:
        title = "causes ranked first, and in the top three; false alarms on the fault-free plant"
        vary("rank", partial(ranking_scores, options.data), title)


if __name__ == "__main__":
    run(parse_options())
