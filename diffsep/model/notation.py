"""What the statements of the model notation mean."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

from diffsep.errors import ModelError, suggestion
from diffsep.model.grammar import Statement, read_statements
from diffsep.model.parts import (
    NOISE_LAWS,
    Edge,
    Kind,
    Node,
    Parts,
    check_size,
    edge_between,
    exact,
    node_with,
)

Attributes = dict[str, str | None]

_FLAGS = ("changed", "latent")
_EDGE_ATTRIBUTES = ("changed", "only", "beta", "beta2")
_NODE_ATTRIBUTES = ("changed", "latent", "noise", "noise2", "law")
_DAGITTY_SYNONYMS = {"unobserved": "latent", "u": "latent", "l": "latent", "eps": "noise"}
# These draw a dagitty graph or pose its query; they say nothing about the model.
_DAGITTY_DISPLAY = (
    *("pos", "label", "style", "exposure", "outcome", "adjusted", "selected", "source", "target"),
    *("e", "o", "a", "s"),
)


def parse_parts(text: str) -> Parts:
    node_statements: dict[str, list[Statement]] = {}
    edge_statements = []
    for statement in read_statements(text):
        if statement.arrow:
            edge_statements.append(statement)
        else:
            mentions = node_statements.setdefault(statement.names[0], [])
            if statement.attributes:
                mentions.append(statement)
    check_size(len(node_statements), 0)
    nodes = {name: _node(name, mentions) for name, mentions in node_statements.items()}

    seen: dict[tuple[str, ...], tuple[int, Edge | None]] = {}
    edges: list[Edge] = []
    for statement in edge_statements:
        with _on_line(statement.line):
            source, target = statement.names if statement.arrow == "->" else sorted(statement.names)
            if source == target:
                raise ModelError(f"{source} {statement.arrow} {target} is a cycle.")
            edge = _edge(source, target, _collect({}, statement, _EDGE_ATTRIBUTES))
            key = (source, statement.arrow, target)
            if key in seen:
                if seen[key][1] != edge:
                    raise ModelError(
                        f"{' '.join(key)} is given twice with different labels (line {seen[key][0]})."
                    )
                continue
        seen[key] = statement.line, edge
        if edge is not None:
            edge = replace(edge, line=statement.line)
            edges.extend([edge] if statement.arrow == "->" else _common_cause(edge, nodes))
    return list(nodes.values()), edges


@contextmanager
def _on_line(line: int) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"Line {line}: {error}") from None


def _collect(attributes: Attributes, statement: Statement, known: Collection[str]) -> Attributes:
    for written, value in statement.attributes:
        key = _DAGITTY_SYNONYMS.get(written, written)
        if key in _DAGITTY_DISPLAY:
            continue
        if key not in known:
            owner = "an edge" if statement.arrow else "a node"
            raise ModelError(f"{written!r} is not an attribute of {owner}. {suggestion(key, known)}")
        if (key in _FLAGS) != (value is None):
            raise ModelError(f"{key} takes no value." if key in _FLAGS else f"{key} needs a value.")
        if attributes.setdefault(key, value) != value:
            raise ModelError(f"{key} is given twice, as {attributes[key]} and as {value}.")
    return attributes


def _pair(attributes: Attributes, key: str) -> tuple[Fraction | None, Fraction | None]:
    """The values of `key` and `key2`. The first alone serves both environments, unless marked changed."""
    first, second = (exact(attributes[name]) if name in attributes else None for name in (key, f"{key}2"))
    if "changed" not in attributes:
        return first, first if second is None else second
    if first is not None and first == second:
        raise ModelError(f"it is marked changed, but {key} and {key}2 are both {first}.")
    return first, second


def _node(name: str, mentions: list[Statement]) -> Node:
    node = Node(name)
    attributes: Attributes = {}
    for statement in mentions:
        with _on_line(statement.line):
            _collect(attributes, statement, _NODE_ATTRIBUTES)
            law = attributes.get("law") or node.law
            if law not in NOISE_LAWS:
                raise ModelError(f"Unknown noise law {law!r}. {suggestion(law, NOISE_LAWS)}")
            node = node_with(name, *_pair(attributes, "noise"), changed="changed" in attributes)
            node = replace(node, latent="latent" in attributes, law=law)
    return node


def _edge(source: str, target: str, attributes: Attributes) -> Edge | None:
    first, second = _pair(attributes, "beta")
    only = attributes.get("only")
    if only is None:
        return edge_between(source, target, first, second, changed="changed" in attributes)
    if only not in ("1", "2"):
        raise ModelError(f"only must be 1 or 2, not {only}.")
    if "changed" in attributes:
        raise ModelError(
            f"{source} -> {target} cannot be both changed (in both environments) and only={only}."
        )
    present, absent = (first, second) if only == "1" else (second, first)
    other_is_stated = "beta2" in attributes and (only == "1" or "beta" in attributes)
    if present == 0 or (other_is_stated and absent != 0):
        raise ModelError(f"the coefficients of {source} -> {target} contradict only={only}.")
    zero = Fraction(0)
    return edge_between(source, target, *((present, zero) if only == "1" else (zero, present)))


def _common_cause(edge: Edge, nodes: dict[str, Node]) -> list[Edge]:
    """Add the latent node behind `A <-> B`. A number on that edge is the covariance that the node adds."""
    name = f"U_{edge.source}_{edge.target}"
    while name in nodes:
        name += "_"
    if edge.betas == (None, None):
        nodes[name] = Node(name, latent=True)
        to_first = replace(edge, source=name, target=edge.source)
    else:
        one = (Fraction(1), Fraction(1))
        nodes[name] = Node(name, latent=True, variances=one)
        to_first = Edge(name, edge.source, Kind.SAME, one, edge.line)
    return [to_first, replace(edge, source=name)]
