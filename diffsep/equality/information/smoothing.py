"""What is left of two numbers once the set Z's smooth effect on their mean and spread is taken out."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats, Indices
from diffsep.constants.neighbours import NEIGHBOURS
from diffsep.equality.information.blocks import Blocks

_TINY = 1e-300


class _Fit(NamedTuple):
    centred: Floats
    coefficients: Floats
    is_significant: NDArray[np.bool_]


class Smoother:
    """Each stratum has its own mean, and the numbers in Z have one effect across strata."""

    def __init__(self, blocks: Blocks, numeric: list[int], strata: Indices) -> None:
        self._blocks, self._numeric, self._strata = blocks, numeric, strata
        self._sizes = np.bincount(strata)
        self._fits: dict[int, _Fit] = {}

    def residuals(self, variables: list[int]) -> list[Floats]:
        """A term that any of them needs is taken out of all, so that a close linear relation stays close."""
        if not self._numeric:
            return [self._spread_singles(self.centred(self._blocks.scores[v]), v) for v in variables]
        fits = [self._fit(variable) for variable in variables]
        is_used = np.any([fit.is_significant for fit in fits], axis=0)
        residuals = [
            self._spread_singles(fit.centred - (fit.coefficients * is_used) @ self._basis, variable)
            for fit, variable in zip(fits, variables, strict=True)
        ]
        return list(self._rescaled(np.array(residuals))) if residuals else []

    def centred(self, column: Floats) -> Floats:
        if len(self._sizes) == 1:
            return column - float(column.sum()) / len(column)
        means: Floats = np.bincount(self._strata, column) / self._sizes
        return column - means[self._strata]

    def _rescaled(self, residuals: Floats) -> Floats:
        """Divided by their fitted spread, where that follows Z. A shared spread looks like dependence."""
        sizes = np.abs(residuals)
        logs = np.log(sizes + NEIGHBOURS.small_residual * sizes.mean(axis=1, keepdims=True) + _TINY)
        coefficients = logs @ self._basis.T
        is_used = (coefficients**2 > NEIGHBOURS.significant**2 * logs.var(axis=1, keepdims=True)).any(axis=0)
        rescaled: Floats = residuals * np.exp(-coefficients[:, is_used] @ self._basis[is_used])
        return rescaled

    def _spread_singles(self, residuals: Floats, variable: int) -> Floats:
        """Rows alone in their stratum would all sit at zero, and look dependent."""
        if self._sizes.min() > 1:
            return residuals
        return np.where(self._sizes[self._strata] == 1, self._blocks.scores[variable], residuals)

    @cached_property
    def _basis(self) -> Floats:
        """Orthonormal functions of each number in Z, the simplest first."""
        scores = np.array([self._blocks.scores[variable] for variable in self._numeric])
        functions = [*(self._blocks.values[variable] for variable in self._numeric), *scores, *scores**2]
        # Chebyshev polynomials of a bounded function of the score: waves that die out in the tails.
        bounded = scores / np.sqrt(2 + scores**2)
        previous, wave = np.ones_like(bounded), bounded
        for _ in range(
            min(NEIGHBOURS.most_waves, self._blocks.size // (NEIGHBOURS.rows_per_wave * len(scores)) - 3)
        ):
            functions.extend(wave)
            previous, wave = wave, 2 * bounded * wave - previous
        basis = np.array([self.centred(function) for function in functions])
        gram = basis @ basis.T + NEIGHBOURS.ridge * basis.shape[1] * np.eye(len(basis))
        orthonormal: Floats = np.linalg.inv(np.linalg.cholesky(gram)) @ basis
        return orthonormal

    @cached_property
    def _sandwich(self) -> Floats:
        """The weight of each squared residual in each coefficient's HC3 variance."""
        squares = self._basis**2
        weights: Floats = squares / np.maximum(1 - squares.sum(axis=0), NEIGHBOURS.least_freedom) ** 2
        return weights

    def _fit(self, variable: int) -> _Fit:
        """Z's effect may be additive on the scores or on the values. Keep whichever leaves less of Z."""
        if variable not in self._fits:
            scores, values = self._blocks.scores[variable], self._blocks.values[variable]
            scales = np.array([self.centred(scores), self.centred(values)])
            coefficients = scales @ self._basis.T
            squares = (scales - coefficients @ self._basis) ** 2
            noise = squares.sum(axis=1) / max(1, len(scores) - len(self._sizes) - len(self._basis))
            # Where the spread follows Z, a term that rests on the widest rows is less sure than that.
            variances = np.maximum(noise[:, None], squares @ self._sandwich.T)
            is_significant = coefficients**2 > NEIGHBOURS.significant**2 * variances
            residuals = scales - (coefficients * is_significant) @ self._basis
            # I(residual; Z) is H(residual) - H(scale), up to a term that is the same on both scales.
            with np.errstate(divide="ignore", invalid="ignore"):
                of_scores, of_values = _entropies(residuals) - _entropies(scales)
            best = int(-math.inf < of_values < of_scores + NEIGHBOURS.leaning)
            untied = scales[best] + 1e-9 * scores
            self._fits[variable] = _Fit(untied, coefficients[best], is_significant[best])
        return self._fits[variable]


def _entropies(columns: Floats) -> Floats:
    """Up to a constant, from the gaps between quantiles. Heavy ties give minus infinity."""
    places = np.arange(1, 2 * NEIGHBOURS.quantiles, 2) * columns.shape[1] // (2 * NEIGHBOURS.quantiles)
    entropies: Floats = np.log(np.diff(np.sort(columns)[:, places])).mean(axis=1)
    return entropies
