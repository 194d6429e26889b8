"""One environment as seen given one set Z, in the coordinates where neighbours are least biased.

I(X;Y|Z) is unchanged by any invertible map of Z, and by any map of X or of Y that is monotone for each Z. The
estimator's bias is not: it grows when X and Y follow Z more closely than neighbours can resolve, and that may
differ between environments. So the categories of Z become strata, its numbers are decorrelated, a smooth
function of them is taken out of X and of Y, and all are ranked within the strata.
"""

import math
from functools import cached_property

import numpy as np

from diffsep.equality.information.blocks import Blocks
from diffsep.equality.information.counts import Counted, count_terms, refine
from diffsep.equality.information.neighbours import FAR, Coordinates, Points, neighbour_terms
from diffsep.tables.samples import Floats

_MOST_WAVES = 12
_ROWS_PER_WAVE = 20
_SIGNIFICANT = 3.0  # a fitted term that is noise would blur the relation between X and Y
_RIDGE = 1e-7
_QUANTILES = 24


class Conditioning:
    """Every array here has its rows in order of stratum, and in random order within one."""

    def __init__(self, blocks: Blocks, given: tuple[int, ...]) -> None:
        self.blocks = blocks
        self.numeric = [variable for variable in given if variable not in blocks.codes]
        strata = blocks.numbers
        for variable in given:
            if variable in blocks.codes:
                strata = refine(strata, blocks.codes[variable])
        self._order = np.argsort(strata, kind="stable")
        self._strata = strata[self._order]
        self._sizes = np.bincount(strata)
        self._coordinates: dict[int, Coordinates] = {}

    def counted(self, x: int, y: int) -> Counted:
        """Two categories, given the strata alone."""
        return count_terms(self.blocks.codes[x][self._order], self.blocks.codes[y][self._order], self._strata)

    def flat_terms(self, x: int, y: int, k: int) -> Floats:
        """The terms for x and y, freed of Z's smooth effect, given the strata alone."""
        if x in self.blocks.codes and y in self.blocks.codes:
            return self.counted(x, y).terms
        if x in self.blocks.codes:
            x, y = y, x
        return self._terms(x, y, k, np.empty((0, len(self._strata)), np.int16), self.coordinates(x))

    def terms(self, x: int, y: int, k: int) -> Floats:
        """The terms of I(X;Y|Z)."""
        return self._terms(x, y, k, self._sorted_z, self._z[0])

    def shuffled_terms(self, x: int, y: int, k: int) -> Floats:
        """The terms with Z's numbers shuffled. They estimate what `flat_terms` do, with the bias of `terms`."""
        return self._terms(x, y, k, self._sorted_z, self._sorted_z[0])

    def coordinates(self, variable: int) -> Coordinates:
        if variable not in self._coordinates:
            self._coordinates[variable] = (
                self.blocks.codes[variable][self._order].astype(np.int16)
                if variable in self.blocks.codes
                else self._ranked(self._residuals(variable), variable)
            )
        return self._coordinates[variable]

    def _terms(self, x: int, y: int, k: int, z: Coordinates, lead: Coordinates) -> Floats:
        order = self._order_by(lead)
        xs, ys = self.coordinates(x)[order], self.coordinates(y)[order]
        points = Points(xs, ys, z, self._strata, x in self.blocks.codes, y in self.blocks.codes)
        terms = np.empty(len(order))
        terms[order] = neighbour_terms(points, k)
        return terms

    def _order_by(self, lead: Coordinates) -> np.ndarray:
        """By stratum, then `lead`, then position. Sorting packed keys is several times faster than lexsort."""
        rows = len(lead)
        shift = rows.bit_length()
        return np.sort((self._strata * (FAR + 1) + lead) << shift | np.arange(rows)) & ((1 << shift) - 1)

    def _ranked(self, values: Floats, variable: int) -> Coordinates:
        """Sorted uniform draws, handed out by rank. Evenly spaced ranks would tie distances, which biases."""
        ranked = np.empty(len(values), np.int16)
        order = np.argsort(values + self._strata * (2 * np.ptp(values) + 1))
        ranked[order] = np.sort(self._strata * (FAR + 1) + self.blocks.draws[variable]) & FAR
        return ranked

    def _centred(self, columns: Floats) -> Floats:
        """Columns in the blocks' order, shape (count, rows), less their mean in each stratum."""
        columns = columns.take(self._order, axis=1)
        means = np.add.reduceat(columns, np.cumsum(self._sizes) - self._sizes, axis=1) / self._sizes
        centred: Floats = columns - np.repeat(means, self._sizes, axis=1)
        return centred

    @cached_property
    def _z(self) -> Coordinates:
        scores = self._centred(np.array([self.blocks.scores[variable] for variable in self.numeric]))
        spreads, axes = np.linalg.eigh(scores @ scores.T / scores.shape[1])
        whitened = (axes / np.sqrt(np.abs(spreads) + _RIDGE)) @ axes.T @ scores
        return np.array([self._ranked(*pair) for pair in zip(whitened, self.numeric, strict=True)])

    @cached_property
    def _sorted_z(self) -> Coordinates:
        return self._z.take(self._order_by(self._z[0]), axis=1)

    @cached_property
    def _basis(self) -> Floats:
        """Orthonormal smooth functions of each number in Z, the simplest first."""
        scores = np.array([self.blocks.scores[variable] for variable in self.numeric])
        functions = [scores, np.array([self.blocks.values[variable] for variable in self.numeric]), scores**2]
        # Chebyshev polynomials of a bounded function of the score: waves that die out in the tails.
        bounded = scores / np.sqrt(2 + scores**2)
        previous, wave = np.ones_like(bounded), bounded
        for _ in range(min(_MOST_WAVES, self.blocks.size // (_ROWS_PER_WAVE * len(scores)) - 3)):
            functions.append(wave)
            previous, wave = wave, 2 * bounded * wave - previous
        basis = self._centred(np.concatenate(functions))
        gram = basis @ basis.T + _RIDGE * basis.shape[1] * np.eye(len(basis))
        orthonormal: Floats = np.linalg.inv(np.linalg.cholesky(gram)) @ basis
        return orthonormal

    def _residuals(self, variable: int) -> Floats:
        """Z's effect may be additive on the scores or on the values. Keep whichever tells less about Z."""
        if not self.numeric:
            return self.blocks.scores[variable][self._order]
        scales = self._centred(np.array([self.blocks.scores[variable], self.blocks.values[variable]]))
        fitted = scales @ self._basis.T
        left = np.sum(scales**2, axis=1) - np.sum(fitted**2, axis=1)
        noise = left / max(1, scales.shape[1] - len(self._sizes) - len(self._basis))
        residuals = scales - (fitted * (fitted**2 > _SIGNIFICANT**2 * noise[:, None])) @ self._basis
        # I(residual; Z) is H(residual) - H(scale), up to a term that is the same on both scales.
        with np.errstate(divide="ignore", invalid="ignore"):
            of_scores, of_values = _entropies(residuals) - _entropies(scales)
        chosen: Floats = (
            residuals[1] + 1e-9 * scales[0] if -math.inf < of_values < of_scores else residuals[0]
        )
        return chosen


def _entropies(columns: Floats) -> Floats:
    """Up to a constant, from the gaps between quantiles. Heavy ties give minus infinity."""
    places = np.arange(1, 2 * _QUANTILES, 2) * columns.shape[1] // (2 * _QUANTILES)
    entropies: Floats = np.log(np.diff(np.sort(columns)[:, places])).mean(axis=1)
    return entropies
