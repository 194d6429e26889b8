"""The test that confirms a changed coefficient."""

from collections.abc import Sequence

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.curvature import explained_by_curvature
from diffsep.regression.least_squares import regress
from diffsep.regression.robust import Contrast, robust_contrasts, unevenness
from diffsep.samples.probing import probe_rows
from diffsep.samples.samples import Samples


class SlopeTests:
    """Regressions of one variable on others in both environments. Variables are given by position."""

    def __init__(self, samples: Samples) -> None:
        self._rows, self._moments = samples.rows, samples.moments

    def contrasts(self, response: int, regressors: Sequence[int]) -> list[Contrast]:
        """One for each regressor, with HC3 errors; with classical ones if there are no rows."""
        columns = [response, *regressors]
        if self._rows is not None:
            return robust_contrasts(
                (self._centred(rows.T[columns], columns) for rows in self._rows), effective_degrees
            )
        fits = regress(self._moments, [columns])
        estimates = zip(fits.slopes[:, 0].T.tolist(), fits.variances[:, 0].T.tolist(), strict=True)
        return [Contrast.of(*each, fits.degrees[:, 0].tolist()) for each in estimates]

    def residuals(self, response: int, regressors: Sequence[int], slopes: Floats) -> list[Floats]:
        """Enough to show their shape in each environment, given the slopes there. None without rows."""
        columns = [response, *regressors]
        blocks = [self._centred(probe_rows(rows, columns).T, columns) for rows in self._rows or ()]
        return [block[0] - own @ block[1:] for block, own in zip(blocks, slopes, strict=False)]

    def explained_by_curvature(self, response: int, regressors: Sequence[int]) -> list[bool]:
        if self._rows is None:
            return [False] * len(regressors)
        columns = [response, *regressors]
        scale, centre = self._moments.scale[columns, None], self._moments.centre[columns, None]
        return explained_by_curvature(*(probe_rows(rows, columns).T / scale - centre for rows in self._rows))

    def _centred(self, block: Floats, columns: list[int]) -> Floats:
        """Standardises, in place, a copy that has a row for each of these columns."""
        block -= block.mean(axis=1, keepdims=True)
        block /= self._moments.scale[columns, None]
        return block


def effective_degrees(influence: Floats) -> Floats:
    """The degrees of freedom of each row's sum of squares, which are few where a few terms decide it."""
    return GUIDED.confirm.satterthwaite / unevenness(influence)
