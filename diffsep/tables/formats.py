"""Opening a file: xopen unpacks it, pure-magic tells its format, and that format's own library reads it."""

import functools
import io
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from pure_magic_rs import MagicDb
from xopen import xopen

from diffsep.errors import DiffsepError, LimitError, TableError, import_extra, suggestion
from diffsep.files import decode
from diffsep.tables.delimited import read_delimited
from diffsep.tables.frames import table_of
from diffsep.tables.options import TableOptions
from diffsep.tables.table import Table

if TYPE_CHECKING:
    from diffsep.tables.workbooks import Workbook

MAX_FILE_BYTES = 2_000_000_000

_SIGNATURE_BYTES, _BLOCK = 4096, 2**20
_magic = functools.cache(MagicDb)


class _Format(NamedTuple):
    """`sign` matches pure-magic's description ("data" where it knows none), and then the extension."""

    name: str
    sign: str
    read: Callable[[Any], Any]


def _arrow(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda file: import_extra("pyarrow", "parquet") and read(file)


def _unsupported(_: Any) -> None:
    raise ValueError("this format is not read. Save it as CSV or Parquet")


_FOLDER = _Format("a folder of Parquet files", "", _arrow(pd.read_parquet))
_BINARY = (
    _Format("Parquet", "Apache Parquet", _arrow(pd.read_parquet)),
    _Format("Feather", r"Apache Arrow|data \.feather", _arrow(pd.read_feather)),
    _Format(
        "AnnData (.h5ad)", "Hierarchical Data", lambda f: import_extra("anndata", "anndata").read_h5ad(f)
    ),
    _Format("Stata", r"Stata Data|data \.dta", pd.read_stata),
    _Format("SAS", r"SAS .*\.sas7bdat", functools.partial(pd.read_sas, format="sas7bdat", encoding="infer")),
    _Format("SAS transport", r".* \.xpt$", functools.partial(pd.read_sas, format="xport", encoding="cp1252")),
    _Format("SPSS", "SPSS (System|Portable)", _unsupported),
)
_WORKBOOK = re.compile("Zip archive|OLE 2|Composite Document|Microsoft|OpenDocument")


def open_file(path: Path, label: str, title: str, options: TableOptions) -> "Table | Workbook":
    """A file's format is told by its content, since many an .xls file is text."""
    if path.is_dir():
        with _reading(path, title, _FOLDER.name):
            return table_of(_FOLDER.read(path), label, title, options)
    with _reading(path, title, "a table"), _unpacked(path) as stream:
        kind = _magic().best_magic_buffer(stream.peek(_SIGNATURE_BYTES)[:_SIGNATURE_BYTES]).message
        for binary in _BINARY:
            if re.match(binary.sign, f"{kind} {path.suffix.lower()}"):
                # These readers jump about in the file, which an unpacking stream cannot do.
                file = stream if isinstance(stream, io.BufferedReader) else io.BytesIO(stream.read())
                with _reading(path, title, binary.name):
                    return table_of(binary.read(file), label, title, options)
        data = b"".join(islice(iter(lambda: stream.read(_BLOCK), b""), MAX_FILE_BYTES // _BLOCK + 1))
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(
            f"{title} is past the limit of {MAX_FILE_BYTES:,} bytes for text files and workbooks. "
            "Save it as Parquet."
        )
    if _WORKBOOK.match(kind):
        from diffsep.tables.workbooks import Workbook

        return Workbook(data, label, title)
    data = decode(data, title, options.get("encoding")).encode(errors="replace")
    return read_delimited(data, label, title, options)


@contextmanager
def _reading(path: Path, title: str, name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about old formats
            yield
    except (DiffsepError, MemoryError):
        raise
    except FileNotFoundError:
        raise TableError(f"Cannot read {title}: there is no such file.{_similar_file(path)}") from None
    except Exception as error:  # the libraries raise all kinds for a damaged file
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise TableError(f"Cannot read {title} as {name}: {cause}.") from error


@contextmanager
def _unpacked(path: Path) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        # Given no name, xopen goes by the content: many a .parquet.gz is compressed only inside.
        with path.open("rb") as named, os.fdopen(os.dup(named.fileno()), "rb") as file:
            yield xopen(file, "rb", threads=0)
        return
    # An archive may hold many files, so the table must be chosen. macOS adds a folder of its own to each.
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise TableError(f"{path} must hold one file, but holds {len(names)}. Unpack it first.")
        yield archive.open(names[0])


def _similar_file(path: Path) -> str:
    try:
        advice = suggestion(path.name, sorted(entry.name for entry in path.parent.iterdir()))
    except OSError:
        return ""
    return f" {advice}" if advice.startswith("Did") else ""
