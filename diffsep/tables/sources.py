"""From the user's one or two arguments to two tables."""

import functools
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import pandas as pd
from pure_magic_rs import MagicDb
from xopen import xopen

from diffsep.errors import DiffsepError, LimitError, OptionError, TableError, import_extra, option, suggestion
from diffsep.files import decode, located
from diffsep.tables.delimited import read_delimited
from diffsep.tables.frames import table_of
from diffsep.tables.layout import without_totals, without_unnamed
from diffsep.tables.options import TableOptions
from diffsep.tables.reshaping import split, transposed
from diffsep.tables.table import Table

if TYPE_CHECKING:
    from diffsep.tables.workbooks import Workbook

MAX_FILE_BYTES = 2_000_000_000

_SIGNATURE_BYTES, _BLOCK = 4096, 2**20
_formats = functools.cache(MagicDb)
# By media type: the format's name, the module that it needs with the extra that installs it, and its reader.
_BINARY: dict[str, tuple[str, str, str, Callable[[Any, IO[bytes]], Any]]] = {
    "application/vnd.apache.parquet": (
        "Parquet",
        "pyarrow",
        "parquet",
        lambda _, file: pd.read_parquet(file),
    ),
    "application/vnd.apache.arrow.file": (
        "Feather",
        "pyarrow",
        "parquet",
        lambda _, file: pd.read_feather(file),
    ),
    "application/x-hdf5": (
        "AnnData (.h5ad)",
        "anndata",
        "anndata",
        lambda module, file: module.read_h5ad(file),
    ),
}
_WORKBOOK = re.compile("Zip archive|OLE 2|Composite Document|Microsoft|OpenDocument")


def read_tables(first: Any, second: Any, options: TableOptions) -> tuple[Table, Table]:
    """Two tables, or the two groups or two sheets of one."""
    by, sheets = options.get("by"), list(options.get("sheet") or ())
    if by is not None and second is not None:
        raise OptionError(f"{option('by')} splits one table, but two were given.")
    sources = [first] if second is None else [first, second]
    wanted = 1 if by is not None else 2
    advice = (
        f"Give two tables, or one and the column that splits it, as {option('by')}. "
        "For a model, use --model (Model.load in Python)."
    )
    try:
        opened = [_open(*named, options) for named in zip(sources, *_labels(sources), strict=True)]
    except TableError as error:
        raise (TableError(f"{error} {advice}") if len(sources) < wanted else error) from None
    books = [source for source in opened if not isinstance(source, Table)]
    if len(opened) < wanted and not books:
        raise OptionError(advice)
    if sheets and not books:
        raise OptionError(f"{option('sheet')} is for workbooks, and none was given.")
    if len(opened) < wanted:
        opened, books = opened * 2, books * 2
        sheets = sheets or books[0].choose(2)
    elif len(sheets) == 1:
        sheets *= len(books)
    if sheets and len(sheets) != len(books):
        raise OptionError(f"{option('sheet')} must name {'one sheet' if len(books) == 1 else 'two sheets'}.")

    tables = []
    differ, remaining, flip = len(set(sheets)) > 1, iter(sheets), bool(options.get("transpose"))
    for source, given in zip(opened, sources * 2, strict=False):
        if not isinstance(source, Table):
            sheet = next(remaining) if sheets else source.choose(1)[0]
            source = source.table(sheet, named=differ, transposed=flip)
        table = without_unnamed(replace(source, path=os.fsdecode(given) if _is_path(given) else None))
        if not table.n:
            raise TableError(f"{table.title} has no rows.")
        tables.append(
            transposed(table) if flip else without_totals(table) if table.lines is not None else table
        )
    if by is not None:
        return split(tables[0], by, options.get("groups"))
    if tables[0].label == tables[1].label:
        tables = [replace(table, label=f"{table.label} ({k})") for k, table in enumerate(tables, 1)]
    return tables[0], tables[1]


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _labels(sources: Sequence[Any]) -> tuple[list[str], list[str]]:
    """A short name and a full one for each source. Files of one name get their folders too."""
    titles = [
        os.fsdecode(source) if _is_path(source) else f"table {k}" if len(sources) > 1 else "the table"
        for k, source in enumerate(sources, 1)
    ]
    for depth in (1, 2):
        labels = ["/".join(Path(title).parts[-depth:]) for title in titles]
        if len(set(labels)) == len(labels):
            return labels, titles
    return [Path(title).name for title in titles], titles


def _open(source: Any, label: str, title: str, options: TableOptions) -> "Table | Workbook":
    """Read a source. A file's format is told by its content, since many an .xls file is text."""
    if not _is_path(source):
        return table_of(source, label, title)
    path, name = located(source), "a table"
    try:
        with _unpacked(path) as stream, warnings.catch_warnings(action="ignore"):  # about old formats
            kind = _formats().best_magic_buffer(stream.peek(_SIGNATURE_BYTES)[:_SIGNATURE_BYTES])
            if kind.mime_type in _BINARY:
                name, module, extra, read = _BINARY[kind.mime_type]
                return table_of(read(import_extra(module, extra), stream), label, title)
            data = b"".join(islice(iter(lambda: stream.read(_BLOCK), b""), MAX_FILE_BYTES // _BLOCK + 1))
    except (DiffsepError, MemoryError):
        raise
    except FileNotFoundError:
        raise TableError(f"Cannot read {title}: there is no such file.{_similar_file(path)}") from None
    except Exception as error:  # the libraries raise all kinds for a damaged file
        raise TableError(
            f"Cannot read {title} as {name}: {getattr(error, 'strerror', None) or error}."
        ) from error
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(
            f"{title} is past the limit of {MAX_FILE_BYTES:,} bytes for text files and workbooks. "
            "Save it as Parquet."
        )
    if _WORKBOOK.match(kind.message):
        from diffsep.tables.workbooks import Workbook

        return Workbook(data, label, title)
    data = decode(data, title, options.get("encoding")).encode(errors="replace")
    return read_delimited(data, label, title, options)


def _unpacked(path: Path) -> Any:
    if path.suffix.lower() != ".zip":
        return xopen(path, "rb", threads=0)
    # An archive may hold many files, so the table must be chosen. macOS adds a folder of its own to each.
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise TableError(f"{path} must hold one file, but holds {len(names)}. Unpack it first.")
        return archive.open(names[0])


def _similar_file(path: Path) -> str:
    try:
        advice = suggestion(path.name, sorted(entry.name for entry in path.parent.iterdir()))
    except OSError:
        return ""
    return f" {advice}" if advice.startswith("Did") else ""
