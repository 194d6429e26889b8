"""The test of equal information for counts, nearest neighbours and their mixture.

The null is equal information, not equal distributions, so the labels cannot be permuted. The difference of
two estimates is studentised by the variance of their pointwise terms instead. What remains is bias, which
can differ between environments whose information is equal. So the difference is taken twice, as estimated
and with a correction that errs the other way, and counts only if both are significant with one sign.
"""

import functools
import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diffsep.compiled import threaded
from diffsep.equality.information.blocks import Blocks
from diffsep.equality.information.conditioning import Conditioning
from diffsep.equality.information.independence import InformationTest
from diffsep.equality.protocol import Advance, Comparison, EqualityTest, Finding, Question
from diffsep.errors import TableError, listing
from diffsep.tables.samples import Floats, Samples

FEWEST_ROWS = 20
LARGEST_BLOCK = 20_000
FEW_VALUES = 7  # a number with no more values is counted as a category, which is exact
_ROWS_PER_CELL = 4
# Many neighbours lower the variance, which matters near independence. Past this many nats, bias matters more.
_STRONG, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 0.5, 2, 8
# A row is a centre and also a neighbour, so the terms are correlated. Their mean varies up to this much more.
_OVERLAP = 2.0
_CACHED_BYTES = 200_000_000


class Estimate(NamedTuple):
    value: float
    variance: float


class NonparametricTest(InformationTest):
    """With `all_categories`, every distinct number is a category. Work stops once p is above `alpha`."""

    def __init__(
        self, samples: Samples, *, all_categories: bool = False, alpha: float = 0.05, seed: int = 0
    ) -> None:
        self.variables, self._alpha = samples.variables, alpha
        tables, is_category = _typed_tables(samples, all_categories)
        size = min(*samples.sizes, LARGEST_BLOCK)
        self._blocks = [Blocks(rows, is_category, size, seed) for rows in tables]
        self._k = min(max(round(math.sqrt(size) / 4), _FEWEST_NEIGHBOURS + 1), _MOST_NEIGHBOURS)
        self.largest_set = _largest_set(self._blocks, len(self.variables))
        rows = sum(len(blocks.numbers) for blocks in self._blocks)
        self.seconds_per_test = 3e-4 + rows * (5e-8 if is_category.all() else 5e-7 + 3e-10 * size)
        bytes_per_set = rows * (200 * max(1, self.largest_set) + 2 * len(self.variables))
        self._given = functools.lru_cache(max(1, _CACHED_BYTES // bytes_per_set))(self._condition)
        self._compared = functools.lru_cache(100_000)(self._compare)

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        return self._compared(*sorted((response, regressor)), given)

    def independence_p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        first, second = next(self._estimates(x, y, given))
        p_value = (
            math.erfc((first.value + second.value) / math.sqrt(2 * (first.variance + second.variance))) / 2
        )
        if x in self._blocks[0].codes or y in self._blocks[0].codes:
            return p_value
        # A weak monotone dependence shows far sooner in the correlation of the residuals' ranks.
        statistic = sum(_correlation_statistic(view, x, y) for view in self._given(given))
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

        try:
            return list(threaded(lambda one: EqualityTest.scan(self, [one], size, alpha, tick)[0], questions))
        finally:
            ended.set()

    def _condition(self, given: tuple[int, ...]) -> list[Conditioning]:
        return [Conditioning(blocks, given) for blocks in self._blocks]

    def _compare(self, x: int, y: int, given: tuple[int, ...]) -> Comparison:
        statistics, values = [], []
        for first, second in self._estimates(x, y, given):
            statistics.append((second.value - first.value) / math.sqrt(first.variance + second.variance))
            values = [max(0.0, first.value), max(0.0, second.value)]
            p_value = math.erfc(max(0, min(statistics), -max(statistics)) / math.sqrt(2))
            if p_value > self._alpha:
                break
        return Comparison(p_value, *values)

    def _estimates(self, x: int, y: int, given: tuple[int, ...]) -> Iterator[list[Estimate]]:
        """Both environments' estimates, in each way that must show a difference. The last is reported."""
        views = self._given(given)
        if all(variable in self._blocks[0].codes for variable in (x, y, *given)):
            return _from_counts(views, x, y)
        return _from_neighbours(views, x, y, self._k)


def _from_counts(views: list[Conditioning], x: int, y: int) -> Iterator[list[Estimate]]:
    """Sparse cells bias the estimate upwards. Taking off its mean under independence biases it downwards."""
    plain, centred = [], []
    for view in views:
        terms, chance, degrees = view.counted(x, y)
        # Near independence the first-order variance vanishes, and the chi-squared one is what is left.
        variance = (terms.var() + degrees / (2 * len(terms))) / view.blocks.effective_rows
        plain.append(Estimate(float(terms.mean()), variance))
        centred.append(Estimate(float(terms.mean()) - chance, variance))
    yield centred
    yield plain


def _from_neighbours(views: list[Conditioning], x: int, y: int, k: int) -> Iterator[list[Estimate]]:
    """Each number in Z blurs the estimate towards zero. Shuffling those numbers shows by how much."""
    flat = [view.flat_terms(x, y, k) for view in views]
    if max(terms.mean() for terms in flat) > _STRONG:
        k = _FEWEST_NEIGHBOURS
        flat = [view.flat_terms(x, y, k) for view in views]
    if not views[0].numeric:
        yield list(map(_averaged, views, flat))
        return
    full = [view.terms(x, y, k) for view in views]
    yield list(map(_averaged, views, full))
    blur = [terms - view.shuffled_terms(x, y, k) for view, terms in zip(views, flat, strict=True)]
    yield list(map(_averaged, views, map(np.add, full, blur)))


def _averaged(view: Conditioning, terms: Floats) -> Estimate:
    rows = view.blocks.effective_rows
    mean = float(terms.sum()) / len(terms)
    return Estimate(mean, (_OVERLAP * (float(terms @ terms) / len(terms) - mean**2) + 1 / rows) / rows)


def _correlation_statistic(view: Conditioning, x: int, y: int) -> float:
    """Chi-squared with one degree of freedom under independence."""
    u, v = (view.coordinates(variable) - view.coordinates(variable).mean() for variable in (x, y))
    return float(np.mean(u * v) ** 2 / np.mean((u * v) ** 2) * view.blocks.effective_rows)


def _typed_tables(samples: Samples, all_categories: bool) -> tuple[list[Floats], NDArray[np.bool_]]:
    """Both tables, and which of their columns are to be counted as categories."""
    assert samples.rows is not None
    fixed = np.array([[samples.fixed.get(name) == side for name in samples.variables] for side in (1, 2)])
    levels = np.where(fixed, 1, [[len(np.unique(column)) for column in rows.T] for rows in samples.rows])
    is_category = np.array([all_categories or name in samples.categories for name in samples.variables])
    is_category |= levels.max(axis=0) <= FEW_VALUES
    for environment, counts in zip(samples.environments, levels, strict=True):
        if environment.n < FEWEST_ROWS:
            raise TableError(
                f"{environment.label} has {environment.n} usable rows, and this estimator needs at least "
                f'{FEWEST_ROWS}. The "gaussian" one works with fewer.'
            )
        if (crowded := is_category & (counts > min(environment.n, LARGEST_BLOCK) / 2)).any():
            raise TableError(
                f"There are too many different values to count as categories in the {environment.n:,} rows of "
                f"{environment.label}: {listing(compress(samples.variables, crowded))}. Exclude such columns, "
                "or if they hold numbers, leave the estimator to be chosen by column type."
            )
    # A fixed number's stand-in is noise. As a category it needs none.
    tables = [np.where(held & is_category, 0, rows) for held, rows in zip(fixed, samples.rows, strict=True)]
    return tables, is_category


def _largest_set(environments: list[Blocks], variables: int) -> int:
    """With too few rows in each cell of Z nothing differs, and every edge would go. A number halves a cell."""
    splits = [2.0] * variables
    for variable in environments[0].codes:
        shares = (np.bincount(blocks.codes[variable]) / len(blocks.numbers) for blocks in environments)
        splits[variable] = max(math.exp(-share @ np.log(share)) for share in shares)
    cells = np.cumsum(np.log(sorted(splits, reverse=True)))
    return int(np.sum(cells <= math.log(environments[0].size / _ROWS_PER_CELL)))
