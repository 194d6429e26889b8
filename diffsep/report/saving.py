"""Writing a result in the format that a file's extension names. Each format imports only what it needs."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from diffsep.files import FilePath, check_destination, write_whole
from diffsep.report.drawing.picture import PICTURE_FORMATS, file_format, require_plot_extra

Report = Literal["graph", "explanation", "trial", "model", "witness", "identification", "survey"]
_OF_A_GRAPH = ("json", "csv", "dot", "graphml", "dagitty", "tetrad", "tex", *PICTURE_FORMATS, "html")
FORMATS: dict[Report, tuple[str, ...]] = {
    "graph": _OF_A_GRAPH,
    "explanation": ("json", "txt", "tex", *PICTURE_FORMATS, "html"),
    "trial": ("json", "txt", "tex", "html"),
    "model": ("txt", "dagitty", "tex", *PICTURE_FORMATS),
    "witness": ("tex", *PICTURE_FORMATS),
    "survey": ("json", "csv", *PICTURE_FORMATS, "html"),
    "identification": ("txt", *_OF_A_GRAPH),
}


def check_output(report: Report, path: FilePath, inputs: Iterable[FilePath] = ()) -> str:
    """Refuse, before any work, what `save` would refuse after it. Returns the format."""
    check_destination(path, inputs)
    kind = file_format(path, FORMATS[report])
    if kind in (*PICTURE_FORMATS, "html", "tex"):
        require_plot_extra()
    return kind


def save(report: Report, result: Any, path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Write a result, but never over one of `inputs`. A name that ends in mechanisms.csv gets the ranking."""
    kind = check_output(report, path, inputs)
    if kind in PICTURE_FORMATS:
        content = result.plot().render(kind)
    elif kind == "html":
        content = importlib.import_module(f"diffsep.report.{report}.page").html(result, whole=True)
    elif kind == "tex":
        content = importlib.import_module("diffsep.report.tex.documents").document(report, result)
    elif kind in ("json", "txt"):
        content = (result.to_json() if kind == "json" else str(result)).rstrip("\n") + "\n"
    elif report == "model":
        content = f"dag {{\n{result}\n}}\n"
    else:
        content = result.to_text("mechanisms" if Path(path).name.lower().endswith("mechanisms.csv") else kind)
    # Excel misreads UTF-8 that has no byte-order mark.
    write_whole(path, content.encode("utf-8-sig") if kind == "csv" and not content.isascii() else content)
