"""One environment's rows, dealt into blocks of a size that both environments share.

An estimator's bias depends on the number of rows. Estimates within blocks of one size have one bias, and
their mean still uses every row.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from diffsep.arrays import Floats, Indices
from diffsep.equality.information.neighbours import FAR, Coordinates


class Blocks:
    """The rows in a seeded order. The last block is filled up from the first.

    Attributes
    ----------
    numbers
        Each row's block.
    effective_rows
        As many independent rows would give a mean of the same variance.
    codes
        The categories' codes, by variable.
    scores, values
        The other variables as normal scores with ties broken at random, and standardised.
    draws
        Uniform coordinates for each such variable to be ranked onto.
    """

    def __init__(self, rows: Floats, is_category: NDArray[np.bool_], size: int, seed: int) -> None:
        count = math.ceil(len(rows) / size)
        slots = count * size
        self.size = size
        self.numbers: Indices = np.repeat(np.arange(count), size)
        self.effective_rows = slots**2 / (len(rows) + 3 * (slots - len(rows)))
        self.codes: dict[int, Indices] = {}
        self.scores: dict[int, Floats] = {}
        self.values: dict[int, Floats] = {}
        self.draws: dict[int, Coordinates] = {}

        rng = np.random.default_rng(seed)
        order = np.resize(_sorted_order(rows)[rng.permutation(len(rows))], slots)
        for variable, column in enumerate(rows.T):
            values = column[order]
            if is_category[variable]:
                self.codes[variable] = np.unique(values, return_inverse=True)[1]
                continue
            self.scores[variable] = np.empty(slots)
            self.scores[variable][_sorted_order(values[:, None], rng.random(slots))] = _normal_quantiles(
                slots
            )
            values -= values.sum() / slots
            self.values[variable] = values / math.sqrt(values @ values / slots)
            self.draws[variable] = rng.integers(FAR, size=slots, dtype=np.int16)


@functools.lru_cache(2)
def _normal_quantiles(count: int) -> Floats:
    quantiles: Floats = special.ndtri((np.arange(count) + 0.5) / count)
    return quantiles


def _sorted_order(rows: Floats, *tiebreak: Floats) -> Indices:
    """The lexicographic order of the rows. The first column alone usually settles it, ten times faster."""
    order = np.argsort(rows[:, 0])
    first = rows[:, 0][order]
    return order if (first[1:] != first[:-1]).all() else np.lexsort((*tiebreak, *rows.T[::-1]))
