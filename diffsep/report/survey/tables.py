"""A survey's long tables: a row for each edge, or each ranked variable, of each condition."""

from typing import Any

import pandas as pd

from diffsep.discovery.survey.result import Survey
from diffsep.errors import require_choice
from diffsep.report.graph.formats import EDGE_COLUMNS, RANKING_COLUMNS, csv_text, edge_rows, ranking_rows

_TABLES = {"csv": (EDGE_COLUMNS, edge_rows), "mechanisms": (RANKING_COLUMNS, ranking_rows)}


def _long_table(survey: Survey, kind: str) -> tuple[list[str], list[list[Any]]]:
    require_choice("syntax", kind, _TABLES)
    header, rows = _TABLES[kind]
    return ["condition", *header], [
        [name, *row.values()] for name, graph in survey.items() for row in rows(graph)
    ]


def to_text(survey: Survey, kind: str) -> str:
    return csv_text(*_long_table(survey, kind))


def to_frame(survey: Survey, kind: str) -> pd.DataFrame:
    header, rows = _long_table(survey, kind)
    return pd.DataFrame(rows, columns=header)
