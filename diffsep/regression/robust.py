"""Regressions on the rows, with errors that hold under uneven or heavy-tailed noise."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.regression.least_squares import inverse

_TINY = 1e-300


class RobustFit(NamedTuple):
    """A least-squares fit with an intercept: its slopes, their HC3 variances, and how far each row moves
    each slope."""

    slopes: Floats
    variances: Floats
    influence: Floats


class Contrast(NamedTuple):
    """One coefficient in both environments, and the standard error of its change."""

    first: float
    second: float
    error: float
    degrees: float

    @classmethod
    def of(cls, slopes: Sequence[float], variances: Sequence[float], degrees: Sequence[float]) -> "Contrast":
        """From each environment's estimate. The degrees of freedom are Welch's."""
        total = variances[0] + variances[1] + _TINY
        shares = (variances[0] / total) ** 2 / degrees[0] + (variances[1] / total) ** 2 / degrees[1]
        return cls(slopes[0], slopes[1], math.sqrt(total), 1 / (shares + _TINY))

    @property
    def z(self) -> float:
        return (self.second - self.first) / self.error

    @property
    def p_value(self) -> float:
        return float(2 * special.stdtr(self.degrees, -abs(self.z)))


def robust_fit(regressors: Floats, response: Floats) -> RobustFit:
    """Regress a centred response, shape (n,), on centred regressors, shape (k, n)."""
    weights = inverse(regressors @ regressors.T) @ regressors
    slopes = weights @ response
    leverage = np.einsum("kn,kn->n", weights, regressors) + 1 / len(response)
    weights *= (response - slopes @ regressors) / np.maximum(1 - leverage, 1e-12)
    return RobustFit(slopes, np.einsum("kn,kn->k", weights, weights), weights)


def corrected_fit(regressors: Floats, response: Floats, errors: Floats) -> RobustFit:
    """Like `robust_fit`, given the covariance of reading `errors` in the response and regressors."""
    n = len(response)
    precision = inverse(regressors @ regressors.T - n * errors[1:, 1:])
    slopes = precision @ (regressors @ response - n * errors[1:, 0])
    terms = regressors * (response - slopes @ regressors)
    influence = precision @ (terms - terms.mean(axis=1, keepdims=True))
    return RobustFit(slopes, np.einsum("kn,kn->k", influence, influence), influence)


def robust_contrasts(blocks: Iterable[Floats]) -> list[Contrast]:
    """The HC3 test of each slope's change. A block has an environment's centred response, then regressors."""
    sides = []
    for block in blocks:
        fit = robust_fit(block[1:], block[0])
        sides.append((fit.slopes, fit.variances, np.full(len(block) - 1, block.shape[1] - len(block))))
    return [Contrast.of(*each) for each in np.array(sides).T.tolist()]


def unevenness(influence: Floats) -> Floats:
    """How far a few terms decide each row's sum of squares. Satterthwaite's degrees are 2 over this."""
    shares = influence * influence + _TINY
    shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(np.maximum(np.einsum("kn,kn->k", shares, shares) - 1 / shares.shape[1], _TINY))
