"""One curve seen over two different ranges looks like a changed slope. This retest tells them apart."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.equality.robust import robust_fit
from diffsep.tables.samples import Floats

_LEVEL = 0.01
# In a curved relation, a change must keep this many standard errors, and residual standard deviations.
_LEAST_Z, _LEAST_EFFECT = 3.0, 0.1
_SHRUNK = 0.75
_MOST_MULTIPLIED, _ROWS_PER_PRODUCT = 10, 50
_NEGLIGIBLE, _FLOOR = 1e-9, 1e-13


class _Side(NamedTuple):
    """One environment's centred columns, divided by the residual `deviation` of its straight fit."""

    response: Floats
    regressors: Floats
    powers: Floats
    gram: Floats  # of the response and the powers, after regressing them on the regressors
    slopes: Floats
    deviation: float


def explained_by_curvature(first: Floats, second: Floats) -> list[bool]:
    """For each regressor, whether its change fades once powers, shared by both environments, are fitted.

    Each argument has the response in its first row and a regressor in each other, on one common scale.
    """
    count, rows = len(first) - 1, first.shape[1] + second.shape[1]
    # A curve in a sum of regressors, as in a saturating sensor, needs their products as well.
    has_products = count <= _MOST_MULTIPLIED and _ROWS_PER_PRODUCT * math.comb(count, 2) <= rows
    products = list(combinations(range(count), 2)) if has_products else []
    sides = _side(first, products), _side(second, products)
    gram = sides[0].gram + sides[1].gram
    # A column with two or three values has no square or cube of its own, so some directions are empty.
    values, directions = np.linalg.eigh(gram[1:, 1:])
    is_real = values > _NEGLIGIBLE * sum(np.vdot(side.powers, side.powers) for side in sides)
    directions = directions[:, is_real] / np.sqrt(values[is_real])
    gain, added = np.sum((gram[0, 1:] @ directions) ** 2), int(is_real.sum())
    degrees, left = rows - 2 * count - 2 - added, max(gram[0, 0] - gain, _NEGLIGIBLE)
    if not added or special.fdtrc(added, degrees, gain / added * degrees / left) > _LEVEL:
        return [False] * count
    return _faded_changes(*sides, directions)


def _side(block: Floats, products: Sequence[tuple[int, int]]) -> _Side:
    count, regressors = len(block) - 1, block[1:]
    squares, crossed = regressors * regressors, [regressors[a] * regressors[b] for a, b in products]
    columns = np.vstack([regressors, block[0], squares, squares * regressors, *crossed])
    columns -= columns.mean(axis=1, keepdims=True)
    gram = columns @ columns.T
    straight = np.linalg.lstsq(gram[:count, :count], gram[:count, count:])[0]
    left = gram[count:, count:] - gram[count:, :count] @ straight
    deviation = math.sqrt(max(left[0, 0], _FLOOR * gram[count, count], _FLOOR**2) / columns.shape[1])
    columns /= deviation
    regressors, response, powers = columns[:count], columns[count], columns[count + 1 :]
    return _Side(response, regressors, powers, left / deviation**2, straight[:, 0], deviation)


def _faded_changes(first: _Side, second: _Side, directions: Floats) -> list[bool]:
    design = np.block(
        [
            [np.zeros_like(first.regressors), second.regressors],
            [first.regressors, second.regressors],
            [directions.T @ first.powers, directions.T @ second.powers],
        ]
    )
    fit, count = robust_fit(design, np.concatenate([first.response, second.response])), len(first.regressors)
    changes, errors = abs(fit.coefficients[:count]), np.sqrt(fit.covariance.diagonal()[:count])
    # Powers also widen the errors. A change that keeps its size has not been explained by them.
    is_lost = (changes < _LEAST_Z * errors) & (changes < _SHRUNK * abs(second.slopes - first.slopes))
    pooled = np.hstack([side.regressors * side.deviation for side in (first, second)])
    own_spreads = (pooled.shape[1] * np.linalg.pinv(pooled @ pooled.T).diagonal()) ** -0.5
    is_slight = changes * own_spreads < _LEAST_EFFECT * max(first.deviation, second.deviation)
    faded: list[bool] = (is_lost | is_slight).tolist()
    return faded
