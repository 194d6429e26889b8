"""A hypothesis's nuisances in the analyst's terms, and what the rows must be corrected for."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from diffsep.arrays import Indices
from diffsep.discovery.guided.order.kernels import CHANGED, SHARED
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.rivals import kernels
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR, Hypothesis
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.discovery.guided.rivals.search import Rival, RivalSearch
from diffsep.discovery.knowledge import unordered
from diffsep.discovery.result import Nuisance
from diffsep.regression.least_squares import inverse
from diffsep.samples.correction import Correction

_MOST_NAMES = 6


class Wording:
    """Puts findings into sentences. Columns are given by position in `names`."""

    def __init__(self, names: Sequence[str], tables: Sequence[str]) -> None:
        self._names, self._tables = names, tables

    def tie(self, edge: Arrow, rival: Rival) -> str:
        columns = self._joined(rival.columns)
        first, last = self._names[rival.columns[0]], self._names[rival.columns[-1]]
        of = "both" if set(rival.columns) == set(edge) else columns
        other = {
            "hidden-cause": f"a hidden cause of {of} did",
            "gain": f"the units of {columns} did",
            "sensor-noise": f"reading errors in {columns} make it look so",
            "order": f"{last} comes before {first} and something else changed",
            "search": "not: a second search explained the tables without it",
            "untried": "not: the relations around it are too dense for all its rivals to be tried",
            "edge": f"{first} - {last} did",
        }[rival.kind]
        return f"{self._names[edge[0]]} - {self._names[edge[1]]} changed, or {other}."

    def nuisances(
        self, hypothesis: Hypothesis, problem: Problem, explained: Sequence[Arrow], rescaled: Collection[int]
    ) -> list[Nuisance]:
        """Those that explain a change, the ones that explain most first.

        `explained` are the changes that an explanation without nuisances needs and this one does not,
        the largest first.
        """
        found = []
        for kind, columns, changed, size, message in self._each(hypothesis, problem):
            # A gain moves the slopes at its column, and the others those into the columns that they tie.
            tied = set(columns).union(
                np.flatnonzero(hypothesis.states[:, columns].any(axis=1)) if kind == "sensor-noise" else ()
            )
            moved = ((u, v) for u, v in explained if v in tied or (kind == "gain" and u in columns))
            pairs = tuple(unordered(self._names[u], self._names[v]) for u, v in moved)
            if pairs and not (len(columns) == 1 and columns[0] in rescaled):
                names = tuple(sorted(self._names[v] for v in columns))
                found.append(Nuisance(kind, names, changed, float(size), pairs, message))
        return sorted(found, key=lambda each: (-len(each.explains), each.variables))

    def _each(
        self, h: Hypothesis, problem: Problem
    ) -> Iterator[tuple[str, list[int], str | None, float, str]]:
        second, standardised = self._tables[1], problem.penalties.has_free_gains
        for node in range(h.size, h.size + h.hidden):
            columns, size = np.flatnonzero(h.states[:, node]).tolist(), np.sqrt(1 + h.own[1, NOISE, node])
            moved = np.flatnonzero(IS_CHANGE[h.states[:, node]]).tolist()
            what = [f"varies {_times(size, 'more', 'less')} in {second}"] * bool(h.own_states[NOISE, node])
            what += [f"has another effect on {self._joined(moved)} in {second}"] * bool(moved)
            changed = "variance" if h.own_states[NOISE, node] else "effect" if moved else None
            how = ", and ".join(what) or "is the same in both tables, and passes other changes on"
            yield "hidden-cause", columns, changed, size, f"A hidden cause of {self._joined(columns)} {how}."
        gains = [v for v in np.flatnonzero(h.own_states[GAIN]).tolist() if v >= h.exogenous]
        if standardised:
            size = np.exp(np.abs(h.own[1, GAIN]).max())
            yield (
                "gain",
                gains,
                "gain" if gains else None,
                size,
                "Each table was standardised by itself, so every column may be in other units.",
            )
        for v in [] if standardised else gains:
            size = np.exp(h.own[1, GAIN, v])
            yield (
                "gain",
                [v],
                "gain",
                size,
                f"{self._names[v]} reads {_times(size, 'higher', 'lower')} in {second}.",
            )
        for v in np.flatnonzero(h.own_states[SENSOR]).tolist():
            side, is_shared = int(np.argmax(h.own[:, SENSOR, v])), h.own_states[SENSOR, v] == SHARED
            size = np.sqrt(h.own[side, SENSOR, v] / problem.covariances[side, v, v]) / h.shrinkage(side)[v]
            how = (
                "reading errors in both tables"
                if is_shared
                else f"more reading error in {self._tables[side]}"
            )
            yield (
                "sensor-noise",
                [v],
                None if is_shared else "sensor-noise",
                size,
                f"{self._names[v]} has {how}, of about {size:.1g} of its standard deviation.",
            )

    def _joined(self, columns: Collection[int]) -> str:
        names = sorted(self._names[v] for v in columns)
        if len(names) > _MOST_NAMES:
            return (
                f"{', '.join(names[: _MOST_NAMES // 2])} and {len(names) - _MOST_NAMES // 2:,} other columns"
            )
        return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _times(factor: float, up: str, down: str) -> str:
    return f"{max(factor, 1 / factor):.3g} times {up if factor > 1 else down}"


def correction(
    search: RivalSearch, changes: Collection[Arrow], rescaled: Collection[int], positions: Indices
) -> Correction:
    """`positions` gives each column's place in the samples. The `rescaled` columns stay as they were read."""
    h = search.hypothesis
    if not h.has_nuisances:
        return Correction()
    parts = h.residuals(0), h.residuals(1)
    offsets = np.zeros((len(parts[0].rows), 2, h.size))
    for env, part in enumerate(parts):
        precision = inverse(part.omega)
        offsets[:, env, positions] = part.mixing - precision @ part.mixing / precision.diagonal()[:, None]
    has_gain, kept = h.own_states[GAIN] != 0, list(rescaled)
    offsets[:, 1, positions[kept]] *= h.shrinkage(1)[kept]
    is_affected = has_gain[: h.size] | h.states[:, has_gain].any(axis=1)
    is_affected[parts[0].rows] = True
    has_gain[kept] = is_affected[kept] = False
    return Correction(
        {int(positions[v]): float(np.exp(h.own[1, GAIN, v])) for v in np.flatnonzero(has_gain)},
        {int(positions[v]): own for v, own in zip(parts[0].rows, offsets, strict=True) if v not in rescaled},
        {
            (int(positions[u]), int(positions[v])): _added_variance(search, u, v)
            for u, v in changes
            if is_affected[v]
        },
    )


def _added_variance(search: RivalSearch, parent: int, child: int) -> float:
    """The variance of a change with the nuisances estimated, less that with them known."""
    if (local := search.around([child, parent])) is None:
        return 0.0
    fit, v = local.start.copy(), local.position[child]
    slot, family = local.effect[v, local.position[parent]], local.effect[v, : len(local.columns)]
    fit.states[slot] = CHANGED
    parameters, information = kernels.information_of(local.window, fit.states, fit.values)
    contrast = (parameters[:, 0] == slot) * (2.0 * parameters[:, 1] - 3)
    own = np.isin(parameters[:, 0], family)
    known = contrast[own] @ inverse(information[np.ix_(own, own)]) @ contrast[own]
    return float(max(0, contrast @ inverse(information) @ contrast - known))
