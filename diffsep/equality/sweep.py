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

from diffsep.compiled import kernel, threaded
from diffsep.equality.protocol import Advance, Question
from diffsep.tables.samples import Floats

Integers = NDArray[np.int64]

# A variable with less than this share of its variance left is already explained by the set.
NEGLIGIBLE_VARIANCE = 1e-13
_TESTS_PER_TASK = 500_000
_QUESTIONS_PER_BLOCK = 4096


class Closest(NamedTuple):
    """For each question, the sets with the smallest statistics, in rising order and padded with infinity."""

    statistics: Floats
    sets: Integers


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
        [(q.x, q.y, -1 if q.required is None else q.required, bans[q.banned]) for q in questions], np.int64
    )
    best = _nothing_yet(len(questions), keep, size)

    def tasks() -> Iterator[tuple[Integers, Integers, int]]:
        for start in range(0, len(asked), _QUESTIONS_PER_BLOCK):
            block = np.arange(start, min(start + _QUESTIONS_PER_BLOCK, len(asked)))
            for bounds, sets in _branches(variables, size, _TESTS_PER_TASK // len(block)):
                live = block[best.statistics[block, 0] >= stop_below]
                if not len(live):
                    break
                yield live, bounds, sets * len(block)

    def run(task: tuple[Integers, Integers, int]) -> tuple[Integers, Closest, int]:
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
    return Closest(np.full((questions, keep), np.inf), np.zeros((questions, keep, size), np.int64))


def _branches(
    variables: int, size: int, most_sets: int, prefix: tuple[int, ...] = ()
) -> Iterator[tuple[Integers, int]]:
    """Cut the tree into runs of siblings: the range of each member of the set, and the number of sets."""
    if size == 0:
        yield np.zeros((0, 2), np.int64), 1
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
        yield np.array(ranges, np.int64), sets
        first = last


@kernel
def _subset_sweep(
    covariances: Floats,
    weights: Floats,
    asked: Integers,
    masks: NDArray[np.bool_],
    bounds: Integers,
    stop_below: float,
    statistics: Floats,
    sets: Integers,
) -> None:
    variables, size, keep = covariances.shape[1], len(bounds), statistics.shape[1]
    depths = max(size, 1)
    # What is known at each depth of the current branch: the pivot rows, the questions that the branch can
    # still answer with the member that each still requires, and their (var x, var y, cov) per environment.
    rows = np.empty((depths, 2, variables, variables))
    alive = np.empty((depths, len(asked), 2), np.int64)
    moments = np.empty((depths, len(asked), 2, 3))
    counts = np.empty(depths, np.int64)
    members = np.empty(depths, np.int64)

    counts[0], members[0] = len(asked), (bounds[0, 0] if size else 0) - 1
    for env in range(2):
        for later in range(members[0] + 1, variables if size else 1):
            for column in range(variables):
                rows[0, env, later, column] = covariances[env, later, column]
        for question in range(len(asked)):
            x, y = asked[question, 0], asked[question, 1]
            alive[0, question, 0], alive[0, question, 1] = question, asked[question, 2]
            moments[0, question, env, 0] = covariances[env, x, x]
            moments[0, question, env, 1] = covariances[env, y, y]
            moments[0, question, env, 2] = covariances[env, x, y]

    depth = 0
    while depth >= 0:
        members[depth] += 1
        pivot = members[depth]
        if pivot >= (bounds[depth, 1] if size else 1):
            depth -= 1
            continue
        # The empty set is one step that changes nothing, and so is a pivot that is already explained.
        left1, left2 = rows[depth, 0, pivot, pivot], rows[depth, 1, pivot, pivot]
        step1 = 1 / left1 if size and left1 > NEGLIGIBLE_VARIANCE * covariances[0, pivot, pivot] else 0.0
        step2 = 1 / left2 if size and left2 > NEGLIGIBLE_VARIANCE * covariances[1, pivot, pivot] else 0.0
        is_leaf = depth == depths - 1
        count = 0
        for slot in range(counts[depth]):
            question, required = alive[depth, slot, 0], alive[depth, slot, 1]
            x, y = asked[question, 0], asked[question, 1]
            if size:
                if pivot == x or pivot == y or masks[asked[question, 3], pivot] or 0 <= required < pivot:  # noqa: SIM109
                    continue
                required = -1 if required == pivot else required
            if statistics[question, 0] < stop_below or (is_leaf and required >= 0):
                continue
            x1, y1 = rows[depth, 0, pivot, x], rows[depth, 0, pivot, y]
            x2, y2 = rows[depth, 1, pivot, x], rows[depth, 1, pivot, y]
            xx1 = moments[depth, slot, 0, 0] - x1 * x1 * step1
            yy1 = moments[depth, slot, 0, 1] - y1 * y1 * step1
            xy1 = moments[depth, slot, 0, 2] - x1 * y1 * step1
            xx2 = moments[depth, slot, 1, 0] - x2 * x2 * step2
            yy2 = moments[depth, slot, 1, 1] - y2 * y2 * step2
            xy2 = moments[depth, slot, 1, 2] - x2 * y2 * step2
            if not is_leaf:
                alive[depth + 1, count, 0], alive[depth + 1, count, 1] = question, required
                moments[depth + 1, count, 0, 0], moments[depth + 1, count, 1, 0] = xx1, xx2
                moments[depth + 1, count, 0, 1], moments[depth + 1, count, 1, 1] = yy1, yy2
                moments[depth + 1, count, 0, 2], moments[depth + 1, count, 1, 2] = xy1, xy2
                count += 1
                continue
            # (b1 - b2)² / (se1² + se2²) with the denominators cleared, in both directions.
            spread1, spread2 = (xx1 * yy1 - xy1 * xy1) * weights[0], (xx2 * yy2 - xy2 * xy2) * weights[1]
            gap_x, gap_y = xy1 * xx2 - xy2 * xx1, xy1 * yy2 - xy2 * yy1
            statistic = min(
                gap_x * gap_x / (spread1 * xx2 * xx2 + spread2 * xx1 * xx1),
                gap_y * gap_y / (spread1 * yy2 * yy2 + spread2 * yy1 * yy1),
            )
            if 0 <= statistic < statistics[question, keep - 1]:
                rank = keep - 1
                while rank > 0 and statistic < statistics[question, rank - 1]:
                    statistics[question, rank] = statistics[question, rank - 1]
                    for position in range(size):
                        sets[question, rank, position] = sets[question, rank - 1, position]
                    rank -= 1
                statistics[question, rank] = statistic
                for position in range(size):
                    sets[question, rank, position] = members[position]
        if count:
            for later in range(pivot + 1, variables):
                factor1, factor2 = rows[depth, 0, pivot, later] * step1, rows[depth, 1, pivot, later] * step2
                for column in range(variables):
                    rows[depth + 1, 0, later, column] = (
                        rows[depth, 0, later, column] - factor1 * rows[depth, 0, pivot, column]
                    )
                    rows[depth + 1, 1, later, column] = (
                        rows[depth, 1, later, column] - factor2 * rows[depth, 1, pivot, column]
                    )
            depth += 1
            counts[depth], members[depth] = count, max(pivot, bounds[depth, 0] - 1)
