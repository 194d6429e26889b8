"""The test of equal information for counts, nearest neighbours and their mixture.

The null is equal information, not equal distributions, so the labels cannot be permuted. The difference of
two estimates is studentised by the variance of their pointwise terms instead. What remains is bias, which
can differ between environments whose information is equal. So the difference is taken twice, as estimated
and with a correction that errs the other way, and counts only if both are significant with one sign.
"""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.compiled import threaded
from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.equality.information.blocks import Blocks
from diffsep.equality.information.conditioning import Conditioning
from diffsep.equality.information.estimates import correlation_statistic, estimates
from diffsep.equality.information.independence import InformationTest
from diffsep.equality.protocol import Advance, Comparison, EqualityTest, Finding, Question
from diffsep.errors import TableError, listing
from diffsep.samples.samples import Samples

_PROMPT_SECONDS = 1.0  # a thread finishes its test before Ctrl-C takes effect, so longer ones get none
_CACHED_BYTES = 200_000_000


class NonparametricTest(InformationTest):
    """With `all_categories`, every distinct number is a category. Work stops once p is above `alpha`."""

    def __init__(
        self, samples: Samples, *, all_categories: bool = False, alpha: float = 0.05, seed: int = 0
    ) -> None:
        self.variables = samples.variables
        tables, is_category = _typed_tables(samples, all_categories)
        size = min(*samples.sizes, NEIGHBOURS.largest_block)
        self._blocks = [Blocks(rows, is_category, size, seed) for rows in tables]
        self.largest_set = _largest_set(self._blocks, len(self.variables))
        rows = sum(len(blocks.numbers) for blocks in self._blocks)
        self.seconds_per_test = 3e-4 + rows * (5e-8 if is_category.all() else 5e-7 + 3e-10 * size)
        bytes_per_set = rows * (250 * max(1, self.largest_set) + 8 * len(self.variables))
        # Cached methods would make a cycle, and hold all this memory until the collector came by.
        cache = functools.lru_cache(max(1, _CACHED_BYTES // bytes_per_set))
        self._given = cache(functools.partial(_condition, self._blocks))
        self._compared = functools.lru_cache(100_000)(functools.partial(_compare, self._given, alpha))

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        return self._compared(*sorted((response, regressor)), given)

    def independence_p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        first, second = next(estimates(self._given(given), x, y, given))
        total = (first.value + second.value) / math.sqrt(first.variance + second.variance)
        p_value = math.erfc(total / math.sqrt(2)) / 2
        if x in self._blocks[0].codes or y in self._blocks[0].codes:
            return p_value
        # A weak monotone dependence shows far sooner in the correlation of the residuals.
        statistic = sum(correlation_statistic(view, x, y) for view in self._given(given))
        return min(1.0, 2 * p_value, 2 * math.exp(-statistic / 2))

    def scan(
        self, questions: Sequence[Question], size: int, alpha: float, advance: Advance
    ) -> list[Finding | None]:
        lock, ended = threading.Lock(), threading.Event()

        def tick(done: float) -> None:
            if ended.is_set():  # by Ctrl-C, which reaches only the main thread
                raise CancelledError
            with lock:
                advance(done)

        apply = threaded if self.seconds_per_test < _PROMPT_SECONDS else map
        try:
            return list(apply(lambda one: EqualityTest.scan(self, [one], size, alpha, tick)[0], questions))
        finally:
            ended.set()


def _condition(environments: list[Blocks], given: tuple[int, ...]) -> list[Conditioning]:
    return [Conditioning(blocks, given) for blocks in environments]


def _compare(
    views: Callable[[tuple[int, ...]], list[Conditioning]],
    alpha: float,
    x: int,
    y: int,
    given: tuple[int, ...],
) -> Comparison:
    statistics = []
    for first, second in estimates(views(given), x, y, given):
        statistics.append((second.value - first.value) / math.sqrt(first.variance + second.variance))
        weakest = max(0, min(statistics), -max(statistics))  # zero if their signs differ
        p_value = math.erfc(weakest / math.sqrt(2))
        if p_value > alpha:
            break
    return Comparison(p_value, max(0.0, first.value), max(0.0, second.value))


def _typed_tables(samples: Samples, all_categories: bool) -> tuple[list[Floats], NDArray[np.bool_]]:
    """Both tables, and which of their columns are to be counted as categories."""
    assert samples.rows is not None
    fixed = np.array([[samples.fixed.get(name) == side for name in samples.variables] for side in (1, 2)])
    levels = np.where(
        fixed, 1, [1 + np.count_nonzero(np.diff(np.sort(rows.T)), axis=1) for rows in samples.rows]
    )
    is_category = np.array([all_categories or name in samples.categories for name in samples.variables])
    is_category |= levels.max(axis=0) <= NEIGHBOURS.few_values
    for environment, counts in zip(samples.environments, levels, strict=True):
        if environment.n < NEIGHBOURS.fewest_rows:
            raise TableError(
                f"{environment.label} has {environment.n} usable rows, and this estimator needs at least "
                f'{NEIGHBOURS.fewest_rows}. The "gaussian" one works with fewer.'
            )
        if (crowded := is_category & (counts > min(environment.n, NEIGHBOURS.largest_block) / 2)).any():
            raise TableError(
                f"Too many different values to count as categories in the {environment.n:,} rows of "
                f"{environment.label}: {listing(compress(samples.variables, crowded))}. Exclude such "
                "columns, or if they hold numbers, leave the estimator to be chosen by column type."
            )
    # A fixed number's stand-in is noise. As a category it needs none.
    tables = [np.where(held & is_category, 0, rows) for held, rows in zip(fixed, samples.rows, strict=True)]
    return tables, is_category


def _largest_set(environments: list[Blocks], variables: int) -> int:
    """The most variables that can be conditioned on.

    With too few rows in each cell of Z nothing differs, so every edge would go. A category divides the rows
    among its levels, and a numeric variable is taken to divide them in two.
    """
    splits = [2.0] * variables
    for variable in environments[0].codes:
        shares = (np.bincount(blocks.codes[variable]) / len(blocks.numbers) for blocks in environments)
        splits[variable] = max(math.exp(-share @ np.log(share)) for share in shares)
    cells = np.cumsum(np.log(sorted(splits, reverse=True)))
    return int(np.sum(cells <= math.log(environments[0].size / NEIGHBOURS.rows_per_cell)))
