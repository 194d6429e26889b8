"""A first look at the rows, before any rival is sought."""

from collections.abc import Sequence

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.discovery.guided.explanation import Screen
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples


def screen(
    samples: Samples, parents: Sequence[Sequence[int]], suspects: Sequence[Arrow], alpha: float
) -> Screen:
    """The score takes the noise as normal. Where it is far from that, most suspects are there by chance.

    Their robust variances then exceed the classical ones, by the factor that the score must allow for.
    """
    tests, p_values, ratios = SlopeTests(samples), [], []
    for u, v in suspects:
        own = tuple(parents[v])
        robust, classical = (test(v, own)[own.index(u)] for test in (tests.contrasts, tests.classical))
        p_values.append(robust.p_value)
        ratios += [(robust.error / classical.error) ** 2] * bool(np.isfinite(robust.error))
    dispersion, width = float(np.median(ratios or [1])), len(samples.variables)
    return Screen(
        bool(np.any(benjamini_hochberg(p_values, width * (width - 1)) <= alpha)),
        dispersion if dispersion > GUIDED.confirm.least_dispersion else 1.0,
    )
