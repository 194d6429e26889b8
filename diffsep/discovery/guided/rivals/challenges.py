"""The points from which the rivals of a fit are sought.

A fit that already matches the data has no slope towards any rival, so single steps lead nowhere. Each start
here is a jump: it puts a rival in the place of what it would explain, with values that fit about as well.
Nodes are given by position in the neighbourhood.
"""

import math
from collections.abc import Collection, Iterator

import numpy as np

from diffsep.arrays import Flags, Floats, Integers
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR
from diffsep.discovery.guided.rivals.neighbourhood import Fit, Neighbourhood, Start

_WIDEST_RATIO = 6.0  # of a hidden cause's variances, at the start


def starts(local: Neighbourhood, best: Fit, u: int, v: int, *, hidden: bool) -> Iterator[Start]:
    """The usual causes of a changed slope of v on u: the hidden causes, or all the others.

    The others begin with no cause at all, which is the null that the rows will test.
    """
    rows = len(local.rows)
    is_parent = best.states[local.effect] != ABSENT
    ties = is_parent[:, len(local.columns) :]
    joined = is_parent[:, :rows] | is_parent[:, :rows].T | ties @ ties.T
    np.fill_diagonal(joined, False)
    # What ties v to another of its parents makes that parent a collider, which moves this slope too.
    beside = np.flatnonzero(is_parent[v, :rows] & (joined[u] if u < rows else is_parent[:, u])).tolist()
    if not hidden:
        yield Start(best, [])
        yield from (Start(fit, []) for fit in reversals(local, best, {u, v}))
        before, after = best.values[:, local.effect[v, u]]
        for node, sign in ((v, 1), (u, -1)) if before * after > 0 else ():
            yield from _gain(local, best, node, sign * math.log(after / before))
        for other in [u] * (u < rows) + beside:
            yield from sensor_noise(local, best, other)
        return
    groups: dict[tuple[int, ...], None] = {}
    for other in [u] * (u < rows) + beside:
        clique = [other, v]
        for third in np.flatnonzero(joined[other] & joined[v]).tolist():
            clique += [third] * bool(joined[third, clique].all())
        groups |= dict.fromkeys([(other, v), tuple(sorted(clique)) if len(clique) > 2 else (other, v)])
    if u < rows and len(moved := np.flatnonzero(IS_CHANGE[best.states[local.effect[:, u]]])) > 1:
        groups[tuple(sorted([u, *moved.tolist()]))] = None
    # A nuisance that is there already may be part of a larger hidden cause.
    noisy = [node for node in (u, v) if node < rows and best.states[local.own[SENSOR, node]]]
    for tied in (*(is_parent[:, node] for node in noisy), *ties.T[ties[v] | (u < rows and ties[u])]):
        groups[tuple(sorted({*np.flatnonzero(tied).tolist(), v, *[u] * (u < rows)}))] = None
    for group in (group for group in groups if len(group) <= GUIDED.explain.most_children):
        yield from hidden_cause(local, best, list(group))


def _gain(local: Neighbourhood, fit: Fit, node: int, size: float) -> Iterator[Start]:
    if node < len(local.rows) and local.is_enclosed[node] and not fit.states[local.own[GAIN, node]]:
        fit, slots = fit.copy(), local.own[GAIN, local.copies(node)]
        fit.states[slots], fit.values[1, slots] = SECOND, size
        for moved, power in _scaled_by_gain(local, node):
            _scale(fit, moved, math.exp(-power * size))
        yield Start(fit, slots.tolist())


def _scaled_by_gain(local: Neighbourhood, node: int) -> list[tuple[Integers, int]]:
    """The slots that a column's gain looks like a change of, each with its power."""
    outgoing = local.effect[:, local.copies(node)].ravel()
    return [(local.effect[node], 1), (outgoing, -1), (local.own[:GAIN, node], 2)]


def _scale(fit: Fit, slots: Integers, factor: float) -> None:
    fit.values[1, slots] *= factor
    fit.states[slots[fit.states[slots] == SHARED]] = CHANGED


def sensor_noise(local: Neighbourhood, fit: Fit, node: int) -> Iterator[Start]:
    if local.is_enclosed[node] and fit.states[slot := local.own[SENSOR, node]] != CHANGED:
        fit, noise = fit.copy(), local.own[NOISE, node]
        share = fit.values[:, noise].min() / 4
        fit.states[slot] = CHANGED
        fit.values[:, slot] += share
        fit.values[:, noise] -= share
        yield Start(fit, [slot])


def better_readings(local: Neighbourhood, best: Fit, node: int) -> Iterator[Start]:
    """A noisy column and its child both read one true value. It is the child's, if that reads it better."""
    follows = local.follows(best)
    for child in np.flatnonzero(best.states[local.effect[:, node]] == SHARED).tolist():
        fit, effect, (noise, sensor) = best.copy(), local.effect, local.own[:GAIN, [node, child]]
        values, slope = fit.values, best.values[0, effect[child, node]]
        is_better = values[:, [noise[1], sensor[1]]].sum() < slope**2 * values[:, sensor[0]].sum()
        if not (is_better and local.is_enclosed[child] and _may_turn(local, follows, node, child)):
            continue
        values[:, effect[child, node]] = 0
        values[:, effect[:, child]] += values[:, effect[:, node]] / slope
        values[:, effect[:, node]] = 0
        values[:, effect[node]] = -values[:, effect[child]] / slope
        values[:, effect[node, child]] = 1 / slope
        values[:, effect[child]] += slope * best.values[:, effect[node]]
        values[:, noise[0]] = np.maximum(best.values[:, sensor[0]], local.window.lowest[noise[0]])
        values[:, noise[1]] = slope**2 * best.values[:, noise[0]]
        values[:, sensor[0]] = 0
        values[:, sensor[1]] += best.values[:, noise[1]]
        _restate(fit, np.concatenate([effect.ravel(), noise, sensor]))
        yield Start(fit, [sensor[1]])


def _may_turn(local: Neighbourhood, follows: Flags, parent: int, child: int) -> bool:
    """Whether nothing but their edge puts the parent before the child."""
    return (
        np.count_nonzero(follows[child] & follows[:, parent]) == 2 and not local.window.follows[child, parent]
    )


def _restate(fit: Fit, slots: Integers) -> None:
    """Give these slots the states that their values have."""
    first, second = fit.values[:, slots]
    kinds = FIRST * (first != 0) + SECOND * (second != 0)
    fit.states[slots] = np.where((kinds == SHARED) & (first != second), CHANGED, kinds)


def hidden_cause(local: Neighbourhood, best: Fit, group: list[int]) -> Iterator[Start]:
    """One hidden cause in the place of all that relates these rows: with a changed variance, or effects."""
    fit, omega = _untied(local, best, group)
    slots, noises, variance = local.effect[group, -1], local.own[NOISE, group], local.own[NOISE, -1]
    totals = omega.diagonal(axis1=1, axis2=2)
    deviations = np.sqrt(totals.min(axis=0))
    # The principal factor of each environment, with half of each variance taken to be the column's own.
    values, vectors = np.linalg.eigh(
        (omega - np.eye(len(group)) * deviations**2 / 2) / np.outer(deviations, deviations)
    )
    loadings = vectors[..., -1] * np.sqrt(values[:, -1:]) * deviations
    loadings[1] *= np.sign(loadings[0] @ (loadings[1] / deviations**2)) or 1

    def started(loadings: Floats, states: Integers | int, ratio: float = 1.0) -> Start:
        new = fit.copy()
        new.states[slots], new.values[:, slots] = states, loadings
        new.states[variance], new.values[1, variance] = SECOND * (ratio != 1), ratio - 1
        new.values[:, noises] = np.maximum(totals - loadings**2 * [[1], [ratio]], deviations**2 / 10)
        return Start(new, [*slots, variance])

    ratio = float(np.clip(values[1, -1] / values[0, -1], 1 / _WIDEST_RATIO, _WIDEST_RATIO)) + 1e-6
    yield started(loadings[int(ratio > 1)] / math.sqrt(max(ratio, 1)), SHARED, ratio)
    if len(group) > 2:
        yield started(loadings, CHANGED)
    elif IS_CHANGE[best.states[local.effect[np.ix_(group, group)]]].any():
        for side in (0, 1):  # two effects are known only by their product, so each is tried by itself
            loadings = np.tile(deviations / math.sqrt(2), (2, 1))
            loadings[:, side] = omega[:, 0, 1] / loadings[:, 1 - side]
            yield started(loadings, np.where(np.arange(2) == side, CHANGED, SHARED))


def _untied(local: Neighbourhood, best: Fit, group: list[int]) -> tuple[Fit, Floats]:
    """The fit without the edges and nuisances within the group, and the covariances that those gave it."""
    fit, width, inner = best.copy(), len(local.columns), local.effect[np.ix_(group, group)]
    is_parent = best.states[local.effect] != ABSENT
    is_within = np.count_nonzero(is_parent, axis=0) == np.count_nonzero(is_parent[group], axis=0)
    hidden = width + np.flatnonzero(is_within[width:])
    total = np.linalg.inv(np.eye(len(group)) - best.values[:, inner])
    sources = best.values[:, local.effect[group][:, hidden]]
    omega = sources * (1 + best.values[:, None, local.own[NOISE, hidden]]) @ sources.mT
    omega += np.eye(len(group)) * best.values[:, None, local.own[NOISE, group]]
    sensors = local.own[SENSOR, group]
    omega = total @ omega @ total.mT + np.eye(len(group)) * best.values[:, None, sensors]
    # The group's other parents take over what they did through its members.
    fit.values[:, local.effect[group]] = total @ best.values[:, local.effect[group]]
    gone = np.concatenate(
        [inner.ravel(), local.effect[:, hidden].ravel(), local.own[NOISE, hidden], sensors[is_within[group]]]
    )
    fit.states[gone], fit.values[:, gone] = ABSENT, 0
    if len(group) == 2:  # no score test could bring this edge back, if it is real
        fit.states[inner[best.states[inner] != ABSENT]] = SHARED
    return fit, omega


def reversals(local: Neighbourhood, best: Fit, near: Collection[int]) -> Iterator[Fit]:
    """The same distribution with one edge at these rows turned round (Shachter, 1986).

    Both ends then have the parents of either, so an edge is turned only if that adds few.
    """
    rows, follows = len(local.rows), local.follows(best)
    is_parent = best.states[local.effect] != ABSENT
    for b, a in np.argwhere(is_parent[:, :rows]).tolist():
        is_free = (a in near or b in near) and _may_turn(local, follows, a, b)
        if is_free and np.count_nonzero(is_parent[a] ^ is_parent[b]) <= 3:
            fit, noises = best.copy(), local.own[NOISE, [a, b]]
            slope, (first, second) = (
                best.values[:, local.effect[b, a], None],
                best.values[:, noises].T[..., None],
            )
            own, other = best.values[:, local.effect[a]], best.values[:, local.effect[b]]
            other[:, a] = 0
            other += slope * own
            total = second + slope**2 * first
            back = slope * first / total
            own -= back * other
            own[:, b] = back[:, 0]
            slots = np.concatenate([local.effect[a], local.effect[b], noises])
            fit.values[:, slots] = np.hstack([own, other, first * second / total, total])
            _restate(fit, slots)
            yield fit


def without_nuisance(local: Neighbourhood, best: Fit, kind: int, node: int) -> Start:
    """The fit with ordinary terms, all free to change, in the place of one nuisance."""
    fit, rows = best.copy(), len(local.rows)
    is_present = fit.states[local.effect] != ABSENT
    slots = local.own[kind, local.copies(node) if kind == GAIN else [node]].tolist()
    if kind == GAIN:
        for moved, power in _scaled_by_gain(local, node):
            _scale(fit, moved, math.exp(power * best.values[1, slots[0]]))
    else:
        # Each of the columns that it tied together is regressed on the earlier ones, and on their parents.
        tied = np.flatnonzero(is_present[:, node] | (np.arange(rows) == node))
        follows = local.follows(best)
        tied = tied[np.argsort(follows[tied].sum(axis=1), kind="stable")]
        for index, v in enumerate(tied):
            sources = is_present[tied[: index + 1], : len(local.columns)].any(axis=0)
            sources[tied[:index]] = True
            sources &= ~follows[:, v]
            follows[follows[:, v]] |= follows[sources].any(axis=0)
            fit.states[[*local.effect[v, : len(sources)][sources], local.own[NOISE, v]]] = CHANGED
            weight = fit.values[:, local.effect[v, node]] ** 2 if v != node else 1
            fit.values[:, local.own[NOISE, v]] += weight * (best.values[:, slots[0]] + (kind == NOISE))
        slots += local.effect[:, node].tolist() if kind == NOISE else []
    fit.states[slots] = ABSENT
    return Start(fit, slots)
