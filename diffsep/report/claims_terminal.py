"""A trial as text: a table of verdicts, and then the witnesses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding

from diffsep.report.terminal import table, text

if TYPE_CHECKING:
    from diffsep.claims.claim import Claim
    from diffsep.claims.result import Outcome, Trial, Witness

_STYLES = {"refuted": "red", "holds-in-scope": "green", "vacuous": "yellow"}
_MOST_IN_FULL = 5  # with more witnesses than this, each gets one line
_MOST_FACTS = 12


def claims_view(trial: Trial) -> RenderableType:
    verdicts = table("Claim", "Verdict", "Premise held", "Violations", numeric=("Premise held", "Violations"))
    for outcome in trial:
        verdict = text(outcome.verdict, _STYLES[outcome.verdict])
        verdicts.add_row(text(outcome.id), verdict, f"{outcome.premise_held:,}", f"{outcome.violations:,}")
    parts: list[RenderableType] = [text(trial.scope), "", verdicts]
    refuted = [(outcome, outcome.witness) for outcome in trial if outcome.witness]
    if len(refuted) > _MOST_IN_FULL:
        witnesses = table("Refuted claim", "Witness")
        for outcome, witness in refuted:
            witnesses.add_row(text(outcome.id), text(witness.model.notation))
        parts += [
            "",
            witnesses,
            "",
            text("Name a claim to see its statement and its witness in full.", "dim"),
        ]
    else:
        for outcome, witness in refuted:
            parts += ["", *_witness_view(outcome, witness)]
    if any(outcome.verdict == "holds-in-scope" for outcome in trial):
        parts += [
            "",
            text("holds-in-scope: no counterexample among these structures. That is not a proof.", "dim"),
        ]
    return Group(*parts)


def catalog_view(claims: Iterable[Claim]) -> RenderableType:
    view = table("Claim", "Source", "Statement")
    for claim in claims:
        view.add_row(text(claim.id), text(claim.source), text(claim.statement))
    return view


def scripts(trial: Trial) -> str:
    """One program that recomputes every witness."""
    return "\n\n".join(o.witness.script for o in trial if o.witness).rstrip() or "# No claim was refuted."


def _witness_view(outcome: Outcome, witness: Witness) -> Iterator[RenderableType]:
    yield text(f"{outcome.id} ({outcome.source})", "bold")
    lines = [outcome.statement] if outcome.statement else []
    lines.append(f"Witness: {witness.model.notation}")
    if witness.numeric_model not in (None, witness.model):
        lines.append(f"Numbers: {witness.numeric_model.notation}")  # type: ignore[union-attr]
    if witness.variables:
        given = "" if witness.given is None else f" given {{{', '.join(witness.given)}}}"
        lines.append(f"Fails at {', '.join(witness.variables)}{given}{':' * bool(witness.facts)}")
    lines += [f"- {fact}" for fact in witness.facts[:_MOST_FACTS]]
    if len(witness.facts) > _MOST_FACTS:
        lines.append(f"- and {len(witness.facts) - _MOST_FACTS} more, which --json and --script list")
    yield Padding(text("\n".join(lines)), (0, 0, 0, 2))
