"""The difference graph that a method found, with its evidence."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from frozendict import deepfreeze

from diffsep.discovery.knowledge import Pair, unordered
from diffsep.discovery.records import (
    Conflict,
    Evidence,
    Frequency,
    Mechanism,
    Nuisance,
    Separation,
    Source,
    Unsettled,
)
from diffsep.files import FilePath, located
from diffsep.notices import Notice
from diffsep.samples.samples import Samples

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from diffsep.report.drawing.picture import Picture


# Every type that a user meets in a result can be imported from here.
__all__ = [
    "Conflict",
    "DifferenceGraph",
    "Evidence",
    "Frequency",
    "Mechanism",
    "Nuisance",
    "Pairs",
    "Separation",
    "Source",
    "Unsettled",
]


class Pairs(frozenset[Pair]):
    """A set of name pairs that iterates and prints in sorted order."""

    def __iter__(self) -> Iterator[Pair]:
        return iter(sorted(super().__iter__()))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}" if self else "set()"


@dataclass(frozen=True, repr=False)
class DifferenceGraph:
    """The relations that differ between two environments. Immutable.

    Attributes
    ----------
    evidence
        A record for each edge; `edges` is the same as a table.
    measure
        What was compared: "coefficient", "information" or "correlation".
    separations
        The pairs that a subset search removed.
    ambiguous
        Unshielded triples (x, middle, y) that may or may not be colliders.
    curved
        Pairs whose change of slope is explained by one curve seen over two ranges. They are not edges.
    mechanisms
        The variables whose own mechanism changed, the largest change first.
    frequencies
        How often each edge and arrow appeared under stability selection.
    notices
        What was detected, done, left out or set aside, and why.
    scales
        Each variable's pooled standard deviation, by which pictures compare changes across units.
    unsettled
        Changes that some nearly as good explanation does without, each with that rival. They are not edges.
    nuisances
        The hidden causes, gains and sensor noise that were found and allowed for.
    transforms
        The scale, such as "log", of each variable whose slopes are not in its recorded units.
    settings
        What is needed to repeat the run.
    """

    variables: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    settings: Mapping[str, Any]
    environments: tuple[Source, Source]
    measure: str = "coefficient"
    separations: tuple[Separation, ...] = ()
    ambiguous: tuple[tuple[str, str, str], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    curved: tuple[Evidence, ...] = ()
    mechanisms: tuple[Mechanism, ...] = ()
    frequencies: tuple[Frequency, ...] = ()
    notices: tuple[Notice, ...] = ()
    scales: tuple[float, ...] = ()
    unsettled: tuple[Unsettled, ...] = ()
    nuisances: tuple[Nuisance, ...] = ()
    transforms: Mapping[str, str] = field(default_factory=dict)
    # Never saved: the rows and the fitted parents, for `compare` and plots, and the files not to replace.
    samples: Samples | None = field(default=None, compare=False)
    inputs: tuple[FilePath, ...] = field(default=(), compare=False)
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", deepfreeze(dict(self.settings)))
        object.__setattr__(self, "transforms", deepfreeze(dict(self.transforms)))
        if not self.inputs:
            object.__setattr__(self, "inputs", tuple(located(e.path) for e in self.environments if e.path))

    @cached_property
    def directed(self) -> Pairs:
        """The arrows, as (source, target)."""
        return Pairs((edge.source, edge.target) for edge in self.evidence if edge.directed)

    @cached_property
    def undirected(self) -> Pairs:
        """The edges whose direction is not identified, each once, its names sorted."""
        return Pairs(unordered(edge.source, edge.target) for edge in self.evidence if not edge.directed)

    @property
    def edges(self) -> pd.DataFrame:
        """A table with one row of evidence for each edge."""
        return _table(Evidence, self.evidence)

    @property
    def ranking(self) -> pd.DataFrame:
        """A table with one row for each changed mechanism, the largest change first."""
        return _table(Mechanism, self.mechanisms)

    def compare(self, x: str, y: str) -> Evidence:
        """The slopes of any pair in both environments, changed or not.

        Parameters
        ----------
        x, y
            Two variables, in either order.

        Returns
        -------
        Evidence
            That of the edge, tie or curved pair, if it is one. Otherwise the later variable is regressed on
            the other and on its own parents, and the p-value is not adjusted.
        """
        from diffsep.discovery.pairs import compare

        return compare(self, x, y)

    def save(self, path: FilePath) -> None:
        """Write json, csv, dot, graphml, dagitty, tetrad, tex, svg, png, pdf or html, by the extension.

        A name that ends in mechanisms.csv gets the ranking, and not the edges.
        """
        from diffsep.report.saving import save

        save("graph", self, path, self.inputs)

    def plot(self) -> Picture:
        """The graph, with the kind and size of each change. Needs the `plot` extra."""
        from diffsep.report.graph.picture import graph_picture

        return graph_picture(self)

    def plot_edge(self, x: str, y: str) -> Picture:
        """Any pair's partial-regression plot in both environments. Needs the `plot` extra."""
        from diffsep.report.graph.edge_picture import edge_picture

        return edge_picture(self, x, y)

    def to_json(self) -> str:
        """Text that `diffsep.load` reads back equal."""
        from diffsep.report.graph.json import graph_json

        return graph_json(self)

    def to_networkx(self) -> nx.DiGraph[str]:
        """One arc for an arrow and two for an undirected edge, each with its evidence. Nodes carry scores."""
        from diffsep.report.graph.formats import to_networkx

        return to_networkx(self)

    def to_matrix(self, convention: str = "adjacency") -> pd.DataFrame:
        """A labelled matrix in the convention "adjacency" (ges, DCI, pgmpy), "pcalg" or "causal-learn"."""
        from diffsep.report.graph.formats import to_matrix

        return to_matrix(self, convention)

    def to_text(self, syntax: str) -> str:
        """The graph in the syntax "dot", "dagitty", "tetrad", "graphml" or "csv"; or "mechanisms", as CSV."""
        from diffsep.report.graph.formats import to_text

        return to_text(self, syntax)

    def __repr__(self) -> str:
        from diffsep.report.graph.terminal import graph_text

        return graph_text(self)

    def _repr_html_(self) -> str:
        from diffsep.report.graph.page import html

        return html(self, whole=False)


def _table(kind: type, records: Iterable[object]) -> pd.DataFrame:
    import pandas as pd

    columns = [column.name for column in dataclasses.fields(kind)]
    return pd.DataFrame([[getattr(record, name) for name in columns] for record in records], columns=columns)
