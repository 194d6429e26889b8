"""Reading text files, and writing any file whole or not at all."""

import io
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from diffsep.errors import DiffsepError

FilePath = str | os.PathLike[str]


_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def located(path: FilePath) -> Path:
    """The absolute path, which stays right if the working folder changes."""
    if not isinstance(path, str | os.PathLike):
        raise DiffsepError(f"Expected the path of a file, not {type(path).__name__}.")
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path raises on an unknown user)


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    """Text in `encoding`, or else in whichever of the usual encodings it was saved, with plain line ends."""
    import chardet

    encoding = (
        encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    )
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8").read().removeprefix("\ufeff")
    except UnicodeError:
        raise DiffsepError(
            f"{name} is not text in {encoding or 'a usual encoding'}. Save it as UTF-8."
        ) from None


def read_text(path: FilePath) -> str:
    try:
        return decode(located(path).read_bytes(), path)
    except OSError as error:
        raise DiffsepError(f"Cannot read {path}: {error.strerror}.") from error


def is_file(path: FilePath) -> bool:
    """False for text that cannot be a path at all, such as a model's notation."""
    return os.path.isfile(os.path.expanduser(path))  # noqa: PTH111, PTH113 (Path raises on long text)


def check_destination(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of `inputs`."""
    destination = located(path)
    if destination.is_dir():
        raise DiffsepError(f"Cannot write {path}: it is a folder.")
    if not destination.parent.is_dir():
        raise DiffsepError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    if destination.exists() and any(is_file(p) and destination.samefile(located(p)) for p in inputs):
        raise DiffsepError(f"{path} is an input, and is not overwritten. Choose another name.")


def write_whole(path: FilePath, content: str | bytes, inputs: Iterable[FilePath] = ()) -> None:
    """Write a file under a temporary name and then rename it, so that no half-written file remains."""
    check_destination(path, inputs)
    destination = located(path)
    partial = destination.with_name(f".diffsep-{os.urandom(6).hex()}.part")
    try:
        try:
            partial.touch(exist_ok=False)
            if destination.exists():  # before the content, which may be private
                partial.chmod(stat.S_IMODE(destination.stat().st_mode) | stat.S_IWUSR)
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
            if destination.exists():
                shutil.copymode(destination, partial)
            partial.replace(destination)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise DiffsepError(f"Cannot write {path}: {error.strerror}.") from error
