"""What each term of a hypothesis costs, on the scale of -2 log likelihood."""

from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED, Score
from diffsep.discovery.guided.rivals.hypothesis import GAIN, NOISE, SENSOR, Hypothesis


class Penalties(NamedTuple):
    """By state. A state that is not allowed costs infinity.

    Attributes
    ----------
    own
        For a column's noise, sensor noise and gain.
    variance
        For the variance of a hidden cause.
    surprise
        What the first nuisance of a kind costs on top, for sensor noise and for gains.
    hidden
        What each hidden cause costs beyond its effects.
    """

    effect: Floats
    own: Floats
    variance: Floats
    surprise: Floats
    hidden: float

    def total(self, hypothesis: Hypothesis) -> float:
        states, size = hypothesis.own_states, hypothesis.size
        own = np.take_along_axis(self.own, states[:, hypothesis.exogenous : size], axis=1).sum()
        hidden = self.hidden * hypothesis.hidden + self.variance[states[NOISE, size:]].sum()
        effects = np.bincount(hypothesis.states.ravel(), minlength=5) @ self.effect
        return float(effects + own + hidden + self.surprise @ states[SENSOR:].any(axis=1))


def penalties_of(score: Score, *, free_gains: bool) -> Penalties:
    """A nuisance costs as an edge does. A first one costs more, so it must explain more than one change."""
    own, variance = np.full((3, 5), np.inf), np.full(5, np.inf)
    own[NOISE, [SHARED, CHANGED]] = variance[[ABSENT, SECOND]] = 0, score.change_penalty
    own[SENSOR] = score.penalties
    own[SENSOR, [FIRST, SECOND]] = score.penalties[SHARED]
    own[GAIN, [ABSENT, SECOND]] = 0, 0 if free_gains else score.penalties[SHARED]
    surprise = GUIDED.explain.surprise_of_nuisance * score.change_penalty
    hidden = GUIDED.explain.surprise_of_hidden * score.change_penalty
    return Penalties(score.penalties, own, variance, np.array([surprise, 0 if free_gains else surprise]), hidden)
