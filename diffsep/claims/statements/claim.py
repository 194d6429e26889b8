"""A statement that can be put on trial."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from types import FunctionType
from typing import TYPE_CHECKING, Literal, NamedTuple

from diffsep.claims.statements.case import Names, subsets, where
from diffsep.errors import DiffsepError, OptionError, require_choice
from diffsep.model.questions import exact_model

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.facts.facts import Facts
    from diffsep.claims.result import Outcome
    from diffsep.model.model import ModelLike
    from diffsep.separation.reading import ReadingLike

Predicate = Callable[..., object]

_ARGUMENTS = {
    "queries": ("case", "x", "y", "given"),
    "pairs": ("case", "x", "y"),
    "triples": ("case", "x", "middle", "y"),
    "structures": ("case",),
}


class PredicateError(DiffsepError):
    """A claim's premise or conclusion raised an error, or gave no answer."""


class Place(NamedTuple):
    """Where in a structure a claim is tried."""

    variables: Names
    given: Names | None = None

    @property
    def arguments(self) -> tuple[str | Names, ...]:
        return self.variables if self.given is None else (*self.variables, self.given)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Wherever the premise holds, so does the conclusion.

    Attributes
    ----------
    id, statement, source
        A short name, the claim in words, and where it is made.
    premise, conclusion
        Predicates, whose first argument is a `Case`. With no premise, the conclusion is claimed everywhere.
    over
        What else the predicates are called with, in every order of distinct variables: "queries"
        (x, y, given), "pairs" (x, y), "triples" (x, middle, y) or "structures" (nothing).
    namings
        "all" tries each structure under every assignment of names to its nodes. With "causal" the names
        follow the causal order, which is faster, and is enough only if the predicates never compare names.
    counted
        Whether the outcome also counts the places where the premise held, and where the claim failed.
    is_assumption
        Whether it is assumed and not asserted. Reports then give the share of structures that fail it.

    Examples
    --------
    >>> from diffsep import Model
    >>> claim = Claim(
    ...     id="both-ways",
    ...     statement="If one regression of a pair is unchanged, so is the other.",
    ...     premise=lambda case, x, y, given: case.coefficients_equal(y, on=x, given=given),
    ...     conclusion=lambda case, x, y, given: case.coefficients_equal(x, on=y, given=given),
    ... )
    >>> claim.holds_in(Model.parse("X -> Y; W -> Y [changed]"))
    False
    """

    id: str
    statement: str = ""
    source: str = "Conjecture"
    premise: Predicate | None = None
    conclusion: Predicate
    over: Literal["queries", "pairs", "triples", "structures"] = "queries"
    namings: Literal["all", "causal"] = "all"
    counted: bool = False
    is_assumption: bool = False

    def __post_init__(self) -> None:
        if not (self.id and all(isinstance(words, str) for words in (self.id, self.statement, self.source))):
            raise OptionError(
                "A claim's id, statement and source must be text, and its id must not be empty."
            )
        require_choice("value of `over`", self.over, _ARGUMENTS)
        require_choice("value of `namings`", self.namings, ("all", "causal"))
        self._check_arguments("conclusion", self.conclusion)
        if self.premise is not None:
            self._check_arguments("premise", self.premise)

    def holds_in(self, model: ModelLike, *, reading: ReadingLike = None) -> bool:
        """Whether the claim holds throughout one model, by the public functions and exact algebra.

        It does where its premise never holds. `outcome_in` tells that apart, and says where the claim fails.
        """
        from diffsep.claims.facts.single import ModelFacts

        return not self.judge(ModelFacts(exact_model(model), reading))[1]

    def outcome_in(self, model: ModelLike, *, reading: ReadingLike = None) -> Outcome:
        """The verdict in one model: "vacuous", "holds-in-scope", or "refuted" with a witness."""
        from diffsep.claims.trial import check

        return check(self, model=model, reading=reading)[self.id]

    def places(self, variables: Names) -> Iterator[Place]:
        """Every place, the smallest sets first."""
        if self.over == "queries":
            for given in subsets(variables, ()):
                others = [name for name in variables if name not in given]
                yield from (Place(pair, given) for pair in permutations(others, 2))
        else:
            yield from map(Place, permutations(variables, len(_ARGUMENTS[self.over]) - 1))

    def judge(self, facts: Facts, among: Bits | None = None) -> tuple[Bits, Bits]:
        """The structures in which the premise holds somewhere, and those in which the claim fails."""
        premised = violated = 0
        among = facts.everyone if among is None else among
        for place in self.places(facts.variables):
            held, failed = self.judge_at(place, facts, among ^ violated)
            premised, violated = premised | held, violated | failed
        return premised, violated

    def count_places(self, facts: Facts) -> tuple[int, int]:
        """Over all the structures, the places where the premise holds and those where the claim fails."""
        judged = [self.judge_at(place, facts, facts.everyone) for place in self.places(facts.variables)]
        return sum(held.bit_count() for held, _ in judged), sum(failed.bit_count() for _, failed in judged)

    def judge_at(self, place: Place, facts: Facts, among: Bits) -> tuple[Bits, Bits]:
        held = among if self.premise is None else self._where(self.premise, place, facts, among)
        return held, held ^ self._where(self.conclusion, place, facts, held)

    def _where(self, predicate: Predicate, place: Place, facts: Facts, among: Bits) -> Bits:
        arguments = place.arguments
        try:
            return where(predicate, facts, among, *arguments)
        except PredicateError:
            raise
        except Exception as error:
            raise PredicateError(
                f"The claim {self.id!r} cannot be evaluated at {arguments} in "
                f"{vars(error)['failed_in'].notation!r}. {describe_error(error, source_file(predicate))}"
            ) from error

    def _check_arguments(self, role: str, predicate: Predicate) -> None:
        expected = _ARGUMENTS[self.over]
        try:
            inspect.signature(predicate).bind(*expected)
        except (TypeError, ValueError):
            raise OptionError(
                f"The {role} of {self.id!r} must be a function of ({', '.join(expected)}), since "
                f"over={self.over!r}. `over` may be {', '.join(map(repr, _ARGUMENTS))}."
            ) from None


def describe_error(error: BaseException, filename: str | None) -> str:
    """An error in a user's code, with the last line of their file that it passed through."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename
    ]
    return f"{f'{filename}, line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"


def source_file(predicate: Predicate | None) -> str | None:
    return next((function.__code__.co_filename for function in reversed(functions_in(predicate))), None)


def functions_in(predicate: object) -> list[FunctionType]:
    """The function itself, or those that a `partial` is made of, such as an algorithm on trial."""
    if isinstance(predicate, partial):
        return [function for part in (predicate.func, *predicate.args) for function in functions_in(part)]
    return [predicate] if isinstance(predicate, FunctionType) else []
