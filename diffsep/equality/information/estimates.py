"""Both environments' estimates of one information, with their variances, in two ways whose biases differ."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.equality.information.conditioning import Conditioning
from diffsep.equality.information.counts import count_terms


class Estimate(NamedTuple):
    value: float
    variance: float


def estimates(views: list[Conditioning], x: int, y: int, given: tuple[int, ...]) -> Iterator[list[Estimate]]:
    """Each way in turn, computed only when it is asked for. The last is the more accurate."""
    if all(variable in views[0].blocks.codes for variable in (x, y, *given)):
        return _from_counts(views, x, y)
    return _from_neighbours(views, x, y, is_conditional=bool(given))


def correlation_statistic(view: Conditioning, x: int, y: int) -> float:
    """Of two numbers' residuals: chi-squared with one degree of freedom under independence."""
    products = np.prod(list(view.pair(x, y).values()), axis=0)
    return float(products.mean() ** 2 / np.mean(products**2) * view.blocks.effective_rows)


def _from_counts(views: list[Conditioning], x: int, y: int) -> Iterator[list[Estimate]]:
    """Sparse cells bias the estimate upwards. Taking off its mean under independence biases it downwards."""
    counted = [count_terms(view.blocks.codes[x], view.blocks.codes[y], view.strata) for view in views]
    spreads = [cells.spread + cells.degrees / (2 * len(cells.terms)) for cells in counted]
    yield _studentised(views, [cells.terms.mean() - cells.chance for cells in counted], spreads)
    yield _studentised(views, [cells.terms.mean() for cells in counted], spreads)


def _from_neighbours(
    views: list[Conditioning], x: int, y: int, *, is_conditional: bool
) -> Iterator[list[Estimate]]:
    """Conditioning blurs the estimate towards zero. Conditioning on a shuffled Z shows by how much."""
    size = views[0].blocks.size
    k = min(max(round(math.sqrt(size) / 4), NEIGHBOURS.fewest + 1), NEIGHBOURS.most)
    pairs = [(view, view.pair(x, y)) for view in views]

    def averaged(both: list[Floats]) -> list[Estimate]:
        means = [terms.sum() / len(terms) for terms in both]
        squares = [terms @ terms / len(terms) - mean**2 for terms, mean in zip(both, means, strict=True)]
        return _studentised(
            views, means, [NEIGHBOURS.overlap * square + NEIGHBOURS.small_blocks / size for square in squares]
        )

    flat = sharpened = [view.flat_terms(pair, k) for view, pair in pairs]
    if max(terms.sum() / len(terms) for terms in flat) > NEIGHBOURS.strong:
        k, coarse = NEIGHBOURS.fewest, flat
        flat = [view.flat_terms(pair, k) for view, pair in pairs]
        sharpened = [
            fine + NEIGHBOURS.extrapolation * (fine - wide) for fine, wide in zip(flat, coarse, strict=True)
        ]
    if not is_conditional:
        yield averaged(flat)
        yield averaged(sharpened)
        return
    full = [view.terms(pair, k) for view, pair in pairs]
    yield averaged(full)
    shuffled = [view.shuffled_terms(pair, k) for view, pair in pairs]
    yield averaged([full[env] + sharpened[env] - shuffled[env] for env in (0, 1)])


def _studentised(views: list[Conditioning], values: Iterable[float], spreads: list[float]) -> list[Estimate]:
    """A small table may lack the rare rows that carry the variance, so the pooled spread is a floor."""
    rows = [view.blocks.effective_rows for view in views]
    pooled = (spreads[0] * rows[0] + spreads[1] * rows[1]) / sum(rows)
    return [
        Estimate(float(value), float(max(spread, pooled) / count))
        for value, spread, count in zip(values, spreads, rows, strict=True)
    ]
