"""From the user's one or two arguments to two tables."""

import bz2
import gzip
import io
import lzma
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import pandas as pd

from diffsep.errors import DiffsepError, LimitError, OptionError, TableError, import_extra, suggestion
from diffsep.tables.delimited import read_delimited
from diffsep.tables.frames import table_of
from diffsep.tables.layout import without_totals, without_unnamed
from diffsep.tables.reshaping import split, transposed
from diffsep.tables.samples import TableOptions
from diffsep.tables.table import Table, option

if TYPE_CHECKING:
    from diffsep.tables.workbooks import Workbook

MAX_FILE_BYTES = 2_000_000_000

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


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
    """Read a source. A file's format is told by its first bytes, since many an .xls file is text."""
    if not _is_path(source):
        return table_of(source, label, title)
    try:
        path = Path(title).expanduser()
        with _UNPACK.get(path.suffix.lower(), open)(path, "rb") as stream:
            start = stream.read(8)
            for signature, (kind, read) in _BINARY.items():
                if start.startswith(signature):
                    return table_of(_read_binary(read, path, kind, title), label, title)
            data = _read_rest(start, stream, title)
    except DiffsepError:
        raise
    except FileNotFoundError:
        raise TableError(f"Cannot read {title}: there is no such file.{_similar_file(path)}") from None
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise TableError(f"Cannot read {title}: {getattr(error, 'strerror', None) or error}.") from error
    if data.startswith(_WORKBOOK):
        from diffsep.tables.workbooks import Workbook

        return Workbook(data, label, title)
    return read_delimited(data, label, title, options)


def _similar_file(path: Path) -> str:
    try:
        advice = suggestion(path.name, sorted(entry.name for entry in path.parent.iterdir()))
    except OSError:
        return ""
    return f" {advice}" if advice.startswith("Did") else ""


def _read_rest(start: bytes, stream: IO[bytes], title: str) -> bytes:
    content = io.BytesIO()
    content.write(start)
    too_large = isinstance(stream, io.BufferedReader) and os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES
    while not too_large and content.write(stream.read(1 << 20)):
        too_large = content.tell() > MAX_FILE_BYTES
    if too_large:
        raise LimitError(
            f"{title} is past the limit of {MAX_FILE_BYTES:,} bytes for text files and workbooks. "
            "Save it as Parquet."
        )
    return content.getvalue()


def _only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise TableError(f"{path} must hold one file, but holds {len(names)}. Unpack it first.")
        return archive.open(names[0])


def _read_binary(read: Callable[[Path], Any], path: Path, kind: str, title: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # about old versions of the format
            return read(path)
    except (DiffsepError, MemoryError):
        raise
    except Exception as error:  # these readers raise all kinds for a damaged file
        raise TableError(f"{title} cannot be read as {kind}: {error}") from error


def _parquet(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    return pd.read_parquet(path)


def _feather(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    return pd.read_feather(path)


def _anndata(path: Path) -> Any:
    return import_extra("anndata", "anndata").read_h5ad(path)


_UNPACK: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
_BINARY = {
    b"PAR1\x15": ("Parquet", _parquet),
    b"ARROW1\0\0": ("Feather", _feather),
    b"\x89HDF": ("AnnData (.h5ad)", _anndata),
}
