"""The search for the nuisances that explain suspected changes better than direct effects do."""

from collections.abc import Collection, Container, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, SHARED
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.rivals.adjacency import Adjacency
from diffsep.discovery.guided.rivals.challenges import (
    better_readings,
    hidden_cause,
    reversals,
    sensor_noise,
    starts,
    without_nuisance,
)
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR, Hypothesis
from diffsep.discovery.guided.rivals.neighbourhood import Fit, Neighbourhood, Start
from diffsep.discovery.guided.rivals.problem import Problem

_cost = attrgetter("cost")
KINDS = {NOISE: "hidden-cause", SENSOR: "sensor-noise", GAIN: "gain"}


class Rival(NamedTuple):
    """An explanation without some change: its extra cost, its kind, and the columns that it is about."""

    margin: float
    kind: str
    columns: tuple[int, ...]


class RivalSearch:
    """Improves a hypothesis, a neighbourhood at a time."""

    def __init__(self, hypothesis: Hypothesis, problem: Problem) -> None:
        self.hypothesis, self.problem = hypothesis, problem
        # For each change that has been challenged, its closest simple rival and then its closest hidden one.
        self._rivals: dict[Arrow, tuple[Rival | None, ...]] = {}
        self._margin = problem.penalties.margin
        self._reach = GUIDED.explain.hopeless_in_parents * problem.penalties.effect[SHARED]
        self._most_children = 2 * GUIDED.explain.most_children
        self._completed: Floats | None = None
        self._graph: Adjacency | None = None
        self._changes: list[Arrow] | None = None

    def polish(self) -> None:
        """Refit the mechanisms that have a nuisance. This is rare, so it can afford wider hidden causes."""
        h, usual = self.hypothesis, self._most_children
        self._most_children, self._graph = GUIDED.explain.largest_neighbourhood, None
        waiting = np.count_nonzero(h.own_states[SENSOR:, : h.size], axis=0) > 0
        waiting |= h.states[:, h.size :][:, ~self._adjacency().imputed[h.size :]].any(axis=1)
        waiting[: h.exogenous] = False
        while waiting.any() and not self.problem.work.is_spent:
            v = int(np.argmax(waiting))
            waiting[v] = False
            if local := self.around([v]):
                waiting[local.rows[local.is_enclosed[: len(local.rows)]]] = False
                self._adopt(local, local.polished(local.start))
        self._most_children, self._graph, self._completed = usual, None, None

    def challenge_changes(self) -> None:
        """Try the rivals of every change, and take each that is better.

        A hidden cause can imitate a gain or a sensor noise at a higher cost, and is hard to undo. So hidden
        causes are tried only once no change has a better rival of the simpler kinds, or the work runs short.
        """
        for _ in range(GUIDED.explain.most_challenges * len(self.hypothesis.changes())):
            waiting = [edge for edge in self.suspects() if len(self._rivals.get(edge, ())) < 2]
            if not waiting or self.problem.work.is_spent:
                break
            is_short = self.problem.work.is_short
            self._challenge(*min(waiting, key=lambda edge: edge in self._rivals and not is_short))

    def closest(self, edge: Arrow) -> Rival | None:
        """A change whose rivals could not all be tried has not beaten them."""
        rivals = self._rivals.get(edge, ())
        return min(filter(None, rivals), default=None) if len(rivals) == 2 else Rival(0.0, "untried", edge)

    def challenge_noises(self) -> None:
        """Try sensor noise in the place of each changed noise that closes a triangle.

        A noisier sensor needs no changed edge at all, if its column is put after its children and these are
        given its parents. That order is wrong, and moves any real change nearby to the wrong edge.
        """
        for node in np.flatnonzero(
            self.hypothesis.own_states[NOISE, : self.hypothesis.size] == CHANGED
        ).tolist():
            parents = self._adjacency().parents
            is_closing = any(set(parents[node]).intersection(parents[u]) for u in parents[node])
            if (
                is_closing
                and not self.problem.work.is_spent
                and self.problem.comparable[node]
                and (local := self.around([node]))
            ):
                v, best = local.position[node], local.polished(local.start)
                fits, hopeless = [best], best.cost + self._reach
                for start in sensor_noise(local, best, v):
                    fits += self._turned(
                        local, start.fit._replace(cost=hopeless - 1), {v}, (), hopeless, start.slots
                    )
                self._adopt(local, min(fits, key=_cost))

    def move_sensors(self) -> None:
        """Give each noisy true value to the column that reads it best, unless that is clearly worse.

        The two fit alike, and the wrong one would draw every change of that value to itself.
        """
        for kind, node, local, best in self._nuisances():
            if kind == SENSOR:
                moved = better_readings(local, best, local.position[node])
                fit = min(local.each_polished(moved, (), np.inf), key=_cost, default=best)
                self._adopt(local, fit if fit.cost < best.cost + self._margin else best)

    def widen_nuisances(self) -> None:
        """Try a hidden cause in the place of each sensor noise, and each hidden cause in other orders."""
        for kind, node, local, best in self._nuisances():
            v, fits = local.position[node], [best]
            is_child = best.states[local.effect[:, v]] != ABSENT
            if kind == SENSOR:
                hidden = hidden_cause(local, best, sorted([v, *np.flatnonzero(is_child).tolist()]))
                fits += local.each_polished(hidden, (), best.cost)
            # Unchanged errors in a column with no parents are a hidden cause of it and its children, exactly.
            is_alike = kind == SENSOR and best.states[local.own[SENSOR, v]] == SHARED and is_child.sum() > 1
            to_beat = best.cost + GUIDED.explain.least_gain * (1 if is_alike else -1)
            fit = min(fits[1:] if is_alike else fits, key=_cost)
            if kind != GAIN:
                near = {v, *np.flatnonzero(is_child).tolist()}
                fit = min([fit, *self._turned(local, fit, near, (), best.cost + self._reach)], key=_cost)
            self._adopt(local, fit if fit.cost < to_beat else best)

    def challenge_nuisances(self, *, strictly: bool, spared: Container[int] = ()) -> None:
        """Try doing without each nuisance but those of the `spared` columns, and take that if it is better.

        With `strictly`, also take it if it is not clearly worse. The changes that come back are then ties.
        """
        for kind, node, local, best in self._nuisances(spared):
            v = local.position[node]
            start, slots = without_nuisance(local, best, kind, v)
            fit = local.polished(start, absent=slots)
            back = local.changes(fit) - local.changes(best)
            is_taken = fit.cost < best.cost + (self._margin if strictly and back else 0)
            self._adopt(local, fit if is_taken else best, remeasure=not strictly)
            if strictly and is_taken:
                columns = (
                    local.rows[best.states[local.effect[:, v]] != ABSENT].tolist()
                    if kind == NOISE
                    else [node]
                )
                self._rivals |= dict.fromkeys(
                    back, (Rival(best.cost - fit.cost, KINDS[kind], tuple(columns)), None)
                )

    def _nuisances(self, spared: Container[int] = ()) -> Iterator[tuple[int, int, Neighbourhood, Fit]]:
        """Each nuisance that is paid for and is still there: its kind, its node, and the fit around it."""
        h, kinds = self.hypothesis, [SENSOR] if self.problem.penalties.has_free_gains else [SENSOR, GAIN]
        listed = [(NOISE, node) for node in reversed(range(h.size, h.size + h.hidden))]
        listed += [(kind, v) for kind in kinds for v in np.flatnonzero(h.own_states[kind]).tolist()]
        for kind, node in listed:
            graph = self._adjacency()
            if kind == NOISE:
                focus = graph.children[node] if node < len(graph.children) else []
            else:
                focus = [node] if self.hypothesis.own_states[kind, node] and node not in spared else []
            is_small = focus and len(graph.children[node]) <= GUIDED.explain.most_children
            if (
                is_small
                and not self.problem.work.is_spent
                and node >= h.exogenous
                and (local := self.around(focus))
            ):
                yield kind, node, local, local.polished(local.start)

    def around(self, focus: Sequence[int], wanted: Sequence[int] | None = None) -> Neighbourhood | None:
        graph, covariances = self._adjacency(), self.problem.covariances
        if not (rows := graph.around(focus, wanted)):
            return None
        if graph.imputed.any():
            if self._completed is None:
                self._completed = self.hypothesis.completed(covariances, as_read=True)
            covariances = self._completed
        return Neighbourhood(self.hypothesis, rows, covariances, self.problem, graph)

    def suspects(self) -> list[Arrow]:
        """The changes that would be reported, the largest first."""
        if self._changes is None:
            comparable = self.problem.comparable
            changes = [(u, v) for u, v in self.hypothesis.changes() if comparable[u] and comparable[v]]
            self._changes = sorted(changes, key=self.strength, reverse=True)
        return self._changes

    def _adjacency(self) -> Adjacency:
        self._graph = self._graph or Adjacency(self.hypothesis, self._most_children)
        return self._graph

    def strength(self, edge: Arrow) -> float:
        (u, v), h = edge, self.hypothesis
        return float(
            (h.effects[1, v, u] - h.effects[0, v, u]) ** 2 / (h.own[0, NOISE, v] + h.own[1, NOISE, v])
        )

    def _challenge(self, parent: int, child: int) -> None:
        tried = self._rivals.pop((parent, child), ())
        is_alone = self._is_alone(parent, child)
        # A hidden cause concerns the columns whose slopes on the parent moved, and no other children.
        moved = np.flatnonzero(IS_CHANGE[self.hypothesis.states[:, parent]]).tolist() if tried else None
        if is_alone or (local := self.around([child, parent], moved)) is None:
            self._rivals[parent, child] = None, None if is_alone else Rival(0.0, "untried", (parent, child))
            return
        u, v = local.position[parent], local.position[child]
        best = winner = local.polished(local.start)
        fits = (
            list(self._without_change(local, best, u, v, bool(tried)))
            if IS_CHANGE[best.states[local.effect[v, u]]]
            else []
        )
        for fit in sorted(fits, key=_cost)[: GUIDED.explain.rivals_pursued]:
            if (
                fit.cost < best.cost + self._margin
                and (fit := local.polished(fit)).cost < winner.cost - GUIDED.explain.least_gain
            ):
                winner = fit
        self._adopt(local, winner)
        if winner is best and not self.problem.work.is_spent:  # or else some rivals were not pursued
            null = np.inf if tried or not fits else fits[0].cost - GUIDED.explain.least_gain
            described = (
                _described(local, best, fit, is_better=fit.cost < null and not tried) for fit in fits
            )
            rivals = filter(None, described)
            self._rivals[parent, child] = *tried, min(rivals, default=None)

    def _is_alone(self, parent: int, child: int) -> bool:
        """Whether nothing else changed at the pair or its common neighbours.

        Every nuisance must explain more than one change.
        """
        h, graph = self.hypothesis, self._adjacency()
        joined = {*graph.parents[parent], *graph.children[parent], *graph.district[parent]}
        near = list({child, parent, *joined.intersection([*graph.parents[child], *graph.children[child]])})
        changes = IS_CHANGE[h.states[near]].sum() + IS_CHANGE[h.own_states[:, near]].sum()
        return bool(changes == 1 and len(graph.district[child]) == 1)

    def _without_change(self, local: Neighbourhood, best: Fit, u: int, v: int, hidden: bool) -> Iterator[Fit]:
        """Local optima in which the pair is unchanged: one for each rival, and the best in other orders."""
        pair = [local.effect[v, u]] + ([local.effect[u, v]] if u < len(local.rows) else [])
        hopeless = best.cost + self._reach
        fits = local.each_polished(starts(local, best, u, v, hidden=hidden), pair, hopeless)
        yield from fits
        for fit in sorted(fits, key=_cost)[: GUIDED.explain.rivals_pursued]:
            yield from self._turned(local, fit, {u, v}, pair, hopeless)

    def _turned(
        self,
        local: Neighbourhood,
        fit: Fit,
        near: Collection[int],
        unchanged: Collection[int],
        hopeless: float,
        kept: Collection[int] = (),
    ) -> Iterator[Fit]:
        """Ever better fits, each with one more edge at the `near` rows turned round."""
        while fit.cost < hopeless and not self.problem.work.is_spent:
            turned = (Start(each, list(kept)) for each in reversals(local, fit, near))
            better = min(local.each_polished(turned, unchanged, fit.cost), key=_cost, default=fit)
            if better.cost > fit.cost - GUIDED.explain.least_gain:
                return
            yield (fit := better)

    def _adopt(self, local: Neighbourhood, fit: Fit, *, remeasure: bool = True) -> None:
        differs = fit.states != local.start.states
        if differs.any():
            self._changes = None
        if np.any((fit.states == ABSENT) != (local.start.states == ABSENT)):
            self._graph = None
        if differs.any() and remeasure:  # the rivals of changes nearby were measured against the old fit
            own = np.where(local.own >= 0, differs[local.own], False)[:, : len(local.rows)]
            touched = set(local.rows[differs[local.effect].any(axis=1) | own.any(axis=0)].tolist())
            self._rivals = {edge: rivals for edge, rivals in self._rivals.items() if touched.isdisjoint(edge)}
        hidden, self.hypothesis = self.hypothesis.hidden, local.adopt(fit)
        if self.hypothesis.hidden < hidden:
            self._completed = self._graph = None


def _described(local: Neighbourhood, best: Fit, fit: Fit, *, is_better: bool) -> Rival | None:
    """What the fit has in the place of the change. With nothing, it is the null that the rows will test.

    An edge that is turned round counts only if the fit `is_better` than that null. A hidden cause that merely
    restates the fit, as by standing for a noisy column's true value, is no rival.
    """
    margin, rows, width = fit.cost - best.cost, len(local.rows), len(local.columns)
    is_new = (fit.states != best.states) & (fit.states != 0) & (IS_CHANGE[fit.states] | (best.states == 0))
    for j in range(width, len(local.nodes)):
        if is_new[local.effect[:, j]].any() or is_new[local.own[NOISE, j]]:
            if local.are_alike(fit, best):
                return None
            return Rival(
                margin, KINDS[NOISE], tuple(local.rows[fit.states[local.effect[:, j]] != 0].tolist())
            )
    has_children = fit.states[local.effect[:, :rows]].any(axis=0)
    for kind in (GAIN, SENSOR):
        if (found := is_new[local.own[kind, :rows]] & has_children).any():
            return Rival(margin, KINDS[kind], tuple(local.rows[found].tolist()))
    inner = local.effect[:, :rows]
    for b, a in np.argwhere((best.states[inner] != ABSENT) & (fit.states[inner.T] != ABSENT) & is_better):
        return Rival(margin, "order", (local.nodes[a], local.nodes[b]))
    for edge in sorted(local.changes(fit) - local.changes(best)):
        return Rival(margin, "edge", edge)
    return None
