"""The penalties of the joint BIC that explanations are compared by."""

import math

import numpy as np

from diffsep.arrays import Floats, Integers
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order import kernels
from diffsep.discovery.guided.order.kernels import Score
from diffsep.regression.least_squares import Moments


def degrees_of(moments: Moments) -> Floats:
    return np.minimum(moments.sizes, GUIDED.explain.most_rows) - 1


def parameter_penalty(moments: Moments) -> float:
    """Each parameter costs log N."""
    return math.log(degrees_of(moments).sum())


def noise_penalty(moments: Moments) -> float:
    """A changed noise costs less where most noises changed."""
    return max(GUIDED.explain.least_gain, parameter_penalty(moments) - 2 * math.log(moments.noise_odds))


def parent_penalties(moments: Moments, columns: int) -> Floats:
    """By state. A parent costs more where there are many columns to choose it from.

    Chance changes gain `dispersion` times what they should (Rao and Scott, 1981), so a change costs as many
    times more.
    """
    parameter = parameter_penalty(moments)
    parent = parameter + 2 * math.log(max(1, columns / GUIDED.explain.expected_parents))
    penalties = np.zeros(5)
    penalties[kernels.SHARED] = parent
    penalties[[kernels.FIRST, kernels.SECOND]] = moments.dispersion * (
        parent + GUIDED.explain.surprise_of_change
    )
    penalties[kernels.CHANGED] = penalties[kernels.FIRST] + parameter
    return penalties


def most_parents(moments: Moments) -> int:
    allowed = int(moments.sizes.min()) // GUIDED.explain.rows_per_parent
    return max(1, min(len(moments.scale) - 1, GUIDED.explain.most_parents, allowed))


def joint_score(moments: Moments, nodes: Integers, exogenous: int, columns: int) -> Score:
    """For these nodes in this sequence, of which so many come first, and so many are not hidden."""
    degrees, penalties = degrees_of(moments), parent_penalties(moments, columns)
    return Score(
        scatter=np.ascontiguousarray(moments.covariances[:, nodes[:, None], nodes] * degrees[:, None, None]),
        means=np.ascontiguousarray(moments.means[:, nodes]),
        degrees=degrees,
        penalties=penalties,
        factors=np.exp(penalties / degrees.sum()),
        noise_penalty=noise_penalty(moments),
        change_penalty=parameter_penalty(moments),
        exogenous=exogenous,
        most_parents=most_parents(moments),
        tolerance=1e-6 + 1e-12 * float(degrees.sum()),
        reach=GUIDED.explain.reach_in_parents * float(penalties[kernels.SHARED]),
    )
