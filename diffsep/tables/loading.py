"""From what the user brings to two aligned, checked samples."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from diffsep.errors import OptionError, TableError, listing, require_choice
from diffsep.tables.samples import Covariance, Environment, Notice, Samples, TableOptions


def load_samples(
    first: Any,
    second: Any = None,
    *,
    categorical: Sequence[str] | None = None,
    **options: Unpack[TableOptions],
) -> Samples:
    """Read, align and check two tables."""
    if isinstance(first, Samples):
        return first
    for key in options:
        require_choice("option", key, TableOptions.__annotations__)
    sources = [first, second]
    labels = [
        Path(s).name if isinstance(s, str | os.PathLike) else f"table {k}" for k, s in enumerate(sources, 1)
    ]
    if by := options.get("by"):
        whole = _frame(first)
        labels = list(options.get("groups") or sorted(set(whole[by].astype(str))))
        sources = [whole[whole[by].astype(str) == group].drop(columns=by) for group in labels]
    if len(sources) != 2 or sources[1] is None:
        raise OptionError("Give two tables, or one with --by and two groups.")
    frames = [_frame(source) for source in sources]
    shared = [name for name in frames[0] if name in frames[1]]
    names = [n for n in options.get("columns") or shared if n not in (options.get("exclude") or ())]
    if missing := set(names) - set(shared):
        raise TableError(f"No column {listing(sorted(missing))} in both tables.")
    text = [n for n in names if frames[0][n].dtype.kind not in "iuf"]
    constant = [n for n in names if all(f[n].nunique() == 1 for f in frames) and n not in text]
    left_out = {"constant": constant, "text": text if categorical is None else []}
    listed = [n for n in names if not any(n in group for group in left_out.values())]
    categories = {
        n: tuple(sorted({str(level) for f in frames for level in f[n].dropna()}))
        for n in listed
        if n in text or n in (categorical or ())
    }
    variables = sorted(listed)
    environments = []
    for label, source, frame in zip(labels, sources, frames, strict=True):
        if isinstance(source, Covariance):
            environments.append(
                Environment(label, source.n, summary=frame.loc[variables, variables].to_numpy())
            )
            continue
        frame = frame[variables].dropna()
        for name, levels in categories.items():
            frame[name] = pd.Categorical(frame[name].astype(str), levels).codes
        rows = np.ascontiguousarray(frame.to_numpy(float))
        environments.append(Environment(label, len(rows), rows, frame.index.to_numpy()))
    return Samples(
        tuple(variables),
        tuple(listed),
        (environments[0], environments[1]),
        categories,
        notices=tuple(
            Notice(k, f"Left out as {k}: {listing(v)}.", tuple(v)) for k, v in left_out.items() if v
        ),
        options={key: value for key, value in options.items() if value},
    )


def _frame(source: Any) -> pd.DataFrame:
    if isinstance(source, Covariance):
        frame = _frame(source.matrix)
        names = list(source.names or frame.columns)
        return pd.DataFrame(frame.to_numpy(float), names, names)
    if isinstance(source, str | os.PathLike):
        frame = pd.read_csv(source, sep=None, engine="python")
        return frame.drop(columns="Unnamed: 0", errors="ignore")
    if isinstance(source, pd.DataFrame):
        return source.rename(columns=str)
    return pd.DataFrame(np.asarray(source)).add_prefix("X")
