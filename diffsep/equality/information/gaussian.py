"""Tests on Fisher's z of the partial correlation ρ, whose size fixes the information -log(1 - ρ²) / 2."""

import functools
import math

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.equality.information.independence import InformationTest
from diffsep.equality.protocol import Comparison
from diffsep.equality.slopes import largest_testable_set
from diffsep.regression.least_squares import RIDGE, partial_out
from diffsep.samples.probing import probe_rows
from diffsep.samples.samples import Samples

_LARGEST_CORRELATION = 1 - 1e-12


class GaussianTest(InformationTest):
    """Compares |z|, or z itself if `signed`.

    | |z1| - |z2| | is at most |z1 - z2| for either choice of signs, so the test also holds near zero, where
    |z| is far from normal. Fisher's variance is right for Gaussian rows only. Where there are rows, it is
    raised to the variance that their fourth moments imply.
    """

    def __init__(self, samples: Samples, *, signed: bool = False) -> None:
        self.variables, self.largest_set = samples.variables, largest_testable_set(samples)
        self.measure = "correlation" if signed else "information"
        self._signed, self._moments = signed, samples.moments
        self._columns = [
            np.ascontiguousarray(
                ((probe_rows(rows, range(rows.shape[1])) - rows.mean(axis=0)) / self._moments.scale).T
            )
            for rows in samples.rows or ()
        ]
        self.seconds_per_test = 5e-5 + 1e-8 * sum(columns.shape[1] for columns in self._columns)
        # A scan asks every pair about one set in turn.
        self._slopes = functools.lru_cache(1)(functools.partial(partial_out, self._moments.covariances))

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        correlations, variances = self._estimate(response, regressor, given)
        first, second = np.arctanh(correlations if self._signed else np.abs(correlations))
        p_value = math.erfc(abs(first - second) / math.sqrt(2 * variances.sum()))
        values = correlations if self._signed else -np.log1p(-(correlations**2)) / 2
        return Comparison(p_value, *values.tolist())

    def independence_p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        correlations, variances = self._estimate(x, y, given)
        return float(special.chdtrc(2, np.sum(np.arctanh(correlations) ** 2 / variances)))

    def _estimate(self, x: int, y: int, given: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Both partial correlations, and the variances of their z."""
        slopes, residual = self._slopes(given)
        pair = sorted((x, y))
        spreads = np.sqrt(np.maximum(residual[:, pair, pair], RIDGE))
        correlations = residual[:, pair[0], pair[1]] / (spreads[:, 0] * spreads[:, 1])
        correlations = np.minimum(np.maximum(correlations, -_LARGEST_CORRELATION), _LARGEST_CORRELATION)
        inflation = np.ones(2)
        for env, columns in enumerate(self._columns):
            u, v = (columns[pair] - slopes[env][:, pair].T @ columns[list(given)]) / spreads[env, :, None]
            rho = correlations[env]
            products, squares = u * v, u * u + v * v
            # A far row pulls the correlation towards itself, which hides its influence, as in HC3.
            leverage = (squares - 2 * rho * products) / ((1 - rho**2) * self._moments.sizes[env])
            influence = (products - rho / 2 * squares) / np.maximum(1 - leverage, 0.1)
            inflation[env] = max(1, influence @ influence / len(u) / (1 - rho**2) ** 2)
        return correlations, inflation / (self._moments.sizes - len(given) - 3)
