"""From the changes that the score suspects to edges, each with its evidence."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.result import Evidence
from diffsep.regression.least_squares import regress
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.regression.robust import Contrast
from diffsep.samples.samples import Samples


class Change(NamedTuple):
    """A coefficient's test given the other parents."""

    contrast: Contrast
    adjusted_p_value: float


class EdgeTests:
    """Tests the suspects. Those that pass are `confirmed`, or `curved` if curvature explains them."""

    def __init__(self, samples: Samples, explanation: Explanation, alpha: float) -> None:
        self._names, self._moments, self._parents = samples.variables, samples.moments, explanation.parents
        tests = SlopeTests(samples)
        self._alpha, self._contrasts = alpha, functools.cache(tests.contrasts)
        fixed = {
            self._names.index(name) for name in (*samples.fixed, *samples.entangled) if name in self._names
        }
        fixed |= {self._names.index(name) for name, lag_of in samples.exogenous.items() if lag_of is None}
        suspects = [arrow for arrow in explanation.suspects if fixed.isdisjoint(arrow)]
        contrasts = [self._contrast(a, b, self._given(a, b)) for a, b in suspects]
        # The score chose the suspects among all pairs in either direction, so all of those count as tested.
        comparable = len(self._names) - len(fixed)
        adjusted = benjamini_hochberg([each.p_value for each in contrasts], comparable * (comparable - 1))
        self._tested = dict(zip(suspects, map(Change, contrasts, adjusted.tolist()), strict=True))
        is_curved = functools.cache(lambda child: tests.explained_by_curvature(child, self._parents[child]))
        self.confirmed: dict[Arrow, Change] = {}
        self.curved: list[Arrow] = []
        for (a, b), change in self._tested.items():
            if change.adjusted_p_value > alpha:
                continue
            if is_curved(b)[self._parents[b].index(a)]:
                self.curved.append((a, b))
            else:
                self.confirmed[a, b] = change
        self._equalisers = self._find_equalisers(self.confirmed)

    def evidence(self, source: int, target: int, directed: bool) -> Evidence:
        """An undirected edge is given as it was tested. The reverse regression need not have changed."""
        if not directed and (target, source) in self._tested:
            source, target = target, source
        given = self._given(source, target)
        contrast = self._contrast(source, target, given)
        change = self._tested.get((source, target), Change(contrast, 1.0))
        unit = float(self._moments.scale[target] / self._moments.scale[source])
        difference = (contrast.second - contrast.first) * unit
        half_width = float(special.stdtrit(contrast.degrees, 0.975)) * contrast.error * unit
        equaliser = self._equalisers.get((source, target))
        return Evidence(
            self._names[source],
            self._names[target],
            directed,
            first=contrast.first * unit,
            second=contrast.second * unit,
            difference=difference,
            low=difference - half_width,
            high=difference + half_width,
            p_value=change.contrast.p_value,
            adjusted_p_value=change.adjusted_p_value,
            given=tuple(self._names[each] for each in given),
            equalised_by=None if equaliser is None else tuple(self._names[each] for each in equaliser),
        )

    def _given(self, parent: int, child: int) -> tuple[int, ...]:
        return tuple(other for other in self._parents[child] if other != parent)

    def _contrast(self, regressor: int, response: int, given: tuple[int, ...]) -> Contrast:
        regressors = tuple(sorted([regressor, *given]))
        return self._contrasts(response, regressors)[regressors.index(regressor)]

    def _find_equalisers(self, changes: Mapping[Arrow, Change]) -> dict[Arrow, tuple[int, ...]]:
        """The first nearby set under which the change is neither significant nor half its size."""
        neighbours = defaultdict(set)
        for child, parents in enumerate(self._parents):
            for parent in parents:
                neighbours[child].add(parent)
                neighbours[parent].add(child)
        asked = [
            (b, a, *given)
            for a, b in changes
            for given in _nearby_sets(self._given(a, b), (neighbours[a] | neighbours[b]) - {a, b})
        ]
        if not asked:
            return {}
        fits = regress(self._moments, asked)
        gaps = abs(fits.slopes[1, :, 0] - fits.slopes[0, :, 0])
        errors = np.sqrt(fits.variances[:, :, 0].sum(axis=0))
        found: dict[Arrow, tuple[int, ...]] = {}
        for index in np.flatnonzero(gaps < -special.ndtri(self._alpha / 2) * errors):
            b, a, *given = asked[index]
            if 2 * gaps[index] < abs(changes[a, b].contrast.second - changes[a, b].contrast.first):
                found.setdefault((a, b), tuple(given))
        return found


def _nearby_sets(given: tuple[int, ...], neighbours: Collection[int]) -> Iterator[tuple[int, ...]]:
    """The empty set, then the set with one member dropped, then with one neighbour added."""
    if len(given) > 1:
        yield ()
    for dropped in given:
        yield tuple(other for other in given if other != dropped)
    for added in sorted(set(neighbours) - set(given))[: GUIDED.confirm.most_neighbours]:
        yield tuple(sorted([*given, added]))
