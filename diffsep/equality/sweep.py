"""The F statistic of every live pair under every conditioning set of one size.

The sets form a tree in which a child adds one later variable to its parent. Going down a branch updates both
partial covariance matrices by one rank-one step, which serves every pair at once. Only the rows that can
still become pivots are updated, and on average these are few, so a test costs nanoseconds. Memory is one
branch deep.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.compiled import kernel, threaded
from diffsep.equality.protocol import Advance, Question

Indices = NDArray[np.uint64]

# A variable with less than this share of its variance left is already explained by the set.
NEGLIGIBLE_VARIANCE = 1e-13
_TESTS_PER_TASK = 500_000
_QUESTIONS_PER_BLOCK = 4096


class Closest(NamedTuple):
    """For each question, the sets with the smallest statistics, in rising order and padded with infinity."""

    statistics: Floats
    sets: Indices


def sweep(
    covariances: Floats,
    residual_degrees: tuple[int, int],
    questions: Sequence[Question],
    size: int,
    *,
    stop_below: float,
    keep: int,
    advance: Advance,
) -> Closest:
    """Visit the sets in lexicographic order. A question stops at its first statistic below `stop_below`."""
    variables = covariances.shape[1]
    weights = 1 / np.array(residual_degrees, dtype=np.float64)
    bans = {banned: row for row, banned in enumerate(dict.fromkeys(q.banned for q in questions))}
    masks = np.zeros((len(bans), variables), dtype=np.bool_)
    for banned, row in bans.items():
        masks[row, list(banned)] = True
    asked = np.array(
        [(q.x, q.y, variables if q.required is None else q.required, bans[q.banned]) for q in questions],
        np.uint64,
    )
    best = _nothing_yet(len(questions), keep, size)

    def tasks() -> Iterator[tuple[Indices, Indices, int]]:
        for start in range(0, len(asked), _QUESTIONS_PER_BLOCK):
            block = np.arange(start, min(start + _QUESTIONS_PER_BLOCK, len(asked)))
            for bounds, sets in _branches(variables, size, _TESTS_PER_TASK // len(block)):
                live = block[best.statistics[block, 0] >= stop_below]
                if not len(live):
                    break
                yield live, bounds, sets * len(block)

    def run(task: tuple[Indices, Indices, int]) -> tuple[Indices, Closest, int]:
        live, bounds, visits = task
        found = _nothing_yet(len(live), keep, size)
        _subset_sweep(covariances, weights, asked[live], masks, bounds, stop_below, *found)
        return live, found, visits

    is_small = len(asked) * math.comb(variables, size) <= _TESTS_PER_TASK
    admitted_share = math.comb(variables - 2, size) / math.comb(variables, size)
    for live, found, visits in map(run, tasks()) if is_small else threaded(run, tasks()):
        # A thread may have run past an earlier task's stop. Drop that, so that timing has no effect.
        is_open = best.statistics[live, 0] >= stop_below
        rows = live[is_open]
        statistics = np.concatenate([best.statistics[rows], found.statistics[is_open]], axis=1)
        sets = np.concatenate([best.sets[rows], found.sets[is_open]], axis=1)
        smallest = np.arange(len(rows))[:, None], np.argsort(statistics, axis=1, kind="stable")[:, :keep]
        best.statistics[rows], best.sets[rows] = statistics[smallest], sets[smallest]
        advance(visits * admitted_share)
    return best


def _nothing_yet(questions: int, keep: int, size: int) -> Closest:
    return Closest(np.full((questions, keep), np.inf), np.zeros((questions, keep, size), np.uint64))


def _branches(
    variables: int, size: int, most_sets: int, prefix: tuple[int, ...] = ()
) -> Iterator[tuple[Indices, int]]:
    """Cut the tree into runs of siblings: the range of each member of the set, and the number of sets."""
    if size == 0:
        yield np.zeros((0, 2), np.uint64), 1
        return
    later = size - len(prefix) - 1
    first = prefix[-1] + 1 if prefix else 0
    end = variables - later
    while first < end and math.comb(variables - first - 1, later) > most_sets:
        yield from _branches(variables, size, most_sets, (*prefix, first))
        first += 1
    while first < end:
        last, sets = first, 0
        while last < end and sets < most_sets:
            sets += math.comb(variables - last - 1, later)
            last += 1
        ranges = [*((v, v + 1) for v in prefix), (first, last), *((0, end + k + 1) for k in range(later))]
        yield np.array(ranges, np.uint64), sets
        first = last


@kernel
def _subset_sweep(
    covariances: Floats,
    weights: Floats,
    asked: Indices,
    banned: NDArray[np.bool_],
    bounds: Indices,
    stop_below: float,
    statistics: Floats,
    sets: Indices,
) -> None:
    # Indices are unsigned throughout, which spares a test for negative ones on every access.
    one, variables, size = np.uint64(1), np.uint64(covariances.shape[1]), len(bounds)
    depths, last_rank = np.uint64(max(size, 1)), statistics.shape[1] - 1
    # What is known at each depth of the current branch: the pivot rows; the questions that it can still
    # answer, as (question, x, y, member still required); and their (var x, var y, cov) per environment.
    rows = np.empty((depths, variables, variables, np.uint64(2)))
    alive = np.empty((max(size, 1), len(asked), 4), np.uint64)
    moments = np.empty((max(size, 1), len(asked), 6))
    counts, upcoming = np.empty(depths, np.uint64), np.empty(depths, np.uint64)
    columns, listed_at, visit = np.empty(variables + one, np.uint64), np.zeros(variables, np.int64), 1

    counts[0], upcoming[0] = len(asked), bounds[0, 0] if size else 0
    for env in range(2):
        for later in range(upcoming[0], variables if size else one):
            for other in range(variables):
                rows[0, later, other, env] = covariances[env, later, other]
        for index in range(len(asked)):
            x, y = asked[index, 0], asked[index, 1]
            alive[0, index, 0], alive[0, index, 1], alive[0, index, 2] = index, x, y
            alive[0, index, 3] = asked[index, 2]
            moments[0, index, 3 * env] = covariances[env, x, x]
            moments[0, index, 3 * env + 1] = covariances[env, y, y]
            moments[0, index, 3 * env + 2] = covariances[env, x, y]

    depth = np.uint64(0)
    while True:
        pivot, below = upcoming[depth], depth + one
        if pivot >= (bounds[depth, 1] if size else one):
            if depth == 0:
                return
            depth -= one
            continue
        upcoming[depth] = pivot + one
        # The empty set is one step that changes nothing, and so is a pivot that is already explained.
        left1, left2 = rows[depth, pivot, pivot, 0], rows[depth, pivot, pivot, 1]
        step1 = 1 / left1 if size and left1 > NEGLIGIBLE_VARIANCE * covariances[0, pivot, pivot] else 0.0
        step2 = 1 / left2 if size and left2 > NEGLIGIBLE_VARIANCE * covariances[1, pivot, pivot] else 0.0
        count = np.uint64(0)
        for slot in range(counts[depth]):
            question, required = alive[depth, slot, 0], alive[depth, slot, 3]
            x, y = alive[depth, slot, 1], alive[depth, slot, 2]
            if size:
                if (pivot == x) | (pivot == y) | (pivot > required) | banned[asked[question, 3], pivot]:
                    continue
                required = variables if required == pivot else required
            x1, y1 = rows[depth, pivot, x, 0], rows[depth, pivot, y, 0]
            x2, y2 = rows[depth, pivot, x, 1], rows[depth, pivot, y, 1]
            xx1, xx2 = moments[depth, slot, 0] - x1 * x1 * step1, moments[depth, slot, 3] - x2 * x2 * step2
            yy1, yy2 = moments[depth, slot, 1] - y1 * y1 * step1, moments[depth, slot, 4] - y2 * y2 * step2
            xy1, xy2 = moments[depth, slot, 2] - x1 * y1 * step1, moments[depth, slot, 5] - x2 * y2 * step2
            if statistics[question, 0] < stop_below:
                continue
            if below < depths:
                alive[below, count, 0], alive[below, count, 1] = question, x
                alive[below, count, 2], alive[below, count, 3] = y, required
                moments[below, count, 0], moments[below, count, 3] = xx1, xx2
                moments[below, count, 1], moments[below, count, 4] = yy1, yy2
                moments[below, count, 2], moments[below, count, 5] = xy1, xy2
                count += one
                continue
            # (b1 - b2)² / (se1² + se2²) with the denominators cleared, in both directions.
            spread1, spread2 = (xx1 * yy1 - xy1 * xy1) * weights[0], (xx2 * yy2 - xy2 * xy2) * weights[1]
            gap_x, gap_y = xy1 * xx2 - xy2 * xx1, xy1 * yy2 - xy2 * yy1
            statistic = min(
                gap_x * gap_x / (spread1 * xx2 * xx2 + spread2 * xx1 * xx1),
                gap_y * gap_y / (spread1 * yy2 * yy2 + spread2 * yy1 * yy1),
            )
            if required == variables and 0 <= statistic < statistics[question, last_rank]:
                rank = last_rank
                while rank > 0 and statistic < statistics[question, rank - 1]:
                    statistics[question, rank] = statistics[question, rank - 1]
                    for position in range(size):
                        sets[question, rank, position] = sets[question, rank - 1, position]
                    rank -= 1
                statistics[question, rank] = statistic
                for position in range(size):
                    sets[question, rank, position] = upcoming[position] - one
        if count:
            # Of each later row, only the columns of later pivots and of the live pairs will be read.
            needed = np.uint64(0)
            for slot in range(count):
                for end in range(1, 3):
                    column = alive[below, slot, end]
                    columns[needed] = column
                    needed += np.uint64(listed_at[column] != visit)
                    listed_at[column] = visit
            visit += 1
            for later in range(pivot + one, variables):
                factor1, factor2 = rows[depth, pivot, later, 0] * step1, rows[depth, pivot, later, 1] * step2
                for position in range(needed + variables - later):
                    column = columns[position] if position < needed else later + position - needed
                    rows[below, later, column, 0] = (
                        rows[depth, later, column, 0] - factor1 * rows[depth, pivot, column, 0]
                    )
                    rows[below, later, column, 1] = (
                        rows[depth, later, column, 1] - factor2 * rows[depth, pivot, column, 1]
                    )
            depth = below
            counts[depth], upcoming[depth] = count, max(pivot + one, bounds[depth, 0])
