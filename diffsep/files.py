"""Reading text files, and writing any file whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from diffsep.errors import DiffsepError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath) -> str:
    """The text of a small file, in whichever encoding it was saved."""
    import charset_normalizer

    try:
        match = charset_normalizer.from_path(
            path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
        ).best()
    except OSError as error:
        raise DiffsepError(f"Cannot read {path}: {error.strerror}.") from error
    if match is None:
        raise DiffsepError(f"{path} is not a text file. Save it as UTF-8.")
    return str(match)


def check_destination(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of `inputs`."""
    destination = Path(path)
    if destination.is_dir():
        raise DiffsepError(f"Cannot write {path}: it is a folder.")
    if not destination.parent.is_dir():
        raise DiffsepError(f"Cannot write {path}: the folder {destination.parent} does not exist.")
    if destination.exists() and any(os.path.exists(p) and destination.samefile(p) for p in inputs):  # noqa: PTH110
        raise DiffsepError(f"{path} is an input, and is not overwritten. Choose another name.")


def write_whole(path: FilePath, content: str | bytes, inputs: Iterable[FilePath] = ()) -> None:
    """Write a file under a temporary name and then rename it, so that no half-written file remains."""
    check_destination(path, inputs)
    destination = Path(path).resolve()
    partial = destination.with_name(f".diffsep-{os.urandom(6).hex()}.part")
    try:
        try:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
            partial.replace(destination)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise DiffsepError(f"Cannot write {path}: {error.strerror}.") from error
