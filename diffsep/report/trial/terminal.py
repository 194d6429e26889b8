"""A trial as text: a table of verdicts, and then the witnesses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding

from diffsep.report.section import Section
from diffsep.report.terminal import section_table, text
from diffsep.report.trial.summary import brief, place_text, verdict_section

if TYPE_CHECKING:
    from diffsep.claims.result import Outcome, Trial, Witness
    from diffsep.claims.statements.claim import Claim

_STYLES = {"refuted": "red", "holds-in-scope": "green", "vacuous": "yellow"}
_MOST_IN_FULL = 5  # with more claims than this, only witnesses are shown; with more of those, one line each
_MOST_FACTS = 12


def claims_view(trial: Trial) -> RenderableType:
    verdicts = verdict_section(trial)
    parts: list[RenderableType] = [text(trial.scope), "", section_table(verdicts, _STYLES)]
    refuted = [(outcome, outcome.witness) for outcome in trial if outcome.witness]
    if len(refuted) > _MOST_IN_FULL and not trial.algorithm:
        briefs = {
            "Claim": [o.id for o, _ in refuted],
            "Witness": [brief(w.model) for _, w in refuted],
        }
        advice = "Name a claim to see its statement and its witness in full."
        parts += ["", section_table(Section("", briefs)), "", text(advice, "dim")]
    else:
        for outcome in trial:
            if outcome.witness or len(trial.claims) <= _MOST_IN_FULL:
                parts += ["", *_outcome_view(outcome)]
    if verdicts.notes:
        parts += ["", *(text(note, "dim") for note in verdicts.notes)]
    return Group(*parts)


def catalog_view(claims: Sequence[Claim]) -> RenderableType:
    fields = {"Claim": "id", "Source": "source", "Statement": "statement"}
    return section_table(
        Section("", {title: [getattr(c, name) for c in claims] for title, name in fields.items()})
    )


def scripts(trial: Trial) -> str:
    """One program that recomputes every witness."""
    return "\n\n".join(o.witness.script for o in trial if o.witness).rstrip() or "# No claim was refuted."


def _outcome_view(outcome: Outcome) -> Iterator[RenderableType]:
    yield text(f"{outcome.id} ({outcome.source})", "bold")
    lines = [outcome.statement] if outcome.statement else []
    lines += _witness_lines(outcome.witness) if outcome.witness else [f"Verdict: {outcome.verdict}"]
    yield Padding(text("\n".join(lines)), (0, 0, 0, 2))


def _witness_lines(witness: Witness) -> Iterator[str]:
    yield f"Witness: {brief(witness.model)}"
    if witness.numeric_model and witness.numeric_model != witness.model:
        yield f"Numbers: {brief(witness.numeric_model)}"
    if witness.variables:
        yield f"Fails at {place_text(witness)}{':' * bool(witness.facts)}"
    yield from (f"- {fact}" for fact in witness.facts[:_MOST_FACTS])
    if len(witness.facts) > _MOST_FACTS:
        yield f"- and {len(witness.facts) - _MOST_FACTS} more, which --json and --script list"
