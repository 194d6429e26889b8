"""What every hypothesis is judged against."""

from typing import NamedTuple

from diffsep.arrays import Flags, Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.rivals.hypothesis import Hypothesis
from diffsep.discovery.guided.rivals.penalties import Penalties


class Work:
    """What is left of the limit on fitting rivals. It is counted and never timed, so that runs repeat."""

    def __init__(self, columns: int) -> None:
        self.left = self._limit = GUIDED.explain.rival_budget * (columns + 20.0)

    @property
    def is_spent(self) -> bool:
        return self.left < 0

    @property
    def is_short(self) -> bool:
        """The second half is kept for finishing the largest changes."""
        return self.left < self._limit / 2

    def spend(self, parameters: int) -> None:
        """Roughly what one local search costs."""
        self.left -= parameters**2 * (1 + parameters / 100)


class Problem(NamedTuple):
    """The data, the penalties and the knowledge.

    Attributes
    ----------
    precedes
        [a, b] says that column a is known to come before b.
    comparable
        The columns whose changed edges would be reported, and so must be challenged.
    copies
        The lagged copies of each column that has some.
    """

    covariances: Floats
    sizes: Floats
    penalties: Penalties
    precedes: Flags
    comparable: Flags
    copies: dict[int, list[int]]
    work: Work

    def cost(self, hypothesis: Hypothesis) -> float:
        return hypothesis.misfit(self.covariances, self.sizes) + self.penalties.total(hypothesis)
