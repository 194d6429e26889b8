"""The scale on which each column's relations are straightest.

A skewed column may be the exponential of something linear, or may be linear itself with skewed noise. Its own
distribution cannot tell which. So a scale is judged by how well the other columns then predict it.

A logarithm also tames skewed noise, which improves the fit a little even where the relations were straight.
If it is truly the linear scale, the improvement is larger, by an amount that follows from how much it bends
the column. So a scale must deliver a good part of that amount, and remove most of the skew.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import inverse
from diffsep.samples.outliers import median_and_spread
from diffsep.samples.probing import probe_rows, standardised
from diffsep.samples.samples import Samples

_RECORDED, _ROOT, _LOG = range(3)


def with_binary_marked(samples: Samples) -> Samples:
    """Mark the columns that hold two whole numbers, the same in both tables."""
    if samples.rows is None or samples.options.get("transform") == "none":
        return samples
    head = np.sort(np.vstack([rows[:20] for rows in samples.rows]), axis=0)
    names = []
    for k in np.flatnonzero(np.sum(np.diff(head, axis=0) > 0, axis=0) < 2):
        cells = np.concatenate([rows[:, k] for rows in samples.rows])
        low, high = np.nanmin(cells), np.nanmax(cells)
        if low % 1 == high % 1 == 0 and not ((cells > low) & (cells < high)).any():
            names.append(samples.variables[k])
    if not names:
        return samples
    named = tuple(name for name in samples.listed if name in names)
    message = f"Two values each, so effects on them are confirmed and given as log odds: {listing(named)}."
    return samples.noting(Notice("logistic", message, named), binary=frozenset(names))


def on_chosen_scales(samples: Samples) -> Samples:
    """Put skewed columns on the scale, shared by both tables, that fits best."""
    return on_scales(samples, *choose_scales(samples))


def on_scales(samples: Samples, choice: Indices, offsets: Floats) -> Samples:
    """Put the columns on scales that `choose_scales` gave."""
    if not choice.any():
        return samples
    environments = []
    for own in samples.environments:
        rows = own.cells.copy(order="F")
        for k in np.flatnonzero(choice):
            rows[:, k] = _on_scale(rows[:, k], choice[k], offsets[k])
        environments.append(replace(own, rows=rows))
    labels = {samples.variables[k]: _label(choice[k], offsets[k]) for k in np.flatnonzero(choice)}
    names = samples.named(choice)
    parts = [
        f"{label} for {listing(name for name in names if labels[name] == label)}"
        for label in sorted(set(labels.values()))
    ]
    message = (
        f"Slopes are on the scales that fit best: {listing(parts, 4)}. To keep the recorded units, use "
        '--transform none (transform="none" in Python).'
    )
    return samples.having(environments, Notice("scales", message, names), transforms=labels)


def choose_scales(samples: Samples) -> tuple[Indices, Floats]:
    """Each column's scale, which is 0 for the recorded one, and what is added before a logarithm."""
    width = len(samples.variables)
    choice, offsets = np.zeros(width, dtype=np.intp), np.zeros(width)
    if samples.rows is None or "transform" in samples.options:
        return choice, offsets
    lowest = np.fmin(*(np.fmin.reduce(rows, axis=0) for rows in samples.rows))
    free = (lowest >= 0) & [name not in samples.categories for name in samples.variables]
    if not free.any():
        return choice, offsets
    tables = [probe_rows(rows, range(width), GUIDED.prepare.scale_rows) for rows in samples.rows]
    free[free] = np.any([_is_skewed(rows[:, free]) for rows in tables], axis=0)
    if not free.any():
        return choice, offsets
    for k in np.flatnonzero(free & (lowest == 0)):  # the least step above zero, whatever the units
        offsets[k] = min(np.min(rows[:, k], where=rows[:, k] > 0, initial=np.inf) for rows in samples.rows)
    versions = [_versions(rows, free, offsets) for rows in tables]
    return _best(versions, free), offsets


def _on_scale(cells: Floats, scale: int, offsets: Floats | float) -> Floats:
    return np.asarray(np.sqrt(cells) if scale == _ROOT else np.log(cells + offsets))


def _label(scale: int, offset: float) -> str:
    return "sqrt" if scale == _ROOT else f"log(x + {offset:g})" if offset else "log"


def _is_skewed(rows: Floats) -> Flags:
    """Whether the upper tail is the longer by more than chance, judged by quantiles, which outliers spare."""
    ranked, counts = np.sort(rows, axis=0), np.sum(~np.isnan(rows), axis=0)
    tail = GUIDED.prepare.tail_share
    places = np.round(np.outer([tail, 0.5, 1 - tail], counts - 1)).astype(np.intp)
    low, middle, high = np.take_along_axis(ranked, places, axis=0)
    least = np.maximum(GUIDED.prepare.least_skew, GUIDED.prepare.skew_errors / np.sqrt(np.maximum(counts, 1)))
    many_values = np.sum(np.diff(ranked, axis=0) > 0, axis=0) > 1
    return np.asarray((high + low - 2 * middle > least * (high - low)) & many_values)


def _versions(rows: Floats, free: Flags, offsets: Floats) -> Floats:
    """The standardised table on each scale, shape (3, n, p). A row that is wild even in logs is left out."""
    logs = rows.copy()
    logs[:, free] = _on_scale(rows[:, free], _LOG, offsets[free])
    median, spread = median_and_spread(logs)
    wild = (abs(logs - median) > GUIDED.prepare.outlier_limits[0] * spread).any(axis=1)
    rows = rows[~wild] if 2 * wild.sum() < len(rows) else rows
    versions = np.tile(standardised(rows), (3, 1, 1))
    for scale in _ROOT, _LOG:
        versions[scale][:, free] = standardised(_on_scale(rows[:, free], scale, offsets[free]))
    return versions


def _best(versions: Sequence[Floats], free: Flags) -> Indices:
    """All free columns take the scale that suits them together. Then each may leave it, on good evidence."""
    rows = sum(table.shape[1] for table in versions)
    found, owed = np.sum([_merits(table) for table in versions], axis=0)
    skews = np.mean([abs(np.mean(table * table * table, axis=1)) for table in versions], axis=0)
    evens = skews <= GUIDED.prepare.skew_left * skews[_RECORDED]
    evens[_RECORDED] = True
    owed = np.minimum(owed, GUIDED.prepare.ample_gain * found[_RECORDED])
    delivers = found - owed - np.log(rows) * np.sqrt(free.sum()) > found[_RECORDED]
    delivers &= evens[:, free].mean(axis=1) >= 0.5
    choice = np.where(free, np.argmax(np.where(delivers, found, found[_RECORDED])), _RECORDED)
    for _ in range(2):
        found, owed, variances = np.sum([_own_merits(table, choice) for table in versions], axis=0)
        present = np.take_along_axis(found, choice[None], axis=0)
        needed = GUIDED.prepare.scale_errors * np.sqrt(variances) + np.log(rows)
        better = found > present + np.maximum(needed, GUIDED.prepare.own_scale_gain * present)
        better &= free & evens & (found - owed >= found[_RECORDED])
        if not better.any():
            break
        choice = np.where(better.any(axis=0), np.where(better, found, -np.inf).argmax(axis=0), choice)
    return choice


def _correlation(standard: Floats) -> Floats:
    """With a ridge, without which many columns would predict each other perfectly by chance."""
    n, width = standard.shape
    correlation = standard.T @ standard / n
    np.fill_diagonal(correlation, 1 + 1e-9 + (width / n) ** 2)
    return np.asarray(correlation)


def _likeness(versions: Floats) -> Floats:
    """Each column's correlation, on each scale, with itself as it was recorded."""
    return np.asarray(np.clip(np.mean(versions * versions[_RECORDED], axis=1), 0, 1))


def _merits(versions: Floats) -> Floats:
    """For each scale, twice the log likelihood that linear relations gain, and what it owes."""
    merits = []
    for table, straight in zip(versions, _likeness(versions), strict=True):
        correlation, bent = _correlation(table), np.sqrt(1 - straight**2)
        # What the recorded columns' correlations would be, if this scale were the linear one.
        implied = np.outer(straight, straight) * correlation + np.outer(bent, bent) * correlation**2
        found, expected = -np.linalg.slogdet([correlation, implied])[1]
        merits.append([found, GUIDED.prepare.owed_gain * max(0, found - expected)])
    return np.asarray(versions.shape[1] * np.array(merits).T)


def _own_merits(versions: Floats, choice: Indices) -> Floats:
    """The same for each column while the others keep their scales, and the variance of its gain."""
    current = np.take_along_axis(versions, choice[None, None], axis=0)[0]
    n, precision = len(current), inverse(_correlation(current))
    own = current @ precision / np.diag(precision)
    slopes = precision @ (current.T @ versions / n)
    # A column must not predict itself, so its own part of the fit is put back.
    squares = (versions - current @ slopes + own * np.diagonal(slopes, axis1=1, axis2=2)[:, None]) ** 2
    unexplained = squares.mean(axis=1) + 1e-12
    influence = squares / unexplained[:, None] - versions**2
    influence -= np.take_along_axis(influence, choice[None, None], axis=0)
    owed = np.log((1 - _likeness(versions) ** 2 * (1 - unexplained)) / unexplained + 1e-12)
    owed = GUIDED.prepare.owed_gain * np.maximum(owed, 0)
    return np.asarray(n * np.array([-np.log(unexplained), owed, influence.var(axis=1)]))
