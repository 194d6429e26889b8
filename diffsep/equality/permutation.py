"""A permutation test of equal coefficients that holds its level when the two distributions differ.

The paper's form is one-sided and compares raw differences, so it misses half of the changes and rejects equal
slopes too often when the spreads differ. This one is two-sided, and studentised with robust errors.

Each row has a jackknife pseudo-value of its table's slope. Their mean is the slope, and their variance gives
its HC3 error. So the robust statistic compares two means, and relabelling the pseudo-values needs no new fit.
"""

import math

import numpy as np

from diffsep.equality.protocol import Comparison
from diffsep.equality.slopes import SlopeTest
from diffsep.errors import LimitError
from diffsep.regression.robust import robust_fit
from diffsep.samples.probing import probe_places
from diffsep.samples.samples import Samples

MAX_STORED_NUMBERS = 200_000_000
_FEWEST_DRAWS = 999
_HITS_AT_ALPHA = 20
# With more rows, the statistic's distribution no longer depends on their number.
_MOST_RELABELLED = 1000


class PermutationTest(SlopeTest):
    """p = (1 + hits) / (1 + draws), with enough draws to resolve `alpha`."""

    def __init__(self, samples: Samples, *, alpha: float = 0.05, seed: int = 0) -> None:
        super().__init__(samples)
        self.draws = max(_FEWEST_DRAWS, math.ceil(_HITS_AT_ALPHA / alpha) - 1)
        self._places = [probe_places(size, _MOST_RELABELLED) for size in self.sizes]
        self._counts = np.array([len(places) for places in self._places])
        total = int(self._counts.sum())
        self.seconds_per_test = 5e-10 * self.draws * total + 5e-8 * sum(self.sizes) + 1e-4
        if self.draws * total > MAX_STORED_NUMBERS:
            raise LimitError(
                f"At alpha = {alpha:g} the permutation test needs {self.draws:,} draws of {total:,} labels, "
                f"past the limit of {MAX_STORED_NUMBERS:,} stored numbers. Use the robust test."
            )
        self._columns = [
            np.ascontiguousarray(((own.cells - own.cells.mean(axis=0)) / self.moments.scale).T)
            for own in samples.environments
        ]
        self._labels = np.tile((np.arange(total) < self._counts[0]).astype(np.float32), (self.draws, 1))
        np.random.default_rng(seed).permuted(self._labels, axis=1, out=self._labels)

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        fits = [robust_fit(columns[[regressor, *given]], columns[response]) for columns in self._columns]
        first, second = (float(fit.slopes[0]) for fit in fits)
        # Each table's pseudo-values are centred, as they would be under the null.
        values = np.concatenate(
            [
                fit.influence[0, places] * n
                for fit, places, n in zip(fits, self._places, self.sizes, strict=True)
            ]
        )
        values = (values / (abs(values).max() or 1)).astype(np.float32)
        parts = [(self._labels @ each, each.sum()) for each in (values, values * values)]
        sums, squares = (np.array([part, whole - part]) for part, whole in parts)
        counts = self._counts[:, None]
        means = sums / counts
        variances = np.sum((squares / counts - means**2) / (counts - 1), axis=0)
        observed = sum(fit.variances[0] for fit in fits)
        # A degenerate draw has no statistic, and counts against rejecting.
        hits = np.count_nonzero((means[0] - means[1]) ** 2 * observed >= (first - second) ** 2 * variances)
        return self.in_user_units((1 + hits) / (1 + self.draws), first, second, response, regressor)
