"""A permutation test of equal coefficients that holds its level when the two distributions differ.

The paper's form is one-sided and compares raw differences, so it misses half of the changes and rejects
equal slopes too often when the spreads differ. This one is two-sided, studentized and centred per
environment. The labels are permuted once, and every test reuses the covariances of those draws.
"""

import functools
import math

import numpy as np

from diffsep.arrays import Floats
from diffsep.equality.protocol import Comparison
from diffsep.equality.slopes import SlopeTest, compare_slopes
from diffsep.errors import LimitError
from diffsep.progress import progress
from diffsep.regression.least_squares import residual_covariances
from diffsep.samples.samples import Samples

MAX_STORED_NUMBERS = 200_000_000
_FEWEST_DRAWS = 999
_HITS_AT_ALPHA = 20
_CELLS_PER_BATCH = 2_000_000


class PermutationTest(SlopeTest):
    """p = (1 + hits) / (1 + draws), with enough draws to resolve `alpha`."""

    def __init__(self, samples: Samples, *, alpha: float = 0.05, seed: int = 0) -> None:
        super().__init__(samples)
        self.draws = max(_FEWEST_DRAWS, math.ceil(_HITS_AT_ALPHA / alpha) - 1)
        self.seconds_per_test = 5e-7 * self.draws
        if 2 * self.draws * len(self.variables) ** 2 > MAX_STORED_NUMBERS:
            raise LimitError(
                f"At alpha = {alpha:g} the permutation test needs {self.draws:,} draws on "
                f"{len(self.variables)} variables, past the limit of {MAX_STORED_NUMBERS:,} stored numbers. "
                "Use the robust test."
            )
        assert samples.rows is not None
        pooled = np.concatenate([(rows - rows.mean(axis=0)) / self.moments.scale for rows in samples.rows])
        permuted = _permuted_covariances(pooled, self.sizes[0], self.draws, seed)
        observed = self.moments.covariances[None]
        stack = np.ascontiguousarray(np.concatenate([observed, permuted]).transpose(2, 3, 1, 0))
        # The two directions of a pair are asked in turn, and share their residuals.
        self._residuals = functools.lru_cache(1)(functools.partial(residual_covariances, stack))

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        residuals = self._residuals(*sorted((response, regressor)), given)
        slopes = compare_slopes(
            residuals if response < regressor else residuals[::-1, ::-1], self.residual_degrees(len(given))
        )
        # A degenerate draw has no statistic, and counts against rejecting.
        hits = np.count_nonzero(~(slopes.statistic[1:] < slopes.statistic[0]))
        p_value = (1 + hits) / (1 + self.draws)
        return self.in_user_units(p_value, slopes.first[0], slopes.second[0], response, regressor)


def _permuted_covariances(pooled: Floats, first_size: int, draws: int, seed: int) -> Floats:
    """Both groups' covariances under each permutation of the labels, shape (draws, 2, p, p)."""
    rng = np.random.default_rng(seed)
    total_size, variables = pooled.shape
    sizes = np.array([first_size, total_size - first_size])[:, None, None]
    total = pooled.T @ pooled
    covariances = np.empty((draws, 2, variables, variables))
    batch = max(1, _CELLS_PER_BATCH // (first_size * variables))
    with progress("Permuting labels", draws) as advance:
        for start in range(0, draws, batch):
            count = min(batch, draws - start)
            group = pooled[
                [rng.choice(total_size, first_size, replace=False, shuffle=False) for _ in range(count)]
            ]
            products, sums = group.transpose(0, 2, 1) @ group, np.ones(first_size) @ group
            # The pooled rows sum to zero, so the other group's sums differ only in sign.
            centring = (sums[:, :, None] * sums[:, None, :])[:, None] / sizes
            covariances[start : start + count] = (np.stack([products, total - products], 1) - centring) / (
                sizes - 1
            )
            advance(count)
    return covariances
