"""The stored form of a survey. What a release wrote must open, whole, in every later one.

The rules are those of `report.graph.stored`. Each condition holds a whole stored difference graph.
"""

from typing import Any

from msgspec import Struct

from diffsep.report.graph import stored as graph

FORMAT = 1
KIND = "survey"


class Condition(Struct):
    name: str
    graph: graph.Document


class Failure(Struct):
    name: str
    cause: str


class Document(Struct):
    format: int
    kind: str
    baseline: graph.Environment
    settings: dict[str, Any]
    conditions: tuple[Condition, ...]
    failed: tuple[Failure, ...] = ()
    notices: tuple[graph.Notice, ...] = ()
