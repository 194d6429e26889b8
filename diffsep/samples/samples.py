"""Two aligned, checked samples: what every method starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diffsep.arrays import Flags, Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.notices import Notice
from diffsep.regression.least_squares import Moments
from diffsep.samples.correction import Correction

if TYPE_CHECKING:
    from diffsep.samples.variables import Variables


@dataclass(frozen=True, eq=False)
class Environment:
    """One environment's rows, or for a `Covariance` only their summary.

    Attributes
    ----------
    rows
        Shape (n, p). As they were read, an empty cell is NaN. Every method receives them finite.
    row_ids
        Where each row came from (its id, or else its line), for notices.
    summary
        The covariance matrix, where there are no rows.
    path
        The file.
    times
        Each row's timestamp, as a number.
    steps
        For rows that depend on earlier ones, each row's place in time. Successive rows are one apart.
    groups
        The number of each row's cluster.
    covariates
        Shape (n, q): what is adjusted for, with a 0/1 column for each level of a category but one.
    gaps
        The cells of `rows` that were empty, and hold a prediction.
    plain
        The rows before the covariates, or what they share with other rows, were taken out.
    shortfall, errors
        The variables' covariance matrix is that of the rows, plus what predicted cells fail to vary, less the
        known errors of reading, such as the noise of counting.
    worth
        The share of an independent, complete and exact row's information that a row carries.
    """

    label: str
    n: int
    rows: Floats | None = None
    row_ids: NDArray[Any] | None = None
    summary: Floats | None = None
    path: str | None = None
    times: Floats | None = None
    steps: Indices | None = None
    groups: Indices | None = None
    covariates: Floats | None = None
    gaps: Flags | None = None
    plain: Floats | None = None
    shortfall: Floats | None = None
    errors: Floats | None = None
    worth: float = 1.0

    @property
    def cells(self) -> Floats:
        """The rows, where there must be some."""
        assert self.rows is not None
        return self.rows

    @property
    def unmixed(self) -> Floats:
        return self.cells if self.plain is None else self.plain

    @cached_property
    def covariance(self) -> Floats:
        if self.summary is not None:
            return self.summary
        mean = self.cells.mean(axis=0)
        total = np.zeros((len(mean), len(mean)))
        for start in range(0, self.n, _BLOCK_ROWS):  # in blocks, to spare a centred copy of every row
            block = self.cells[start : start + _BLOCK_ROWS] - mean
            total += block.T @ block
        total /= max(1, self.n - 1)
        total += 0 if self.shortfall is None else self.shortfall
        return total if self.errors is None else total - bearable(total, self.errors)

    def take(self, indices: Indices) -> Environment:
        """Only these rows."""
        parts = self._changed(_BY_ROW, lambda part: part.T[..., indices].T)
        return replace(self, n=len(indices), **parts)

    def keeping(self, columns: Indices) -> Environment:
        """Only these columns."""
        tables = self._changed(("rows", "gaps", "plain"), lambda part: part.T[columns].T)
        matrices = self._changed(("summary", *_BY_PAIR), lambda part: part[np.ix_(columns, columns)])
        return replace(self, **tables, **matrices)

    def mixed(self, rows: Floats, factor: float = 1.0) -> Environment:
        """With rows that are weighted sums of the present ones, by weights whose squares sum to `factor`."""
        matrices = self._changed(_BY_PAIR, lambda part: part * factor)
        return replace(self, rows=np.asfortranarray(rows), plain=self.unmixed, **matrices)

    def _changed(self, names: Sequence[str], change: Callable[[Any], Any]) -> dict[str, Any]:
        return {name: change(part) for name in names if (part := getattr(self, name)) is not None}


def bearable(covariance: Floats, errors: Floats) -> Floats:
    """The errors, shrunk where sampling noise would leave a direction no variance."""
    values, directions = np.linalg.eigh(covariance)
    values = np.maximum(values, 1e-12 * values[-1])
    root, unroot = directions * np.sqrt(values), directions / np.sqrt(values)
    shares, axes = np.linalg.eigh(unroot.T @ errors @ unroot)
    axes = root @ axes
    return np.asarray((axes * np.minimum(shares, GUIDED.prepare.most_error_share)) @ axes.T)


_BLOCK_ROWS = 8192
_BY_PAIR = ("shortfall", "errors")
_BY_ROW = ("rows", "row_ids", "times", "steps", "groups", "covariates", "gaps", "plain")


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
    entangled
        Variables that are exactly related to others in one environment only, so that their effects cannot be
        told apart there. They get no edge.
    binary
        Variables of two values. The effects on them are confirmed, and given, as log odds.
    adjusted, cluster, clock
        The columns that the environments' `covariates`, `groups` and `times` were read from.
    is_prepared
        Whether the guided method has chosen the scales and lags, and adjusted the rows.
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
    entangled: frozenset[str] = frozenset()
    binary: frozenset[str] = frozenset()
    adjusted: tuple[str, ...] = ()
    cluster: str | None = None
    clock: str | None = None
    is_prepared: bool = False

    @property
    def can_fit(self) -> bool:
        """Whether there are rows and columns enough to seek edges."""
        comparable = set(self.variables).difference(self.fixed, self.exogenous)
        return len(comparable) >= 2 and min(self.sizes) >= GUIDED.prepare.fewest_rows

    def having(self, environments: Iterable[Environment], *notices: Notice, **changes: Any) -> Samples:
        """These environments in the place of the present ones, and further notices."""
        first, second = environments
        return replace(self, environments=(first, second), notices=(*self.notices, *notices), **changes)

    def noting(self, *notices: Notice, **changes: Any) -> Samples:
        return self.having(self.environments, *notices, **changes) if notices or changes else self

    def without(self, names: Iterable[str], *notices: Notice) -> Samples:
        """These variables left out."""
        gone = set(names)
        if not gone:
            return self.noting(*notices)
        kept = np.flatnonzero([name not in gone for name in self.variables])
        return self.having(
            (environment.keeping(kept) for environment in self.environments),
            *notices,
            variables=tuple(self.variables[k] for k in kept),
            listed=tuple(name for name in self.listed if name not in gone),
            fixed={name: side for name, side in self.fixed.items() if name not in gone},
            categories={name: levels for name, levels in self.categories.items() if name not in gone},
            exogenous={name: source for name, source in self.exogenous.items() if name not in gone},
        )

    def named(self, marked: ArrayLike) -> tuple[str, ...]:
        """The variables whose columns are marked, in the user's order."""
        names = {self.variables[k] for k in np.flatnonzero(marked)}
        return tuple(name for name in self.listed if name in names)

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
        scale[scale == 0] = 1
        means = np.array(
            [rows.mean(axis=0) for rows in self.rows] if self.rows else np.zeros((2, len(scale)))
        )
        centre = means.mean(axis=0)
        for name, side in self.fixed.items():  # its effect is known only at the value that it was held at
            centre[self.variables.index(name)] = means[side - 1, self.variables.index(name)]
        fewest = GUIDED.prepare.fewest_rows
        sizes = np.array([max(min(e.n, fewest), e.n * e.worth) for e in self.environments], dtype=float)
        return Moments(
            covariances / np.outer(scale, scale), (means - centre) / scale, centre / scale, sizes, scale
        )
