"""Whether a model is diff-faithful, and whether each of its environments is faithful."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from diffsep.algebra.oracle import ExactOracle
from diffsep.diagnosis.result import Diagnosis, coefficient_name, outside_assumptions
from diffsep.errors import ModelError
from diffsep.graphs.reachability import Reach
from diffsep.model.model import Model
from diffsep.model.questions import on_any_model
from diffsep.progress import progress
from diffsep.separation.diff_separation import set_sizes
from diffsep.separation.paths import separates
from diffsep.separation.reading import Reading, ReadingLike
from diffsep.separation.relevance import Relevance
from diffsep.separation.set_search import most_sets

if TYPE_CHECKING:
    from diffsep.report.drawing.picture import Picture

# An audit may cost as much as this many searches for a set. That admits every set on 15 variables.
_SEARCHES = 10


@dataclass(frozen=True, slots=True)
class Violation:
    """A regression on which equality and diff-separation disagree.

    `cause` is "structural" if they disagree for almost all parameter values, and "accidental" if it takes
    these numbers, as with cancelling paths or swapped coefficients.
    """

    response: str
    regressor: str
    given: tuple[str, ...]
    equal: bool
    diff_separated: bool
    cause: str

    @property
    def title(self) -> str:
        return coefficient_name(self.response, self.regressor, self.given)


@dataclass(frozen=True, slots=True)
class Cancellation:
    """A partial covariance that is zero in one environment, though its graph d-connects the pair.

    It is always accidental: for almost all parameter values, d-connected variables are correlated.
    """

    env: int
    x: str
    y: str
    given: tuple[str, ...]
    cause: str = "accidental"


@dataclass(frozen=True, repr=False)
class Audit(Diagnosis):
    """Every failure of diff-faithfulness, and of ordinary faithfulness, among the queries that were asked.

    Attributes
    ----------
    max_set_size
        The largest conditioning set that was tried, or None if all were.
    queries
        The number of regressions: each ordered pair, given each set.
    violations, cancellations
        The failures of diff-faithfulness and of faithfulness, the smallest sets first.
    """

    model: Model
    reading: Reading
    max_set_size: int | None
    queries: int
    violations: tuple[Violation, ...]
    cancellations: tuple[Cancellation, ...]

    @property
    def diff_faithful(self) -> bool:
        return not self.violations

    @property
    def faithful(self) -> tuple[bool, bool]:
        """Whether each environment is faithful to its own graph."""
        unfaithful = {cancellation.env for cancellation in self.cancellations}
        return 1 not in unfaithful, 2 not in unfaithful

    @property
    def summary(self) -> tuple[str, ...]:
        """The findings in a few sentences."""
        scope = "" if self.max_set_size is None else f" for sets of up to {self.max_set_size}"
        under = "" if self.reading == Reading() else f" (reading: {self.reading})"
        if self.violations:
            causes = Counter(violation.cause for violation in self.violations)
            verdict = (
                f"Not diff-faithful{under}: equality and diff-separation disagree on "
                f"{len(self.violations):,} of {self.queries:,} regressions{scope} "
                f"({causes['structural']:,} structural, {causes['accidental']:,} accidental).",
                *outside_assumptions(self.model),
            )
        else:
            agreed = f"equality and diff-separation agree on all {self.queries:,} regressions"
            verdict = (f"Diff-faithful{scope}{under}: {agreed}.",)
        return (*verdict, *(self._faithfulness(env, scope) for env in (1, 2)))

    def plot(self) -> Picture:
        """G1, G2 and D side by side. Needs the `plot` extra."""
        return self.model.plot()

    def _faithfulness(self, env: int, scope: str) -> str:
        count = sum(cancellation.env == env for cancellation in self.cancellations)
        if not count:
            return f"Environment {env} is faithful{scope}."
        vanish = "covariance vanishes" if count == 1 else "covariances vanish"
        return f"Environment {env} is not faithful: {count:,} partial {vanish} by accident."


@on_any_model
def audit(model: Model, *, max_set_size: int | None = None, reading: ReadingLike = None) -> Audit:
    """Check the paper's Assumption 3, and ordinary faithfulness, for every pair and conditioning set.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    max_set_size
        The largest conditioning set to try. By default there is no bound.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    Audit
        Every query on which the algebra and the graphs disagree.

    Raises
    ------
    ModelError
        If the model has fewer than two observed variables.
    LimitError
        If there are too many sets. The message gives the largest `max_set_size` that fits.

    Examples
    --------
    >>> [violation.title for violation in audit(Model.parse("X -> Y [changed]; Y -> C")).violations]
    ['r(Y ~ C)']
    """
    reading = Reading.parse(reading)
    size = len(model.variables)
    if size < 2:
        raise ModelError("An audit needs at least two observed variables.")
    pairs = math.comb(size, 2)
    sizes, sets = set_sizes(size - 2, max_set_size, _SEARCHES * most_sets(model) // pairs)
    auditor = _Auditor(model, reading)
    violations: list[Violation] = []
    cancellations: list[Cancellation] = []
    with progress("Auditing", pairs * sets) as advance:
        for given in (given for length in sizes for given in combinations(range(size), length)):
            violations += auditor.violations(given)
            cancellations += auditor.cancellations(given)
            advance(math.comb(size - len(given), 2))
    largest = None if sizes[-1] == size - 2 else sizes[-1]
    return Audit(model, reading, largest, 2 * pairs * sets, tuple(violations), tuple(cancellations))


class _Auditor:
    """Asks about every pair given one set. Variables are addressed by their place in sorted order."""

    def __init__(self, model: Model, reading: Reading) -> None:
        self._model, self._reading, self._names = model.graphical, reading, sorted(model.variables)
        self._actual = ExactOracle(model, self._names)
        self._generic = (
            ExactOracle(model.without_numbers(), self._names) if model.states_values else self._actual
        )

    def violations(self, given: tuple[int, ...]) -> Iterator[Violation]:
        names = self._names
        conditioned = tuple(names[index] for index in given)
        relevance = Relevance(self._model, conditioned, self._reading)
        for x, y in self._pairs(given):
            separated = separates(relevance, names[x], names[y])
            for response, regressor in ((x, y), (y, x)):
                equal = _is_equal(self._actual, response, regressor, given)
                if equal != separated:
                    accident = equal and not _is_equal(self._generic, response, regressor, given)
                    cause = "accidental" if accident else "structural"
                    yield Violation(names[response], names[regressor], conditioned, equal, separated, cause)

    def cancellations(self, given: tuple[int, ...]) -> Iterator[Cancellation]:
        if self._generic is self._actual:
            return
        names = self._names
        conditioned = tuple(names[index] for index in given)
        for env, covariances in enumerate(self._actual.partial_covariances(given), start=1):
            reaches: dict[int, Reach] = {}
            for x, y in self._pairs(given):
                if covariances[x, y] == 0:
                    if x not in reaches:
                        reaches[x] = Reach(self._model.graph(env), [names[x]], conditioned)
                    if names[y] in reaches[x].variables:
                        yield Cancellation(env, names[x], names[y], conditioned)

    def _pairs(self, given: tuple[int, ...]) -> Iterator[tuple[int, int]]:
        return combinations((index for index in range(len(self._names)) if index not in given), 2)


def _is_equal(oracle: ExactOracle, response: int, regressor: int, given: tuple[int, ...]) -> bool:
    first, second = oracle.coefficients(response, regressor, given)
    return bool(first == second)
