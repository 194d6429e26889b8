"""A picture that displays in notebooks and saves as SVG, PNG or PDF."""

from collections.abc import Collection
from pathlib import Path

from diffsep.errors import OptionError, import_extra
from diffsep.files import FilePath

PICTURE_FORMATS = ("svg", "png", "pdf")


def file_format(path: FilePath, formats: Collection[str]) -> str:
    """The format that a file's extension names."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in formats:
        endings = ", ".join(f".{known}" for known in formats)
        raise OptionError(f"Cannot tell what to write to {path}. End its name with one of {endings}.")
    return kind


def require_plot_extra() -> None:
    import_extra("matplotlib", "plot")
    import_extra("pygraphviz", "plot")
