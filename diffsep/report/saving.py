"""Writing a result in the format that a file's extension names. Each format imports only what it needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from diffsep.files import FilePath, check_destination, write_whole
from diffsep.report.picture import PICTURE_FORMATS, file_format, require_plot_extra

if TYPE_CHECKING:
    from diffsep.claims.result import Trial
    from diffsep.diagnosis.audit import Audit
    from diffsep.diagnosis.explanation import Explanation
    from diffsep.discovery.result import DifferenceGraph

_SYNTAXES = ("csv", "dot", "graphml", "dagitty", "tetrad")
GRAPH_FORMATS = ("json", *_SYNTAXES, *PICTURE_FORMATS, "html")
EXPLANATION_FORMATS = ("json", "txt", *PICTURE_FORMATS, "html")
CLAIMS_FORMATS = ("json", "txt", "html")


def check_graph_destination(path: FilePath, inputs: Iterable[FilePath] = ()) -> str:
    """Refuse, before any work, what `save_graph` would refuse after it. Returns the format."""
    return _check(path, inputs, GRAPH_FORMATS)


def check_explanation_destination(path: FilePath, inputs: Iterable[FilePath] = ()) -> str:
    """The same for `save_explanation`."""
    return _check(path, inputs, EXPLANATION_FORMATS)


def check_claims_destination(path: FilePath, inputs: Iterable[FilePath] = ()) -> str:
    """The same for `save_claims`."""
    return _check(path, inputs, CLAIMS_FORMATS)


def save_graph(graph: DifferenceGraph, path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Write a difference graph, but never over one of `inputs` or over a table that it came from."""
    kind = check_graph_destination(path, [*inputs, *graph.inputs])
    content: str | bytes
    if kind == "json":
        content = graph.to_json() + "\n"
    elif kind in _SYNTAXES:
        content = graph.to_text(kind)
        if kind == "csv" and not content.isascii():
            content = content.encode("utf-8-sig")  # Excel misreads UTF-8 that has no byte-order mark
    elif kind == "html":
        from diffsep.report.graph_page import graph_page

        content = graph_page(graph)
    else:
        content = graph.plot().render(kind)
    write_whole(path, content)


def save_explanation(result: Explanation | Audit, path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Write the outcome of `explain` or of `audit`."""
    kind = check_explanation_destination(path, inputs)
    if kind == "html":
        from diffsep.report.explanation_page import explanation_page

        write_whole(path, explanation_page(result))
    else:
        write_whole(path, result.plot().render(kind) if kind in PICTURE_FORMATS else _text(result, kind))


def save_claims(result: Trial, path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Write the outcome of `check`."""
    kind = check_claims_destination(path, inputs)
    if kind == "html":
        from diffsep.report.claims_page import claims_page

        write_whole(path, claims_page(result))
    else:
        write_whole(path, _text(result, kind))


def _text(result: Explanation | Audit | Trial, kind: str) -> str:
    return (result.to_json() if kind == "json" else str(result)).rstrip("\n") + "\n"


def _check(path: FilePath, inputs: Iterable[FilePath], formats: Collection[str]) -> str:
    check_destination(path, inputs)
    kind = file_format(path, formats)
    if kind in (*PICTURE_FORMATS, "html"):
        require_plot_extra()
    return kind
