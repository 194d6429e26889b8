"""Whether rows depend on the rows before them, and on which of their columns.

A table that was sorted has neighbours that look alike too. But there, the likeness is a smooth trend, or
follows from the columns that it was sorted by, as in a designed experiment. So only what remains beyond those
counts as memory.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.regression.dependence import autocorrelations
from diffsep.regression.least_squares import inverse
from diffsep.samples.clusters import within_groups
from diffsep.samples.probing import filled, probe_places, standardised
from diffsep.samples.samples import Environment

_NEGLIGIBLE = 1e-10


def in_time_order(environment: Environment) -> Environment:
    """The rows by group and then by time, with `steps` that skip at every break."""
    keys = [key for key in (environment.times, environment.groups) if key is not None]
    if not keys:
        return replace(environment, steps=np.arange(environment.n))
    order = np.lexsort(keys)
    if (np.diff(order) < 0).any():
        environment = environment.take(order)
    breaks = np.zeros(environment.n - 1, dtype=bool)
    if environment.groups is not None:
        breaks |= np.diff(environment.groups) != 0
    if environment.times is not None:
        waits = np.diff(environment.times)
        if len(usual := waits[~breaks & (waits > 0)]):
            breaks |= waits > GUIDED.prepare.break_waits * np.quantile(usual, GUIDED.prepare.usual_wait)
    return replace(environment, steps=np.concatenate([[0], np.cumsum(1 + breaks)]))


def with_a_past(environment: Environment, lags: int) -> Indices:
    """The rows that follow so many others without a break."""
    steps = environment.steps
    assert steps is not None
    return np.flatnonzero(steps[lags:] - steps[: max(0, len(steps) - lags)] == lags) + lags


class Past:
    """Some of a table's rows, each beside the `depth` rows before it.

    `at(k)` is the standardised rows k steps back.
    """

    def __init__(self, environment: Environment, depth: int) -> None:
        self._environment, self._rows = environment, environment.cells
        if environment.groups is not None:
            self._rows = within_groups(filled(self._rows), environment.groups)
        places = with_a_past(environment, depth)
        self._places = places[probe_places(len(places), GUIDED.prepare.memory_rows)]
        self.n, self.width = len(self._places), self._rows.shape[1]
        self._blocks: dict[int, Floats] = {}

    def at(self, lag: int) -> Floats:
        if lag not in self._blocks:
            self._blocks[lag] = standardised(self._rows[self._places - lag])
        return self._blocks[lag]

    def has_memory(self) -> bool:
        lags = range(GUIDED.prepare.tested_lags + 1)
        if self.n < GUIDED.prepare.fewest_rows or not _are_related([self.at(lag) for lag in lags]):
            return False
        keys = self.keys()
        return _are_related([residuals(self.at(lag), self._trend(lag, keys)) for lag in lags])

    def keys(self) -> Flags:
        """The columns that the rows were arranged by."""
        return self._sorted_columns() | self._design_columns()

    def _design_columns(self) -> Flags:
        """Settings that run in cycles, or in blocks. Many columns that hold their values are slow sensors."""
        rows = self._environment.cells[: GUIDED.prepare.memory_rows]
        n, least = len(rows), GUIDED.prepare.design_repeats
        cycles, holds = np.zeros((2, self.width), dtype=bool)
        levels = 1 + np.sum(np.diff(np.sort(rows, axis=0), axis=0) > 0, axis=0)
        few = np.flatnonzero(2 * levels <= n)
        correlations = autocorrelations(standardised(rows[:, few]).T, n // 2)[:, 1:]
        correlations *= n / (n - np.arange(1, n // 2 + 1))
        for k, own in zip(few, correlations, strict=True):
            distance = int(own.argmax()) + 1
            if min(own.max(), np.mean(rows[distance:, k] == rows[:-distance, k])) >= least:
                (cycles if own[:distance].min() < 0 else holds)[k] = True
        blocks = holds & (levels <= GUIDED.prepare.few_levels) & (holds.sum() <= GUIDED.prepare.most_blocks)
        return np.asarray(cycles | blocks)

    def _sorted_columns(self) -> Flags:
        """The columns that only rise or only fall, among rows that tie in the keys found before."""
        changes = self._rows[self._places] - self._rows[self._places - 1]
        keys, tied = np.zeros(self.width, dtype=bool), np.ones(self.n, dtype=bool)
        alike = tied.copy()
        if (covariates := self._environment.covariates) is not None:
            same = covariates[self._places] == covariates[self._places - 1]
            alike = same[:, same.mean(axis=0) >= GUIDED.prepare.design_repeats].all(axis=1)
        while tied.sum() >= GUIDED.prepare.fewest_rows:
            found = (changes[tied] > 0).any(axis=0) != (changes[tied] < 0).any(axis=0)
            keys |= found
            narrower = tied & (~(abs(changes[:, found]) > 0).any(axis=1) if found.any() else alike)
            if (narrower == tied).all():
                break
            tied = narrower
        return keys

    def _trend(self, lag: int, keys: Flags) -> Floats:
        """Regressors for all that sorting explains: the keys, the covariates, and a broken line."""
        places = self._places - lag
        scores = special.ndtri((places + 0.5) / self._environment.n)
        knots = np.linspace(-2, 2, min(GUIDED.prepare.trend_knots, self.n // GUIDED.prepare.rows_per_level))
        known = self.at(lag)[:, keys]
        parts = [scores[:, None], np.maximum(scores[:, None] - knots, 0), known, known**2]
        if (covariates := self._environment.covariates) is not None:
            parts.append(covariates[places])
        return standardised(np.hstack(parts))


def residuals(rows: Floats, regressors: Floats) -> Floats:
    """Standardised residuals of standardised columns. A column that is fully explained becomes 0."""
    left = rows - regressors @ (inverse(regressors.T @ regressors) @ (regressors.T @ rows))
    return standardised(left * (np.mean(left * left, axis=0) > _NEGLIGIBLE))


def _statistics(earlier: Floats, later: Floats) -> Floats:
    """The z statistic of each pair of columns' correlation, which a few large cells cannot carry."""
    earlier, later = earlier.astype(np.float32), later.astype(np.float32)
    spreads = np.sqrt(np.maximum((earlier * earlier).T @ (later * later), len(later)))
    return np.asarray(earlier.T @ later / spreads)


def _limit(level: float, tests: int) -> float:
    return float(-special.ndtri(level / 2 / tests))


def _are_related(blocks: Sequence[Floats]) -> bool:
    """Whether one pair of columns is related across rows, or all the columns a little to their own past."""
    now, level = blocks[0], GUIDED.prepare.memory_level
    own = np.einsum("nk,nk->n", now, blocks[1])
    if own.sum() > _limit(level, 1) * np.sqrt(own @ own):
        return True
    limit = _limit(level, now.shape[1] ** 2 * (len(blocks) - 1))
    return any(abs(_statistics(earlier, now)).max() > limit for earlier in blocks[1:])


def lagged_columns(environments: Sequence[Environment]) -> list[tuple[int, int]]:
    """The (column, lag) pairs that help to predict a row in some table, beyond those of shorter lags."""
    pasts = [Past(own, GUIDED.prepare.most_lags) for own in environments]
    pasts = [past for past in pasts if past.n >= GUIDED.prepare.fewest_rows]
    keys = np.any([past.keys() for past in pasts], axis=0)  # their past says nothing new
    chosen: list[tuple[int, int]] = []
    for lag in range(1, GUIDED.prepare.most_lags + 1):
        strengths = []
        for past in pasts:
            now, earlier = past.at(0), past.at(lag)
            if chosen and past.n < GUIDED.prepare.rows_per_lag * len(chosen):
                return chosen
            if chosen:
                known = np.column_stack([past.at(back)[:, column] for column, back in chosen])
                now, earlier = residuals(now, known), residuals(earlier, known)
            strengths.append(abs(_statistics(earlier, now)).max(axis=1) * ~keys)
        if strengths:
            width = pasts[0].width
            # Most series have a first lag, so it needs little evidence.
            limit = (
                _limit(GUIDED.prepare.first_lag_level, width)
                if lag == 1
                else _limit(GUIDED.prepare.memory_level, width**2)
            )
            chosen += [(column, lag) for column in np.flatnonzero(np.max(strengths, axis=0) > limit).tolist()]
    return chosen
