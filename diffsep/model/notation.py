"""What the statements of the model notation mean.

The two versions of the notation differ only in `A <-> B`. In version 2 it is a covariance of two noises. In
version 1 it is a latent node, whose two arrows depend on the order of the names.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from diffsep.errors import ModelError, listing, suggestion
from diffsep.model.attributes import Stated, collect, own_name
from diffsep.model.covariances import stand_in_name
from diffsep.model.grammar import Reader, Statement, Stray
from diffsep.model.parts import (
    NOISE_LAWS,
    ONES,
    SETTINGS,
    Edge,
    Kind,
    Node,
    Numbers,
    Parts,
    Value,
    check_size,
    edge_between,
    exact,
    node_with,
    number_or_name,
)
from diffsep.progress import log

VERSION = 2
_OF_THE_NOISE = {"noise", "noise2", "changed"}

_OLD_DAGITTY = re.compile(r"\s*(?:\S+ [1AEOU]+(?: @\S+)? *(?:\r\n?+|\n))+ *[\r\n]\s*\S")
_NOT_IN_A_TABLE = re.compile(r"->|<-|[\[{#]")
_CELL = re.compile(r'"[^"]*"|[^\s,;]+')


def parse_parts(text: str, version: int = VERSION) -> Parts:
    """The nodes and edges of a text, which is in this version of the notation unless it names its own."""
    _refuse_other_formats(text)
    reader = Reader(text)
    mentions: dict[str, list[Statement]] = {}
    links, declared, ignored = [], None, dict[str, int]()
    for statement in reader.statements:
        if len(statement.names) == 2:
            links.append(statement)
        elif not statement.names:
            declared = _declared_version(statement, ignored) or declared
        elif not statement.arrow or any(own_name(key) for key, _ in statement.attributes):
            described = mentions.setdefault(statement.names[0], [])
            if statement.attributes:
                described.append(statement)
    check_size(len(mentions), 0)
    nodes = {name: _node(name, described, ignored) for name, described in mentions.items()}
    edges = list(_edges(links, ignored))
    if not declared:
        _report_strays(reader.strays, links)
    if ignored:
        log.warning("Line %d: ignored unknown attributes: %s.", min(ignored.values()), listing(ignored))
    if (declared or version) == 1 and any(edge.bidirected for edge in edges):
        if not declared:
            log.warning(
                "The file names no version of the notation, so <-> is read as in version 1: a latent node. "
                "For a covariance of two noises, add the line notation=2. To keep it so, add notation=1."
            )
        edges = [new for edge in edges for new in (_common_cause(edge, nodes) if edge.bidirected else [edge])]
    return list(nodes.values()), edges


def _refuse_other_formats(text: str) -> None:
    if _NOT_IN_A_TABLE.search(text):
        return
    if _OLD_DAGITTY.match(text):
        raise ModelError(
            "This is dagitty's old format. Paste it into dagitty, and copy the code that starts with dag {."
        )
    widths = [len(_CELL.findall(line)) for line in text.splitlines() if line.strip()]
    if len(widths) > 1 and min(widths[1:]) > 1 and "=" not in text:
        raise ModelError(
            "This looks like a table, such as a list of edges, and not like a model. "
            "Write each edge as A -> B. For nodes with no edges, write {A B C}."
        )


def _declared_version(setting: Statement, ignored: dict[str, int]) -> int | None:
    ((key, value),) = setting.attributes
    if key == "notation":
        if value not in ("1", "2"):
            raise ModelError(
                f"Line {setting.line}: this release reads notation=1 and notation=2, not {value}."
            )
        return int(value)
    if own_name(key):
        raise ModelError(f"Line {setting.line}: put the attribute {key} in square brackets.")
    collect({}, setting, ignored)
    return None


def _report_strays(strays: list[Stray], links: list[Statement]) -> None:
    if not strays:
        return
    linked = {name for link in links for name in link.names}
    for name, line, by_comma in strays:
        if by_comma and name not in linked:
            raise ModelError(
                f"Line {line}: a comma ends a statement, so {name} would have no edge. Write a group as "
                "{X W} -> Y. If it is a node of its own, set it apart with a semicolon."
            )
    log.warning(
        "Line %d: read as nodes of their own, beside an edge: %s. Put a name with spaces in double quotes, "
        "and a group in braces.",
        strays[0].line,
        listing(dict.fromkeys(stray.name for stray in strays)),
    )


@functools.lru_cache(4096)  # most models repeat a few numbers
def _value(text: str | None) -> Value:
    return None if text is None else number_or_name(text)


def _pair(stated: Stated, key: str) -> tuple[Value, Value]:
    """The values of `key` and `key2`. The first alone serves both environments, unless marked changed."""
    first, second = _value(stated.get(key)), _value(stated.get(f"{key}2"))
    if "changed" not in stated:
        return first, first if second is None else second
    if first is not None and first == second:
        raise ModelError(f"it is marked changed, but {key} and {key}2 are both {first}.")
    return first, second


def _setting(stated: Stated, key: str) -> Numbers:
    first = exact(stated.get(key, SETTINGS[key][0]))
    numbers = first, exact(stated.get(f"{key}2", first))
    if key == "gain" and 0 in numbers:
        raise ModelError("a gain must not be 0.")
    if key == "sensor" and min(numbers) < 0:
        raise ModelError("sensor is a variance, and must not be negative.")
    return numbers


def _node(name: str, mentions: list[Statement], ignored: dict[str, int]) -> Node:
    node = None
    stated: Stated = {}
    for statement in mentions:
        try:
            collect(stated, statement, ignored)
            law = stated.get("law") or NOISE_LAWS[0]
            if law not in NOISE_LAWS:
                raise ModelError(f"Unknown noise law {law!r}. {suggestion(law, NOISE_LAWS)}")
            node = node_with(name, *_pair(stated, "noise"), changed="changed" in stated)
            if stated.keys() <= _OF_THE_NOISE:
                continue
            settings = {
                key: _setting(stated, key) for key in SETTINGS if key in stated or f"{key}2" in stated
            }
            if "latent" in stated and settings.keys() - {"intercept"}:
                raise ModelError(f"{name} is latent, so it has no gain and no sensor.")
            node = Node(name, "latent" in stated, node.noise_changed, node.variances, law, **settings)
        except ModelError as error:
            raise ModelError(f"Line {statement.line}: {error}") from None
    return node or Node(name)


def _edges(links: list[Statement], ignored: dict[str, int]) -> Iterator[Edge]:
    seen: dict[tuple[str, ...], tuple[int, Edge | None]] = {}
    for link in links:
        source, target = link.names if link.arrow == "->" else sorted(link.names)
        key = (source, link.arrow, target)
        try:
            if source == target:
                raise ModelError(f"{' '.join(key)} is a cycle.")
            edge = _edge(source, target, collect({}, link, ignored))
            if key in seen and seen[key][1] != edge:
                raise ModelError(
                    f"{' '.join(key)} is given twice with different labels (line {seen[key][0]})."
                )
        except ModelError as error:
            raise ModelError(f"Line {link.line}: {error}") from None
        if edge is not None and key not in seen:
            yield Edge(source, target, edge.kind, edge.betas, link.line, link.arrow == "<->")
        seen.setdefault(key, (link.line, edge))


def _edge(source: str, target: str, stated: Stated) -> Edge | None:
    first, second = _pair(stated, "beta")
    only = stated.get("only")
    if only is None:
        return edge_between(source, target, first, second, changed="changed" in stated)
    if only not in ("1", "2"):
        raise ModelError(f"only must be 1 or 2, not {only}.")
    if "changed" in stated:
        raise ModelError(
            f"{source} -> {target} cannot be both changed (in both environments) and only={only}."
        )
    present, absent = (first, second) if only == "1" else (second, first)
    other_is_stated = "beta2" in stated and (only == "1" or "beta" in stated)
    if present == 0 or (other_is_stated and absent != 0):
        raise ModelError(f"the coefficients of {source} -> {target} contradict only={only}.")
    zero = Fraction(0)
    return edge_between(source, target, *((present, zero) if only == "1" else (zero, present)))


def _common_cause(edge: Edge, nodes: dict[str, Node]) -> list[Edge]:
    """Add the latent node of version 1. A number on the edge is the covariance that the node adds."""
    name = stand_in_name(edge, nodes)
    edge = replace(edge, bidirected=False)
    if edge.betas == (None, None):
        nodes[name] = Node(name, latent=True)
        to_first = replace(edge, source=name, target=edge.source)
    else:
        nodes[name] = Node(name, latent=True, variances=ONES)
        to_first = Edge(name, edge.source, Kind.SAME, ONES, edge.line)
    return [to_first, replace(edge, source=name)]
