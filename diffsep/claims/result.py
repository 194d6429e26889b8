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
    from diffsep.report.drawing.picture import Picture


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

    @property
    def comparison_latex(self) -> str:
        """The two values as mathematics, with = or ≠ between them. It is empty if there are none."""
        from diffsep.report.tex.text import fraction

        if self.first is None or self.second is None:
            return ""
        return (" = " if self.first == self.second else r" \neq ").join(
            map(fraction, (self.first, self.second))
        )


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

    def plot(self) -> Picture:
        """G1, G2 and D, with the numbers if there are any. Needs the `plot` extra."""
        return (self.numeric_model or self.model).plot()

    def save(self, path: FilePath) -> None:
        """Write LaTeX with a TikZ figure (tex) or a picture (svg, png, pdf), by the file's extension."""
        from diffsep.report.saving import save

        save("witness", self, path, self.model.inputs)

    def _repr_html_(self) -> str:
        from diffsep.report.trial.page import single_html

        return single_html(self)


@dataclass(frozen=True)
class Outcome:
    """One claim's counts: the structures tried, those that met the premise, and those that broke it.

    Attributes
    ----------
    namings
        The number of assignments of names that were tried. A structure counts once, however many break it.
    places, failed_places
        For a `counted` claim, the places where the premise held and those where the claim failed, summed
        over the structures and their namings.
    """

    id: str
    source: str
    statement: str
    structures: int
    premise_held: int
    violations: int
    witness: Witness | None
    namings: int = 1
    places: int | None = None
    failed_places: int | None = None
    is_assumption: bool = False

    @property
    def share(self) -> float | None:
        """Of the counted places where the premise held, the share where the conclusion did too."""
        return 1 - (self.failed_places or 0) / self.places if self.places else None

    @property
    def wording(self) -> str:
        """The verdict as reports put it. An assumption is not refuted: it fails in a share of the scope."""
        if not (self.is_assumption and self.violations):
            return self.verdict
        if self.structures == 1:
            return "fails"
        share = f"{self.violations / self.structures:.0%}"
        rounded = {"0%": "under 1%", "100%": "over 99%" if self.violations < self.structures else share}
        return f"fails in {rounded.get(share, share)}"

    def _repr_html_(self) -> str:
        from diffsep.report.trial.page import single_html

        return single_html(self)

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
    algorithm: str | None = None  # its name, in the trial of one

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
        """Write json, txt, html or tex, by the file's extension."""
        from diffsep.report.saving import save

        save("trial", self, path, self.scope.model.inputs if self.scope.model else ())

    def __repr__(self) -> str:
        from diffsep.report.terminal import plain_text
        from diffsep.report.trial.terminal import claims_view

        return plain_text(claims_view(self))

    def _repr_html_(self) -> str:
        from diffsep.report.trial.page import html

        return html(self, whole=False)
