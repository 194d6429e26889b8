"""The search over conditioning sets that LDiffPC and IDI share, for any `EqualityTest`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, combinations
from typing import NamedTuple, get_args

from diffsep.discovery.options import ColliderRule, Search
from diffsep.equality.protocol import EqualityTest, Finding, Question
from diffsep.errors import LimitError, OptionError, require_choice, require_share, require_whole
from diffsep.progress import duration, log, progress

Link = tuple[int, int]
Triple = tuple[int, int, int]

MAX_VARIABLES = 1_000
# Small sets remove most pairs, so the cost of a search is judged only after this much work.
_TRIAL_SECONDS = 1.0
_SECONDS_PER_QUESTION = 1e-4  # at each size, besides its tests
_ANNOUNCE_SECONDS = 30.0
# The collider pass follows a finished skeleton, which would be a pity to throw away.
_COLLIDER_ALLOWANCE = 10


@dataclass(frozen=True)
class SearchOptions:
    """See `diffsep.ldiffpc`."""

    alpha: float = 0.05
    max_set_size: int | None = None
    colliders: str = "conservative"
    search: str = "growing"
    time_limit: float = 3600.0

    def __post_init__(self) -> None:
        require_share("alpha", self.alpha)
        require_choice("collider rule", self.colliders, get_args(ColliderRule))
        require_choice("search", self.search, get_args(Search))
        if self.max_set_size is not None:
            require_whole("max_set_size", self.max_set_size)
        if not (isinstance(self.time_limit, int | float) and self.time_limit > 0):
            raise OptionError(f"time_limit must be a positive number of seconds, not {self.time_limit!r}.")


class Triples(NamedTuple):
    """The unshielded triples (x, middle, y), by verdict."""

    colliders: list[Triple]
    non_colliders: list[Triple]
    ambiguous: list[Triple]


class SubsetSearch:
    """Runs the skeleton phase on construction.

    `separated` maps each removed pair to its separating set, and `kept` each other pair to the set that came
    closest to removing it.
    """

    def __init__(self, test: EqualityTest, pairs: Iterable[Link], options: SearchOptions) -> None:
        self._test, self._options = test, options
        caps = (len(test.variables) - 2, options.max_set_size, test.largest_set)
        self.largest_set = max(0, int(min(cap for cap in caps if cap is not None)))
        questions = [Question(*pair) for pair in pairs]
        findings = self._answer(
            questions,
            "Testing sets",
            options.time_limit,
            # No p-value exceeds 1, so brute force never stops early.
            alpha=1.0 if options.search == "brute-force" else options.alpha,
            narrow=self._among_neighbours if options.search == "neighbours" else None,
        )
        self.separated: dict[Link, Finding] = {}
        self.kept: dict[Link, Finding] = {}
        for question in questions:
            finding = findings.get(question, Finding((), 0.0))
            (self.separated if finding.p_value > options.alpha else self.kept)[question.x, question.y] = (
                finding
            )

    def triples(self, skeleton: Collection[Link]) -> Triples:
        """Judge the unshielded triples of a skeleton.

        The parents of the later endpoint always separate, and hold the middle exactly when it is no collider.
        So the conservative rule, which asks that all separating sets agree, is sound. The first set shows one
        side, which leaves one question for each triple: is there a set on the other side?
        """
        rule, verdicts = self._options.colliders, Triples([], [], [])
        unshielded = _unshielded(skeleton)
        first = self._first_sets({(x, y) for x, _, y in unshielded if (x, y) in self.separated})
        doubts: dict[Question, Triple] = {}
        for triple in unshielded:
            x, middle, y = triple
            if (x, y) not in first:  # unjoined only by knowledge, or never compared
                verdicts.ambiguous.append(triple)
            elif middle in first[x, y]:
                if rule == "conservative":
                    doubts[Question(x, y, banned=frozenset([middle]))] = triple
                else:
                    verdicts.non_colliders.append(triple)
            elif rule == "first":
                verdicts.colliders.append(triple)
            elif self.largest_set == 0:  # no set could have held the middle
                verdicts.ambiguous.append(triple)
            else:
                doubts[Question(x, y, required=middle)] = triple
        limit = self._options.time_limit * _COLLIDER_ALLOWANCE
        findings = self._answer(list(doubts), "Finding colliders", limit, alpha=self._options.alpha)
        for question, triple in doubts.items():
            if question in findings and findings[question].p_value > self._options.alpha:
                (verdicts.ambiguous if rule == "conservative" else verdicts.non_colliders).append(triple)
            else:
                (verdicts.non_colliders if question.required is None else verdicts.colliders).append(triple)
        return verdicts

    def settle(self, triples: Triples, skeleton: Collection[Link], stricter: EqualityTest) -> Triples:
        """Judge the ambiguous triples again, by the sets that separate under a stricter test."""
        pairs = sorted({(x, y) for x, _, y in triples.ambiguous if (x, y) in self.separated})
        options = replace(self._options, time_limit=self._options.time_limit * _COLLIDER_ALLOWANCE)
        again, doubted = SubsetSearch(stricter, pairs, options).triples(skeleton), set(triples.ambiguous)
        colliders, non_colliders, ambiguous = ([t for t in group if t in doubted] for group in again)
        return Triples(triples.colliders + colliders, triples.non_colliders + non_colliders, ambiguous)

    def _first_sets(self, pairs: set[Link]) -> dict[Link, tuple[int, ...]]:
        sets = {pair: self.separated[pair].given for pair in pairs}
        if self._options.search == "brute-force" and self._options.colliders == "first":
            # Brute force recorded the best set, not the first.
            questions = [Question(*pair) for pair in sorted(pairs)]
            findings = self._answer(questions, "Finding colliders", math.inf, alpha=self._options.alpha)
            sets |= {(question.x, question.y): finding.given for question, finding in findings.items()}
        return sets

    def _among_neighbours(self, live: list[Question]) -> list[Question]:
        """Allow only the neighbours of either end, as they stand before this size."""
        neighbours = _neighbours((question.x, question.y) for question in live)
        everyone = frozenset(range(len(self._test.variables)))
        return [q._replace(banned=everyone - neighbours[q.x] - neighbours[q.y]) for q in live]

    def _answer(
        self,
        questions: list[Question],
        description: str,
        time_limit: float,
        *,
        alpha: float,
        narrow: Callable[[list[Question]], list[Question]] | None = None,
    ) -> dict[Question, Finding]:
        """Ask with sets of growing size, until a set separates or the sizes run out."""
        findings: dict[Question, Finding] = {}
        clock = _Clock(self._test, self.largest_set, time_limit, may_stop_early=narrow is not None)
        live, share_left = questions, 1.0
        with progress(description, 1.0) as advance:
            for size in range(self.largest_set + 1):
                asked = narrow(live) if narrow else live
                tests = clock.tests_ahead(asked, size)
                if not any(tests):
                    break
                share = share_left / sum(tests)
                share_left -= share * tests[0]
                answers = self._test.scan(asked, size, alpha, lambda done, s=share: advance(done * s))  # type: ignore[misc]
                for question, answer in zip(live, answers, strict=True):
                    if answer and (question not in findings or answer.p_value > findings[question].p_value):
                        findings[question] = answer
                live = [q for q in live if q not in findings or findings[q].p_value <= alpha]
        return findings


class _Clock:
    """Estimates the work ahead, announces a long search and refuses one past the limit.

    It counts tests and never reads a real clock, so a run is refused or not on every machine alike.
    """

    def __init__(self, test: EqualityTest, largest_set: int, limit: float, *, may_stop_early: bool) -> None:
        self._test, self._largest_set, self._limit = test, largest_set, limit
        self._horizon = 1 if may_stop_early else None  # neighbourhoods shrink, so only the next size is known
        self._spent, self._announced = 0.0, False

    def tests_ahead(self, questions: list[Question], size: int) -> list[float]:
        """The number of tests at this size and at each larger one, if no further pair is removed."""
        shapes = Counter((len(q.banned), q.required is not None) for q in questions)
        others = len(self._test.variables) - 2
        tests = [
            sum(count * _choose(others - banned - held, k - held) for (banned, held), count in shapes.items())
            for k in range(size, self._largest_set + 1)
        ]
        seconds = [count * self._test.seconds_per_test for count in tests[: self._horizon]]
        seconds[0] += len(questions) * _SECONDS_PER_QUESTION
        self._spent += seconds[0]
        if self._spent > min(_TRIAL_SECONDS, self._limit):
            if sum(seconds) > self._limit:
                feasible = size - 1 + sum(total <= self._limit / 10 for total in accumulate(seconds))
                raise LimitError(self._refusal(sum(seconds), feasible))
            if sum(seconds) > _ANNOUNCE_SECONDS and not self._announced:
                self._announced = True
                log.warning("Up to %.2g tests remain, which may take %s.", sum(tests), duration(sum(seconds)))
        return tests

    def _refusal(self, seconds: float, feasible: int) -> str:
        cap = f"cap the sets (--max-set-size {feasible}), " if feasible >= 0 else ""
        return (
            f"Searching the conditioning sets of {len(self._test.variables)} variables could take "
            f"{duration(seconds)}, past the limit of {duration(self._limit)}. Either {cap}choose fewer "
            "columns (--columns, --top), use --method guided on linear data, or raise --time-limit."
        )


def _choose(items: int, size: int) -> float:
    return float(min(math.comb(items, size), 10**200)) if 0 <= size <= items else 0.0


def _neighbours(links: Iterable[Link]) -> dict[int, set[int]]:
    neighbours = defaultdict(set)
    for x, y in links:
        neighbours[x].add(y)
        neighbours[y].add(x)
    return neighbours


def _unshielded(skeleton: Collection[Link]) -> list[Triple]:
    neighbours = _neighbours(skeleton)
    return sorted(
        (x, middle, y)
        for middle, around in neighbours.items()
        for x, y in combinations(sorted(around), 2)
        if y not in neighbours[x]
    )
