"""A difference graph as JSON, and back. Stored results must open in every later release."""

import dataclasses
import functools
import math
import os
from collections import Counter
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, get_args, get_origin, get_type_hints

import msgspec

from diffsep.discovery.result import (
    DifferenceGraph,
)
from diffsep.errors import DiffsepError
from diffsep.files import FilePath, read_text
from diffsep.report.graph.stored import FORMAT, Document

_types = functools.cache(get_type_hints)
_FIELDS = Document.__struct_fields__[1:]


def graph_json(graph: DifferenceGraph) -> str:
    """Strict JSON. It has no infinity, so such a number is written as the text "inf" or "-inf"."""
    fields = SimpleNamespace(format=FORMAT, **{name: getattr(graph, name) for name in _FIELDS})
    document = _converted(fields, Document)
    return msgspec.json.format(msgspec.json.encode(_plain(document)), indent=2).decode()


def load(path: FilePath) -> DifferenceGraph:
    """Read a result that was saved as JSON.

    It equals the one that was saved, but has no rows, and so no edge plots.

    Parameters
    ----------
    path
        The file to read.

    Returns
    -------
    DifferenceGraph
        The result that was saved.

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
        document = msgspec.convert(content, Document, strict=False)  # not strict, to read "inf"
        _check(document)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DiffsepError(f"{path} is damaged, or is not a saved difference graph: {error}.") from error
    types = _types(DifferenceGraph)
    return DifferenceGraph(**{name: _converted(getattr(document, name), types[name]) for name in _FIELDS})


def _check(document: Document) -> None:
    if document.format != FORMAT:
        raise msgspec.ValidationError(f"there is no format {document.format}")
    for name, count in Counter(document.variables).items():
        if count > 1:
            raise msgspec.ValidationError(f"the variable {name!r} is listed twice")
    if len(document.scales) not in (0, len(document.variables)) or not all(s > 0 for s in document.scales):
        raise msgspec.ValidationError("`scales` must hold a positive number for each variable")
    named = {name for edge in document.evidence + document.curved for name in (edge.source, edge.target)}
    named |= {mechanism.variable for mechanism in document.mechanisms}
    for name in sorted(named - set(document.variables)):
        raise msgspec.ValidationError(f"{name!r} is not among its variables")


def _converted(value: Any, kind: Any) -> Any:
    """A result's part as its stored type, or the reverse: fields are matched by their names in Python."""
    if isinstance(kind, type) and (issubclass(kind, msgspec.Struct) or dataclasses.is_dataclass(kind)):
        return kind(**{name: _converted(getattr(value, name), part) for name, part in _types(kind).items()})
    if get_origin(kind) is tuple:
        return tuple(_converted(item, get_args(kind)[0]) for item in value)
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = dict(zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    value = (
        os.fspath(value)
        if isinstance(value, os.PathLike)
        else value.tolist()
        if hasattr(value, "tolist")
        else value
    )
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
