"""Which attributes say something about a model, and which only draw it."""

import difflib
import functools

from diffsep.errors import ModelError, suggestion
from diffsep.model.grammar import Statement
from diffsep.model.parts import SETTINGS

Stated = dict[str, str | None]

_FLAGS = ("changed", "latent")
_OF_EDGES = ("changed", "only", "beta", "beta2")
_OF_NODES = ("changed", "latent", "law", *(key + end for key in ("noise", *SETTINGS) for end in ("", "2")))
_SYNONYMS = {"unobserved": "latent", "u": "latent", "l": "latent", "eps": "noise"}
# These draw a graph in dagitty or Graphviz, or pose dagitty's query.
_DISPLAY = {
    *("pos", "label", "style", "exposure", "outcome", "adjusted", "selected", "source", "target", "bb"),
    *("e", "o", "a", "s", "rankdir", "color", "fillcolor", "fontcolor", "fontname", "fontsize", "shape"),
    *("penwidth", "width", "height", "margin", "arrowhead", "dir"),
}
_NEAR = 0.72  # difflib's ratio, which one wrong letter in four passes


@functools.lru_cache(1024)
def own_name(written: str) -> str | None:
    """The attribute of ours that this is or nearly is."""
    key = _SYNONYMS.get(written, written)
    if key in _DISPLAY:
        return None
    return next(iter(difflib.get_close_matches(key.lower()[:50], {*_OF_EDGES, *_OF_NODES}, 1, _NEAR)), None)


def collect(stated: Stated, statement: Statement, ignored: dict[str, int]) -> Stated:
    """Add a statement's attributes to `stated`. Unheard-of ones go to `ignored`, with their lines."""
    is_edge = len(statement.names) == 2
    known = _OF_EDGES if is_edge else _OF_NODES
    for written, value in statement.attributes:
        key = _SYNONYMS.get(written, written)
        if key == "dir" and value != "forward":
            raise ModelError(f"a model's edges are ->, <- or <->, not one with dir={value}.")
        if key not in known:
            if own_name(key):
                owner = "an edge" if is_edge else "a node"
                raise ModelError(f"{written!r} is not an attribute of {owner}. {suggestion(key, known)}")
            if key not in _DISPLAY:
                ignored.setdefault(key, statement.line)
            continue
        if key in _FLAGS and (value or "").lower() in ("1", "true"):
            value = None
        if (key in _FLAGS) != (value is None):
            raise ModelError(f"{key} takes no value." if key in _FLAGS else f"{key} needs a value.")
        if stated.setdefault(key, value) != value:
            raise ModelError(f"{key} is given twice, as {stated[key]} and as {value}.")
    return stated
