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

from diffsep.discovery.result import DifferenceGraph
from diffsep.report.graph.stored import FORMAT, Document

_types = functools.cache(get_type_hints)
_FIELDS = Document.__struct_fields__[1:]


def graph_json(graph: DifferenceGraph) -> str:
    """Strict JSON. It has no infinity, so such a number is written as the text "inf" or "-inf"."""
    return json_text(graph_document(graph))


def graph_document(graph: DifferenceGraph) -> Document:
    fields = SimpleNamespace(format=FORMAT, **{name: getattr(graph, name) for name in _FIELDS})
    document: Document = converted(fields, Document)
    return document


def graph_of(document: Document) -> DifferenceGraph:
    """Raises msgspec's ValidationError if the parts of the document do not fit together."""
    _check(document)
    types = _types(DifferenceGraph)
    return DifferenceGraph(**{name: converted(getattr(document, name), types[name]) for name in _FIELDS})


def json_text(document: msgspec.Struct) -> str:
    return msgspec.json.format(msgspec.json.encode(_plain(document)), indent=2).decode()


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


def converted(value: Any, kind: Any) -> Any:
    """A result's part as its stored type, or the reverse: fields are matched by their names in Python."""
    if isinstance(kind, type) and (issubclass(kind, msgspec.Struct) or dataclasses.is_dataclass(kind)):
        return kind(**{name: converted(getattr(value, name), part) for name, part in _types(kind).items()})
    if get_origin(kind) is tuple:
        return tuple(converted(item, get_args(kind)[0]) for item in value)
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = dict(zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
