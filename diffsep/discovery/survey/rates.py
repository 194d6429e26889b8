"""One false discovery rate for the whole survey."""

from collections.abc import Mapping, Sequence

import numpy as np

from diffsep.constants.survey import SURVEY
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.survey.references import Focus
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples

_SIBLING, _JOINED, _APART = range(3)
_OF_EDGES = frozenset({"coefficients", "unsettled", "memory"})  # kinds of change that were adjusted as edges


def adjusted_p_values(
    p_values: Mapping[str, Mapping[Arrow, float]],
    focuses: Mapping[str, Focus],
    pairs: Mapping[str, Samples],
    alpha: float,
) -> dict[str, dict[Arrow, float]]:
    """A weighted Benjamini-Hochberg step over every pair of every condition (Genovese et al., 2006).

    Most changes are of effects that exist, and an intervention often changes several effects on its target.
    So the pairs fall into three classes, and each class shares a fixed part of the weight. The shared graph
    comes from the pooled rows, which do not show whether a condition differs.
    """
    joined = sum(len(own) for focus in focuses.values() for own in focus.parents.values())
    total = max(joined + 1, sum(_tests(pairs[label]) for label in focuses))
    counts, classes = np.array([0, joined, total - joined]), []
    for label, own in p_values.items():
        parents, inside = focuses[label].parents, set(focuses[label].variables)
        names = [name for name in pairs[label].variables if name in inside]
        sure = [(names[u], names[v]) for (u, v), p_value in own.items() if p_value < alpha / total]
        siblings = {(other, v) for u, v in sure for other in parents.get(v, ()) if other != u}
        counts[[_SIBLING, _JOINED]] += len(siblings), -len(siblings)
        for u, v in ((names[u], names[v]) for u, v in own):
            is_joined = u in parents.get(v, ()) or v in parents.get(u, ())
            classes.append(_SIBLING if (u, v) in siblings else _JOINED if is_joined else _APART)
    shares = np.array(SURVEY.shares if joined else (0, 0, 1))
    weights = shares * total / np.maximum(counts, 1)
    raw = np.array([p_value for own in p_values.values() for p_value in own.values()])
    adjusted = iter(np.maximum(raw, benjamini_hochberg(raw / weights[classes], total)).tolist())
    return {label: {arrow: next(adjusted) for arrow in own} for label, own in p_values.items()}


def _tests(pair: Samples) -> int:
    """The pairs, in either direction, that could have been suspected."""
    sources = set(pair.variables).difference(pair.fixed, pair.entangled)
    return len(sources.difference(pair.exogenous)) * (len(sources) - 1)


def least_p_value(graph: DifferenceGraph) -> float:
    """Of the variables that changed in more than their edges, adjusted within the condition."""
    tested = (each.adjusted_p_value for each in graph.mechanisms if not _OF_EDGES.issuperset(each.changes))
    return min((p_value for p_value in tested if p_value is not None), default=1.0)


def share_of_alpha(least_p_values: Sequence[float], alpha: float) -> float:
    """What each condition may spend on changes that are no edges (Benjamini and Bogomolov, 2014).

    It is the share of the conditions that show any such change, at the same false discovery rate.
    """
    count = len(least_p_values)
    return max(1, int(np.sum(benjamini_hochberg(least_p_values, count) <= alpha))) / count
