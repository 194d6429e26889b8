"""Going through a scope in chunks: on many workers, in flat memory, and from where an earlier run stopped."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.search.checkpoint import Checkpoint
from diffsep.claims.search.scope import Scope
from diffsep.claims.search.tally import Tally, tally_batch, views
from diffsep.claims.statements.catalog import CLAIMS
from diffsep.claims.statements.claim import Claim
from diffsep.errors import LimitError, counted
from diffsep.files import FilePath
from diffsep.parallel import distribute, worker_count
from diffsep.progress import duration, log, progress

MAX_SECONDS = 2 * 86_400
_ANNOUNCE_SECONDS = 60
_CHUNK_SECONDS = 1.0
_NAMINGS_TIMED = 4
_CHUNK_BITS = 2**26  # structures times queries: the size of one table of facts
_MOST_PER_SECOND = 1e8  # far above any worker's speed, to refuse the hopeless without timing anything


def count(
    claims: Sequence[Claim],
    scope: Scope,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: FilePath | None = None,
) -> list[Tally]:
    """Each claim's tally over the scope. It depends on neither the workers nor the size of the chunks."""
    total = scope.ranks
    with Checkpoint(checkpoint, claims, scope) as state, progress("Trying claims", total) as advance:
        advance(state.done)
        if state.done < total:
            size = _plan(
                claims, scope, total - state.done, worker_count(jobs, scheduler), checkpoint is not None
            )
            starts = range(state.done, total, size)
            chunks = (range(start, min(start + size, total)) for start in starts)
            # Starting processes takes longer than a single chunk does.
            workers = 1 if len(starts) == 1 and scheduler is None else jobs
            results = distribute(
                partial(_tally_chunk, claims, scope), chunks, jobs=workers, scheduler=scheduler
            )
            for structures, tallies in results:
                state.add(structures, tallies)
                advance(structures)
        return state.tallies


def _tally_chunk(claims: Sequence[Claim], scope: Scope, chunk: range) -> tuple[int, list[Tally]]:
    return len(chunk), tally_batch(claims, scope, scope.batch(chunk.start, chunk.stop), chunk.start)


def _plan(claims: Sequence[Claim], scope: Scope, remaining: int, workers: int, resumable: bool) -> int:
    """The size of a chunk. Announces a long run, and refuses one that would take days."""
    queries = math.perm(scope.space.width, 2) << scope.space.width - 2
    largest = min(remaining, _CHUNK_BITS // queries, _CHUNK_BITS // (64 if scope.is_exhaustive else 4096))
    is_built_in = all(claim in CLAIMS.values() for claim in claims)
    if largest == remaining and scope.space.width <= 5 and is_built_in:
        return largest
    if remaining > workers * MAX_SECONDS * _MOST_PER_SECOND:
        raise LimitError(_refusal(remaining, f"far more than {duration(MAX_SECONDS)}", workers))
    size, seconds_each = _probe(claims, scope, largest)
    if remaining * seconds_each / workers > _ANNOUNCE_SECONDS and not is_built_in:
        # A user's code may have been compiling or importing, so a long estimate gets a second look.
        size, seconds_each = min(
            (size, seconds_each), _probe(claims, scope, largest), key=lambda plan: plan[1]
        )
    seconds = remaining * seconds_each / workers
    if seconds > MAX_SECONDS:
        raise LimitError(_refusal(remaining, f"about {duration(seconds)}", workers))
    if seconds > _ANNOUNCE_SECONDS:
        hint = "" if resumable else " With --checkpoint FILE it can resume after an interruption."
        log.warning("Trying %s structures may take %s.%s", f"{remaining:,}", duration(seconds), hint)
    return size


def _probe(claims: Sequence[Claim], scope: Scope, largest: int) -> tuple[int, float]:
    """Time growing chunks. Returns the size to use, and the seconds that a structure will take."""
    _tally_chunk([CLAIMS["proposition-2"]], replace(scope, nodes=2), range(1))  # compiles and loads
    size, before = 1, 0.0
    while True:
        start = (scope.ranks - size) * 37 // 101  # the first structures have few edges
        seconds, one_by_one = _timed(claims, scope, start, size)
        # A larger chunk costs less for each structure, unless the predicates look at models one by one.
        if one_by_one and size > 1 and seconds > _CHUNK_SECONDS / 2:
            return size, seconds / size
        if size == largest or (size > 8 and seconds > _CHUNK_SECONDS):
            # Carry the last step's growth on to a whole chunk.
            power = min(1, max(0.5, math.log(seconds / before, 8))) if before and seconds else 1
            return largest, seconds * (largest / size) ** power / largest
        size, before = min(largest, size * 8), seconds


def _timed(claims: Sequence[Claim], scope: Scope, start: int, size: int) -> tuple[float, bool]:
    """The seconds that a chunk takes, judged from a few namings, and whether a predicate read a model."""
    started = time.process_time()
    if not (digits := scope.batch(start, start + size)).size:
        return 0, False
    laps, one_by_one = [], False
    for view, tried in islice(
        views(claims, scope, BatchFacts(scope.space, digits, scope.reading), start), _NAMINGS_TIMED
    ):
        for index in tried:
            claims[index].judge(view)
        laps.append(time.process_time() - started)
        one_by_one |= view.read_model
    untimed = len(scope.all_namings) - len(laps) if len(laps) == _NAMINGS_TIMED else 0
    return laps[-1] + (untimed and untimed * (laps[-1] - laps[-3]) / 2), one_by_one


def _refusal(structures: int, length: str, workers: int) -> str:
    return (
        f"Trying {structures:.2g} structures would take {length} on {counted(workers, 'worker')}. "
        "Name fewer claims, narrow the scope (--nodes, --kinds, --max-changes, --namings), draw fewer "
        "at random (--search random, --samples), or add workers (--jobs, --scheduler)."
    )
