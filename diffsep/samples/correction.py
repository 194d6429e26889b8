"""What is taken out of the rows so that least squares gives direct effects, despite the nuisances found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from diffsep.arrays import Floats


@dataclass(frozen=True, eq=False)
class Correction:
    """Variables are given by position, and are divided by their pooled scale.

    Attributes
    ----------
    gains
        The factor by which a column reads higher in the second table.
    offsets
        For a variable whose noise is related to others', as by a hidden cause or by sensor noise on a parent:
        the weights of all columns, shape (2, p), that predict this noise in each table. Once that prediction
        is subtracted, the variable's noise is unrelated to its parents.
    variances
        For an edge (parent, child), what estimating all this adds to the variance of its change.
    """

    gains: Mapping[int, float] = field(default_factory=dict)
    offsets: Mapping[int, Floats] = field(default_factory=dict)
    variances: Mapping[tuple[int, int], float] = field(default_factory=dict)

    def mixing(self, response: int, regressors: Sequence[int]) -> tuple[list[int], Floats]:
        """Some columns, and each table's matrix that turns them into the response and the regressors."""
        columns = [response, *regressors]
        offset = self.offsets.get(response)
        if offset is not None:
            columns += sorted(set(np.flatnonzero(offset.any(axis=0)).tolist()) - set(columns))
        matrices = np.tile(np.eye(1 + len(regressors), len(columns)), (2, 1, 1))
        if offset is not None:
            matrices[:, 0] -= offset[:, columns]
        matrices[1] /= [self.gains.get(column, 1.0) for column in columns]
        return columns, matrices
