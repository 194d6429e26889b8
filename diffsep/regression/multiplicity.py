"""False discovery rates. scipy.stats has them too, but takes longer to import than a small search takes."""

import numpy as np
from numpy.typing import ArrayLike

from diffsep.arrays import Floats


def benjamini_hochberg(p_values: ArrayLike, tests: int) -> Floats:
    """Adjusted p-values of some of `tests` hypotheses. The others count as p = 1."""
    values = np.asarray(p_values, dtype=np.float64)
    falling = np.argsort(values)[::-1]
    adjusted = np.empty_like(values)
    adjusted[falling] = np.minimum.accumulate(values[falling] * tests / np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)
