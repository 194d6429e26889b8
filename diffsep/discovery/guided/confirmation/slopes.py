"""The test that confirms a changed coefficient."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.curvature import Curve
from diffsep.regression.dependence import group_sums, serial_inflation, stretch_variances
from diffsep.regression.least_squares import regress
from diffsep.regression.logistic import logistic_fit
from diffsep.regression.robust import Contrast, RobustFit, corrected_fit, robust_fit, unevenness
from diffsep.samples.probing import probe_places
from diffsep.samples.samples import Environment, Samples


class _Block(NamedTuple):
    """One table's response and regressors as rows, in units of their pooled scale.

    `places` are the table's rows that were used, and `errors` is the covariance of the reading errors.
    """

    cells: Floats
    table: Environment
    places: Indices | slice
    errors: Floats | None

    @property
    def covariates(self) -> Floats:
        known = self.table.covariates
        return np.empty((0, self.cells.shape[1])) if known is None else known[self.places].T


class SlopeTests:
    """Regressions of one variable on others in both environments, which allow for the samples' correction.

    Variables are given by position. Each regression uses the rows in which its own variables were recorded.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples, self._moments, self._correction = samples, samples.moments, samples.correction

    def contrasts(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        """One for each regressor, with robust errors; with classical ones if there are no rows."""
        if self._samples.rows is None:
            found = self.classical(response, regressors)
        else:
            found = _contrasts(self._blocks(response, regressors), _linear_fit)
        added = (self._correction.variances.get((regressor, response), 0.0) for regressor in regressors)
        return [
            each._replace(error=math.sqrt(each.error**2 + more))
            for each, more in zip(found, added, strict=True)
        ]

    def log_odds(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        """The same for a response of two values, by logistic regression."""
        blocks = self._blocks(response, regressors, plain=True)
        for block in blocks:
            outcome = block.table.unmixed[block.places, response]
            block.cells[0] = outcome > outcome.min(initial=np.inf)
        return _contrasts(blocks, _logistic_fit)

    def residuals(self, response: int, regressors: Sequence[int], slopes: Floats) -> list[Floats]:
        """Enough to show their shape in each environment, given the slopes there. None without rows."""
        blocks = (
            _centred(block.cells) for block in self._blocks(response, regressors, probe=True, whole=False)
        )
        return [block[0] - own @ block[1:] for block, own in zip(blocks, slopes, strict=False)]

    def inflation(self, response: int, regressors: Sequence[int]) -> Floats:
        """Each table's factor for the variance of a log noise variance (row 0) and of an intercept (row 1).

        Those variances are taken to come from the moments and their effective sizes. Gaps, reading errors
        and dependence between rows can leave one regression with less than that.
        """
        factors = np.ones((2, 2))
        if all(
            own.worth == 1 and own.steps is None and own.groups is None for own in self._samples.environments
        ):
            return factors
        for side, block in enumerate(self._blocks(response, regressors)):
            cells = _centred(block.cells)
            if cells.shape[1] <= len(cells) + 1:
                factors[:, side] = self._moments.sizes[side]
                continue
            weights = np.append(1, -_linear_fit(block).slopes)
            left = weights @ cells
            terms = np.array([left**2 - np.mean(left**2), left])
            share = np.full(2, self._moments.sizes[side] / len(left))
            if block.errors is not None:
                signal = max(1 - weights @ block.errors @ weights / np.mean(left**2), 1e-3)
                share[:] = share[0] / signal**2, 1  # an intercept's variance holds these errors already
            factors[:, side] = np.maximum(1, _widening(terms, block)[0] * share)
        return factors

    def curve(self, response: int, regressors: Sequence[int], *, plain: bool = True) -> Curve | None:
        """A flexible relation that both tables share. Summaries have none, and counts have their own."""
        blocks = self._blocks(response, regressors, probe=True, plain=plain)
        if not blocks or blocks[0].errors is not None:
            return None
        return Curve(*((block.cells, block.covariates[: None if plain else 0]) for block in blocks))

    def _blocks(
        self,
        response: int,
        regressors: Sequence[int],
        *,
        probe: bool = False,
        plain: bool = False,
        whole: bool = True,
    ) -> list[_Block]:
        """With `plain`, the covariates are still in the rows. With `whole`, no row with a gap is used."""
        columns, matrices = self._correction.mixing(response, regressors)
        blocks = []
        for table, matrix in zip(
            self._samples.environments if self._samples.rows else (), matrices, strict=False
        ):
            rows = table.unmixed if plain else table.cells
            places: Indices | slice = slice(None)
            if table.gaps is not None and whole:
                places = np.flatnonzero(~table.gaps[:, [response, *regressors]].any(axis=1))
            if probe and table.n > GUIDED.prepare.probe_rows:
                places = np.arange(table.n)[places]
                places = places[probe_places(len(places), GUIDED.prepare.probe_rows)]
            cells = (
                rows.T[columns] if isinstance(places, slice) else rows.T[np.ix_(np.array(columns), places)]
            )
            matrix = matrix / self._moments.scale[columns]
            errors = (
                None if table.errors is None else matrix @ table.errors[np.ix_(columns, columns)] @ matrix.T
            )
            blocks.append(_Block(matrix @ cells, table, places, errors))
        return blocks

    def classical(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        columns, matrices = self._correction.mixing(response, regressors)
        covariances = matrices @ self._moments.covariances[:, columns][:, :, columns] @ matrices.mT
        fits = regress(self._moments._replace(covariances=covariances), [range(1 + len(regressors))])
        estimates = zip(fits.slopes[:, 0].T.tolist(), fits.variances[:, 0].T.tolist(), strict=True)
        return [
            Contrast.of(slopes, variances, fits.degrees[:, 0].tolist()) for slopes, variances in estimates
        ]


def _linear_fit(block: _Block) -> RobustFit:
    cells = _centred(block.cells)
    return (
        robust_fit(cells[1:], cells[0])
        if block.errors is None
        else corrected_fit(cells[1:], cells[0], block.errors)
    )


def _logistic_fit(block: _Block) -> RobustFit:
    count = len(block.cells) - 1
    fit = logistic_fit(_centred(np.vstack([block.cells[1:], block.covariates])), block.cells[0])
    return RobustFit(*(part[:count] for part in fit))


def _contrasts(blocks: Sequence[_Block], fit_of: Callable[[_Block], RobustFit]) -> list[Contrast]:
    sides = []
    for block in blocks:
        count, rows = len(block.cells) - 1, block.cells.shape[1]
        spare = rows - count - 1 - len(block.covariates)
        if spare < 2:  # gaps left too few rows for a test
            return [Contrast(0.0, 0.0, math.inf, 1.0)] * count
        fit = fit_of(block)
        widening, degrees = _widening(fit.influence, block)
        # The covariates' effects were fitted too, which shrank the residuals.
        widening *= (spare + len(block.covariates)) / spare
        variances, degrees = fit.variances * widening, np.minimum(degrees, spare)
        if block.table.steps is not None and block.errors is None and fit_of is _linear_fit:
            # A slope that rests on one jump, or one episode, leaves no large residual to show it.
            by_stretch = stretch_variances(block.cells, GUIDED.confirm.stretches)
            unstable = by_stretch > GUIDED.confirm.unstable * variances
            variances = np.where(unstable, by_stretch, variances)
            degrees = np.where(unstable, np.minimum(degrees, GUIDED.confirm.stretches - 1), degrees)
        sides.append((fit.slopes, variances, degrees))
    return [Contrast.of(*each) for each in np.array(sides).T.tolist()]


def _widening(influence: Floats, block: _Block) -> tuple[Floats, Floats]:
    """By how much dependence between rows multiplies the variance of each sum, and its degrees of freedom."""
    if block.table.groups is not None:
        groups = np.unique(block.table.groups[block.places], return_inverse=True)[1]
        shares = np.bincount(groups) / len(groups)
        # As in the jackknife, a group's sum is enlarged by what the fit took from it.
        sums = group_sums(influence, groups) / np.maximum(1 - shares, 1e-12)
        factors = np.sum(sums**2 * (1 - shares), axis=1) / (np.sum(influence**2, axis=1) + 1e-300)
        degrees = np.minimum(effective_degrees(sums), max(1.0, 1 / float(shares @ shares) - 1))
        return np.maximum(factors, 1), degrees
    # One far row widens the error itself, and need not also take the degrees of freedom that the rest give.
    rest = influence * (abs(influence) < abs(influence).max(axis=1, keepdims=True))
    degrees = np.maximum(effective_degrees(influence), effective_degrees(rest))
    if block.table.steps is None:
        return np.ones(len(influence)), degrees
    factors, most = serial_inflation(influence)
    return factors, np.minimum(degrees, most)


def _centred(block: Floats) -> Floats:
    block -= block.sum(axis=1, keepdims=True) / max(1, block.shape[1])  # gaps can leave no row
    return block


def effective_degrees(influence: Floats) -> Floats:
    """The degrees of freedom of each row's sum of squares, which are few where a few terms decide it."""
    return GUIDED.confirm.satterthwaite / unevenness(influence)
