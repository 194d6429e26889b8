"""Models written in the notation."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from diffsep.model.parts import Edge, Kind, Node

_PLAIN_NAME = re.compile(r"[0-9A-Za-z_.]+")
_KEYWORDS = ("dag", "digraph", "graph", "pdag", "mag", "pag", "strict")
_MOST_DECIMALS = 20


def quote(name: str) -> str:
    """A name as dagitty's syntax needs it."""
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _KEYWORDS:
        return name
    return '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'


def number_text(value: Fraction) -> str:
    """Exact digits: a decimal where one is short, and otherwise a ratio."""
    scaled = abs(value) * 10**_MOST_DECIMALS
    if value.denominator == 1 or scaled.denominator != 1:
        return str(value)
    whole, decimals = divmod(int(scaled), 10**_MOST_DECIMALS)
    return f"{'-' * (value < 0)}{whole}.{decimals:0{_MOST_DECIMALS}d}".rstrip("0")


def statements(nodes: Sequence[Node], edges: Sequence[Edge]) -> Iterator[str]:
    """One statement for each edge, after one for each node that the edges do not describe."""
    linked = {name for edge in edges for name in (edge.source, edge.target)}
    for node in nodes:
        attributes = ["latent"] * node.latent + _pair("noise", node.variances, node.noise_changed)
        if node.law != "gaussian":
            attributes.append(f"law={node.law}")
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
        yield f"{quote(edge.source)} -> {quote(edge.target)}{_bracket(attributes)}"


def _pair(key: str, values: tuple[Fraction | None, Fraction | None], changed: bool) -> list[str]:
    stated = zip((key, f"{key}2"), values if changed else values[:1], strict=False)
    numbers = [_number(name, value) for name, value in stated if value is not None]
    return ["changed", *numbers] if changed and None in values else numbers


def _number(key: str, value: Fraction) -> str:
    text = number_text(value)
    return f'{key}="{text}"' if "/" in text else f"{key}={text}"


def _bracket(attributes: list[str]) -> str:
    return f" [{', '.join(attributes)}]" if attributes else ""
