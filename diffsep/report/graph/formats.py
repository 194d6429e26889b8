"""A difference graph in the formats that other tools read."""

from __future__ import annotations

import csv
import dataclasses
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from diffsep.discovery.result import DifferenceGraph, Evidence, Mechanism
from diffsep.errors import require_choice
from diffsep.model.printing import quote
from diffsep.report.drawing.palette import effect_colour
from diffsep.report.graph import wording
from diffsep.report.graph.summary import standardised_changes
from diffsep.report.terminal import printable

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

# The entries [a, b] and [b, a]: for a -> b, then for a - b.
_CONVENTIONS = {
    "adjacency": ((1, 0), (1, 1)),
    "pcalg": ((0, 1), (1, 1)),
    "causal-learn": ((-1, 1), (-1, -1)),
}
_FORMULA_SIGNS = ("=", "+", "-", "@")
_SCALES = ("source_scale", "target_scale")
EDGE_COLUMNS = (
    *(field.name for field in dataclasses.fields(Evidence)),
    "standardised_difference",
    "effect",
    *_SCALES,
)
RANKING_COLUMNS = ("rank", *(field.name for field in dataclasses.fields(Mechanism)), "or_else")


def to_networkx(graph: DifferenceGraph) -> nx.DiGraph[str]:
    """Both arcs of an undirected edge carry the same evidence, and `response` says which was regressed.

    Every attribute is a number or text, so that networkx can write it in any format. Sets are JSON lists.
    """
    import networkx as nx

    result: nx.DiGraph[str] = nx.DiGraph()
    result.add_nodes_from(_nodes(graph).items())
    for edge, change in zip(graph.evidence, standardised_changes(graph), strict=True):
        evidence = _flat(vars(edge) | {"effect": edge.effect, "standardised_difference": change})
        source, target = evidence.pop("source"), evidence.pop("target")
        result.add_edge(source, target, response=target, **evidence)
        if not edge.directed:
            result.add_edge(target, source, response=target, **evidence)
    return result


def _nodes(graph: DifferenceGraph) -> dict[str, dict[str, Any]]:
    """In a result with a ranking, a variable that did not change has the score 0."""
    nodes: dict[str, dict[str, Any]] = {
        name: {"score": 0.0} if graph.mechanisms else {} for name in graph.variables
    }
    for name, (variable, lag) in wording.lagged(graph).items():
        nodes[name] |= {"series": variable, "lag": lag}
    for name in graph.variables:
        nodes[name]["scale"] = wording.scale_of(graph, name) or None
    for row in ranking_rows(graph):
        nodes[row.pop("variable")] |= row | {"score": float(row["score"])}
    return {name: _flat(attributes) for name, attributes in nodes.items()}


def edge_rows(graph: DifferenceGraph) -> list[dict[str, Any]]:
    """Each edge's cells, under `EDGE_COLUMNS`."""
    rows = []
    for edge, change in zip(graph.evidence, standardised_changes(graph), strict=True):
        scales = (wording.scale_of(graph, name) for name in (edge.source, edge.target))
        rows.append(
            dict(zip(EDGE_COLUMNS, [*vars(edge).values(), change, edge.effect, *scales], strict=True))
        )
    return rows


def ranking_rows(graph: DifferenceGraph) -> list[dict[str, Any]]:
    """Each changed variable's cells, under `RANKING_COLUMNS`."""
    doubtful = wording.rivals(graph)
    return [
        {"rank": place, **vars(each), "or_else": tuple(doubtful.get(each.variable, ())) or None}
        for place, each in enumerate(graph.mechanisms, 1)
    ]


def _flat(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value
        for key, value in attributes.items()
        if value is not None and value != ""
    }


def to_matrix(graph: DifferenceGraph, convention: str) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    require_choice("convention", convention, _CONVENTIONS)
    arrow, line = _CONVENTIONS[convention]
    position = {name: index for index, name in enumerate(graph.variables)}
    matrix = np.zeros((len(position), len(position)), dtype=int)
    for edge in graph.evidence:
        a, b = position[edge.source], position[edge.target]
        matrix[a, b], matrix[b, a] = arrow if edge.directed else line
    return pd.DataFrame(matrix, index=list(position), columns=list(position))


def to_text(graph: DifferenceGraph, syntax: str) -> str:
    require_choice("syntax", syntax, _WRITERS)
    return _WRITERS[syntax](graph)


def _dot(graph: DifferenceGraph) -> str:
    def quoted(name: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", name).replace("\n", r"\n") + '"'

    # Graphviz expands entities in a label, and renames a node that starts with %, so labels are explicit.
    lines = [f"{quoted(name)} [label={quoted(name.replace('&', '&amp;'))}]" for name in graph.variables]
    for edge in graph.evidence:
        attributes = [] if edge.directed else ["dir=none"]
        if edge.difference is not None:
            attributes += [
                f'color="{effect_colour(edge.effect, edge.difference)}"',
                f'label="{edge.difference:+.3g}"',
            ]
        brackets = f" [{', '.join(attributes)}]" if attributes else ""
        lines.append(f"{quoted(edge.source)} -> {quoted(edge.target)}{brackets}")
    return _block("digraph", lines)


def _dagitty(graph: DifferenceGraph) -> str:
    """Even in quotes, dagitty takes `graph` and `node` for keywords, and cannot read a backslash."""
    names = _renamed(graph.variables, r"[\\\r\n]|(?i:(?<=^graph)|(?<=^node))$")
    edges = (
        f"{quote(names[e.source])} {'->' if e.directed else '--'} {quote(names[e.target])}"
        for e in graph.evidence
    )
    return _block("pdag", [*map(quote, names.values()), *edges])


def _block(keyword: str, lines: Sequence[str]) -> str:
    return "".join([f"{keyword} {{\n", *(f"  {line}\n" for line in lines), "}\n"])


def _tetrad(graph: DifferenceGraph) -> str:
    """Tetrad has no quotes. It splits on spaces, commas and semicolons, and brackets mark a kind of node."""
    names = _renamed(graph.variables, r"[\s,;]|^//|^#|[()\[\]]")
    names |= {name: f"{names[variable]}:{lag}" for name, (variable, lag) in wording.lagged(graph).items()}
    edges = (
        f"{number}. {names[edge.source]} {'-->' if edge.directed else '---'} {names[edge.target]}\n"
        for number, edge in enumerate(graph.evidence, 1)
    )
    return f"Graph Nodes:\n{';'.join(names.values())}\n\nGraph Edges:\n{''.join(edges)}"


def _renamed(variables: Sequence[str], unreadable: str) -> dict[str, str]:
    """Each name with an underscore for what a reader would stumble on, and more if two would clash."""
    taken, names = set(variables), {}
    for name in variables:
        word = re.sub(unreadable, "_", name)
        while word != name and word in taken:
            word += "_"
        taken.add(word)
        names[name] = word
    return names


def _graphml(graph: DifferenceGraph) -> str:
    import networkx as nx

    network = nx.relabel_nodes(to_networkx(graph), printable)
    for *_, attributes in (*network.nodes(data=True), *network.edges(data=True)):
        attributes.update(
            {key: printable(value) for key, value in attributes.items() if isinstance(value, str)}
        )
    buffer = io.BytesIO()
    nx.write_graphml_xml(network, buffer, named_key_ids=True)
    return buffer.getvalue().decode()


def _csv(graph: DifferenceGraph) -> str:
    header, rows = (
        [name for name in EDGE_COLUMNS if graph.transforms or name not in _SCALES],
        edge_rows(graph),
    )
    if shares := {frozenset((pair.x, pair.y)): pair.edge for pair in graph.frequencies}:
        header.insert(header.index("effect"), "frequency")
        for row in rows:
            row["frequency"] = shares.get(frozenset((row["source"], row["target"])), 0.0)
    return csv_text(header, ([row[name] for name in header] for row in rows))


def _mechanisms_csv(graph: DifferenceGraph) -> str:
    return csv_text(RANKING_COLUMNS, (row.values() for row in ranking_rows(graph)))


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([header, *(map(_cell, row) for row in rows)])
    return buffer.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet would run a name such as =1+1. An apostrophe in front keeps it text."""
    if isinstance(value, tuple):
        return "; ".join(str(_cell(name)) for name in value)
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(_FORMULA_SIGNS) + printable(value)
    return value


_WRITERS: dict[str, Callable[[DifferenceGraph], str]] = {
    "dot": _dot,
    "dagitty": _dagitty,
    "tetrad": _tetrad,
    "graphml": _graphml,
    "csv": _csv,
    "mechanisms": _mechanisms_csv,
}
