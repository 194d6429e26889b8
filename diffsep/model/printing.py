"""Models written in the notation."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from diffsep.model.parts import SETTINGS, Edge, Kind, Node, Value

_PLAIN_NAME = re.compile(r"[0-9A-Za-z_.]+")
_KEYWORDS = ("dag", "digraph", "graph", "pdag", "mag", "pag", "strict", "node", "edge")
_MOST_DECIMALS = 20


def quote(name: str) -> str:
    """A name as dagitty's syntax needs it."""
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def number_text(value: Fraction) -> str:
    """Exact digits: a decimal where one is short, and otherwise a ratio."""
    numerator, denominator = value.as_integer_ratio()
    scaled, rest = divmod(abs(numerator) * 10**_MOST_DECIMALS, denominator)
    if denominator == 1 or rest:
        return str(value)
    whole, decimals = divmod(scaled, 10**_MOST_DECIMALS)
    return f"{'-' * (numerator < 0)}{whole}.{decimals:0{_MOST_DECIMALS}d}".rstrip("0")


def statements(nodes: Sequence[Node], edges: Sequence[Edge]) -> Iterator[str]:
    """One statement for each edge, after one for each node that the edges do not describe."""
    if any(edge.bidirected for edge in edges):
        yield "notation=2"  # without which a file is read as version 1
    linked = {name for edge in edges for name in (edge.source, edge.target)}
    for node in nodes:
        attributes = ["latent"] * node.latent + _pair("noise", node.variances, node.noise_changed)
        if node.law != "gaussian":
            attributes.append(f"law={node.law}")
        for key, default in SETTINGS.items():
            if (numbers := getattr(node, key)) != default:
                first, second = numbers
                attributes += [_number(key, first)] if first != default[0] else []
                attributes += [_number(f"{key}2", second)] if second != first else []
        if attributes or node.name not in linked:
            yield quote(node.name) + _bracket(attributes)
    for edge in edges:
        if edge.kind in (Kind.ONLY_1, Kind.ONLY_2):
            attributes = [
                edge.kind.value,
                *(_number("beta", beta) for beta in edge.betas if beta is not None),
            ]
        else:
            attributes = _pair("beta", edge.betas, edge.differs)
        arrow = "<->" if edge.bidirected else "->"
        yield f"{quote(edge.source)} {arrow} {quote(edge.target)}{_bracket(attributes)}"


def _pair(key: str, values: tuple[Value, Value], changed: bool) -> list[str]:
    stated = zip((key, f"{key}2"), values if changed else values[:1], strict=False)
    numbers = [_number(name, value) for name, value in stated if value is not None]
    return ["changed", *numbers] if changed and any(value is None for value in values) else numbers


def _number(key: str, value: Fraction | str) -> str:
    text = value if isinstance(value, str) else number_text(value)
    return f'{key}="{text}"' if "/" in text else f"{key}={text}"


def _bracket(attributes: list[str]) -> str:
    return f" [{', '.join(attributes)}]" if attributes else ""
