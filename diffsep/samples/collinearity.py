"""Columns that are linear functions of others, up to rounding.

A high R² does not show this: a good sensor has one too. The sign is a residual no larger than the rounding of
the cells would leave.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import RIDGE, inverse, partial_out
from diffsep.samples.probing import filled
from diffsep.samples.samples import Environment, Samples

# Both are shares of a column's variance that the other columns leave unexplained.
_EXACT = 1e-12  # a covariance matrix cannot resolve less
_SUSPECT = 2e-3  # whole numbers on a short scale are coarse by nature, so above this nothing is rounding

_SLACK = 3.0  # residual variance over that of the rounding
_ALIKE = 10.0  # a residual variance this many times another table's is no change of kind
_PROBE_ROWS = 2000
_SPARE_ROWS = 10  # with fewer rows than columns plus this, only pairs are looked at
_MOST_COLUMNS = 2000  # and so with more columns than this
_TELLING_CELLS = 8  # columns with fewer cells off their median can agree by chance
_EXCEPTIONS = 10  # more rows than this all fall into one of two equal tables once in a thousand times
_FAR = 30  # typical deviations; one wild row makes any two columns look alike


def without_related(samples: Samples) -> Samples:
    """Leave out one column of each exact relation, so that the others stand for it.

    If the relation holds in one table only, that column still matters in the other. So it counts as fixed
    where the relation holds, and the columns that absorb its effects there get no edges.
    """
    names, environments = samples.variables, samples.environments
    gone: set[str] = set()
    fixed, entangled = dict(samples.fixed), set(samples.entangled)
    found: dict[str, list[list[str]]] = defaultdict(list)
    for side, own in enumerate(environments):
        skipped = gone | set(samples.categories) | {name for name in fixed if fixed[name] == side + 1}
        for relation in _relations(own, [k for k, name in enumerate(names) if name not in skipped]):
            members = [names[k] for k in relation]
            other = environments[1 - side]
            if _holds_in(other, relation, own):
                gone.add(members[-1])
                found[""].append(members)
            elif next(_relations(own, relation), None):  # also in the rows where other columns are wild
                gone |= {members[-1]} & fixed.keys()
                fixed[members[-1]] = side + 1
                entangled.update(members)
                found[own.label].append(members)
    notices = [_notice(label, relations) for label, relations in found.items()]
    return (
        replace(samples, fixed=fixed, entangled=frozenset(entangled)).without(gone, *notices)
        if found
        else samples
    )


def _holds_in(environment: Environment, relation: list[int], found_in: Environment) -> bool:
    """Whether the other table has this relation about as closely, or but for rows that chance put there."""
    closeness = min(_unexplained(found_in, relation), _SUSPECT)
    if _unexplained(environment, relation) <= _EXACT + _ALIKE * closeness:
        return True
    if next(_relations(environment, relation), None):
        return True
    if environment.rows is None:
        return False
    rows = environment.rows[:, relation]
    kept = rows = rows[~np.isnan(rows).any(axis=1)]
    for _ in range(3 if len(rows) > 4 * _EXCEPTIONS else 0):
        slopes = partial_out(np.cov(kept.T), range(len(relation) - 1))[0][:, -1]
        left = rows[:, -1] - rows[:, :-1] @ slopes
        kept = rows[np.argsort(abs(left - np.median(left)))[:-_EXCEPTIONS]]
    return bool(_relations_in_rows(kept))


def _unexplained(environment: Environment, relation: list[int]) -> float:
    """The share of the last member's variance that the others leave."""
    if environment.rows is None:
        covariance = environment.covariance[np.ix_(relation, relation)]
    else:
        rows = environment.rows[:, relation]
        rows = rows[~np.isnan(rows).any(axis=1)]
        if not _can_invert(*rows.shape):
            return 1.0
        covariance = np.cov(rows.T)
    return float(partial_out(_correlation(covariance), range(len(relation) - 1))[1][-1, -1])


def _notice(label: str, relations: list[list[str]]) -> Notice:
    named = tuple(dict.fromkeys(name for members in relations for name in members))
    described = "; ".join(f"{members[-1]} follows from {listing(members[:-1])}" for members in relations)
    if label:
        message = f"Exactly related in {label} only, which is itself a change: {described}."
        return Notice("related-in-one", f"{message} No edge of these columns is reported.", named)
    message = f"Exactly related, up to rounding: {described}."
    return Notice("related", f"{message} A column that follows from others is not fitted.", named)


def _relations(environment: Environment, among: Sequence[int]) -> Iterator[list[int]]:
    """Relations among these columns. The last member of each is in no later one."""
    columns, rows = np.array(among, dtype=np.intp), environment.rows
    if rows is None:
        covariance = environment.covariance[np.ix_(columns, columns)]
        for related in _all_relations(covariance, np.zeros(len(columns)), environment.n):
            yield columns[related].tolist()
        return
    # A relation holds in any rows, so a few are enough to suspect it. All of them confirm it.
    step = max(1, len(rows) // max(_PROBE_ROWS, 2 * len(columns)))
    for related in _relations_in_rows(rows[::step, columns]):
        if step == 1 or _relations_in_rows(rows[:, columns[related]]):
            yield columns[related].tolist()


def _all_relations(covariance: Floats, rounding: Floats, n: int) -> Iterator[list[int]]:
    """Pairs come first, all at once, since a table can have hundreds. `rounding` is its variance."""
    correlation, variances = _correlation(covariance), np.diag(covariance)
    rounding = RIDGE + rounding / np.where(variances > 0, variances, 1)
    left = np.ones(len(covariance), dtype=bool)
    x, y = np.nonzero(np.triu(abs(correlation) > 1 - _SUSPECT, 1))
    for k in np.flatnonzero(_is_rounding(1 - correlation[x, y] ** 2, rounding[x] + rounding[y], n, 1)):
        if left[x[k]] and left[y[k]]:
            left[y[k]] = False
            yield [int(x[k]), int(y[k])]
    while (kept := np.flatnonzero(left)).size > 2 and _can_invert(n, len(kept)):
        related = kept[_relation(correlation[np.ix_(kept, kept)], rounding[kept], n)]
        if not len(related):
            return
        # A total varies more than its parts, so it has the largest weight, and is the one to go.
        weights = abs(np.linalg.eigh(correlation[np.ix_(related, related)])[1][:, 0])
        related = related[np.argsort(weights, kind="stable")]
        left[related[-1]] = False
        yield [*sorted(related[:-1].tolist()), int(related[-1])]


def _relations_in_rows(rows: Floats) -> list[list[int]]:
    if (missing := np.isnan(rows)).any():
        whole = ~missing.any(axis=1)
        rows = rows[whole] if _can_invert(int(whole.sum()), rows.shape[1]) else filled(rows)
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
    return [telling[related].tolist() for related in _all_relations(np.cov(rows.T), rounding, len(rows))]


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


def _relation(correlation: Floats, rounding: Floats, n: int) -> list[int]:
    """The positions of a smallest-looking set of related columns. `rounding` is its share of each."""
    p = len(correlation)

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
