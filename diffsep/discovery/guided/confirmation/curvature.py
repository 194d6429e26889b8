"""One curve seen over two different ranges looks like a changed slope. This retest tells them apart."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.regression.least_squares import inverse, partial_out
from diffsep.regression.robust import robust_fit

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
    has_products = (
        count <= GUIDED.confirm.most_multiplied
        and GUIDED.confirm.rows_per_product * math.comb(count, 2) <= rows
    )
    products = list(combinations(range(count), 2)) if has_products else []
    sides = _side(first, products), _side(second, products)
    gram = sides[0].gram + sides[1].gram
    # A column with two or three values has no square or cube of its own, so some directions are empty.
    values, directions = np.linalg.eigh(gram[1:, 1:])
    is_real = values > _NEGLIGIBLE * sum(np.vdot(side.powers, side.powers) for side in sides)
    directions = directions[:, is_real] / np.sqrt(values[is_real])
    gain, added = np.sum((gram[0, 1:] @ directions) ** 2), int(is_real.sum())
    degrees, left = rows - 2 * count - 2 - added, max(gram[0, 0] - gain, _NEGLIGIBLE)
    if (
        not added
        or special.fdtrc(added, degrees, gain / added * degrees / left) > GUIDED.confirm.curvature_level
    ):
        return [False] * count
    return _faded_changes(*sides, directions)


def _side(block: Floats, products: Sequence[tuple[int, int]]) -> _Side:
    count, regressors = len(block) - 1, block[1:]
    squares, crossed = regressors * regressors, [regressors[a] * regressors[b] for a, b in products]
    columns = np.vstack([regressors, block[0], squares, squares * regressors, *crossed])
    columns -= columns.mean(axis=1, keepdims=True)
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
