"""A survey's long tables: a row for each edge, or each ranked variable, of each condition."""

from collections.abc import Iterator
from dataclasses import astuple, fields
from typing import Any

import pandas as pd

from diffsep.discovery.result import DifferenceGraph, Evidence, Mechanism
from diffsep.discovery.survey.result import Survey
from diffsep.errors import require_choice
from diffsep.report.graph import wording
from diffsep.report.graph.formats import csv_text, ranking_rows
from diffsep.report.graph.summary import standardised_changes


def _edges(graph: DifferenceGraph) -> Iterator[list[Any]]:
    for edge, change in zip(graph.evidence, standardised_changes(graph), strict=True):
        scales = (wording.scale_of(graph, name) for name in (edge.source, edge.target))
        yield [*astuple(edge), change, edge.effect, *scales]


def _mechanisms(graph: DifferenceGraph) -> Iterator[list[Any]]:
    return (list(row.values()) for row in ranking_rows(graph))


_EXTRAS = ("standardised_difference", "effect", "source_scale", "target_scale")
_TABLES = {
    "csv": (["condition", *(column.name for column in fields(Evidence)), *_EXTRAS], _edges),
    "mechanisms": (
        ["condition", "rank", *(column.name for column in fields(Mechanism)), "or_else"],
        _mechanisms,
    ),
}


def _long_table(survey: Survey, kind: str) -> tuple[list[str], list[list[Any]]]:
    require_choice("syntax", kind, _TABLES)
    header, rows = _TABLES[kind]
    return header, [[name, *row] for name, graph in survey.items() for row in rows(graph)]


def to_text(survey: Survey, kind: str) -> str:
    return csv_text(*_long_table(survey, kind))


def to_frame(survey: Survey, kind: str) -> pd.DataFrame:
    header, rows = _long_table(survey, kind)
    return pd.DataFrame(rows, columns=header)
