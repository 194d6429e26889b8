"""A covariance matrix that stands in for a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from diffsep.arrays import Floats
from diffsep.errors import TableError, option, require_whole
from diffsep.tables.cells import numbers_in
from diffsep.tables.names import name_of
from diffsep.tables.table import Table, default_names, stacked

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


def with_matrices(tables: Sequence[Table], sizes: Any) -> list[Table]:
    """Each table that holds a covariance or correlation matrix as that summary, of so many rows."""
    found = {k: held for k, table in enumerate(tables) if (held := _matrix_in(table, bool(sizes)))}
    if not sizes:
        for k in found:
            raise TableError(
                f"{tables[k].title} is a covariance or correlation matrix, not a table of rows. Say how many "
                "rows each matrix was computed from: --covariance 200,300, or in Python "
                "covariance=[200, 300] or ds.Covariance(matrix, n=200)."
            )
        return list(tables)
    if not found or len(sizes) > len(found):
        plain = [table.title for k, table in enumerate(tables) if k not in found]
        cause = f"There is none in {' or '.join(plain)}." if plain else "There are too many numbers."
        raise TableError(
            f"{option('covariance')} needs a square or triangular matrix for each number. {cause}"
        )
    result = list(tables)
    for (k, (matrix, names)), n in zip(found.items(), cycle(sizes)):
        table = tables[k]
        summary = covariance_table(Covariance(matrix, n, names), table.label, table.title)
        result[k] = replace(summary, path=table.path, positional=table.positional)
    return result


def _matrix_in(table: Table, is_expected: bool) -> tuple[Floats, list[str]] | None:
    """The numeric columns and their names, if they are a symmetric matrix or one triangle of it."""
    if table.summary is not None or not 2 <= table.n <= len(table.names) <= table.n + 1:
        return None
    positions = range(len(table.names) - table.n, len(table.names))
    try:
        columns = [table.column(k) if table.is_numeric(k) else numbers_in(table, k, None) for k in positions]
    except TableError:
        if is_expected:
            raise
        return None
    if any(column is None for column in columns):
        return None
    matrix, names = stacked(columns, table.n), [table.names[k] for k in positions]
    labels = table.column(0) if positions[0] else table.ids
    rows = [] if labels is None else list(map(name_of, labels))
    if len(set(rows)) == table.n and set(rows) == set(names):  # the rows may be in another order
        matrix = matrix[pd.Index(rows).get_indexer(pd.Index(names))]
    for half in (matrix, matrix.T):
        upper = half[np.triu_indices(table.n, 1)]
        if np.isnan(upper).all() or (table.n > 2 and not upper.any()):
            matrix = np.tril(half) + np.tril(half, -1).T
            break
    with np.errstate(all="ignore"):
        bound = np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
        fits = (abs(matrix - matrix.T) <= _ROUNDING * bound) & (abs(matrix) <= (1 + _ROUNDING) * bound)
    is_matrix = fits.all() and (np.diag(matrix) > 0).all() and np.ptp(matrix) > 0
    return (matrix, names) if is_expected or is_matrix else None
