"""The result of a survey: a difference graph for each condition, and what they show together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from frozendict import deepfreeze, frozendict

from diffsep.discovery.knowledge import Pair, unordered
from diffsep.discovery.result import DifferenceGraph, Source
from diffsep.errors import suggestion
from diffsep.files import FilePath
from diffsep.notices import Notice
from diffsep.tables.names import name_of

if TYPE_CHECKING:
    import pandas as pd

    from diffsep.report.drawing.picture import Picture


class Recurrence(NamedTuple):
    """An edge of several conditions. It is `directed` if some show this arrow and none the reverse."""

    source: str
    target: str
    directed: bool
    conditions: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Survey(Mapping[str, DifferenceGraph]):
    """One baseline and many conditions. `result["drug A"]` is that condition's `DifferenceGraph`. Immutable.

    Attributes
    ----------
    graphs
        The conditions that were analysed, in the order in which they were given.
    baseline
        Its name, its rows and its file.
    failed
        For each condition that could not be analysed, the cause.
    settings
        What is needed to repeat the run.
    notices
        What concerns no one condition. Each graph has notices of its own.
    """

    graphs: Mapping[str, DifferenceGraph]
    baseline: Source
    failed: Mapping[str, str]
    settings: Mapping[str, Any]
    notices: tuple[Notice, ...] = ()
    inputs: tuple[FilePath, ...] = field(default=(), compare=False)  # never saved: the files not to replace

    def __post_init__(self) -> None:
        object.__setattr__(self, "graphs", frozendict(self.graphs))
        object.__setattr__(self, "failed", frozendict(self.failed))
        object.__setattr__(self, "settings", deepfreeze(dict(self.settings)))

    def __getitem__(self, condition: object) -> DifferenceGraph:
        name = name_of(condition)
        if name in self.failed:
            raise KeyError(f"{name} could not be analysed. {self.failed[name]}")
        if name not in self.graphs:
            raise KeyError(f"There is no condition {name!r}. {suggestion(name, self.graphs)}")
        return self.graphs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.graphs)

    def __len__(self) -> int:
        return len(self.graphs)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """Those of any condition."""
        return tuple(dict.fromkeys(name for graph in self.values() for name in graph.variables))

    @property
    def targets(self) -> dict[str, str | None]:
        """The variable that each condition hit first: the top of its ranking, or None if nothing changed."""
        return {
            name: graph.mechanisms[0].variable if graph.mechanisms else None for name, graph in self.items()
        }

    @cached_property
    def recurring(self) -> tuple[Recurrence, ...]:
        """The edges of more than one condition, the commonest first."""
        conditions: dict[Pair, list[str]] = defaultdict(list)
        arrows = {arrow for graph in self.values() for arrow in graph.directed}
        for name, graph in self.items():
            for edge in graph.evidence:
                conditions[unordered(edge.source, edge.target)].append(name)
        found = []
        for pair, names in sorted(conditions.items(), key=lambda item: (-len(item[1]), item[0])):
            ways = arrows & {pair, pair[::-1]}
            directed = len(ways) == 1
            found.append(Recurrence(*(ways.pop() if directed else pair), directed, tuple(names)))
        return tuple(each for each in found if len(each.conditions) > 1)

    @property
    def edges(self) -> pd.DataFrame:
        """The long table: a row of evidence for each edge of each condition."""
        from diffsep.report.survey.tables import to_frame

        return to_frame(self, "csv")

    @property
    def ranking(self) -> pd.DataFrame:
        """A row for each changed mechanism of each condition, with its rank there."""
        from diffsep.report.survey.tables import to_frame

        return to_frame(self, "mechanisms")

    @property
    def scores(self) -> pd.DataFrame:
        """The heat map's numbers: variables by conditions, with 0 where no change was found."""
        import pandas as pd

        found = {
            name: {each.variable: each.score for each in graph.mechanisms} for name, graph in self.items()
        }
        return pd.DataFrame(found, index=list(self.variables), dtype=float).fillna(0.0)

    def to_text(self, syntax: str) -> str:
        """As CSV, the edges ("csv") or the ranking ("mechanisms")."""
        from diffsep.report.survey.tables import to_text

        return to_text(self, syntax)

    def save(self, path: FilePath) -> None:
        """Write json, csv, html, or the heat map as svg, png or pdf, by the extension.

        The CSV holds the edges, or the ranking if its name ends in mechanisms.csv.
        """
        from diffsep.report.saving import save

        save("survey", self, path, self.inputs)

    def plot(self) -> Picture:
        """The heat map of variables by conditions. Needs the `plot` extra."""
        from diffsep.report.survey.picture import heat_map

        return heat_map(self)

    def to_json(self) -> str:
        """Text that `diffsep.load` reads back equal."""
        from diffsep.report.survey.json import survey_json

        return survey_json(self)

    def __repr__(self) -> str:
        from diffsep.report.survey.terminal import survey_text

        return survey_text(self)

    def _repr_html_(self) -> str:
        from diffsep.report.survey.page import html

        return html(self, whole=False)
