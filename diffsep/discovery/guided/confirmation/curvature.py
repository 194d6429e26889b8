"""One curve seen over two different ranges looks like a changed slope. This retest tells them apart."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.regression.least_squares import inverse, partial_out
from diffsep.regression.robust import robust_fit
from diffsep.samples.probing import standardised

_NEGLIGIBLE, _FLOOR = 1e-9, 1e-13


class _Side(NamedTuple):
    """One environment's centred columns, divided by the residual `deviation` of its straight fit."""

    response: Floats
    regressors: Floats
    powers: Floats
    gram: Floats  # of the response and the powers, after regressing them on the regressors
    slopes: Floats
    deviation: float


class Curve:
    """A flexible relation that both environments share, beside a straight one of each's own.

    Each argument is a block and its covariates. A block has the response in its first row and a regressor in
    each other, on one common scale.

    Attributes
    ----------
    is_bent
        Whether the relation is clearly not straight.
    """

    def __init__(self, first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> None:
        self._count = count = len(first[0]) - 1
        self._centre = (first[0].mean(axis=1, keepdims=True) + second[0].mean(axis=1, keepdims=True)) / 2
        covariates = np.hstack([first[1], second[1]])
        covariates = standardised(covariates.T).T if len(covariates) else covariates
        pooled = np.hstack([first[0], second[0]]) - self._centre
        self._rows = rows = pooled.shape[1]
        has_knots = GUIDED.confirm.rows_per_knot * count * len(GUIDED.confirm.knots) <= rows
        self._knots = (
            np.quantile(pooled[1:], GUIDED.confirm.knots, axis=1) if has_knots else np.empty((0, count))
        )
        terms = [self._flexible_terms(pooled[1:])]
        # A slope that differs between a covariate's levels looks changed when their shares do.
        if GUIDED.confirm.rows_per_knot * count * len(covariates) <= rows:
            terms += [pooled[1:] * covariate for covariate in covariates]
        columns = np.vstack([pooled[1:], pooled[0], *terms])
        parts = (np.split(each, [first[0].shape[1]], axis=1) for each in (columns, covariates))
        self._sides = sides = [_side(own, known, count) for own, known in zip(*parts, strict=True)]
        gram = sides[0].gram + sides[1].gram
        # A column with two or three values has no square or cube of its own, so some directions are empty.
        values, directions = np.linalg.eigh(gram[1:, 1:])
        is_real = values > _NEGLIGIBLE * sum(np.vdot(side.powers, side.powers) for side in sides)
        self._directions = directions[:, is_real] / np.sqrt(values[is_real])
        along = gram[0, 1:] @ self._directions
        self._weights = (self._directions @ along)[: len(terms[0])]
        gain, added = along @ along, len(along)
        degrees, left = rows - 2 * count - 2 - added, max(gram[0, 0] - gain, _NEGLIGIBLE)
        self.is_bent = bool(
            added
            and special.fdtrc(added, degrees, gain / added * degrees / left) <= GUIDED.confirm.curvature_level
        )

    def explained_changes(self) -> list[bool]:
        """For each regressor, whether its change fades once the curve is fitted."""
        if not self.is_bent:
            return [False] * self._count
        return _faded_changes(self._sides[0], self._sides[1], self._directions)

    def bends(self, regressors: Floats) -> Floats:
        """The curve at these regressors, less the straight line that fits it best."""
        centred = regressors - self._centre[1:]
        parts = np.array_split(centred, 1 + centred.shape[1] // self._rows, axis=1)
        curve = np.concatenate([self._weights @ self._flexible_terms(part) for part in parts])
        curve -= curve.mean()
        centred -= centred.mean(axis=1, keepdims=True)
        return np.asarray(curve - inverse(centred @ centred.T) @ (centred @ curve) @ centred)

    def _flexible_terms(self, regressors: Floats) -> Floats:
        """A cubic with a few bends in each regressor and, where the rows allow, products."""
        squares, count = regressors * regressors, self._count
        terms = [squares, squares * regressors]
        terms += [np.maximum(regressors - knot[:, None], 0) for knot in self._knots]
        # A curve in a sum of regressors, as in a saturating sensor, needs their products.
        if (
            count <= GUIDED.confirm.most_multiplied
            and GUIDED.confirm.rows_per_product * math.comb(count, 2) <= self._rows
        ):
            terms += [regressors[[a]] * regressors[b] for a, b in combinations(range(count), 2)]
        return np.vstack(terms)


def _side(columns: Floats, covariates: Floats, count: int) -> _Side:
    """`columns` holds the regressors, the response and the flexible terms."""
    columns = columns - columns.mean(axis=1, keepdims=True)
    if len(covariates):
        covariates = covariates - covariates.mean(axis=1, keepdims=True)
        columns -= np.linalg.lstsq(covariates.T, columns.T, rcond=1e-9)[0].T @ covariates
    gram = columns @ columns.T
    straight, left = partial_out(gram, range(count))
    left = left[count:, count:]
    deviation = math.sqrt(max(left[0, 0], _FLOOR * gram[count, count], _FLOOR**2) / columns.shape[1])
    columns /= deviation
    regressors, response, powers = columns[:count], columns[count], columns[count + 1 :]
    return _Side(response, regressors, powers, left / deviation**2, straight[:, count], deviation)


def _faded_changes(first: _Side, second: _Side, directions: Floats) -> list[bool]:
    design = np.block(
        [
            [np.zeros_like(first.regressors), second.regressors],
            [first.regressors, second.regressors],
            [directions.T @ first.powers, directions.T @ second.powers],
        ]
    )
    fit, count = robust_fit(design, np.concatenate([first.response, second.response])), len(first.regressors)
    changes, errors = abs(fit.slopes[:count]), np.sqrt(fit.variances[:count])
    # Powers also widen the errors. A change that keeps its size has not been explained by them.
    is_lost = (changes < GUIDED.confirm.least_z * errors) & (
        changes < GUIDED.confirm.shrunk * abs(second.slopes - first.slopes)
    )
    pooled = np.hstack([side.regressors * side.deviation for side in (first, second)])
    own_spreads = (pooled.shape[1] * inverse(pooled @ pooled.T).diagonal()) ** -0.5
    is_slight = changes * own_spreads < GUIDED.confirm.least_effect * max(first.deviation, second.deviation)
    faded: list[bool] = (is_lost | is_slight).tolist()
    return faded
