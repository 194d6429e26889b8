"""A few variables' mechanisms, cut out of a hypothesis so that their rivals can be fitted quickly."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Flags, Floats, Integers
from diffsep.compiled import threaded
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, SHARED
from diffsep.discovery.guided.rivals import kernels
from diffsep.discovery.guided.rivals.adjacency import Adjacency
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR, Hypothesis
from diffsep.discovery.guided.rivals.problem import Problem

# Shares of a variable's variance. Below the first, a noise is as good as none.
_LEAST_NOISE, _LEAST_HIDDEN_VARIANCE = 1e-9, 1e-3
_ROWS_FOR_THREADS = 12  # a smaller fit is over before a thread has started


class Fit(NamedTuple):
    """A state and two values for each slot of a neighbourhood."""

    cost: float
    states: Integers
    values: Floats

    def copy(self) -> "Fit":
        return Fit(self.cost, self.states.copy(), self.values.copy())


class Start(NamedTuple):
    """Where a fit begins, and the slots that hold the rival."""

    fit: Fit
    slots: list[int]


class Neighbourhood:
    """The mechanisms of `rows`, which no nuisance ties to any other, with room for one more hidden cause.

    `covariances` are those of all the nodes as they are read. Imputed hidden causes count as observed.

    Attributes
    ----------
    nodes
        The rows, their other parents, the hidden causes that are fitted, and last the spare one.
    effect, own
        The slots, laid out as in a `Hypothesis` but by position in `nodes`; -1 where there is none.
    """

    def __init__(
        self,
        hypothesis: Hypothesis,
        rows: Sequence[int],
        covariances: Floats,
        problem: Problem,
        graph: Adjacency,
    ) -> None:
        penalties, sizes, precedes, follows, imputed = (
            problem.penalties,
            problem.sizes,
            problem.precedes,
            graph.follows,
            graph.imputed,
        )
        self.hypothesis, self.rows, self._penalties = hypothesis, np.array(rows), penalties
        self._copies, self._work = problem.copies, problem.work
        is_parent = hypothesis.states[self.rows].any(axis=0)
        is_parent[self.rows] = False
        is_fitted = (np.arange(len(is_parent)) >= hypothesis.size) & ~imputed
        self.columns = np.concatenate([self.rows, np.flatnonzero(is_parent & ~is_fitted)])
        self._known = np.concatenate([self.columns, np.flatnonzero(is_parent & is_fitted)])
        self.nodes = [*self._known.tolist(), len(is_parent)]
        self.position = {node: index for index, node in enumerate(self.nodes)}
        count, width, total = len(rows), len(self.columns), len(self.nodes)

        self.effect, self.own = np.arange(count * total).reshape(count, total), np.full((3, total), -1)
        slots = self.effect.size
        for kind, nodes in (
            (NOISE, range(count)),
            (SENSOR, range(count)),
            (GAIN, range(width)),
            (NOISE, range(width, total)),
        ):
            self.own[kind, nodes] = slots + np.arange(len(nodes))
            slots += len(nodes)
        self._has_own = self.own[:, :-1] >= 0

        # A gain or a sensor noise moves the residuals of all the column's children, so they must be rows.
        outside = np.count_nonzero(hypothesis.states[:, self.columns], axis=0)
        self.is_enclosed = outside == np.count_nonzero(
            hypothesis.states[np.ix_(self.rows, self.columns)], axis=0
        )
        self.is_enclosed[count:] &= self.columns[count:] < hypothesis.exogenous
        self._has_own[GAIN, :width] = self.is_enclosed
        shrink = np.exp(-hypothesis.own[:, GAIN, self.columns] * ~self.is_enclosed)
        local = covariances[:, self.columns[:, None], self.columns] * shrink[:, :, None] * shrink[:, None]

        self.start = Fit(np.inf, np.zeros(slots, np.int64), np.zeros((2, slots)))
        self.start.states[self.effect[:, :-1]] = hypothesis.states[np.ix_(self.rows, self._known)]
        self.start.values[:, self.effect[:, :-1]] = hypothesis.effects[:, self.rows[:, None], self._known]
        own = self.own[:, :-1][self._has_own]
        self.start.states[own] = hypothesis.own_states[:, self._known][self._has_own]
        self.start.values[:, own] = hypothesis.own[:, :, self._known][:, self._has_own]
        self._lagged_gains = self.own[GAIN, count:width][self.is_enclosed[count:]].tolist()
        # The slots of each kind of nuisance that no other column has, and what a first one costs on top.
        self._surprises = [
            (self._slots(kind), float(surprise))
            for kind, surprise in zip((SENSOR, GAIN), penalties.surprise, strict=True)
            if np.count_nonzero(hypothesis.own_states[kind])
            == np.count_nonzero(self.start.states[self._slots(kind)])
        ]

        if hypothesis.hidden == total - width - 1:
            self._surprises.append((self.effect[:, width:].ravel(), penalties.hidden))

        lowest = np.full(slots, -np.inf)
        lowest[self.own[NOISE, :count]] = _LEAST_NOISE * local.diagonal(axis1=1, axis2=2)[:, :count].min(
            axis=0
        )
        lowest[self._slots(SENSOR)], lowest[self.own[NOISE, width:]] = 0, _LEAST_HIDDEN_VARIANCE - 1
        np.maximum(self.start.values, lowest, out=self.start.values)
        real = np.minimum(self.columns, hypothesis.size - 1)
        is_real = self.columns < hypothesis.size
        after = follows[np.ix_(real, real)] & is_real & is_real[:, None]
        after[:count] = np.eye(count, width, dtype=bool) | precedes[np.ix_(real, self.rows)].T & is_real
        readings = width if self._lagged_gains else count
        self.window = kernels.Window(
            np.ascontiguousarray(local),
            sizes,
            count,
            total - width,
            readings,
            self._vectors(slots, readings),
            lowest,
            self._table(slots),
            after,
            GUIDED.explain.tolerance,
            GUIDED.explain.least_promise,
        )

    def polished(self, start: Fit, *, absent: Iterable[int] = ()) -> Fit:
        """A local optimum near `start`, in which some slots must stay `absent`."""
        self._work.spend(int(np.count_nonzero(start.states)))
        return self._polished(Start(start, []), (), absent, np.inf)

    def each_polished(
        self, starts: Iterable[Start], unchanged: Collection[int], hopeless: float
    ) -> list[Fit]:
        """The same for several starts, with some slots kept `unchanged`. Large fits share the cores."""
        starts = list(starts)
        for start in starts:
            self._work.spend(int(np.count_nonzero(start.fit.states)))
        each = threaded if len(self.rows) >= _ROWS_FOR_THREADS and len(starts) > 1 else map
        return list(each(lambda start: self._polished(start, unchanged, (), hopeless), starts))

    def _polished(
        self, start: Start, unchanged: Iterable[int], absent: Iterable[int], hopeless: float
    ) -> Fit:
        table, states = self.window.penalties.copy(), start.fit.states.copy()
        is_kept = np.zeros(len(states), np.bool_)
        is_kept[start.slots] = True
        for slot in unchanged:
            table[slot, IS_CHANGE] = np.inf
            states[slot] = SHARED if states[slot] else ABSENT
        for slot in (*absent, *(slot for slot in self._lagged_gains if not states[slot])):
            table[slot, ABSENT + 1 :] = np.inf
        for kind, surprise in self._surprises:
            if not states[kind].any():
                table[kind, ABSENT + 1 :] += surprise
        window, goal = self.window._replace(penalties=table), hopeless - self._extra_cost(states)
        try:
            misfit, states, values = kernels.polish(window, states, start.fit.values, is_kept, goal)
        except np.linalg.LinAlgError:  # a start so far off that its numbers overflow is no rival
            return Fit(np.inf, states, start.fit.values)
        cost = misfit + self.window.penalties[np.arange(len(states)), states].sum() + self._extra_cost(states)
        return Fit(float(cost) if np.isfinite(cost) else np.inf, states, values)

    def are_alike(self, one: Fit, other: Fit) -> bool:
        """Whether both have the same likelihood and equally dear terms, as equivalent models do."""
        first, second = (fit.cost - self._extra_cost(fit.states) for fit in (one, other))
        return abs(first - second) < 2 * GUIDED.explain.tolerance

    def changes(self, fit: Fit) -> set[tuple[int, int]]:
        """The fit's changed edges (parent, child) among the columns."""
        found = np.argwhere(IS_CHANGE[fit.states[self.effect]]).tolist()
        return {(self.nodes[u], self.nodes[v]) for v, u in found if self.nodes[u] < self.hypothesis.size}

    def follows(self, fit: Fit) -> Flags:
        return kernels.follows_in(self.window, fit.states)

    def copies(self, node: int) -> list[int]:
        """A column and those of its lagged copies that are here, which share its gain."""
        lagged = [
            self.position[copy] for copy in self._copies.get(self.nodes[node], ()) if copy in self.position
        ]
        return [node, *(copy for copy in lagged if self.is_enclosed[copy])]

    def adopt(self, fit: Fit) -> Hypothesis:
        """The hypothesis with this fit in the place of the rows' mechanisms. The old one is used up."""
        has_new = fit.states[self.effect[:, -1]].any()
        new = self.hypothesis.with_hidden(1) if has_new else self.hypothesis
        nodes = np.array(self.nodes[: len(self._known) + has_new])
        new.states[np.ix_(self.rows, nodes)] = fit.states[self.effect[:, : len(nodes)]]
        new.effects[:, self.rows[:, None], nodes] = fit.values[:, self.effect[:, : len(nodes)]]
        kinds, at = np.nonzero(np.column_stack([self._has_own, [has_new, False, False]]))
        new.own_states[kinds, nodes[at]] = fit.states[self.own[kinds, at]]
        new.own[:, kinds, nodes[at]] = fit.values[:, self.own[kinds, at]]
        new.forget_idle_hidden()
        return new

    def _slots(self, kind: int) -> Integers:
        return np.compress(self.own[kind] >= 0, self.own[kind])

    def _extra_cost(self, states: Integers) -> float:
        """The penalties that belong to no one slot."""
        return sum(surprise for slots, surprise in self._surprises if states[slots].any())

    def _vectors(self, slots: int, readings: int) -> Integers:
        """Each slot's two vectors, numbered as the kernels list them."""
        (count, total), width = self.effect.shape, len(self.columns)
        errors, rows, read = count + total - width, np.arange(count), np.arange(readings)
        true, as_read = errors + readings, 2 * errors + readings
        values = np.r_[true : true + count, as_read + count : as_read + width, true + count : as_read]
        vectors = np.zeros((slots, 2), np.int64)
        vectors[self.effect, 0], vectors[self.effect, 1] = rows[:, None], values
        vectors[self._slots(NOISE)] = np.arange(errors)[:, None]
        vectors[self._slots(SENSOR)] = errors + rows[:, None]
        vectors[self.own[GAIN, :readings]] = np.column_stack([errors + read, as_read + read])
        return vectors

    def _table(self, slots: int) -> Floats:
        count, width, penalties = len(self.rows), len(self.columns), self._penalties
        table = np.empty((slots, 5))
        table[self.effect] = penalties.effect
        table[self.own[NOISE, width:]] = penalties.variance
        for kind in (NOISE, SENSOR, GAIN):
            table[self.own[kind, :count]] = penalties.own[kind]
        # A lagged copy's gain is its variable's, which has been paid for.
        table[self.own[GAIN, count:width]] = np.where(np.isfinite(penalties.own[GAIN]), 0, np.inf)
        closed = self.own[SENSOR:, :width][:, ~self.is_enclosed]
        table[closed[closed >= 0], ABSENT + 1 :] = np.inf
        return table
