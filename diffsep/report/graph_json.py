"""A difference graph as JSON, and back. Stored results must open in every later release."""

import math
import os
from collections import Counter
from typing import Any

import msgspec

from diffsep.discovery.result import (
    Conflict,
    DifferenceGraph,
    Evidence,
    Frequency,
    Mechanism,
    Separation,
    Source,
)
from diffsep.errors import DiffsepError
from diffsep.files import FilePath, read_text
from diffsep.tables.samples import Notice

FORMAT = 1


class _Document(msgspec.Struct):
    """Format 1. A field added later needs a default here, and older releases ignore it."""

    format: int
    variables: tuple[str, ...]
    edges: tuple[Evidence, ...]
    settings: dict[str, Any]
    environments: tuple[Source, Source]
    measure: str = "coefficient"
    separations: tuple[Separation, ...] = ()
    ambiguous: tuple[tuple[str, str, str], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    curved: tuple[Evidence, ...] = ()
    mechanisms: tuple[Mechanism, ...] = ()
    frequencies: tuple[Frequency, ...] = ()
    notices: tuple[Notice, ...] = ()
    scales: tuple[float, ...] = ()


_SHARED_FIELDS = [name for name in _Document.__struct_fields__ if name not in ("format", "edges")]


def graph_json(graph: DifferenceGraph) -> str:
    """Strict JSON. It has no infinity, so such a number is written as the text "inf" or "-inf"."""
    fields = {name: getattr(graph, name) for name in _SHARED_FIELDS}
    document = msgspec.to_builtins(_Document(FORMAT, edges=graph.evidence, **fields), enc_hook=_plain)
    return msgspec.json.format(msgspec.json.encode(_finite(document)), indent=2).decode()


def load(path: FilePath) -> DifferenceGraph:
    """Read a result that was saved as JSON.

    It equals the one that was saved, but has no rows, and so no edge plots.

    Raises
    ------
    DiffsepError
        If the file is damaged, is not a difference graph, or needs a later release.
    """
    try:
        content = msgspec.json.decode(read_text(path))
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise DiffsepError(
                f"{path} has format {version}, but this diffsep reads {FORMAT}. Upgrade diffsep."
            )
        document = msgspec.convert(content, _Document, strict=False)  # not strict, to read "inf"
        _check(document)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DiffsepError(f"{path} is damaged, or is not a saved difference graph: {error}.") from error
    fields = {name: getattr(document, name) for name in _SHARED_FIELDS}
    return DifferenceGraph(evidence=document.edges, **fields)


def _check(document: _Document) -> None:
    if document.format != FORMAT:
        raise msgspec.ValidationError(f"there is no format {document.format}")
    for name, count in Counter(document.variables).items():
        if count > 1:
            raise msgspec.ValidationError(f"the variable {name!r} is listed twice")
    if len(document.scales) not in (0, len(document.variables)) or not all(s > 0 for s in document.scales):
        raise msgspec.ValidationError("`scales` must hold a positive number for each variable")
    named = {name for edge in document.edges + document.curved for name in (edge.source, edge.target)}
    named |= {mechanism.variable for mechanism in document.mechanisms}
    for name in sorted(named - set(document.variables)):
        raise msgspec.ValidationError(f"{name!r} is not among its variables")


def _plain(value: Any) -> Any:
    """Paths, and NumPy's numbers and strings."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
