"""What a search asks of a test of equality."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, Protocol, runtime_checkable

Advance = Callable[[float], None]


class Comparison(NamedTuple):
    """One test's p-value, and where they are known the compared values in the two environments."""

    p_value: float
    first: float | None = None
    second: float | None = None


class Question(NamedTuple):
    """Does some set separate x and y? Only sets that hold `required` and avoid `banned` count."""

    x: int
    y: int
    required: int | None = None
    banned: frozenset[int] = frozenset()

    def admits(self, given: tuple[int, ...]) -> bool:
        return (
            self.x not in given
            and self.y not in given
            and (self.required is None or self.required in given)
            and self.banned.isdisjoint(given)
        )


class Finding(NamedTuple):
    """A conditioning set, and the larger p-value of the pair's two directions given it."""

    given: tuple[int, ...]
    p_value: float


@runtime_checkable
class EqualityTest(Protocol):
    """A test of whether a measure of dependence is equal in two environments.

    To write your own, subclass this, set `variables` and define `compare`. Variables are addressed by their
    position in `variables`. Override `scan` only if a batch can be answered faster than test by test.
    """

    variables: Sequence[str]
    measure: str = "coefficient"
    symmetric: bool = False  # whether swapping response and regressor changes nothing
    largest_set: int | None = None  # the most variables that the rows allow conditioning on
    seconds_per_test: float = 1e-4  # roughly, for the estimate before a long search

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        """Test one direction of one pair given one sorted set."""
        ...

    def p_value(self, x: int, y: int, given: tuple[int, ...]) -> float:
        """The larger p-value of the two directions: equality in either one separates the pair."""
        forward = self.compare(y, x, given).p_value
        return forward if self.symmetric or forward == 1 else max(forward, self.compare(x, y, given).p_value)

    def scan(
        self, questions: Sequence[Question], size: int, alpha: float, advance: Advance
    ) -> list[Finding | None]:
        """Answer each question among the sets of one size.

        The answer is the first set, in lexicographic order, whose p-value exceeds `alpha`; failing that,
        the set with the largest p-value; and None if the question admits no set of this size. `advance`
        is told how many tests are done.
        """
        findings: list[Finding | None] = [None] * len(questions)
        live = dict(enumerate(questions))
        for given in combinations(range(len(self.variables)), size):
            tested: dict[tuple[int, int], float] = {}
            for index, question in list(live.items()):
                if not question.admits(given):
                    continue
                pair = question.x, question.y
                if pair not in tested:
                    tested[pair] = self.p_value(*pair, given)
                best = findings[index]
                if best is None or tested[pair] > best.p_value:
                    findings[index] = Finding(given, tested[pair])
                if tested[pair] > alpha:
                    del live[index]
                advance(1)
            if not live:
                break
        return findings
