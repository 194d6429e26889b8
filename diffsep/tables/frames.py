"""Tables that are already in memory: data frames, arrays, AnnData and covariance matrices."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from diffsep.errors import TableError, require_whole
from diffsep.tables.cells import text_of
from diffsep.tables.samples import Covariance, Floats
from diffsep.tables.table import Column, Table, default_names, require_width

_ROUNDING = 1e-6  # of a correlation, in a matrix that was stored with single precision


def table_of(source: Any, label: str, title: str) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_pandas(source, label, title)
    if isinstance(source, Covariance):
        return _from_covariance(source, label, title)
    if _is_instance(source, "anndata", "AnnData"):
        return _from_anndata(source, label, title)
    if _is_sparse(source):
        return _from_matrix(source, label, title)
    if isinstance(source, Mapping | np.ndarray | list | tuple):
        try:
            if isinstance(source, Mapping) or _has_names(source):
                return _from_pandas(pd.DataFrame(source), label, title)
            return _from_matrix(source, label, title)
        except TableError:
            raise
        except (ValueError, TypeError) as error:
            raise TableError(f"{title} is not a table of rows and columns: {error}") from error
    return _from_narwhals(source, label, title)


def pandas_columns(frame: pd.DataFrame) -> list[Column]:
    """The columns of a frame, without copying. Numbers are NumPy arrays, with NaN where missing."""
    types = set(frame.dtypes)
    if frame.shape[1] > 200 and all(isinstance(t, np.dtype) and t.kind in "iuf" for t in types):
        return list(frame.to_numpy().T)  # one copy costs less than thousands of Series
    return [_pandas_column(series) for _, series in frame.items()]


def _pandas_column(series: "pd.Series[Any]") -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM":
        return series.to_numpy()
    return series.to_numpy(float, na_value=np.nan) if series.dtype.kind in "iuf" else series.array


def _name(header: object) -> str:
    return header.strip() if isinstance(header, str) else text_of(header)


def _has_names(rows: Any) -> bool:
    if isinstance(rows, np.ndarray):
        return rows.dtype.names is not None
    return len(rows) > 0 and isinstance(rows[0], Mapping)


def _is_instance(source: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _is_sparse(source: object) -> bool:
    return any(_is_instance(source, "scipy.sparse", name) for name in ("sparray", "spmatrix"))


def _from_pandas(frame: pd.DataFrame, label: str, title: str) -> Table:
    require_width(title, frame.shape[1])
    numbered = isinstance(frame.index, pd.RangeIndex) and frame.index.equals(pd.RangeIndex(len(frame)))
    ids = None if numbered else frame.index.to_numpy()
    return Table(label, title, list(map(_name, frame.columns)), pandas_columns(frame), len(frame), ids)


def _from_narwhals(source: Any, label: str, title: str) -> Table:
    import narwhals as nw

    frame: Any = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise TableError(
            f"{title} must be a path, a data frame, an array, AnnData or a Covariance, "
            f"not {type(source).__name__}."
        )
    require_width(title, frame.shape[1])
    columns: list[Column] = []
    for series in frame.iter_columns():
        if series.dtype.is_numeric():
            columns.append(series.cast(nw.Float64).to_numpy())
        else:
            cells = np.fromiter(series.to_list(), object, len(series))
            columns.append(pd.Categorical(cells) if series.dtype in (nw.Categorical, nw.Enum) else cells)
    return Table(label, title, list(map(_name, frame.columns)), columns, len(frame))


def _from_matrix(matrix: Any, label: str, title: str) -> Table:
    if isinstance(matrix, np.ma.MaskedArray):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    if not _is_sparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2:
        raise TableError(f"{title} must have rows and columns, but its shape is {matrix.shape}.")
    n, width = matrix.shape
    require_width(title, width)
    if _is_sparse(matrix):
        matrix = matrix.tocsc()
        columns: list[Column] = [partial(_dense_column, matrix, position) for position in range(width)]
    else:
        columns = list(matrix.T if matrix.dtype.kind in "iuf" else matrix.astype(object).T)
    return Table(label, title, default_names(width), columns, n, positional=True)


def _dense_column(matrix: Any, position: int) -> Floats:
    stored = slice(matrix.indptr[position], matrix.indptr[position + 1])
    return np.bincount(matrix.indices[stored], matrix.data[stored], matrix.shape[0]).astype(float, copy=False)


def _from_anndata(data: Any, label: str, title: str) -> Table:
    """The matrix `X`. The columns of `obs` are there for `by`, or to be asked for."""
    if data.X is None:
        raise TableError(f"{title} has no matrix X.")
    table = _from_matrix(data.to_memory().X if data.isbacked else data.X, label, title)
    names = list(map(_name, data.var_names))
    obs = _from_pandas(data.obs.drop(columns=names, errors="ignore"), label, title)
    return replace(
        table,
        names=[*names, *obs.names],
        columns=[*table.columns, *obs.columns],
        ids=obs.ids,
        annotations=frozenset(obs.names),
        positional=False,
    )


def _from_covariance(covariance: Covariance, label: str, title: str) -> Table:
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
    names = default_names(len(matrix)) if given is None else list(map(_name, given))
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
