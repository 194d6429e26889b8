"""The search for the nuisances that explain suspected changes better than direct effects do."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import SHARED
from diffsep.discovery.guided.rivals.challenges import starts
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR, Hypothesis
from diffsep.discovery.guided.rivals.neighbourhood import Fit, Neighbourhood
from diffsep.discovery.guided.rivals.penalties import Penalties

Arrow = tuple[int, int]


class Rival(NamedTuple):
    """An explanation without some change: how much more it costs, its kind, and the columns that it is about."""

    margin: float
    kind: str
    columns: tuple[int, ...]


class RivalSearch:
    """Improves a hypothesis by challenging each of its changes. `rivals` keeps each one's closest rival."""

    def __init__(self, hypothesis: Hypothesis, covariances: Floats, sizes: Floats, penalties: Penalties, precedes: Flags, comparable: Flags) -> None:
        self.hypothesis, self._covariances, self._sizes, self._penalties = hypothesis, covariances, sizes, penalties
        self._precedes, self._comparable = precedes, comparable
        self.rivals: dict[Arrow, Rival | None] = {}
        self._margin = GUIDED.explain.edge_margin * penalties.own[NOISE, 4]
        self._reach = GUIDED.explain.hopeless_in_parents * penalties.effect[SHARED]
        self._completed = None
        self._graph = None

    def cost(self) -> float:
        return self.hypothesis.misfit(self._covariances, self._sizes) + self._penalties.total(self.hypothesis)

    def replace(self, hypothesis: Hypothesis) -> None:
        self.hypothesis, self._completed, self._graph = hypothesis, None, None

    def polish(self) -> None:
        """Refit the mechanisms that have a nuisance, a neighbourhood at a time."""
        h = self.hypothesis
        waiting = h.own_states[SENSOR:, : h.size].any(axis=0) | h.states[:, h.size :].any(axis=1)
        waiting[: h.exogenous] = False
        while waiting.any():
            v = int(np.argmax(waiting))
            waiting[v] = False
            if local := self.around([v]):
                waiting[local.rows[local.is_enclosed[: len(local.rows)]]] = False
                self._adopt(local, local.polished(local.start))
        self._completed = None

    def challenge_all(self) -> None:
        for _ in range(6 * len(self.hypothesis.changes())):
            waiting = [e for e in self.hypothesis.changes() if e not in self.rivals and self._comparable[list(e)].all()]
            if not waiting:
                break
            self._challenge(*max(waiting, key=self._strength))

    def _strength(self, edge: Arrow) -> float:
        u, v = edge
        h = self.hypothesis
        return float(np.diff(h.effects[:, v, u])[0] ** 2 / h.own[:, NOISE, v].sum())

    def _challenge(self, parent: int, child: int) -> None:
        self.rivals[parent, child] = None
        local = self.around([child, parent])
        if local is None:
            return
        u, v = local.position[parent], local.position[child]
        best = local.polished(local.start)
        winner, closest = best, None
        if IS_CHANGE[best.states[local.effect[v, u]]]:
            pair = [local.effect[v, u]] + ([local.effect[u, v]] if u < len(local.rows) else [])
            for start in starts(local, best, u, v):
                fit = local.polished(start.fit, kept=start.slots, unchanged=pair, hopeless=best.cost + self._reach)
                rival = _described(local, best, fit)
                if rival and (closest is None or rival.margin < closest.margin):
                    closest = rival
                if fit.cost < best.cost + self._margin:
                    fit = local.polished(fit)
                    if fit.cost < winner.cost - GUIDED.explain.least_gain:
                        winner = fit
        self._adopt(local, winner)
        if winner is best:
            self.rivals[parent, child] = closest

    def _adopt(self, local: Neighbourhood, fit: Fit) -> None:
        """The rivals of changes nearby were measured against the old fit, and must be tried again."""
        differs = fit.states != local.start.states
        if differs.any():
            own = np.where(local.own >= 0, differs[local.own], False)[:, : len(local.rows)]
            touched = set(local.rows[differs[local.effect].any(axis=1) | own.any(axis=0)].tolist())
            self.rivals = {edge: rival for edge, rival in self.rivals.items() if touched.isdisjoint(edge)}
            self._graph = None
        hidden = self.hypothesis.hidden
        self.hypothesis = local.adopt(fit)
        if self.hypothesis.hidden != hidden or differs[local.effect[:, len(local.columns):]].any():
            self._completed = None

    def around(self, focus: Sequence[int]) -> Neighbourhood | None:
        """The focus and its children, then the nearest other columns, each with all that are tied to it."""
        h, limits = self.hypothesis, GUIDED.explain
        if self._graph is None:
            self._graph = _Graph(h, self._precedes)
        graph, rows = self._graph, {}
        focus = [v for v in focus if v >= h.exogenous]
        needed = [*focus, *(c for v in focus for c in graph.children[v])]
        waiting = [*needed, *(u for v in focus for u in graph.parents[v])]
        waiting += [c for u in graph.parents[focus[0]] for c in graph.children[u]]
        seen = set(waiting)
        for index, v in enumerate(waiting):
            room = limits.largest_neighbourhood if index < len(needed) else max(limits.neighbourhood, len(rows))
            if v >= h.exogenous and len(rows.keys() | graph.district[v]) <= room:
                rows |= dict.fromkeys(graph.district[v])
            if len(rows) >= limits.neighbourhood and index >= len(needed):
                break
            if v in rows:
                fresh = [w for w in (*graph.children[v], *graph.parents[v]) if w not in seen]
                seen.update(fresh)
                waiting += fresh
        if not rows.keys() >= set(focus):
            return None
        if graph.imputed.any() and self._completed is None:
            self._completed = h.completed(self._covariances, as_read=True)
        covariances = self._completed if graph.imputed.any() else self._covariances
        return Neighbourhood(h, list(rows), covariances, self._sizes, self._penalties, graph.follows, graph.imputed)


class _Graph:
    """A hypothesis as lists. A district is a set of columns whose residuals some nuisance ties together."""

    def __init__(self, hypothesis: Hypothesis, precedes: Flags) -> None:
        size = hypothesis.size
        self.parents: list[list[int]] = [[] for _ in range(size)]
        self.children: list[list[int]] = [[] for _ in range(size + hypothesis.hidden)]
        for v, u in zip(*(each.tolist() for each in np.nonzero(hypothesis.states)), strict=True):
            self.children[u].append(v)
            if u < size:
                self.parents[v].append(u)
        self.follows = np.eye(size, dtype=np.bool_)
        for v in hypothesis.order():
            for u in self.parents[v]:
                self.follows[v] |= self.follows[u]
        self.imputed = np.array([u >= size and len(own) > GUIDED.explain.largest_neighbourhood for u, own in enumerate(self.children)])
        ties = [own for own, imputed in zip(self.children[size:], self.imputed[size:], strict=True) if not imputed]
        ties += [[u, *self.children[u]] for u in np.flatnonzero(hypothesis.own_states[SENSOR]).tolist()]
        self.district = [[v] for v in range(size)]
        for tie in ties:
            joined = sorted({w for v in tie for w in self.district[v]})
            for v in joined:
                self.district[v] = joined


def _described(local: Neighbourhood, best: Fit, fit: Fit) -> Rival | None:
    """What the fit has in the place of the change. With nothing, it is the null that the rows will test."""
    margin, rows, width = fit.cost - best.cost, len(local.rows), len(local.columns)
    is_new = (fit.states != best.states) & (fit.states != 0) & (IS_CHANGE[fit.states] | (best.states == 0))
    for j in range(width, len(local.nodes)):
        if is_new[local.effect[:, j]].any() or is_new[local.own[NOISE, j]]:
            return Rival(margin, "hidden-cause", tuple(local.rows[fit.states[local.effect[:, j]] != 0].tolist()))
    for kind, name in ((GAIN, "gain"), (SENSOR, "sensor-noise")):
        if (found := is_new[local.own[kind, :rows]]).any():
            return Rival(margin, name, tuple(local.rows[found].tolist()))
    for v, u in np.argwhere((IS_CHANGE[fit.states] & ~IS_CHANGE[best.states])[local.effect[:, :width]]):
        return Rival(margin, "edge", (local.nodes[u], local.nodes[v]))
    return None
