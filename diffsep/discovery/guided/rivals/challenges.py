"""The rivals of one suspected change, each fitted with that change forbidden."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats, Integers
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, SECOND, SHARED
from diffsep.discovery.guided.rivals.hypothesis import GAIN, IS_CHANGE, NOISE, SENSOR
from diffsep.discovery.guided.rivals.neighbourhood import Fit, Neighbourhood


class Start(NamedTuple):
    """Where a rival's fit begins, and the slots that hold the rival."""

    fit: Fit
    slots: list[int]


def starts(local: Neighbourhood, best: Fit, u: int, v: int) -> Iterator[Start]:
    """Every usual cause of a changed slope of v on u. Nodes are given by position in the neighbourhood."""
    rows, slot = len(local.rows), local.effect[v, u]
    unchanged = best.copy()
    unchanged.states[slot] = SHARED
    yield Start(unchanged, [])
    before, after = best.values[:, slot]
    if before * after > 0:
        for node, sign in ((v, 1), (u, -1)):
            yield from _gain(local, unchanged, node, sign * math.log(after / before))
    # A cause that is tied to another parent of v makes that parent a collider, and so moves this slope too.
    parents = best.states[local.effect[:, :rows]] != ABSENT
    beside = (
        np.flatnonzero(parents[v] & (parents[:, u] | parents[u])).tolist()
        if u < rows
        else np.flatnonzero(parents[v] & (best.states[local.effect[:, u]] != ABSENT)).tolist()
    )
    for other in [u] * (u < rows) + beside:
        yield from _sensor_noise(local, unchanged, other)
        source = best.values[:, local.effect[v, other]] * best.values[:, local.own[NOISE, other]]
        for way in (
            ("variance", other, v)
            if other == u or IS_CHANGE[best.states[local.effect[v, other]]]
            else ("variance",)
        ):
            yield _hidden_cause(local, unchanged, other, v, source, way)


def _gain(local: Neighbourhood, fit: Fit, node: int, size: float) -> Iterator[Start]:
    if node < len(local.rows) and local.is_enclosed[node] and not fit.states[local.own[GAIN, node]]:
        fit, slots = fit.copy(), local.own[GAIN, local.copies(node)]
        fit.states[slots], fit.values[1, slots] = SECOND, size
        # The terms that are free to change take the gain up, so the fit starts as good as it was.
        for moved, power in _scaled_by_gain(local, node):
            fit.values[1, moved[IS_CHANGE[fit.states[moved]]]] *= math.exp(-power * size)
        yield Start(fit, slots.tolist())


def _scaled_by_gain(local: Neighbourhood, node: int) -> list[tuple[Integers, int]]:
    """The slots that a column's gain looks like a change of, each with its power."""
    return [
        (local.effect[node], 1),
        (local.effect[:, local.copies(node)].ravel(), -1),
        (local.own[:GAIN, node], 2),
    ]


def _sensor_noise(local: Neighbourhood, fit: Fit, node: int) -> Iterator[Start]:
    if local.is_enclosed[node] and fit.states[slot := local.own[SENSOR, node]] != CHANGED:
        fit, noise = fit.copy(), local.own[NOISE, node]
        share = fit.values[:, noise].min() / 4
        fit.states[slot] = CHANGED
        fit.values[:, slot] += share
        fit.values[:, noise] -= share
        yield Start(fit, [slot])


def _hidden_cause(
    local: Neighbourhood, fit: Fit, a: int, b: int, covariances: Floats, way: str | int
) -> Start:
    """A new hidden cause in the place of the edge a -> b, which gave their noises these covariances."""
    fit, noises = fit.copy(), local.own[NOISE, [a, b]]
    slots, variance, edge = local.effect[[a, b], -1], local.own[NOISE, -1], local.effect[b, a]
    totals = fit.values[:, noises]
    totals[:, 1] += covariances**2 / totals[:, 0]
    # The other parents of b take over what they did through a.
    through = fit.values[:, edge, None] * fit.values[:, local.effect[a]]
    fit.values[:, local.effect[b]] += through * (fit.states[local.effect[b]] != ABSENT)
    fit.states[edge], fit.values[:, edge] = SHARED, 0
    loadings = np.tile(np.sqrt(totals.min(axis=0) / 2), (2, 1))
    fit.states[slots] = SHARED
    strongest = covariances[np.argmax(abs(covariances))]
    if way == "variance":
        ratio = float(np.clip(abs(covariances[1]) / (abs(covariances[0]) + 1e-12), 1 / 6, 6))
        loadings *= math.sqrt(abs(strongest) / max(ratio, 1) / loadings[0].prod() + 1e-6)
        loadings[:, 1] *= np.sign(strongest) or 1
        fit.states[variance], fit.values[1, variance] = SECOND, ratio - 1
    else:
        side = int(way == b)
        loadings[:, side] = covariances / loadings[:, 1 - side]
        fit.states[slots[side]] = CHANGED
    fit.values[:, slots] = loadings
    fit.values[:, noises] = np.maximum(
        totals - loadings**2 * (1 + fit.values[:, variance, None]), totals.min(axis=0) / 10
    )
    return Start(fit, [*slots, variance])


def without_nuisance(local: Neighbourhood, best: Fit, kind: int, node: int) -> Start:
    """The fit with ordinary terms, all free to change, in the place of a gain, a sensor noise or a hidden cause."""
    fit, rows = best.copy(), len(local.rows)
    is_present = fit.states[local.effect] != ABSENT
    slots = local.own[kind, local.copies(node) if kind == GAIN else [node]].tolist()
    if kind == GAIN:
        for moved, power in _scaled_by_gain(local, node):
            fit.values[1, moved] *= math.exp(power * best.values[1, slots[0]])
            fit.states[moved[fit.states[moved] == SHARED]] = CHANGED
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
