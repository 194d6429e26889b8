"""Explaining a series: first what is new in each row, and then the effects of the past.

What the past cannot predict obeys the same-time effects alone, as independent rows would. So the order and
its rivals are sought there, and learn nothing of time. Each variable's lagged parents are chosen afterwards.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.explanation import Explanation, Screening, explain
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.rivals.wide import is_standardised
from diffsep.discovery.knowledge import Knowledge
from diffsep.regression.least_squares import Moments, definite, inverse, partial_out, regress
from diffsep.samples.correction import Correction
from diffsep.samples.samples import Environment, Samples, bearable

_NEGLIGIBLE = 1e-9


def explain_in_time(
    samples: Samples, knowledge: Knowledge, screen: Screening, start: Sequence[str] = ()
) -> Explanation:
    """`explain`, for samples that may have lagged copies. Those are their last columns."""
    lags = len(samples.exogenous)
    if not lags or 2 * lags > samples.moments.sizes.min():  # too many to adjust for them all
        return explain(samples, knowledge, screen, start)
    news, units = _innovations(samples)
    found = explain(news, knowledge, screen, start)
    correction = _in_units(found.correction, units * news.moments.scale, samples)
    chosen = list(_lagged_parents(samples, found.parents, correction))
    plain = _lagged_parents(samples, found.plain_parents, Correction()) if found.nuisances else chosen
    width = len(found.parents)
    parents = tuple(own for own, _ in chosen)
    moved = [(u, v) for v, (_, own) in enumerate(chosen) for u in own]
    moments = samples.moments._replace(covariances=_without_gains(samples, correction.gains))
    changes = [*found.suspects, *moved]
    moved = [
        edge
        for edge in _given_all_the_past(moved, parents, moments)
        if _holds_either_way(edge, parents, changes, moments)
    ]
    return found._replace(
        parents=(*parents, *[()] * lags),
        plain_parents=(*(own for own, _ in plain), *[()] * lags),
        suspects=sorted([*found.suspects, *moved]),
        correction=correction,
        identified=lambda edges: found.identified([edge for edge in edges if edge[0] < width]),
    )


def _innovations(samples: Samples) -> tuple[Samples, Floats]:
    """The variables given all the lagged copies, and the unit of each in each table."""
    width, moments = len(samples.variables) - len(samples.exogenous), samples.moments
    slopes, left = partial_out(moments.covariances, range(width, len(samples.variables)))
    spare = 1 - len(samples.exogenous) / moments.sizes
    left = definite(left[:, :width, :width] / spare[:, None, None])  # the past may determine a column
    units = np.ones((2, width))
    if is_standardised(samples):  # their units are unknown, and must stay so
        units = np.sqrt(left.diagonal(axis1=1, axis2=2))
    environments = []
    for side, own in enumerate(samples.environments):
        weights = np.vstack([np.eye(width), -slopes[side, :, :width]]) / moments.scale[:, None] / units[side]
        rows = own.cells @ weights
        errors = None if own.errors is None else bearable(np.cov(own.cells.T), own.errors)
        environments.append(
            Environment(
                own.label,
                own.n,
                np.asfortranarray(rows - rows.mean(axis=0)),
                summary=left[side] / np.outer(units[side], units[side]),
                steps=own.steps,
                groups=own.groups,
                errors=None if errors is None else weights.T @ errors @ weights,
                worth=own.worth * spare[side],
            )
        )
    names = samples.variables[:width]
    fixed = {name: side for name, side in samples.fixed.items() if name in names}
    return samples.having(environments, variables=names, exogenous={}, fixed=fixed), units


def _in_units(correction: Correction, units: Floats, samples: Samples) -> Correction:
    """The innovations' correction as one of the samples. A lagged copy has its variable's gain."""
    names, own = samples.variables, units[0]
    gains = [correction.gains.get(k, 1.0) * units[1, k] / own[k] for k in range(len(own))]
    gains += [gains[names.index(samples.exogenous[name] or "")] for name in names[len(own) :]]
    # An offset weighs innovations, each of which is a column less what the past predicts of it.
    slopes = partial_out(_without_gains(samples, dict(enumerate(gains))), range(len(own), len(names)))[0][
        ..., : len(own)
    ]
    innovations = np.concatenate([np.tile(np.eye(len(own)), (2, 1, 1)), -slopes], axis=1)
    return Correction(
        {k: float(gain) for k, gain in enumerate(gains) if not math.isclose(gain, 1)},
        {
            v: np.einsum("eck,ek->ec", innovations, weights * own[v] / own)
            for v, weights in correction.offsets.items()
        },
        {(u, v): float(added * (own[v] / own[u]) ** 2) for (u, v), added in correction.variances.items()},
    )


def _without_gains(samples: Samples, gains: Mapping[int, float]) -> Floats:
    factors = [gains.get(k, 1.0) for k in range(len(samples.variables))]
    first, second = samples.moments.covariances
    return np.array([first, second / np.outer(factors, factors)])


def _lagged_parents(
    samples: Samples, parents: Sequence[Sequence[int]], correction: Correction
) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    """For each variable, its parents with the lagged ones added, and those lagged ones whose effect moved."""
    names, width, sizes = samples.variables, len(parents), samples.moments.sizes
    covariances = _without_gains(samples, correction.gains)
    nearest = {samples.exogenous[names[k]]: k for k in reversed(range(width, len(names)))}
    for child, own in enumerate(parents):
        weights = np.tile(np.arange(len(names)) == child, (2, 1)) - correction.offsets.get(child, 0.0)
        across = (covariances @ weights[..., None])[..., 0]
        variances = np.sum(across * weights, axis=1)
        # Even a slight effect of a parent's past would be taken for the parent's, so it is always allowed
        # for.
        known = [*own, *(nearest[names[k]] for k in (child, *own) if names[k] in nearest)]
        chosen = np.array(_stepwise(covariances, across, variances, known, width, sizes), dtype=np.intp)
        precision = inverse(covariances[:, chosen[:, None], chosen])
        slopes = (precision @ across[:, chosen, None])[..., 0]
        # An offset is unrelated to the past by construction, so it makes no lagged effect more certain.
        plain = covariances[:, child, chosen]
        noises = (covariances[:, child, child] - np.einsum("ej,ejk,ek->e", plain, precision, plain)) / sizes
        errors = np.sqrt(abs(noises @ precision.diagonal(axis1=1, axis2=2)))
        moved = (abs(slopes[1] - slopes[0]) > GUIDED.confirm.least_z * errors) & (chosen >= width)
        yield tuple(sorted(chosen.tolist())), chosen[moved].tolist()


def _holds_either_way(
    edge: Arrow, parents: Sequence[Sequence[int]], changes: Sequence[Arrow], moments: Moments
) -> bool:
    """Whether a lagged change stays if a same-time edge of its child is turned round.

    An edge that points the wrong way passes on its own change, or a lagged change at its other end.
    """
    lagged, child = edge
    others = [u + v - child for u, v in changes if child in (u, v) and u < len(parents)]
    others += [v for u, v in changes if u == lagged and (v in parents[child] or child in parents[v])]
    sets = [({*parents[child], *parents[k]} - {k, child, lagged}) | ({k} - {*parents[child]}) for k in others]
    if not sets:
        return True
    fits = regress(moments, [(child, lagged, *sorted(own)) for own in sets])
    gaps = fits.slopes[1, :, 0] - fits.slopes[0, :, 0]
    cost = _cost_of_a_lag(moments.sizes, len(moments.scale) - len(parents))
    return bool((gaps**2 > cost * fits.variances[..., 0].sum(axis=0)).all())


def _given_all_the_past(
    edges: Sequence[Arrow], parents: Sequence[Sequence[int]], moments: Moments
) -> Iterator[Arrow]:
    """The lagged changes that earn their cost with every lagged copy adjusted for.

    A few copies may only stand in for a hidden cause with a memory, such as a daily cycle. How well they do
    changes with their own mechanisms.
    """
    if not edges:
        return
    width, lags = len(parents), len(moments.scale) - len(parents)
    slopes, left = partial_out(moments.covariances, range(width, width + lags))
    precision = inverse(moments.covariances[:, width:, width:])
    for lagged, child in edges:
        own, k = np.array([u for u in parents[child] if u < width], dtype=np.intp), lagged - width
        among = inverse(left[:, own[:, None], own])
        effects = np.einsum("euv,ev->eu", among, left[:, own, child])
        direct = slopes[:, k, child] - np.sum(slopes[:, k, own] * effects, axis=1)
        noises = abs(left[:, child, child] - np.sum(left[:, own, child] * effects, axis=1))
        spreads = precision[:, k, k] + np.einsum("eu,euv,ev->e", slopes[:, k, own], among, slopes[:, k, own])
        variance = np.sum(noises * spreads / np.maximum(moments.sizes - lags - len(own) - 1, 1))
        if (direct[1] - direct[0]) ** 2 > _cost_of_a_lag(moments.sizes, lags) * variance:
            yield lagged, child


def _cost_of_a_lag(sizes: Floats, lags: int) -> float:
    """The extended BIC's, for choosing one of so many lagged copies."""
    return math.log(sizes.sum()) + 2 * math.log(lags)


def _stepwise(
    covariances: Floats, across: Floats, variances: Floats, known: list[int], first: int, sizes: Floats
) -> list[int]:
    """The `known` regressors, and then the best column from `first` on, for as long as one earns its cost."""
    spreads, factors = covariances.diagonal(axis1=1, axis2=2), np.empty((2, 0, len(across[0])))
    cost = _cost_of_a_lag(sizes, len(across[0]) - first)
    chosen: list[int] = []
    while len(chosen) < max(len(known), sizes.min() // GUIDED.explain.rows_per_parent):
        if len(chosen) < len(known):
            best = known[len(chosen)]
        else:
            shares = (
                across**2 / np.maximum(spreads, _NEGLIGIBLE) / np.maximum(variances, _NEGLIGIBLE)[:, None]
            )
            gains = (sizes - len(chosen)) @ (shares * (spreads > _NEGLIGIBLE))
            best = first + int(gains[first:].argmax())
            if gains[best] < cost or best in chosen:
                break
        chosen.append(best)
        # One more row of the Cholesky factor takes this column out of all the others.
        root = np.sqrt(np.where(spreads[:, [best]] > _NEGLIGIBLE, spreads[:, [best]], np.inf))
        row = (covariances[:, best] - np.einsum("ek,ekp->ep", factors[..., best], factors)) / root
        step = across[:, [best]] / root
        across, variances, spreads = across - step * row, variances - step[:, 0] ** 2, spreads - row**2
        factors = np.concatenate([factors, row[:, None]], axis=1)
    return chosen
