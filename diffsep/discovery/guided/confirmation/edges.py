"""From the changes that the score suspects to edges, each with its evidence."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import compress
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
    """Tests the suspects. A survey gives their `adjusted` p-values, as it has more tests to allow for.

    Attributes
    ----------
    p_values
        The suspects' p-values before any adjustment.
    confirmed
        The edges that pass.
    curved
        Those that would, if curvature did not explain them.
    memory
        Changed effects of a variable's own past. They are part of its mechanism, and are no edges.
    """

    def __init__(
        self,
        samples: Samples,
        explanation: Explanation,
        alpha: float,
        adjusted: Mapping[Arrow, float] | None = None,
    ) -> None:
        names = samples.variables
        self._names, self._moments, self._parents = names, samples.moments, explanation.parents
        position = {name: index for index, name in enumerate(names)}
        tests = SlopeTests(samples)
        self._alpha, self._linear, self._log_odds = (
            alpha,
            functools.cache(tests.contrasts),
            functools.cache(tests.log_odds),
        )
        self._binary = {position[name] for name in samples.binary if name in position}
        self._present = {
            position[name]: position[source]
            for name, source in samples.exogenous.items()
            if source in position
        }
        barred = {position[name] for name in (*samples.fixed, *samples.entangled) if name in position}
        barred |= {position[name] for name, source in samples.exogenous.items() if source is None}
        suspects = [
            arrow
            for arrow in (*explanation.suspects, *explanation.bent)
            if barred.isdisjoint(arrow) and not self._is_mirror(*arrow)
        ]
        contrasts = [self._contrast(a, b, self._given(a, b)) for a, b in suspects]
        p_values = [each.p_value for each in contrasts]
        for index, (a, b) in enumerate(suspects):
            if b in self._binary and b in samples.correction.offsets:  # only a linear fit can allow for those
                p_values[index] = max(
                    p_values[index], self._contrast(a, b, self._given(a, b), linear=True).p_value
                )
        # The score chose the suspects among all pairs in either direction, so all of those count as tested.
        sources = len(names) - len(barred)
        targets = sources - len(self._present.keys() - barred)
        self.p_values = dict(zip(suspects, p_values, strict=True))
        if adjusted is None:
            own = benjamini_hochberg(p_values, targets * (sources - 1))
            adjusted = dict(zip(suspects, own.tolist(), strict=True))
        self._tested = {
            arrow: Change(each, adjusted[arrow]) for arrow, each in zip(suspects, contrasts, strict=True)
        }

        @functools.cache
        def curved_parents(child: int) -> list[int]:
            curve = None if child in self._binary else tests.curve(child, self._parents[child])
            return list(compress(self._parents[child], curve.explained_changes() if curve else ()))

        self.confirmed: dict[Arrow, Change] = {}
        self.memory: dict[Arrow, Change] = {}
        self.curved: list[Arrow] = []
        for (a, b), change in self._tested.items():
            if change.adjusted_p_value > alpha or self._are_unrelated(a, b, change):
                continue
            is_own = self._present.get(a) == b
            if a in curved_parents(b):
                self.curved += [] if is_own else [(a, b)]
            elif (a, b) not in explanation.bent:
                (self.memory if is_own else self.confirmed)[a, b] = change
        self._equalisers = self._find_equalisers(self.confirmed)

    def evidence(self, source: int, target: int, directed: bool) -> Evidence:
        """An undirected edge is given as it was tested. The reverse regression need not have changed."""
        if not directed and (target, source) in self._tested:
            source, target = target, source
        given = self._given(source, target)
        contrast = self._contrast(source, target, given)
        change = self._tested.get((source, target), Change(contrast, 1.0))
        unit = float(
            (1 if target in self._binary else self._moments.scale[target]) / self._moments.scale[source]
        )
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

    def _contrast(
        self, regressor: int, response: int, given: tuple[int, ...], *, linear: bool = False
    ) -> Contrast:
        regressors = tuple(sorted([regressor, *given]))
        fit = self._log_odds if response in self._binary and not linear else self._linear
        return fit(response, regressors)[regressors.index(regressor)]

    def _are_unrelated(self, parent: int, child: int, change: Change) -> bool:
        """Whether the pair is plainly uncorrelated in both tables.

        A direct effect would then have to be cancelled exactly, twice. Far more likely, the order has put a
        common effect of the two among the child's parents.
        """
        if child in self._binary or len(self._parents[child]) < 2:
            return False
        fits = regress(self._moments, [(child, parent)])
        slopes, errors = abs(fits.slopes.ravel()), GUIDED.confirm.least_z * np.sqrt(fits.variances.ravel())
        size = abs(change.contrast.second - change.contrast.first)
        return bool((slopes < errors).all() and (errors < size).all() and slopes.sum() < size / 4)

    def _is_mirror(self, lagged: int, child: int) -> bool:
        """Whether a lagged effect changed only as autocorrelated noise makes it.

        If Y = b X + noise, and the noise keeps the part r of its last value, then Y depends on its own past
        by r and on the past of X by -r b. That slope changes with r or b, though the past of X has no effect.
        """
        source = self._present.get(lagged)
        if source is None or source == child or source not in self._parents[child]:
            return False
        own = self._names[child] + self._names[lagged].removeprefix(self._names[source])
        if own not in self._names:
            return False
        regressors = tuple(sorted({*self._parents[child], self._names.index(own)}))
        found = dict(zip(regressors, self._linear(child, regressors), strict=True))
        past, now, kept = found[lagged], found[source], found[self._names.index(own)]
        scale = self._moments.scale
        unit = scale[lagged] / scale[source] * scale[child] / scale[self._names.index(own)]
        mirrored = -unit * (kept.second * now.second - kept.first * now.first)
        change = past.second - past.first
        left = abs(change - mirrored)
        return bool(left < max(GUIDED.confirm.least_z * past.error, abs(change) / 2))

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
            if b not in self._binary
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
