"""A difference graph in the formats that other tools read."""

from __future__ import annotations

import csv
import dataclasses
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import require_choice
from diffsep.model.printing import quote
from diffsep.report.drawing.palette import change_colour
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


def to_networkx(graph: DifferenceGraph) -> nx.DiGraph[str]:
    """Both arcs of an undirected edge carry the same evidence, and `response` says which was regressed."""
    import networkx as nx

    result: nx.DiGraph[str] = nx.DiGraph()
    result.add_nodes_from(graph.variables)
    for edge in graph.evidence:
        evidence = {key: value for key, value in dataclasses.asdict(edge).items() if value is not None}
        source, target = evidence.pop("source"), evidence.pop("target")
        result.add_edge(source, target, response=target, **evidence)
        if not edge.directed:
            result.add_edge(target, source, response=target, **evidence)
    return result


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
            attributes += [f'color="{change_colour(edge.difference)}"', f'label="{edge.difference:+.3g}"']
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
    for _, _, evidence in network.edges(data=True):
        evidence["response"] = printable(evidence["response"])
        for key, value in evidence.items():
            if isinstance(value, tuple):
                evidence[key] = json.dumps(value, ensure_ascii=False)
    buffer = io.BytesIO()
    nx.write_graphml_xml(network, buffer, named_key_ids=True)
    return buffer.getvalue().decode()


def _csv(graph: DifferenceGraph) -> str:
    header = [field.name for field in dataclasses.fields(Evidence)] + ["standardised_difference"]
    shares = {frozenset((pair.x, pair.y)): pair.edge for pair in graph.frequencies}
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(header + ["frequency"] * bool(shares))
    for edge, change in zip(graph.evidence, standardised_changes(graph), strict=True):
        share = [shares.get(frozenset((edge.source, edge.target)), 0.0)] if shares else []
        writer.writerow(map(_cell, [*dataclasses.astuple(edge), change, *share]))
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
}
