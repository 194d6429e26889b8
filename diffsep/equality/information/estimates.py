"""Both environments' estimates of one information, with their variances, in two ways whose biases differ."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from diffsep.equality.information.conditioning import Conditioning
from diffsep.equality.information.counts import count_terms
from diffsep.tables.samples import Floats

# Many neighbours lower the variance, which matters near independence. Past this many nats, bias matters more.
_STRONG, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 0.5, 2, 8
_EXTRAPOLATION = 0.5  # how far to go on towards no neighbours, as a share of the step from many to few
# Both are fitted to simulations. A row is a centre and also a neighbour, so the terms are correlated, and
# their mean varies up to twice as much as if they were not. Small blocks add a term of order 1 / size.
_OVERLAP, _SMALL_BLOCKS = 2.0, 6.0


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
    k = min(max(round(math.sqrt(size) / 4), _FEWEST_NEIGHBOURS + 1), _MOST_NEIGHBOURS)
    pairs = [(view, view.pair(x, y)) for view in views]

    def averaged(both: list[Floats]) -> list[Estimate]:
        means = [terms.sum() / len(terms) for terms in both]
        squares = [terms @ terms / len(terms) - mean**2 for terms, mean in zip(both, means, strict=True)]
        return _studentised(views, means, [_OVERLAP * square + _SMALL_BLOCKS / size for square in squares])

    flat = sharpened = [view.flat_terms(pair, k) for view, pair in pairs]
    if max(terms.sum() / len(terms) for terms in flat) > _STRONG:
        k, coarse = _FEWEST_NEIGHBOURS, flat
        flat = [view.flat_terms(pair, k) for view, pair in pairs]
        sharpened = [fine + _EXTRAPOLATION * (fine - wide) for fine, wide in zip(flat, coarse, strict=True)]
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
