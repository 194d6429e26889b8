"""The default method's steps on one condition. Each of these runs on a worker.

Edges are sought in the focus, against the reference. The ranking covers every variable, and so compares the
condition with the baseline itself.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from diffsep.discovery.assembly import empty_graph
from diffsep.discovery.guided.confirmation.edges import Change, EdgeTests
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.method import explained, with_edges, with_ranking
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.preparation import prepare
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.survey.pairs import Scales
from diffsep.discovery.survey.references import Focus
from diffsep.samples.correction import Correction
from diffsep.samples.samples import Samples


class Case(NamedTuple):
    """A prepared pair. `local` is its focus against the reference, if any edge is suspected there."""

    pair: Samples
    focus: Focus | None
    local: Samples | None


class Suspicion(NamedTuple):
    """The explanation of a condition's focus, and its suspects' p-values, by position in the focus."""

    explanation: Explanation
    p_values: Mapping[Arrow, float]


class Steps(NamedTuple):
    settings: Mapping[str, Any]
    knowledge: Knowledge
    scales: Scales

    def prepared(self, pair: Samples) -> tuple[DifferenceGraph, Samples]:
        used, fitted = prepare(pair, keep_outliers=self.settings["keep_outliers"], scaled=self.scales.apply)
        return replace(empty_graph(used, self.knowledge, self.settings), samples=None), fitted

    def suspected(self, focus: Focus, local: Samples) -> Suspicion:
        alpha, names = self.settings["alpha"], local.variables
        watched = {k for k, name in enumerate(names) if name in focus.suspects}
        if focus.is_plain:
            explanation = _shared(focus, local)
            suspects, arrows = [(u, v) for v in sorted(watched) for u in explanation.parents[v]], []
        else:
            explanation = explained(local, self.knowledge, alpha, focus.variables if focus.parents else ())
            # Elsewhere the reference was not checked for a change that many conditions share.
            suspects = [arrow for arrow in explanation.suspects if watched.intersection(arrow)]
            arrows = list(explanation.identified(suspects)) if suspects else []
        if not explanation.nuisances:  # the shared directions were learned without any
            arrows += [(u, v) for u, v in suspects if (names[u], names[v]) in focus.arrows]
        bent = [arrow for arrow in explanation.bent if watched.intersection(arrow)]
        explanation = explanation._replace(suspects=suspects, bent=bent, identified=partial(_among, arrows))
        local = replace(local, correction=explanation.correction)
        return Suspicion(
            explanation, EdgeTests(local, explanation, alpha, dict.fromkeys([*suspects, *bent], 1.0)).p_values
        )

    def concluded(
        self,
        case: Case,
        graph: DifferenceGraph,
        explanation: Explanation | None,
        adjusted: Mapping[Arrow, float],
        weight: float,
    ) -> tuple[DifferenceGraph, Correction]:
        """The result without its rows, which the caller has, and what regressions on them must allow for."""
        alpha = self.settings["alpha"]
        changes: dict[Arrow, Change] = {}
        if case.local is not None and explanation is not None:
            local, at = replace(case.local, correction=explanation.correction), _places(case)
            edges = EdgeTests(local, explanation, alpha, adjusted)
            graph, found = with_edges(graph, local, explanation, edges, self.knowledge)
            changes = {(at[u], at[v]): change for (u, v), change in found.items()}
        pair, whole = _whole(case, explanation)
        return replace(
            with_ranking(graph, pair, whole, changes, alpha, weight), samples=None
        ), pair.correction


def _among(identified: Collection[Arrow], arrows: Collection[Arrow]) -> list[Arrow]:
    return [arrow for arrow in arrows if arrow in identified]


def _places(case: Case) -> list[int]:
    """Where the focus's variables are among the pair's. Both are in one sequence."""
    assert case.local is not None
    return [k for k, name in enumerate(case.pair.variables) if name in case.local.variables]


def _shared(focus: Focus, samples: Samples) -> Explanation:
    """The shared parents, with no change and no nuisance."""
    position = {name: k for k, name in enumerate(samples.variables)}
    parents = tuple(tuple(position[u] for u in focus.parents.get(name, ())) for name in samples.variables)
    return Explanation(parents, [], {}, (), Correction(), parents, list, [], ())


def _whole(case: Case, local: Explanation | None) -> tuple[Samples, Explanation | None]:
    """The pair with its correction; and the focus's explanation, with the shared parents elsewhere."""
    if case.focus is None:
        return case.pair, None
    shared = _shared(case.focus, case.pair)
    if local is None or case.local is None:
        return case.pair, shared
    at, parents = _places(case), list(shared.parents)
    for child, own in zip(at, local.parents, strict=True):
        parents[child] = tuple(at[u] for u in own)
    pair = replace(case.pair, correction=_placed(local.correction, case.local, case.pair, at))
    ties = {(at[u], at[v]): tie for (u, v), tie in local.ties.items()}
    return pair, shared._replace(parents=tuple(parents), ties=ties, nuisances=local.nuisances)


def _placed(correction: Correction, local: Samples, pair: Samples, at: list[int]) -> Correction:
    """In the pair's positions and pooled scales."""
    ratios, offsets = pair.moments.scale[at] / local.moments.scale, {}
    for child, weights in correction.offsets.items():
        offsets[at[child]] = np.zeros((2, len(pair.variables)))
        offsets[at[child]][:, at] = weights * ratios / ratios[child]
    return Correction(
        {at[k]: gain for k, gain in correction.gains.items()},
        offsets,
        {
            (at[u], at[v]): more * (ratios[u] / ratios[v]) ** 2
            for (u, v), more in correction.variances.items()
        },
    )
