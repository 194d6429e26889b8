"""What each term of a hypothesis costs, on the scale of -2 log likelihood."""

from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED
from diffsep.discovery.guided.order.score import noise_penalty, parameter_penalty, parent_penalties
from diffsep.discovery.guided.rivals.hypothesis import GAIN, NOISE, SENSOR, Hypothesis
from diffsep.regression.least_squares import Moments


class Penalties(NamedTuple):
    """By state. A state that is not allowed costs infinity.

    Attributes
    ----------
    margin
        By how much an explanation must be worse to be ruled out.
    own
        For a column's noise, sensor noise and gain.
    variance
        For the variance of a hidden cause.
    surprise
        What the first nuisance of a kind costs on top, for sensor noise and for gains.
    hidden
        The same for the first hidden cause.
    """

    parameter: float
    margin: float
    effect: Floats
    own: Floats
    variance: Floats
    surprise: Floats
    hidden: float

    @property
    def has_free_gains(self) -> bool:
        return not self.own[GAIN, SECOND]

    def total(self, hypothesis: Hypothesis) -> float:
        states, size = hypothesis.own_states, hypothesis.size
        own = np.take_along_axis(self.own, states[:, hypothesis.exogenous : size], axis=1).sum()
        hidden = self.hidden * (hypothesis.hidden > 0) + self.variance[states[NOISE, size:]].sum()
        effects = np.bincount(hypothesis.states.ravel(), minlength=5) @ self.effect
        return float(effects + own + hidden + self.surprise @ states[SENSOR:].any(axis=1))


def penalties_of(moments: Moments, *, free_gains: bool) -> Penalties:
    """A nuisance's parameters cost what an edge does.

    Many a changed edge is the same model as a nuisance with as many parameters. The plain reading must win
    such a tie, so the nuisance costs just enough more to be clearly worse, and must explain more than that.
    """
    parameter, effect = parameter_penalty(moments), parent_penalties(moments, len(moments.scale))
    own, variance = np.full((3, 5), np.inf), np.full(5, np.inf)
    one_sided = effect[FIRST] - GUIDED.explain.surprise_of_change
    own[NOISE, [SHARED, CHANGED]] = 0, noise_penalty(moments)
    variance[[ABSENT, SECOND]] = 0, parameter + one_sided - effect[SHARED]
    own[SENSOR] = effect
    own[SENSOR, [FIRST, SECOND]] = one_sided
    own[GAIN, [ABSENT, SECOND]] = 0, 0 if free_gains else one_sided
    margin = GUIDED.explain.edge_margin * parameter * moments.dispersion
    surprise = max(0, effect[CHANGED] - effect[SHARED] + margin + GUIDED.explain.least_gain - one_sided)
    return Penalties(
        parameter, margin, effect, own, variance, np.array([surprise, surprise * (not free_gains)]), surprise
    )
