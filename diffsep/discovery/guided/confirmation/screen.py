"""A first look at the rows, before any rival is sought.

The score takes every relation as straight and every noise as normal. Where the rows are far from that, most
suspects are there by chance or by curvature, and their rivals would be fitted to the same faults.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.curvature import Curve
from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.discovery.guided.explanation import Screen
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.regression.least_squares import Moments, definite, inverse, regress
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples

Parents = Sequence[Sequence[int]]


def screen(samples: Samples, parents: Parents, suspects: Sequence[Arrow], alpha: float) -> Screen:
    tests, p_values, curves = SlopeTests(samples), [], {}
    ratios: list[float] = []
    for v in dict.fromkeys(v for _, v in suspects):
        own, known = parents[v], len(ratios)
        for u, robust, classical in zip(own, tests.contrasts(v, own), tests.classical(v, own), strict=True):
            if (u, v) in suspects and np.isfinite(robust.error):  # gaps can leave too few rows
                p_values.append(robust.p_value)
                ratios.append((robust.error / classical.error) ** 2)
        is_testable = len(ratios) > known and _overlap(samples.moments, list(own))
        if is_testable and (curve := tests.curve(v, own, plain=False)) and curve.is_bent:
            curves[v] = curve
    moments, width = samples.moments, len(samples.variables)
    if curves:
        moments = _straightened(samples, parents, curves)
    adjusted = benjamini_hochberg(p_values, width * (width - 1))
    if ratios and (dispersion := _dispersion(np.array(ratios), adjusted)) > GUIDED.confirm.least_dispersion:
        # It cannot pass the number of rows, unless a classical error is nothing but rounding.
        moments = moments._replace(dispersion=min(dispersion, float(moments.sizes.min())))
    return Screen(bool(np.any(adjusted <= alpha)), moments, [edge for edge in suspects if edge[1] in curves])


def _dispersion(ratios: Floats, p_values: Floats) -> float:
    """The median ratio of the suspects' robust variances to their classical ones.

    Heavy tails make suspects by chance. Theirs must not price out a clear change among well-behaved columns.
    """
    clear = ratios[p_values <= GUIDED.confirm.clear_level]
    return float(min(np.median(ratios), np.median(clear) if len(clear) else np.inf))


def _overlap(moments: Moments, columns: list[int]) -> bool:
    """Whether the tables share much of their range. Across a gap, a curve could take up a wrong order too."""
    shift = moments.means[1, columns] - moments.means[0, columns]
    within = moments.covariances.mean(axis=0)[np.ix_(columns, columns)]
    return bool(shift @ inverse(within) @ shift < GUIDED.confirm.farthest_shift**2)


def _straightened(samples: Samples, parents: Parents, curves: Mapping[int, Curve]) -> Moments:
    """The moments of the system in which these children do without their bends, and pass that on."""
    width, joint = len(parents), _with_bends(samples, parents, curves)
    families = [(v, *own) for v, own in enumerate(parents)]
    slopes = regress(joint, families + [(width + k, *parents[v]) for k, v in enumerate(curves)]).slopes
    slopes[:, list(curves)] -= slopes[:, width:]
    mixing = np.tile(np.eye(width), (2, 1, 1))
    for v, own in enumerate(parents):
        mixing[:, v, list(own)] = -slopes[:, v, : len(own)]
    passed_on = np.linalg.solve(mixing, np.eye(width)[None, :, list(curves)])
    without = np.concatenate([np.tile(np.eye(width), (2, 1, 1)), -passed_on], axis=2)
    return samples.moments._replace(
        covariances=definite(without @ joint.covariances @ without.mT),
        means=(without @ joint.means[..., None])[..., 0],
    )


def _with_bends(samples: Samples, parents: Parents, curves: Mapping[int, Curve]) -> Moments:
    """The moments with each bend as one more variable."""
    moments, tables = samples.moments, [own.cells for own in samples.environments]

    def regressors(columns: list[int]) -> Floats:
        return np.asarray((np.vstack([rows[:, columns] for rows in tables]) / moments.scale[columns]).T)

    both = np.array([curve.bends(regressors(list(parents[v]))) for v, curve in curves.items()])
    covariances, means = [], []
    for side, bends in enumerate(np.hsplit(both, [len(tables[0])])):
        centred, degrees = bends - bends.mean(axis=1, keepdims=True), bends.shape[1] - 1
        across = centred @ tables[side] / moments.scale / degrees
        covariances.append(
            np.block([[moments.covariances[side], across.T], [across, centred @ centred.T / degrees]])
        )
        means.append(np.append(moments.means[side], bends.mean(axis=1)))
    return moments._replace(covariances=np.array(covariances), means=np.array(means))
