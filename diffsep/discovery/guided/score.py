"""The prices of the joint BIC that orders are compared by."""

import math

import numpy as np

from diffsep.discovery.guided import kernels
from diffsep.discovery.guided.kernels import Score
from diffsep.discovery.guided.regression import Summary

MOST_PARENTS = 64
ROWS_PER_PARENT = 4
# Past this, rounding in a covariance matrix would count as evidence.
_MOST_ROWS = 1e10
_EXPECTED_PARENTS = 4
_SURPRISE_OF_CHANGE = 2.0
_REACH_IN_PARENTS = 3


def joint_score(summary: Summary) -> Score:
    """Each parameter costs log N. A parent costs more where there are many to choose it from."""
    size = len(summary.scale)
    degrees = np.minimum(summary.sizes, _MOST_ROWS) - 1
    parameter = math.log(degrees.sum())
    parent = parameter + 2 * math.log(max(1, size / _EXPECTED_PARENTS))
    penalties = np.zeros(5)
    penalties[kernels.SHARED] = parent
    penalties[[kernels.FIRST, kernels.SECOND]] = parent + _SURPRISE_OF_CHANGE
    penalties[kernels.CHANGED] = parent + _SURPRISE_OF_CHANGE + parameter
    return Score(
        scatter=np.ascontiguousarray(summary.covariances * degrees[:, None, None]),
        means=np.ascontiguousarray(summary.means),
        degrees=degrees,
        penalties=penalties,
        factors=np.exp(penalties / degrees.sum()),
        change_penalty=parameter,
        most_parents=min(size - 1, MOST_PARENTS, int(summary.sizes.min()) // ROWS_PER_PARENT),
        tolerance=1e-6 + 1e-12 * float(degrees.sum()),
        reach=_REACH_IN_PARENTS * parent,
    )
