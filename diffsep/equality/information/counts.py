"""I(X;Y|Z) of categories, from the counts of their cells.

A row's term is ψ(n_xyz) + ψ(n_z) - ψ(n_xz) - ψ(n_yz). With ψ in place of the logarithm,
the bias falls exponentially with the cells' expected counts, where the plug-in estimate's falls as 1/n.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.arrays import Floats, Indices
from diffsep.compiled import kernel
from diffsep.equality.information.neighbours import DIGAMMA

_LOG_FACTORIAL = special.gammaln(np.arange(len(DIGAMMA)) + 1)
_DENSE_CELLS_PER_ROW = 16


class Counted(NamedTuple):
    """Each row's term, and their mean under independence given the margins.

    `spread` is the rows times the variance of the estimate, by the jackknife. Near independence that can
    vanish, and the variance of a chi-squared law with `degrees` is what is left.
    """

    terms: Floats
    chance: float
    spread: float
    degrees: int


def refine(cells: Indices, codes: Indices) -> Indices:
    """Split cells by a category. The new cells are numbered from 0 without gaps, in order."""
    keys: Indices = cells * (codes.max() + 1) + codes
    if keys.max() > _DENSE_CELLS_PER_ROW * len(keys):
        return np.searchsorted(np.unique(keys), keys)
    numbers: Indices = np.cumsum(np.bincount(keys) > 0) - 1
    return numbers[keys]


def count_terms(x: Indices, y: Indices, strata: Indices) -> Counted:
    """The strata are the cells of Z, numbered without gaps."""
    xz, yz = refine(strata, x), refine(strata, y)
    xyz = refine(xz, y)
    in_z, in_xz, in_yz, in_xyz = map(np.bincount, (strata, xz, yz, xyz))
    margins = DIGAMMA[in_z][strata] - DIGAMMA[in_xz][xz] - DIGAMMA[in_yz][yz]
    expected = _expected_total(in_z, in_xz, in_yz, DIGAMMA, _LOG_FACTORIAL)
    terms = DIGAMMA[in_xyz][xyz] + margins
    # Leaving a row out lowers its cell's n ψ(n) by ψ(n) + 1, or by ψ(1) if the row is alone there.
    alone = (in_xyz == 1)[xyz] * 1 + (in_z == 1)[strata] - (in_xz == 1)[xz] - (in_yz == 1)[yz]
    return Counted(
        terms,
        float(expected + margins.sum()) / len(x),
        float(np.var(terms - alone)),
        max(1, len(in_xyz) + len(in_z) - len(in_xz) - len(in_yz)),
    )


@kernel
def _expected_total(
    in_z: Indices, in_xz: Indices, in_yz: Indices, digamma: Floats, log_factorial: Floats
) -> float:
    """The mean of Σ n_xyz ψ(n_xyz) when y is shuffled in each stratum, which makes n_xyz hypergeometric."""
    total, x_cell, y_start = 0.0, 0, 0
    for size in in_z:
        y_end, rows = y_start, 0
        while rows < size:
            rows += in_yz[y_end]
            y_end += 1
        while rows > 0:
            a = in_xz[x_cell]
            for b in in_yz[y_start:y_end]:
                mean = a * b / size
                reach = 7 * math.sqrt(mean) + 7
                base = log_factorial[a] + log_factorial[size - a] + log_factorial[b] + log_factorial[size - b]
                for n in range(max(1, a + b - size, int(mean - reach)), min(a, b, int(mean + reach)) + 1):
                    ways = log_factorial[n] + log_factorial[a - n] + log_factorial[b - n]
                    ways += log_factorial[size - a - b + n] + log_factorial[size]
                    total += n * digamma[n] * math.exp(base - ways)
            rows -= a
            x_cell += 1
        y_start = y_end
    return total
