"""A survey beside separate runs, UT-IGSP and GnIES; with nothing changed; and at the size of a screen.

The world has 20 variables of mean degree 3, a baseline of 200 rows, and 20 conditions of 100. Each condition
changes up to two edges into one variable: half of them move by at least 0.5, and the rest are removed. Times
are processor times of one process, but for the screen's.
"""

import argparse
import hashlib
import time
from typing import NamedTuple

import numpy as np
import pandas as pd

import diffsep as ds
from benchmarks.harness import measured, parse_options, print_table
from benchmarks.problems import Setting
from benchmarks.survey_peers import run_peer

PARTS = ["accuracy", "null", "peers", "screen"]


class World(NamedTuple):
    """`edges` holds (condition, source, target) for every change."""

    baseline: pd.DataFrame
    conditions: dict[str, pd.DataFrame]
    edges: set[tuple[str, str, str]]

    @property
    def targets(self):
        return {(condition, target) for condition, _, target in self.edges}


def draw(seed, *, conditions=20, variables=20, rows=(200, 100), null=False, shared=0):
    """The first `shared` conditions all make one and the same change."""
    rng, setting = np.random.default_rng(seed), Setting(variables)
    effects = np.zeros((variables, variables))
    for target, source in setting.edges(rng):
        effects[target, source] = setting.coefficient(rng)
    deviations = np.sqrt(rng.uniform(*setting.variances, variables))
    names = [f"X{position}" for position in rng.permutation(variables)]
    columns = [f"X{position}" for position in range(variables)]

    def table(matrix, size):
        noise = rng.normal(size=(variables, size)) * deviations[:, None]
        return pd.DataFrame(np.linalg.solve(np.eye(variables) - matrix, noise).T, columns=names)[columns]

    world, changed = World(table(effects, rows[0]), {}, set()), effects
    for place in range(conditions):
        if not null and not 0 < place < shared:
            changed, target = effects.copy(), rng.choice(np.flatnonzero(effects.any(axis=1)))
            for source in rng.permutation(np.flatnonzero(effects[target]))[:2]:
                changed[target, source] = setting.moved(effects[target, source], rng) * (rng.random() < 1 / 2)
        world.conditions[f"c{place}"] = table(changed, rows[1])
        world.edges.update((f"c{place}", names[u], names[v]) for v, u in np.argwhere(changed != effects))
    return world


def surveyed(world):
    return ds.survey(world.baseline, world.conditions)


def separately(world):
    return {name: ds.discover(world.baseline, table) for name, table in world.conditions.items()}


def found_edges(graphs):
    return {(name, frozenset((e.source, e.target))) for name, graph in graphs.items() for e in graph.evidence}


def found_targets(graphs):
    """Every variable that is ranked for a condition, and not only the first."""
    return {(name, each.variable) for name, graph in graphs.items() for each in graph.mechanisms}


def true_edges(world):
    return {(condition, frozenset(pair)) for condition, *pair in world.edges}


def tally(found, truths):
    """F1, and the false and the missed findings of a mean survey."""
    right, false, missed = np.mean(
        [
            (len(own & truth), len(own - truth), len(truth - own))
            for own, truth in zip(found, truths, strict=True)
        ],
        axis=0,
    ).tolist()
    return 2 * right / (2 * right + false + missed), false, missed


def timed_runs(method, worlds):
    method(worlds[0])  # loads the kernels
    started = time.process_time()
    results = list(map(method, worlds))
    return (time.process_time() - started) / len(worlds), results


def accuracy(options):
    rows, seeds = [], range(options.seed, options.seed + (4 if options.quick else 20))
    for label, shared in (("each its own", 0), ("15 of 20 the same", 15)):
        worlds = [draw(seed, shared=shared) for seed in seeds[: len(seeds) // (2 if shared else 1)]]
        for name, method in (("survey", surveyed), ("separate runs", separately)):
            seconds, results = timed_runs(method, worlds)
            rows.append([label, name, *tally(map(found_edges, results), map(true_edges, worlds)), seconds])
    print_table("Changed edges", ["Changes", "Method", "F1", "False", "Missed", "Seconds"], rows)


def null(options):
    count = 10 if options.quick else 100
    results = (surveyed(draw(options.seed + k, conditions=50, null=True)) for k in range(count))
    shares = np.mean([(bool(found_edges(each)), bool(found_targets(each))) for each in results], axis=0)
    headers = ["Surveys", "With an edge", "With a ranked variable"]
    print_table("50 unchanged conditions", headers, [[count, *(f"{share:.0%}" for share in shares)]])


def peers(options):
    worlds = [draw(options.seed + k) for k in range(2 if options.quick else 10)]
    seconds, results = timed_runs(surveyed, worlds)
    rows = [["survey", len(worlds), *_target_scores(list(map(found_targets, results)), worlds), seconds]]
    runs = [(f"UT-IGSP, level {level:g}", "ut_igsp", {"level": level}, 10) for level in (1e-2, 1e-3, 1e-5)]
    for label, name, settings, most in [*runs, ("GnIES, by rank", "gnies", {"approach": "rank"}, 2)]:
        tables = [[world.baseline, *world.conditions.values()] for world in worlds[:most]]
        answers = run_peer(name, tables, timeout=20 if options.quick else 120, **settings)
        done = [(world, own) for world, (_, own) in zip(worlds, answers, strict=False) if own is not None]
        found = [{(f"c{c}", f"X{k}") for c, columns in enumerate(own) for k in columns} for _, own in done]
        scores = _target_scores(found, [world for world, _ in done]) if done else ["timed out"] * 4
        rows.append([label, len(done), *scores, float(np.mean([seconds for seconds, _ in answers]))])
    headers = ["Method", "Surveys", "F1", "False", "Missed", "Errors, conditions merged", "Seconds"]
    print_table("The variables named for each condition", headers, rows)


def _target_scores(found, worlds):
    """GnIES does not say which condition hit a variable, so all are also scored without that."""
    truths = [world.targets for world in worlds]
    merged = tally(*([{name for _, name in own} for own in each] for each in (found, truths)))
    return [*tally(found, truths), merged[1] + merged[2]]


def screen(options):
    rows, size = [], 50 if options.quick else 500
    for label, workers in (("one process", 0), ("local Dask cluster of 2", 2)):
        code = f"from benchmarks.survey import one_screen; one_screen({options.seed}, {size}, {workers})"
        _, peak, printed = measured("-c", code)
        seconds, f1, digest = printed.split()
        rows.append([label, float(seconds), peak, float(f1), digest])
    headers = ["Run on", "Seconds", "Peak MB of a process", "F1", "Hash of the JSON"]
    print_table(f"{size} conditions of 200 variables and 200 rows", headers, rows)


def one_screen(seed, conditions, workers):
    from contextlib import nullcontext

    from distributed import LocalCluster

    world = draw(seed, conditions=conditions, variables=200, rows=(200, 200))
    local = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(**local) if workers else nullcontext() as cluster:
        started = time.perf_counter()
        result = ds.survey(world.baseline, world.conditions, scheduler=cluster and cluster.scheduler_address)
        seconds = time.perf_counter() - started
    digest = hashlib.sha256(result.to_json().encode()).hexdigest()[:12]
    print(seconds, tally([found_edges(result)], [true_edges(world)])[0], digest)


def run(options):
    for part in getattr(options, "only", None) or PARTS:
        globals()[part](options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS)
    run(parse_options(parser))
