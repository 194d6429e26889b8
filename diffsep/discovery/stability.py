"""Stability selection (Meinshausen and Bühlmann, 2010): rerun a method on subsamples and count."""

import functools
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from diffsep.arrays import Indices
from diffsep.discovery.knowledge import Knowledge, Pair, unordered
from diffsep.discovery.methods import discover
from diffsep.discovery.options import (
    Method,
    MethodOptions,
    TableLike,
)
from diffsep.discovery.result import DifferenceGraph, Frequency
from diffsep.errors import OptionError, TableError, require_share, require_whole
from diffsep.parallel import distribute, paying_jobs, worker_count
from diffsep.progress import progress
from diffsep.samples.fixed import with_stand_ins
from diffsep.samples.samples import Environment, Samples
from diffsep.tables.options import TableOptions

_Found = tuple[list[Pair], list[Pair]]  # arrows, and edges without one


def stability(
    first: TableLike,
    second: TableLike = None,
    *,
    subsamples: int = 50,
    fraction: float = 0.7,
    jobs: int | None = None,
    scheduler: str | None = None,
    method: Method | None = None,
    seed: int = 0,
    **options: Unpack[MethodOptions],
) -> DifferenceGraph:
    """The result of `discover`, with `frequencies`: how often each edge and arrow appears on subsamples.

    Parameters
    ----------
    first, second
        Two tables, or one table with `by`, as for `discover`.
    subsamples, fraction
        Each subsample draws this share of each table's rows, without replacement. Clusters are drawn whole,
        and a series in stretches.
    jobs, scheduler
        The number of worker processes (-1: one per core), or the address of a Dask scheduler. Neither
        changes the result. By default, a long run uses up to eight cores.
    method
        As for `discover`.
    seed
        Makes the run repeatable.
    **options
        Those of `discover`.

    Returns
    -------
    DifferenceGraph
        The result on all the rows, with its `frequencies` filled in.

    Raises
    ------
    OptionError
        If there are no rows to draw from.
    """
    require_whole("subsamples", subsamples, 1)
    require_share("fraction", fraction)
    worker_count(jobs, scheduler)  # a wrong address should fail before the first search, not after it
    known = Knowledge.load(options.get("knowledge"))
    given: dict[str, Any] = {**options, "knowledge": known, "method": method, "seed": seed}
    graph = discover(first, second, **given)
    if graph.samples is None or graph.samples.rows is None:
        raise OptionError("Stability selection draws rows, so it needs tables, not a model or covariances.")

    search_options = {
        name: value for name, value in given.items() if name not in TableOptions.__annotations__
    }
    run = functools.partial(_arrows_and_edges, graph.samples, fraction, search_options)
    arrows: Counter[Pair] = Counter()
    edges: Counter[Pair] = Counter({unordered(e.source, e.target): 0 for e in graph.evidence})
    with progress("Subsamples", subsamples) as advance:
        for directed, undirected in _outcomes(run, subsamples, jobs, scheduler):
            arrows.update(directed)
            edges.update(unordered(*pair) for pair in (*directed, *undirected))
            advance(1)
    frequencies = tuple(
        Frequency(x, y, count / subsamples, arrows[x, y] / subsamples, arrows[y, x] / subsamples)
        for (x, y), count in sorted(edges.items(), key=lambda item: (-item[1], item[0]))
    )
    settings = {**graph.settings, "subsamples": int(subsamples), "fraction": float(fraction)}
    return replace(graph, frequencies=frequencies, settings=settings)


def _outcomes(
    run: Callable[[int], _Found], count: int, jobs: int | None, scheduler: str | None
) -> Iterator[_Found]:
    """Unless the workers were given, the first subsample's time decides how many to start."""
    indices = range(count)
    if jobs is None and scheduler is None:
        started = time.perf_counter()
        first, indices = run(0), indices[1:]
        jobs = paying_jobs((time.perf_counter() - started) * len(indices))
        yield first
    yield from distribute(run, indices, jobs=jobs, scheduler=scheduler)


def _arrows_and_edges(samples: Samples, fraction: float, options: Mapping[str, Any], index: int) -> _Found:
    subsample = _subsample(samples, fraction, np.random.default_rng([options["seed"], index]))
    try:
        graph = discover(subsample, **options)
    except TableError as error:
        raise TableError(f"On a subsample of {fraction:.0%} of the rows: {error}") from error
    return list(graph.directed), list(graph.undirected)


def _subsample(samples: Samples, fraction: float, rng: np.random.Generator) -> Samples:
    fixed, drawn = dict(samples.fixed), []
    for env, whole in enumerate(samples.environments, start=1):
        units = _units(whole)
        count = int(units.max()) + 1
        chosen = rng.choice(count, min(count, max(2, round(fraction * count))), replace=False)
        part = whole.take(np.flatnonzero(np.isin(units, chosen)))
        # A sparse column can lose its last distinct value. Its edges then count as not found.
        constant = np.flatnonzero((part.cells == part.cells[0]).all(axis=0)).tolist()
        fixed |= {samples.variables[column]: env for column in constant}
        drawn.append(part)
    return with_stand_ins(replace(samples.having(drawn), fixed=fixed, notices=(), recorded=None))


def _units(environment: Environment) -> Indices:
    """The number of what each row is drawn with: its cluster, its stretch of time, or nothing else."""
    if environment.groups is not None:
        return np.unique(environment.groups, return_inverse=True)[1]
    length = 1 if environment.steps is None else math.isqrt(environment.n)
    return np.arange(environment.n) // length
