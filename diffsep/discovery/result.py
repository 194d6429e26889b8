"""The difference graph that a method found, with its evidence."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from frozendict import deepfreeze

from diffsep.discovery.knowledge import Pair, unordered
from diffsep.files import FilePath, located
from diffsep.notices import Notice
from diffsep.samples.samples import Samples

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from diffsep.report.drawing.picture import Picture


@dataclass(frozen=True)
class Evidence:
    """One edge, and why it is there. None marks what the method does not measure.

    Attributes
    ----------
    p_value, adjusted_p_value
        Of the deciding test, and after Benjamini-Hochberg adjustment across pairs. In a subset search that
        test is the one that came closest to removing the edge.
    given
        The conditioning set of that test.
    first, second
        The measure in each environment given that set. A coefficient is that of `source` in the regression
        of `target`, in the user's units.
    difference, low, high
        `second - first`, and its 95% interval.
    equalised_by
        A nearby set under which the coefficient is equal, as a changing hidden cause would make it.
    """

    source: str
    target: str
    directed: bool
    first: float | None = None
    second: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    given: tuple[str, ...] = ()
    equalised_by: tuple[str, ...] | None = None

    @property
    def effect(self) -> str | None:
        """Whether the effect "appeared", "vanished", "reversed", "grew" or "shrank"; None if not measured.

        A slope counts as absent if it is within the margin of error of zero, and small beside the other.
        """
        if self.first is None or self.second is None or self.first == self.second:
            return None
        small, large = sorted((abs(self.first), abs(self.second)))
        margin = 1e-12 * large if self.low is None or self.high is None else (self.high - self.low) / 2
        has_grown = abs(self.second) > abs(self.first)
        if small <= min(margin, large / 3):
            return "appeared" if has_grown else "vanished"
        return "reversed" if self.first * self.second < 0 else "grew" if has_grown else "shrank"


@dataclass(frozen=True)
class Unsettled:
    """A change of slope that is no edge, since an explanation without it fits nearly as well.

    Attributes
    ----------
    source, target
        The pair, in the direction in which it was tested.
    rival
        The kind of that explanation: "hidden-cause", "gain", "sensor-noise", another "order", another
        changed "edge", what another "search" found, or "untried" ones.
    message
        The tie in a sentence, such as "A - B changed, or a hidden cause of both did."
    margin
        How much worse the rival is, as -2 log likelihood plus penalties. It is negative for a better one.
    evidence
        The slopes and the test, should the change be real.
    """

    source: str
    target: str
    rival: str
    message: str
    margin: float
    evidence: Evidence


@dataclass(frozen=True)
class Nuisance:
    """Something other than a direct effect that moves slopes.

    Attributes
    ----------
    kind
        "hidden-cause", "gain" or "sensor-noise".
    variables
        The columns that it acts on.
    changed
        What differs between the tables: "variance", "effect", "gain" or "sensor-noise"; None if nothing does.
    size
        For a hidden cause, its standard deviation in the second table over that in the first. For a gain, the
        factor by which the second table reads higher. For sensor noise, its standard deviation as a share of
        the column's, in the table that has more.
    explains
        The pairs whose slope differs between the tables only because of it.
    message
        All this in a sentence, such as "Z reads 2.54 times higher in table 2."
    """

    kind: str
    variables: tuple[str, ...]
    changed: str | None
    size: float
    explains: tuple[Pair, ...]
    message: str


@dataclass(frozen=True)
class Separation:
    """A removed pair, and the set under which its measure is equal."""

    x: str
    y: str
    given: tuple[str, ...]
    p_value: float | None = None


@dataclass(frozen=True)
class Conflict:
    """A pair on which arrows disagree ("arrows", "cycle"), or the data and the knowledge do ("knowledge")."""

    kind: str
    x: str
    y: str
    message: str


@dataclass(frozen=True)
class Mechanism:
    """A variable whose own mechanism changed.

    Attributes
    ----------
    changes
        The kinds of change, such as "coefficients", "noise", "intercept", "stuck" or "burst".
    score
        How large the change is, in standard deviations of the variable's noise in the baseline, beyond what
        its causes and the baseline's drift explain. It ranks the variables, higher first.
    noise_ratio, intercept_shift
        The second residual standard deviation over the first, and the second intercept less the first.
    scale_factor
        Set where one factor fits every change, as a change of units would.
    message
        The changes in plain words, largest first, such as "shifted up by 2.1".
    """

    variable: str
    changes: tuple[str, ...]
    score: float
    adjusted_p_value: float | None = None
    noise_ratio: float | None = None
    intercept_shift: float | None = None
    scale_factor: float | None = None
    message: str = ""


@dataclass(frozen=True)
class Frequency:
    """The share of subsamples with the edge x - y, with the arrow x -> y, and with the arrow y -> x."""

    x: str
    y: str
    edge: float
    forward: float
    backward: float


@dataclass(frozen=True)
class Source:
    """One environment's name, the rows that were used, and its file."""

    label: str
    n: int | None = None
    path: str | None = None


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
        import pandas as pd

        columns = [column.name for column in dataclasses.fields(Evidence)]
        return pd.DataFrame([dataclasses.astuple(edge) for edge in self.evidence], columns=columns)

    @property
    def ranking(self) -> pd.DataFrame:
        """A table with one row for each changed mechanism, the largest change first."""
        import pandas as pd

        columns = [column.name for column in dataclasses.fields(Mechanism)]
        return pd.DataFrame([dataclasses.astuple(each) for each in self.mechanisms], columns=columns)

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
        from diffsep.report.graph.files import save_graph

        save_graph(self, path, self.inputs)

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
