"""A trial as text: a table of verdicts, and then the witnesses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding

from diffsep.model.printing import statements
from diffsep.report.terminal import table, text

if TYPE_CHECKING:
    from diffsep.claims.claim import Claim
    from diffsep.claims.result import Outcome, Trial, Witness
    from diffsep.model.model import Model

_STYLES = {"refuted": "red", "holds-in-scope": "green", "vacuous": "yellow"}
_MOST_IN_FULL = 5  # with more claims than this, only witnesses are shown; with more of those, one line each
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
            witnesses.add_row(text(outcome.id), text(_brief(witness.model)))
        parts += [
            "",
            witnesses,
            "",
            text("Name a claim to see its statement and its witness in full.", "dim"),
        ]
    else:
        for outcome in trial:
            if outcome.witness or len(trial.claims) <= _MOST_IN_FULL:
                parts += ["", *_outcome_view(outcome)]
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


def _outcome_view(outcome: Outcome) -> Iterator[RenderableType]:
    yield text(f"{outcome.id} ({outcome.source})", "bold")
    lines = [outcome.statement] if outcome.statement else []
    lines += _witness_lines(outcome.witness) if outcome.witness else [f"Verdict: {outcome.verdict}"]
    yield Padding(text("\n".join(lines)), (0, 0, 0, 2))


def _witness_lines(witness: Witness) -> Iterator[str]:
    yield f"Witness: {_brief(witness.model)}"
    if witness.numeric_model and witness.numeric_model != witness.model:
        yield f"Numbers: {_brief(witness.numeric_model)}"
    if witness.variables:
        given = "" if witness.given is None else f" given {{{', '.join(witness.given)}}}"
        yield f"Fails at {', '.join(witness.variables)}{given}{':' * bool(witness.facts)}"
    yield from (f"- {fact}" for fact in witness.facts[:_MOST_FACTS])
    if len(witness.facts) > _MOST_FACTS:
        yield f"- and {len(witness.facts) - _MOST_FACTS} more, which --json and --script list"


def _brief(model: Model) -> str:
    """The notation, with unit noise said once."""
    if any(variance != 1 for node in model.nodes.values() for variance in node.variances):
        return model.notation
    return "; ".join([*statements((), model.edges), f"{{{' '.join(model.variables)}}} [noise=1]"])
