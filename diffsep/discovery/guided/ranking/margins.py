"""Changes that the regressions cannot see, which are found in the recorded columns.

These are the changes of a column that was not fitted, in rows that were set aside, of a series whose own past
explains each step of a long climb, and all changes where one table has only a few rows.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.ranking.baseline import Columns
from diffsep.discovery.guided.ranking.findings import Finding, figure, from_to, spread_size, times
from diffsep.samples.fixed import is_constant

_RANK = GUIDED.rank


def incident_findings(columns: Columns, alpha: float) -> Iterator[Finding]:
    """A few rows against a baseline. They cannot show their tails, so the tests take the noise as normal."""
    tested = np.flatnonzero(columns.is_comparable)
    spread = np.where(columns.variances[0] > 0, np.sqrt(columns.variances[0]), columns.yardstick)
    standard = np.nan_to_num((columns.rows[1] - columns.means[0, :, None]) / spread[:, None])

    def p_values(departures: Floats, chosen: Indices, lost: int = 0) -> Floats:
        before, after = columns.sizes[:, chosen]
        # Equal values may be a coincidence, and the baseline's mean and slopes have errors of their own.
        degrees = np.maximum(before - 1 - lost, 1)
        squares = (
            (departures**2).sum(axis=1)
            / columns.counts[1, chosen]
            * (degrees / (before + 1)) ** (1 + bool(lost))
        )
        return np.asarray(special.fdtrc(after, degrees, squares))

    found = p_values(standard[tested], tested)
    for k, size, remark, p_value in zip(
        tested.tolist(), *_own_sizes(columns, columns.rows[1], tested), found, strict=True
    ):
        yield Finding(columns.names[k], "level", _level_words(columns, k) + remark, size, p_value)
    if (
        len(tested) * _RANK.rows_per_cause > columns.rows[0].shape[1]
        or found.min(initial=1) * len(found) <= alpha
    ):
        return
    # No column is far out by itself, but one may be, given the others.
    residuals = columns.residuals(standard * (spread / columns.yardstick).clip(0, 1)[:, None], tested)
    residuals *= ~np.isnan(columns.rows[1][tested])
    for k, size, p_value in zip(
        tested.tolist(),
        abs(residuals).mean(axis=1),
        p_values(residuals, tested, len(tested) - 1),
        strict=True,
    ):
        yield Finding(columns.names[k], "relation", "out of step with the others", size, p_value)


def column_findings(columns: Columns, fitted: Flags) -> Iterator[Finding]:
    """Two long tables, compared column by column."""
    comparable = columns.is_comparable & (columns.counts[1] > 1)
    settings = comparable & columns.constant.all(axis=0)
    for k in np.flatnonzero(
        settings & ~is_constant(columns.means.min(axis=0), columns.means.max(axis=0))
    ).tolist():
        before, after = columns.means[:, k]
        # Two constants have no spread to measure by, so their size is their relative difference, at most 1.
        size = abs(after - before) / (abs(after) + abs(before))
        yield Finding(columns.names[k], "setting", f"a setting, changed {from_to(before, after)}", size)
    varying = comparable & ~settings
    yield from _rests(columns, np.flatnonzero(varying), fitted)
    is_far = abs(columns.means[1] - columns.means[0]) > _RANK.far * columns.yardstick
    tested = np.flatnonzero(varying & (~fitted | (is_far & columns.is_serial)))
    if not len(tested):
        return
    sizes, variances = columns.sizes[:, tested], columns.variances[:, tested]
    shift = columns.means[1, tested] - columns.means[0, tested]
    level = _two_sample(shift, variances, sizes)
    squares = [rows[tested] ** 2 for rows in columns.centred]
    fourth = np.array([(own * own).sum(axis=1) for own in squares]) / columns.counts[:, tested]
    spread = _two_sample(
        variances[1] - variances[0], np.maximum(fourth - variances**2, 2 * variances**2), sizes
    )
    alone, given = columns.departures(columns.rows[1], tested)
    for j, k in enumerate(tested.tolist()):
        name, (share, remark) = columns.names[k], _own_share(alone[j], given[j])
        size = share * abs(shift[j]) / columns.yardstick[k]
        yield Finding(name, "level", _level_words(columns, k) + remark, size, level[j])
        if not fitted[k] and variances[:, j].all():
            size = share * spread_size(variances[:, j], columns.drift[k] ** 2)
            ratio = math.sqrt(variances[1, j] / variances[0, j])
            yield Finding(name, "spread", f"spread {times(ratio)}{remark}", size, spread[j])


def _two_sample(difference: Floats, variances: Floats, sizes: Floats) -> Floats:
    """The p-values of Welch's test or of Student's, whichever is larger: each fails on its own data."""
    shares = variances / sizes
    pooled = (variances * sizes).sum(axis=0) / sizes.sum(axis=0) * (1 / sizes).sum(axis=0)
    total = shares.sum(axis=0)
    degrees = 1 / ((shares / total) ** 2 / np.maximum(sizes - 1, 1)).sum(axis=0)
    return np.asarray(2 * special.stdtr(degrees, -abs(difference) / np.sqrt(np.maximum(total, pooled))))


def _rests(columns: Columns, tested: Indices, fitted: Flags) -> Iterator[Finding]:
    """Columns that rest at one value in one table far more often than in the other."""
    for side in (1, 0):
        ranked = np.sort(columns.rows[side][tested], axis=1)
        # A value that fills a quarter of the rows holds two neighbouring eighths.
        eighths = ranked[:, np.linspace(0, ranked.shape[1] - 1, 9).astype(int)]
        ties = eighths[:, 1:] == eighths[:, :-1]
        for j in np.flatnonzero(ties.any(axis=1)):
            k, tied = tested[j], eighths[j, 1:][ties[j]]
            value = tied[len(tied) // 2]
            shares = np.array([np.sum(rows[k] == value) for rows in columns.rows]) / columns.counts[:, k]
            here, there = shares[side], shares[1 - side]
            is_total = here >= 1 - _RANK.resting_share and not fitted[k]
            if here > there and (is_total or there <= here * _RANK.resting_share):
                yield _rest(columns, k, side, float(value), shares, is_total)


def _rest(columns: Columns, k: int, side: int, value: float, shares: Floats, is_total: bool) -> Finding:
    # A column at rest has no memory of its own to measure.
    sizes = np.maximum(columns.counts[:, k] / columns.memory[:, k].max(), 1)
    table = np.array([shares, 1 - shares]) * sizes
    expected = np.outer(table.sum(axis=1), sizes) / sizes.sum()
    # Yates's correction, since one cell is nearly empty.
    table -= np.sign(table - expected) * np.minimum(abs(table - expected), 0.5)
    p_value = float(special.chdtrc(1, max(0, 2 * special.rel_entr(table, expected).sum())))
    kinds = ("switched on", "switched off") if value == 0 else ("unstuck", "stuck")
    words = f"at {figure(value)} in {shares[1]:.0%} of rows, against {shares[0]:.0%} before"
    if value == 0:
        before, after = (
            f"{round((1 - s) * n):,} of {n:,}" for s, n in zip(shares, columns.counts[:, k], strict=True)
        )
        words = f"not zero in {after} rows, against {before} before"
    drift = columns.drift[k] ** 2
    if is_total:
        size = spread_size(columns.variances[:, k], drift)
    else:
        size = math.sqrt(shares[side]) * spread_size((columns.variances[1 - side, k], 0), drift)
    return Finding(columns.names[k], kinds[side], f"{kinds[side]}: {words}", size, p_value)


def burst_findings(columns: Columns, has_outliers: bool) -> Iterator[Finding]:
    """Rows of one table that lie far from its others, and beyond every row of the other table.

    Unless rows were set aside, only columns with light tails in the other table are searched. A heavy tail
    grows with any change upstream, which the regressions judge better.
    """
    everything = slice(None)
    reach = (_RANK.far + 1) * np.sqrt(columns.variances)
    floor, ceiling = columns.means - reach, columns.means + reach
    is_light = (columns.low >= floor) & (columns.high <= ceiling)
    is_left = (columns.low[::-1] < floor) | (columns.high[::-1] > ceiling)
    for k in np.flatnonzero(
        columns.is_comparable & (has_outliers | (is_light & is_left).any(axis=0))
    ).tolist():
        low, middle, high = np.transpose([np.nanquantile(rows[k], [0.1, 0.5, 0.9]) for rows in columns.rows])
        far = _RANK.far * (high - low) / (2 * special.ndtri(0.9))
        if not far.all():
            continue
        both = [columns.cells(side, [k], everything)[0] for side in (0, 1)]
        for side, (cells, other) in enumerate((both, both[::-1])):
            is_beyond = (cells < np.nanmin(other)) | (cells > np.nanmax(other))
            wild = np.flatnonzero(is_beyond & (abs(cells - middle[side]) > far[side]))
            if len(wild) < 2:
                continue
            # By chance, each of the most extreme rows falls in this table as often as any row does.
            count = max(1, len(wild) / columns.memory[1 - side, k])
            p_value = min(1, 2 * (len(cells) / (len(cells) + len(other))) ** count)
            rows = columns.cells(side, range(len(columns.names)), wild[: _RANK.probe_rows])
            (size,), (remark,) = _own_sizes(columns, rows, np.array([k]))
            peak = cells[wild[np.argmax(abs(cells[wild] - middle[side]))]]
            words = f"a burst of {len(wild):,} rows{' before' * (not side)}, up to {figure(peak)}{remark}"
            yield Finding(columns.names[k], "burst", words, size * math.sqrt(len(wild) / len(cells)), p_value)


def _own_sizes(columns: Columns, rows: Floats, moved: Indices) -> tuple[list[float], list[str]]:
    alone, given = columns.departures(rows, moved)
    shares = list(map(_own_share, alone, given))
    return [size * share for size, (share, _) in zip(alone, shares, strict=True)], [
        each[1] for each in shares
    ]


def _own_share(alone: float, given: float) -> tuple[float, str]:
    """The factor that takes a departure to the geometric mean of both, and a remark if it is small."""
    share = given / alone if alone else 1
    return math.sqrt(share), ", in step with others" * bool(share < _RANK.passed_on)


def _level_words(columns: Columns, k: int) -> str:
    before, after = columns.means[list(columns.order), k]
    return f"mean {'rose' if after > before else 'fell'} {from_to(before, after)}"
