"""The penalties of the joint BIC that orders are compared by."""

import math

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order import kernels
from diffsep.discovery.guided.order.kernels import Score
from diffsep.regression.least_squares import Moments


def joint_score(moments: Moments, exogenous: int = 0, columns: int | None = None) -> Score:
    """Each parameter costs log N. A parent costs more where there are many to choose it from."""
    size = len(moments.scale)
    degrees = np.minimum(moments.sizes, GUIDED.explain.most_rows) - 1
    parameter = math.log(degrees.sum())
    parent = parameter + 2 * math.log(max(1, (columns or size) / GUIDED.explain.expected_parents))
    penalties = np.zeros(5)
    penalties[kernels.SHARED] = parent
    penalties[[kernels.FIRST, kernels.SECOND]] = parent + GUIDED.explain.surprise_of_change
    penalties[kernels.CHANGED] = parent + GUIDED.explain.surprise_of_change + parameter
    return Score(
        scatter=np.ascontiguousarray(moments.covariances * degrees[:, None, None]),
        means=np.ascontiguousarray(moments.means),
        degrees=degrees,
        penalties=penalties,
        factors=np.exp(penalties / degrees.sum()),
        change_penalty=parameter,
        exogenous=exogenous,
        most_parents=min(
            size - 1, GUIDED.explain.most_parents, int(moments.sizes.min()) // GUIDED.explain.rows_per_parent
        ),
        tolerance=1e-6 + 1e-12 * float(degrees.sum()),
        reach=GUIDED.explain.reach_in_parents * parent,
    )
