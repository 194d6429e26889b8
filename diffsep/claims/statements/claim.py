"""A statement that can be put on trial."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING, Literal, NamedTuple

from diffsep.claims.statements.case import Case, Names, subsets
from diffsep.errors import DiffsepError, OptionError, require_choice

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.facts.facts import Facts
    from diffsep.model.model import Model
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

    def __post_init__(self) -> None:
        if not (self.id and all(isinstance(words, str) for words in (self.id, self.statement, self.source))):
            raise OptionError(
                "A claim's id, statement and source must be text, and its id must not be empty."
            )
        require_choice("value of `over`", self.over, _ARGUMENTS)
        self._check_arguments("conclusion", self.conclusion)
        if self.premise is not None:
            self._check_arguments("premise", self.premise)

    def holds_in(self, model: Model, *, reading: ReadingLike = None) -> bool:
        """Whether the claim holds throughout one model, by the public functions and exact algebra."""
        from diffsep.claims.facts.single import ModelFacts

        return not self.judge(ModelFacts(model, reading))[1]

    def places(self, variables: Names) -> Iterator[Place]:
        """Every place, the smallest sets first."""
        if self.over == "queries":
            for given in subsets(variables, ()):
                others = [name for name in variables if name not in given]
                yield from (Place(pair, given) for pair in permutations(others, 2))
        else:
            yield from map(Place, permutations(variables, len(_ARGUMENTS[self.over]) - 1))

    def judge(self, facts: Facts) -> tuple[Bits, Bits]:
        """The structures in which the premise holds somewhere, and those in which the claim fails."""
        premised = violated = 0
        for place in self.places(facts.variables):
            held, failed = self.judge_at(place, facts, facts.everyone ^ violated)
            premised, violated = premised | held, violated | failed
        return premised, violated

    def judge_at(self, place: Place, facts: Facts, among: Bits) -> tuple[Bits, Bits]:
        held = among if self.premise is None else self._where(self.premise, place, facts, among)
        return held, held ^ self._where(self.conclusion, place, facts, held)

    def _where(self, predicate: Predicate, place: Place, facts: Facts, among: Bits) -> Bits:
        true, waiting = 0, [among] if among else []
        while waiting:
            case = Case(facts, waiting.pop(), waiting)
            try:
                answer = predicate(case, *place.arguments)
                if answer is None:
                    raise TypeError("the predicate returned None, not True or False")
                if answer:
                    true |= case.members
            except PredicateError:
                raise
            except Exception as error:
                raise PredicateError(
                    f"The claim {self.id!r} cannot be evaluated at {place.arguments} in "
                    f"{case.model.notation!r}. {describe_error(error, source_file(predicate))}"
                ) from error
        return true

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
    return predicate.__code__.co_filename if inspect.isfunction(predicate) else None
