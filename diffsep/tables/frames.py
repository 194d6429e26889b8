"""Tables that are already in memory: data frames, arrays, AnnData and covariance matrices."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from diffsep.arrays import Floats
from diffsep.errors import TableError, listing, option
from diffsep.notices import Notice
from diffsep.tables.covariance import Covariance, covariance_table
from diffsep.tables.names import fold, name_of, stacked_names
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Column, Table, default_names, require_width

# With so many columns, or so few rows, one copy of a frame costs less than a Series for each column.
_WIDE, _SHORT = 200, 5000


def table_of(source: Any, label: str, title: str, options: TableOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        return _with_index(_from_pandas(source, label, title), source.index, options)
    if isinstance(source, Covariance):
        return covariance_table(source, label, title)
    if _is_instance(source, "anndata", "AnnData"):
        return _from_anndata(source, label, title, options.get("layer"))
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
    """The columns of a frame. Numbers are NumPy arrays, with NaN where missing."""
    types = set(frame.dtypes)
    is_cheaper_whole = frame.shape[1] > _WIDE or (len(frame) <= _SHORT and len(types) == 1)
    if is_cheaper_whole and all(isinstance(t, np.dtype) and t.kind in "iuf" for t in types):
        return list(frame.to_numpy().T)
    return [_pandas_column(series) for _, series in frame.items()]


def _pandas_column(series: "pd.Series[Any]") -> Column:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM":
        return series.to_numpy()
    return series.to_numpy(float, na_value=np.nan) if series.dtype.kind in "iuf" else series.array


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
    is_stacked = isinstance(frame.columns, pd.MultiIndex)
    names = stacked_names(list(frame.columns)) if is_stacked else list(map(name_of, frame.columns))
    return Table(label, title, names, pandas_columns(frame), len(frame), ids)


def _with_index(table: Table, index: "pd.Index[Any]", options: TableOptions) -> Table:
    """A level of the index becomes a column if an option names it."""
    asked = [options.get("by"), options.get("cluster"), *(options.get("adjust") or ())]
    wanted = {fold(name) for name in asked if name} - set(map(fold, table.names))
    levels = [k for k, name in enumerate(index.names) if name is not None and fold(name_of(name)) in wanted]
    return replace(
        table,
        names=[*table.names, *(name_of(index.names[k]) for k in levels)],
        columns=[*table.columns, *(_pandas_column(pd.Series(index.get_level_values(k))) for k in levels)],
    )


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
    return Table(label, title, list(map(name_of, frame.columns)), columns, len(frame))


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


def _from_anndata(data: Any, label: str, title: str, layer: str | None) -> Table:
    """`X`, `raw` or a layer. The columns of `obs` are there for `by`, or to be asked for."""
    data = data.to_memory() if data.isbacked else data
    layers = [name for name in data.layers if name is not None]
    held = list(dict.fromkeys(["X"] * (data.X is not None) + layers + ["raw"] * (data.raw is not None)))
    chosen = layer or "X"
    if chosen not in held:
        advice = f" Choose with {option('layer')} from: {listing(held)}." if held else ""
        raise TableError(f"{title} has no matrix {chosen}.{advice}")
    holder = data.raw if chosen == "raw" and chosen not in layers else data
    table = _from_matrix(data.layers[chosen] if chosen in layers else holder.X, label, title)
    message = f"Used the matrix {chosen} of {label}."
    if others := [name for name in held if name != chosen]:
        message += f" It also holds {listing(others)}, which {option('layer')} chooses."
    names = list(map(name_of, holder.var_names))
    obs = _from_pandas(data.obs.drop(columns=names, errors="ignore"), label, title)
    return replace(
        table,
        names=[*names, *obs.names],
        columns=[*table.columns, *obs.columns],
        ids=obs.ids,
        annotations=frozenset(obs.names),
        positional=False,
        notices=(Notice("layer", message),) if layer or others else (),
    )
