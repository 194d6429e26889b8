"""A result measured against a known truth."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from diffsep.discovery.knowledge import Pair, named_pairs, unordered
from diffsep.discovery.result import DifferenceGraph
from diffsep.errors import OptionError, listing
from diffsep.model.model import Model, ModelLike


@dataclass(frozen=True)
class Score:
    """How close a result is to the truth. A share of nothing counts as 1.

    Attributes
    ----------
    precision, recall, f1
        Of the skeleton.
    shd
        The structural Hamming distance: the pairs that are missing, extra, reversed or left undirected.
    arrow_precision
        Among the arrows drawn on truly changed pairs, the share that agree with the truth.
    oriented
        The share of the found edges that have an arrow.
    """

    precision: float
    recall: float
    f1: float
    shd: int
    arrow_precision: float
    oriented: float

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.2f}, recall {self.recall:.2f}, F1 {self.f1:.2f}, "
            f"structural Hamming distance {self.shd}"
        )


def score(graph: DifferenceGraph, truth: ModelLike | DifferenceGraph | Iterable[Pair | str]) -> Score:
    """Compare a result with a model's difference graph, another result, a DiGraph or a list of arrows.

    Edges of the truth on variables that were not analysed count as missed, unless those are latent.

    Parameters
    ----------
    graph
        The result to judge.
    truth
        A `Model` or its file, another result, a networkx DiGraph, or a list of arrows.

    Returns
    -------
    Score
        Precision, recall and F1 of the skeleton, and how far the arrows agree.

    Raises
    ------
    OptionError
        If the truth shares no variable with the result.
    """
    if isinstance(truth, str | os.PathLike):
        truth = Model.load(truth)
    true_marks = _marks(truth)
    known = (
        truth.variables if isinstance(truth, Model | DifferenceGraph) else {n for p in true_marks for n in p}
    )
    if known and not set(known) & set(graph.variables):
        raise OptionError(f"The truth ({listing(sorted(known))}) shares no variable with the result.")
    marks = _marks(graph)
    hits = marks.keys() & true_marks.keys()
    judged = [marks[pair] == true_marks[pair] for pair in hits if marks[pair] and true_marks[pair]]
    return Score(
        precision=_share(len(hits), len(marks)),
        recall=_share(len(hits), len(true_marks)),
        f1=_share(2 * len(hits), len(marks) + len(true_marks)),
        shd=len(marks.keys() ^ true_marks.keys()) + sum(marks[pair] != true_marks[pair] for pair in hits),
        arrow_precision=_share(sum(judged), len(judged)),
        oriented=_share(len(graph.directed), len(marks)),
    )


def _marks(graph: Model | DifferenceGraph | Iterable[Pair | str]) -> dict[Pair, Pair | None]:
    """Each joined pair's arrow, or None where it is undirected."""
    if isinstance(graph, DifferenceGraph):
        return {**dict.fromkeys(graph.undirected), **_marks(graph.directed)}
    if isinstance(graph, Model):
        return _marks(arrow for arrow in graph.difference if not any(graph.nodes[n].latent for n in arrow))
    marks: dict[Pair, Pair | None] = {}
    for source, target in named_pairs(getattr(graph, "edges", graph), "the truth", "->"):
        pair = unordered(source, target)
        marks[pair] = None if pair in marks else (source, target)  # two arcs are an undirected edge
    return marks


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0
