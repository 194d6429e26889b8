"""A covariance matrix that stands in for a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diffsep.errors import TableError, require_whole
from diffsep.tables.names import name_of
from diffsep.tables.table import Table, default_names

_ROUNDING = 1e-6  # of a correlation, in a matrix that was stored with single precision


@dataclass(frozen=True, eq=False)
class Covariance:
    """Stands in for a table where only summaries are at hand.

    Parameters
    ----------
    matrix
        The sample covariance matrix.
    n
        The number of rows that it was computed from.
    names
        The names of its columns. By default they are those of a data frame, or else X0, X1, ...
    """

    matrix: ArrayLike
    n: int
    names: Sequence[str] | None = None


def covariance_table(covariance: Covariance, label: str, title: str) -> Table:
    what = f"The covariance matrix of {title}"
    require_whole(f"The n of {title}", covariance.n, 2)
    try:
        matrix = np.asarray(covariance.matrix).astype(float, casting="same_kind")
    except (ValueError, TypeError):
        raise TableError(f"{what} must be a square of numbers.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise TableError(f"{what} must be square, but its shape is {matrix.shape}.")
    given = getattr(covariance.matrix, "columns", None) if covariance.names is None else covariance.names
    if not isinstance(given, Iterable | None):
        raise TableError(f"{what} needs a list of names, not {given!r}.")
    names = default_names(len(matrix)) if given is None else list(map(name_of, given))
    if isinstance(given, str) or len(names) != len(matrix):
        raise TableError(f"{what} has {len(matrix)} columns, so it needs as many names.")

    def refuse(faulty: Any, complaint: str) -> None:
        if faulty.any():
            row, column = np.argwhere(faulty)[0]
            raise TableError(f"{what} {complaint}, at row {names[row]!r} and column {names[column]!r}.")

    refuse(~np.isfinite(matrix), "is not finite")
    refuse(np.diag(np.diag(matrix) < 0), "has a negative variance")
    spread = np.sqrt(np.diag(matrix))
    bound = np.outer(spread, spread)
    refuse(abs(matrix / 2 - matrix.T / 2) > _ROUNDING * bound, "is not symmetric")
    refuse(abs(matrix) > (1 + _ROUNDING) * bound, "is not positive definite: a correlation is past 1")
    matrix = matrix / 2 + matrix.T / 2
    lowest = np.linalg.eigvalsh(matrix / np.where(bound > 0, bound, 1)).min(initial=0)
    if lowest < -_ROUNDING * len(matrix) ** 0.5:
        raise TableError(f"{what} is not positive definite, so no data has it. Was it rounded?")
    columns = [np.empty(0)] * len(names)
    return Table(label, title, names, columns, int(covariance.n), summary=matrix, positional=given is None)
