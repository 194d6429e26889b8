"""The recorded columns, and how far rows depart from what the baseline leads one to expect."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.regression.least_squares import inverse
from diffsep.samples.fixed import is_constant
from diffsep.samples.samples import Samples
from diffsep.samples.screening import TRANSFORMS
from diffsep.tables.names import fold

_RANK = GUIDED.rank


class Columns:
    """Every recorded numeric column. Statistics have the shape (2, p), with the baseline first.

    Attributes
    ----------
    order
        Which tables are the baseline and the other: the first is the baseline, unless only it is short.
    is_short
        Whether the other table has too few rows to show a distribution.
    is_serial
        Whether rows are taken to depend on the rows before them.
    rows
        Each table's rows with their gaps, shape (p, n), or an ordered draw from a long table.
    sizes
        How many independent rows each column is worth.
    drift
        The standard deviation by which a column may move between recordings, with no change of mechanism.
    yardstick
        The unit of a departure: an upper bound on the baseline's standard deviation, widened by the drift.
    """

    def __init__(self, samples: Samples) -> None:
        assert samples.recorded is not None
        self._recorded, self._transform = (
            samples.recorded,
            TRANSFORMS.get(samples.options.get("transform", "")),
        )
        self.names = _ranked_names(samples)
        lengths, fewest = [table.n for table in self._recorded.tables], GUIDED.prepare.fewest_rows
        self.order = (1, 0) if lengths[0] < min(fewest, lengths[1]) else (0, 1)
        self.is_short = min(lengths) < fewest
        self.is_serial = samples.options.get("lags") != 0 and (
            self.is_short
            or samples.clock is not None
            or any(own.steps is not None for own in samples.environments)
        )
        self.rows = [self.cells(side, range(len(self.names)), _probe(lengths[side])) for side in self.order]
        self.counts = np.array([(~np.isnan(rows)).sum(axis=1) for rows in self.rows])
        self.low, self.high = (
            np.array([f.reduce(rows, axis=1) for rows in self.rows]) for f in (np.fmin, np.fmax)
        )
        self.constant = is_constant(self.low, self.high)
        means = np.array([np.nansum(rows, axis=1) for rows in self.rows]) / np.maximum(self.counts, 1)
        self.means = np.where(self.constant, self.low, means)
        self.centred = [
            _zeroed(rows - mean[:, None]) for rows, mean in zip(self.rows, self.means, strict=True)
        ]
        squares = np.array([np.einsum("pn,pn->p", rows, rows) for rows in self.centred])
        self.variances = np.where(self.constant, 0, squares / np.maximum(self.counts - 1, 1))
        self.memory = np.ones(self.means.shape)
        if self.is_serial:
            self.memory[:] = [_memory(rows) for rows in self.centred[: 2 - self.is_short]]
        else:
            self.memory /= [[samples.environments[side].worth] for side in self.order]
        self.sizes = np.maximum(self.counts / self.memory, 1)
        self.drift = self._drift()
        degrees = np.maximum(self.counts[0] - 1, 1)
        upper = self.variances[0] * degrees / special.chdtri(degrees, _RANK.spread_confidence)
        self.yardstick = np.sqrt(upper + self.drift**2)
        self.yardstick[self.yardstick == 0] = np.inf

    def cells(self, side: int, columns: Sequence[int] | Indices, rows: Indices | slice) -> Floats:
        """Some cells of the first or the second table, shape (columns, rows)."""
        cells = np.array([self._recorded.column(side, self.names[k])[rows] for k in columns], dtype=float)
        if self._transform is None or not cells.size:
            return cells
        function, floor = self._transform
        return function(cells, out=cells, where=cells > floor)

    def _drift(self) -> Floats:
        """A baseline worth few rows says little of a column's range, so its level must speak for it."""
        level = np.where(
            self.constant[0] & (self.means[0] == 0),
            np.hypot(self.means[1], np.sqrt(self.variances[1])),
            abs(self.means[0]),
        )
        wandering = (self.sizes[0] / _RANK.wandering_rows) ** _RANK.wandering_power
        share = self.is_serial * _RANK.drift / (1 + wandering)
        # A constant of zero has no level of its own, and borrows that of the other table.
        held = np.where(self.means[0] == 0, _RANK.drift, _RANK.constant_spread)
        return np.asarray(level * np.where(self.constant[0], held, share))

    def departures(self, rows: Floats, moved: Indices) -> tuple[Floats, Floats]:
        """The mean distance of these rows from the baseline in the moved columns: alone, and given others.

        The source of a change is far out in both. A variable that passes it on is explained by the source. A
        cause of the source is not explained, but has not moved.
        """
        standard = _zeroed((rows - self.means[0, :, None]) / self.yardstick[:, None])
        alone = abs(standard).mean(axis=1)
        most = min(_RANK.most_causes, self.rows[0].shape[1] // _RANK.rows_per_cause)
        causes = np.argsort(-alone, kind="stable")[: most + 1]
        given = alone.copy()
        given[causes] = abs(self.residuals(standard, causes) * ~np.isnan(rows[causes])).mean(axis=1)
        return alone[moved], given[moved]

    def residuals(self, standard: Floats, columns: Indices) -> Floats:
        """Each of these columns given the rest of them, in the baseline's residual standard deviations."""
        baseline = self.centred[0][columns] / self.yardstick[columns, None]
        correlations = baseline @ baseline.T / baseline.shape[1]
        np.fill_diagonal(correlations, 1 + _RANK.ridge)
        precision = inverse(correlations)
        return np.asarray(precision @ standard[columns] / np.sqrt(np.diag(precision))[:, None])

    @cached_property
    def is_comparable(self) -> Flags:
        return np.asarray((self.counts[0] > 1) & (self.counts[1] > 0))

    def copied(self, columns: Indices, among: Indices) -> dict[int, int]:
        """The column among the others, if any, of which each of these is a copy in both tables."""
        likeness = np.ones((len(columns), len(among)))
        for rows, variances, counts in zip(self.centred, self.variances, self.counts, strict=True):
            norms = np.where(variances > 0, np.sqrt(variances * np.maximum(counts - 1, 1)), np.inf)
            likeness *= rows[columns] @ rows[among].T / np.outer(norms[columns], norms[among])
        return {int(columns[k]): int(among[j]) for k, j in np.argwhere(likeness > 1 - _RANK.copy_slack)}


def _ranked_names(samples: Samples) -> list[str]:
    """Covariates and the column of clusters are no variables."""
    assert samples.recorded is not None
    named = [*samples.adjusted, samples.cluster or ""]
    others = {*map(fold, named), *map(fold, samples.exogenous)}
    return sorted(
        name
        for name in samples.recorded.positions
        if fold(name) not in others and (name not in samples.recorded.categories or name in samples.variables)
    )


def _probe(n: int) -> Indices | slice:
    if n <= _RANK.probe_rows:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n, _RANK.probe_rows, replace=False))


def _zeroed(values: Floats) -> Floats:
    values[np.isnan(values)] = 0
    return values


def _memory(centred: Floats) -> Floats:
    """For each series, how many rows are worth one independent row: the sum of its autocorrelations."""
    n = centred.shape[1]
    covariances = np.fft.irfft(abs(np.fft.rfft(centred, 2 * n)) ** 2)[:, : max(1, n // 2)]
    correlations = covariances / np.where(covariances[:, :1] > 0, covariances[:, :1], 1)
    least = max(_RANK.least_autocorrelation, min(0.5, 2 / np.sqrt(n)))
    leading = np.logical_and.accumulate(correlations > least, axis=1)
    return np.asarray(np.maximum(1, 2 * np.sum(correlations, axis=1, where=leading) - 1))
