"""What a trial found: a verdict on each claim, with its counts and its witness."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from diffsep.errors import require_choice
from diffsep.files import FilePath
from diffsep.model.model import Model

if TYPE_CHECKING:
    from diffsep.claims.search.scope import Scope


@dataclass(frozen=True)
class Fact:
    """One true sentence about a witness. If it compares a quantity, its exact value in each environment."""

    text: str
    first: Fraction | None = None
    second: Fraction | None = None

    def __str__(self) -> str:
        if self.first is None:
            return self.text
        return f"{self.text}: {self.first} {'and' if self.first == self.second else 'against'} {self.second}"


@dataclass(frozen=True)
class Witness:
    """A counterexample, replayed with symbolic algebra.

    Attributes
    ----------
    model
        The structure; from the coefficient search, the model with its numbers.
    numeric_model
        The same with small numbers that keep the violation, or None if none were found.
    variables, given
        Where the claim fails: the names that its predicates were called with, and the conditioning set.
    facts
        What the premise and the conclusion asked, with the values in `numeric_model`.
    script
        A Python program that recomputes those values with sympy alone.
    """

    model: Model
    numeric_model: Model | None
    variables: tuple[str, ...]
    given: tuple[str, ...] | None
    facts: tuple[Fact, ...]
    script: str


@dataclass(frozen=True)
class Outcome:
    """One claim's counts: the structures tried, those that met the premise, and those that broke it."""

    id: str
    source: str
    statement: str
    structures: int
    premise_held: int
    violations: int
    witness: Witness | None

    @property
    def verdict(self) -> str:
        """One of "refuted", "holds-in-scope" (which is no proof) and "vacuous" (the premise never held)."""
        if self.violations:
            return "refuted"
        return "holds-in-scope" if self.premise_held else "vacuous"


@dataclass(frozen=True, repr=False)
class Trial:
    """The outcome of each claim in one scope. Iterate over it, or index it by a claim's id. Immutable."""

    claims: tuple[Outcome, ...]
    scope: Scope

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.claims)

    def __getitem__(self, claim_id: str) -> Outcome:
        outcomes = {outcome.id: outcome for outcome in self.claims}
        require_choice("claim", claim_id, outcomes)
        return outcomes[claim_id]

    def to_json(self) -> str:
        """What `diffsep check --json` prints."""
        from diffsep.report.trial.json import claims_json

        return claims_json(self)

    def save(self, path: FilePath) -> None:
        """Write a file, in the format that its extension names."""
        from diffsep.report.saving import save

        save("trial", self, path)

    def __repr__(self) -> str:
        from diffsep.report.terminal import plain_text
        from diffsep.report.trial.terminal import claims_view

        return plain_text(claims_view(self))

    def _repr_html_(self) -> str:
        from diffsep.report.trial.page import html

        return html(self, whole=False)
