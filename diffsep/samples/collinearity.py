"""Finding a column that is a linear function of others, up to rounding.

A high R² does not show this: a good sensor has one too. The sign is a residual no larger than the rounding of
the cells would leave.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.errors import TableError, listing, option
from diffsep.regression.least_squares import RIDGE, inverse
from diffsep.samples.samples import Environment

# Both are shares of a column's variance that the other columns leave unexplained.
_EXACT = 1e-12  # a covariance matrix cannot resolve less
_SUSPECT = 2e-3  # whole numbers on a short scale are coarse by nature, so above this nothing is rounding

_SLACK = 3.0  # residual variance over that of the rounding
_PROBE_ROWS = 2000
_SPARE_ROWS = 10  # with fewer rows than columns plus this, only pairs are looked at
_MOST_COLUMNS = 2000  # and so with more columns than this
_TELLING_CELLS = 8  # columns with fewer cells off their median can agree by chance
_FAR = 30  # typical deviations; one wild row makes any two columns look alike


def refuse_collinear(
    environment: Environment, names: Sequence[str], among: Sequence[int], title: str
) -> None:
    """Raise TableError if some of the columns at the positions `among` are linearly related."""
    columns, rows = np.array(among, dtype=np.intp), environment.rows
    if rows is None:
        covariance = environment.covariance[np.ix_(columns, columns)]
        related = _relation(covariance, np.zeros(len(columns)), environment.n)
    else:
        # A relation holds in any rows, so a few are enough to suspect it. All of them confirm it.
        step = max(1, len(rows) // max(_PROBE_ROWS, 2 * len(columns)))
        related = _relation_in_rows(rows[::step, columns])
        if related and step > 1 and not _relation_in_rows(rows[:, columns[related]]):
            return
    if related:
        found = sorted(names[k] for k in columns[related])
        raise TableError(
            f"In {title}, the columns {listing(map(repr, found), 12)} are collinear: each is a linear "
            f"function of the {'other' if len(found) == 2 else 'others'}, up to rounding, so their effects "
            f"cannot be told apart. Leave one out with {option('exclude')}."
        )


def _relation_in_rows(rows: Floats) -> list[int]:
    n, p = rows.shape
    if p < 2 or n < 5:
        return []
    if _can_invert(n, p) and (1 / np.diag(inverse(_correlation(np.cov(rows.T))))).min() > _SUSPECT:
        return []
    deviations = abs(rows - np.median(rows, axis=0))
    off_median = np.count_nonzero(deviations, axis=0)
    telling = np.flatnonzero(off_median >= min(_TELLING_CELLS, n - 1))
    deviations, off_median = deviations[:, telling], off_median[telling]
    typical = np.sort(deviations, axis=0)[n - 1 - off_median // 2, np.arange(len(telling))]
    near = (deviations <= _FAR * typical).all(axis=1)
    rows = rows[np.ix_(near if 2 * near.sum() > n else np.ones(n, bool), telling)]
    if len(telling) < 2:
        return []
    rounding = np.array([_rounding_variance(column) for column in rows.T])
    return [int(telling[k]) for k in _relation(np.cov(rows.T), rounding, len(rows))]


def _can_invert(n: int, p: int) -> bool:
    return n - p >= min(p + 1, _SPARE_ROWS) and p <= _MOST_COLUMNS


def _rounding_variance(column: Floats) -> float:
    """What rounding adds to a column's variance, judged by the digits that its largest values show."""
    sizes = abs(column[column != 0])
    if not len(sizes):
        return 0
    largest = np.unique(sizes)[-5:]
    decades = np.floor(np.log10(largest))
    multiples = largest[:, None] / 10.0 ** (decades[:, None] - np.arange(13))
    is_whole = abs(multiples - np.round(multiples)) <= 2e-15 * multiples
    is_single = largest[-1] < 1e38 and (largest.astype(np.float32) == largest).all()
    variance = (largest[-1] * 2.0 ** (-23 if is_single else -52)) ** 2
    if is_whole.any(axis=1).all():  # rounded to so many decimals, or to so many digits
        digits = is_whole.argmax(axis=1)
        by_digits = np.mean(100.0 ** (np.floor(np.log10(sizes)) - digits.max()))
        variance = max(variance, 100.0 ** (decades - digits).min(), by_digits)
    return float(variance / 12)


def _correlation(covariance: Floats) -> Floats:
    spread = np.sqrt(np.diag(covariance))
    spread = np.where(spread > 0, spread, 1)
    correlation: Floats = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    return correlation


def _is_rounding(unexplained: Floats, rounding: Floats, n: int, regressors: int) -> Flags:
    unexplained = unexplained * (n - 1) / max(1, n - 1 - regressors)
    return unexplained <= np.minimum(_EXACT + _SLACK * rounding, _SUSPECT)


def _relation(covariance: Floats, rounding: Floats, n: int) -> list[int]:
    """The positions of a smallest-looking set of related columns. `rounding` is its variance in each."""
    p = len(covariance)
    if p < 2:
        return []
    correlation, variances = _correlation(covariance), np.diag(covariance)
    rounding = RIDGE + rounding / np.where(variances > 0, variances, 1)
    x, y = np.nonzero(np.triu(abs(correlation) > 1 - _SUSPECT, 1))
    for k in np.flatnonzero(_is_rounding(1 - correlation[x, y] ** 2, rounding[x] + rounding[y], n, 1))[:1]:
        return [int(x[k]), int(y[k])]
    if not _can_invert(n, p):
        return []

    def explained(columns: Sequence[int]) -> tuple[Flags, Floats]:
        precision = inverse(correlation[np.ix_(columns, columns)])
        unexplained = 1 / np.diag(precision)
        slopes = precision * unexplained[:, None]
        return _is_rounding(unexplained, slopes**2 @ rounding[columns], n, len(columns) - 1), precision

    related, precision = explained(list(range(p)))
    if not related.any():
        return []
    response = np.argmax(np.where(related, abs(np.diag(precision)), 0))
    ranked = list(map(int, np.argsort(-abs(precision[response]), kind="stable")))
    size = bisect_left(range(p), True, lo=2, key=lambda size: bool(explained(ranked[:size])[0].any()))
    found = ranked[:size]
    for column in found[::-1] if size <= 30 else ():  # with several relations, parts of others rank high too
        rest = [other for other in found if other != column]
        if len(rest) > 1 and explained(rest)[0].any():
            found = rest
    return found
