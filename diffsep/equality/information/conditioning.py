"""One environment as seen given one set Z, in the coordinates where neighbours are least biased.

I(X;Y|Z) is unchanged by any invertible map of Z, and by any map of X or of Y that is monotone for each Z. The
estimator's bias is not: it grows when X and Y follow Z more closely than neighbours can resolve, and that may
differ between environments. So the categories of Z become strata, its numbers are decorrelated, a smooth
effect of Z on the mean and spread of X and Y is taken out, and all numbers are ranked within the strata.
"""

from functools import cached_property

import numpy as np

from diffsep.arrays import Floats, Indices
from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.equality.information.blocks import Blocks
from diffsep.equality.information.counts import count_terms, refine
from diffsep.equality.information.neighbours import FAR, Coordinates, Points, neighbour_terms
from diffsep.equality.information.smoothing import Smoother

# Two variables, each with its residuals or, for a category, its codes. A number comes first.
Residuals = dict[int, Floats | Indices]


class Conditioning:
    """Residuals and terms have their rows in the blocks' order, which is random."""

    def __init__(self, blocks: Blocks, given: tuple[int, ...]) -> None:
        self.blocks, self.strata = blocks, blocks.numbers
        self._numeric = [variable for variable in given if variable not in blocks.codes]
        for variable in given:
            if variable in blocks.codes:
                self.strata = refine(self.strata, blocks.codes[variable])
        self._smoother = Smoother(blocks, self._numeric, self.strata)

    def pair(self, x: int, y: int) -> Residuals:
        codes = self.blocks.codes
        numbers = [variable for variable in (x, y) if variable not in codes]
        residuals: Residuals = dict(zip(numbers, self._smoother.residuals(numbers), strict=True))
        return residuals | {variable: codes[variable] for variable in (x, y) if variable in codes}

    def flat_terms(self, pair: Residuals, k: int) -> Floats:
        """The terms of the pair's own information, with no conditioning."""
        if pair.keys() <= self.blocks.codes.keys():
            x, y = (self.blocks.codes[variable] for variable in pair)
            return count_terms(x, y, self.blocks.numbers).terms
        return self._terms(pair, k, self.blocks.numbers, self._no_numbers)

    def terms(self, pair: Residuals, k: int) -> Floats:
        """The terms of I(X;Y|Z)."""
        return self._terms(pair, k, self.strata, self._z)

    def shuffled_terms(self, pair: Residuals, k: int) -> Floats:
        """With Z shuffled against the pair. These estimate what `flat_terms` do, with the bias of `terms`."""
        order = _order_by(self.strata, self._z[0] if self._numeric else np.zeros(len(self.strata), np.int16))
        return self._terms(pair, k, self.strata[order], self._z.take(order, axis=1))

    def _terms(self, pair: Residuals, k: int, strata: Indices, z: Coordinates) -> Floats:
        is_category = [variable in self.blocks.codes for variable in pair]
        x, y = (
            column.astype(np.int16) if counted else self._ranked(column, variable, strata)
            for (variable, column), counted in zip(pair.items(), is_category, strict=True)
        )
        order = _order_by(strata, z[0] if len(z) else x)
        points = Points(x[order], y[order], z[:, order], strata[order], *is_category)
        terms = np.empty(len(order))
        if len(z) + is_category.count(False) == 1:
            terms[order] = _terms_on_a_line(points, k, next(iter(self.blocks.draws.values())))
        else:
            terms[order] = neighbour_terms(points, k)
        return terms

    def _ranked(self, values: Floats | Indices, variable: int, strata: Indices) -> Coordinates:
        """Sorted uniform draws, handed out by rank. Evenly spaced ranks would tie distances, which biases."""
        ranked = np.empty(len(values), np.int16)
        order = np.argsort(values + strata * (2 * (values.max() - values.min()) + 1))
        ranked[order] = _sorted_within(strata, self.blocks.draws[variable])
        return ranked

    @property
    def _no_numbers(self) -> Coordinates:
        return np.empty((0, len(self.strata)), np.int16)

    @cached_property
    def _z(self) -> Coordinates:
        if not self._numeric:
            return self._no_numbers
        scores = np.array(
            [self._smoother.centred(self.blocks.scores[variable]) for variable in self._numeric]
        )
        spreads, axes = np.linalg.eigh(scores @ scores.T / scores.shape[1])
        whitened = (axes / np.sqrt(np.abs(spreads) + NEIGHBOURS.ridge)) @ axes.T @ scores
        return np.array(
            [self._ranked(*each, self.strata) for each in zip(whitened, self._numeric, strict=True)]
        )


def _terms_on_a_line(points: Points, k: int, draws: Coordinates) -> Floats:
    """With one number only, neighbours lie too close for 16 bits to tell their distances apart.

    So its range is cut into stretches Q, each with coordinates of its own. A number in Z determines Q, which
    leaves the information as it was. If the number is X, then I(X;Y|Z) = I(Q;Y|Z) + I(X;Y|Q,Z).
    """
    sizes = np.bincount(points.strata)
    places = np.arange(len(draws)) - (np.cumsum(sizes) - sizes)[points.strata]
    stretches = places * (1 + sizes // NEIGHBOURS.rows_per_stretch)[points.strata] // sizes[points.strata]
    strata = refine(points.strata, stretches)
    line = _sorted_within(strata, draws)
    if len(points.z):
        return neighbour_terms(points._replace(z=line[None], strata=strata), k)
    between = count_terms(stretches, points.y.astype(np.intp), points.strata).terms
    return between + neighbour_terms(points._replace(x=line, strata=strata), k)


def _sorted_within(strata: Indices, draws: Coordinates) -> Coordinates:
    return (np.sort(strata * (FAR + 1) + draws) & FAR).astype(np.int16)


def _order_by(strata: Indices, lead: Coordinates) -> Indices:
    """By stratum, then `lead`, then position. Sorting packed keys is several times faster than lexsort."""
    shift = len(lead).bit_length()
    return np.sort((strata * (FAR + 1) + lead) << shift | np.arange(len(lead))) & ((1 << shift) - 1)
