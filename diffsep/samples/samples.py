"""Two aligned, checked samples: what every method starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats
from diffsep.notices import Notice
from diffsep.regression.least_squares import Moments
from diffsep.samples.correction import Correction

if TYPE_CHECKING:
    from diffsep.samples.variables import Variables


@dataclass(frozen=True, eq=False)
class Environment:
    """One environment's finite numbers: its rows, or for a `Covariance` only their summary.

    `row_ids` says where each row came from (its id, or else its line), for notices. `path` is the file.
    """

    label: str
    n: int
    rows: Floats | None = None
    row_ids: NDArray[Any] | None = None
    summary: Floats | None = None
    path: str | None = None

    @cached_property
    def covariance(self) -> Floats:
        if self.rows is None:
            assert self.summary is not None
            return self.summary
        mean = self.rows.mean(axis=0)
        total = np.zeros((len(mean), len(mean)))
        for start in range(0, self.n, _BLOCK_ROWS):  # in blocks, to spare a centred copy of every row
            block = self.rows[start : start + _BLOCK_ROWS] - mean
            total += block.T @ block
        return total / (self.n - 1)

    def take(self, indices: NDArray[np.intp]) -> Environment:
        """Only these rows."""
        assert self.rows is not None
        row_ids = None if self.row_ids is None else self.row_ids[indices]
        return replace(self, n=len(indices), rows=self.rows[indices], row_ids=row_ids)


_BLOCK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Samples:
    """Two environments on the same variables.

    Attributes
    ----------
    variables
        The names of the columns, sorted, so that no search can depend on the user's order.
    listed
        The same names in the user's order.
    categories
        The levels of each categorical variable. Its column holds their positions.
    fixed
        Variables that are constant in one environment, and which (1 or 2). No pair with one of them can be
        compared, but in the other environment they must still be adjusted for. So the constant numeric
        column is replaced by independent noise, on which conditioning changes nothing.
    options
        The table options that were given, for the result's settings.
    exogenous
        Columns that are only conditioned on, and come before all the others. A lagged copy, such as "X[t-1]",
        maps to its variable. A covariate maps to None, and gets no edge.
    transforms
        The scale, such as "log", of each variable that is not in its recorded units.
    correction
        What regressions on the rows must allow for, once the guided method has found nuisances.
    recorded
        The columns as they were read, with their gaps, before any column or row was set aside.
    """

    variables: tuple[str, ...]
    listed: tuple[str, ...]
    environments: tuple[Environment, Environment]
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fixed: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    exogenous: Mapping[str, str | None] = field(default_factory=dict)
    transforms: Mapping[str, str] = field(default_factory=dict)
    correction: Correction = field(default_factory=Correction)
    recorded: Variables | None = None

    @property
    def sizes(self) -> tuple[int, int]:
        return self.environments[0].n, self.environments[1].n

    @property
    def rows(self) -> tuple[Floats, Floats] | None:
        """Both tables, shape (n, p); None if either environment is only a summary."""
        first, second = (environment.rows for environment in self.environments)
        return None if first is None or second is None else (first, second)

    @cached_property
    def moments(self) -> Moments:
        covariances = np.stack([environment.covariance for environment in self.environments])
        scale = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2).mean(axis=0))
        means = np.array(
            [rows.mean(axis=0) for rows in self.rows] if self.rows else np.zeros((2, len(scale)))
        )
        centre = means.mean(axis=0)
        for name, side in self.fixed.items():  # its effect is known only at the value that it was held at
            centre[self.variables.index(name)] = means[side - 1, self.variables.index(name)]
        sizes = np.array(self.sizes, dtype=float)
        return Moments(
            covariances / np.outer(scale, scale), (means - centre) / scale, centre / scale, sizes, scale
        )
