"""The test that confirms a changed coefficient."""

import math
from collections.abc import Sequence

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.curvature import explained_by_curvature
from diffsep.regression.least_squares import regress
from diffsep.regression.robust import Contrast, robust_contrasts, unevenness
from diffsep.samples.probing import probe_rows
from diffsep.samples.samples import Samples


class SlopeTests:
    """Regressions of one variable on others in both environments, which allow for the samples' correction.

    Variables are given by position.
    """

    def __init__(self, samples: Samples) -> None:
        self._rows, self._moments, self._correction = samples.rows, samples.moments, samples.correction

    def contrasts(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        """One for each regressor, with HC3 errors; with classical ones if there are no rows."""
        if self._rows is None:
            found = self._classical(response, regressors)
        else:
            blocks = self._blocks(response, regressors, probe=False)
            found = robust_contrasts(map(_centred, blocks), effective_degrees)
        added = (self._correction.variances.get((regressor, response), 0.0) for regressor in regressors)
        return [
            each._replace(error=math.sqrt(each.error**2 + more))
            for each, more in zip(found, added, strict=True)
        ]

    def residuals(self, response: int, regressors: Sequence[int], slopes: Floats) -> list[Floats]:
        """Enough to show their shape in each environment, given the slopes there. None without rows."""
        blocks = map(_centred, self._blocks(response, regressors, probe=True))
        return [block[0] - own @ block[1:] for block, own in zip(blocks, slopes, strict=False)]

    def explained_by_curvature(self, response: int, regressors: Sequence[int]) -> list[bool]:
        if self._rows is None:
            return [False] * len(regressors)
        blocks = self._blocks(response, regressors, probe=True)
        centre = (blocks[0].mean(axis=1, keepdims=True) + blocks[1].mean(axis=1, keepdims=True)) / 2
        return explained_by_curvature(*(block - centre for block in blocks))

    def _blocks(self, response: int, regressors: Sequence[int], *, probe: bool) -> list[Floats]:
        """Each table's response and regressors as rows, in units of their pooled scale."""
        columns, matrices = self._correction.mixing(response, regressors)
        return [
            (matrix / self._moments.scale[columns])
            @ (probe_rows(rows, columns).T if probe else rows.T[columns])
            for rows, matrix in zip(self._rows or (), matrices, strict=False)
        ]

    def _classical(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        columns, matrices = self._correction.mixing(response, regressors)
        covariances = matrices @ self._moments.covariances[:, columns][:, :, columns] @ matrices.mT
        fits = regress(self._moments._replace(covariances=covariances), [range(1 + len(regressors))])
        estimates = zip(fits.slopes[:, 0].T.tolist(), fits.variances[:, 0].T.tolist(), strict=True)
        return [
            Contrast.of(slopes, variances, fits.degrees[:, 0].tolist()) for slopes, variances in estimates
        ]


def _centred(block: Floats) -> Floats:
    block -= block.mean(axis=1, keepdims=True)
    return block


def effective_degrees(influence: Floats) -> Floats:
    """The degrees of freedom of each row's sum of squares, which are few where a few terms decide it."""
    return GUIDED.confirm.satterthwaite / unevenness(influence)
