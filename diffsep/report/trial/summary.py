"""What a trial says, as a table of text. The terminal and the page both lay it out."""

from diffsep.claims.result import Outcome, Trial, Witness
from diffsep.model.model import Model
from diffsep.model.parts import ONES, Node
from diffsep.model.printing import quote, statements
from diffsep.report.section import Section

_CAVEATS = {
    "holds-in-scope": "holds-in-scope: no counterexample among these structures. That is not a proof.",
    "vacuous": "vacuous: the premise never held among these structures, so nothing was tested.",
}


def verdict_section(trial: Trial) -> Section:
    columns = {
        "Claim": [outcome.id for outcome in trial],
        "Verdict": [outcome.wording for outcome in trial],
        "Premise held": [f"{outcome.premise_held:,}" for outcome in trial],
        "Violations": [f"{outcome.violations:,}" for outcome in trial],
    }
    notes = [text for verdict, text in _CAVEATS.items() if verdict in columns["Verdict"]]
    if any(outcome.places is not None for outcome in trial):
        columns["Share"] = [_share(outcome) for outcome in trial]
        places = "edges" if trial.algorithm else "places"
        notes.append(f"Share: of the {places} that meet the premise, those that also meet the conclusion.")
    if (namings := max(outcome.namings for outcome in trial)) > 1:
        how = "under all" if trial.scope.is_exhaustive else "under one of"
        own = "For your own claims, each" if any(outcome.namings == 1 for outcome in trial) else "Each"
        notes.append(f"{own} structure was tried {how} {namings:,} namings of its nodes.")
    return Section("", columns, notes, numeric=("Premise held", "Violations", "Share"))


def place_text(witness: Witness) -> str:
    """Where the claim fails, such as "X, Y given {Z}". It is empty for a claim about whole structures."""
    given = "" if witness.given is None else f" given {{{', '.join(witness.given)}}}"
    return ", ".join(witness.variables) + given


def brief(model: Model) -> str:
    """The notation, with unit noise said once."""
    if any(node != Node(name, variances=ONES) for name, node in model.nodes.items()):
        return model.notation
    names = " ".join(map(quote, model.variables))
    return "; ".join([*statements((), model.covariances + model.edges), f"{{{names}}} [noise=1]"])


def _share(outcome: Outcome) -> str:
    """Only a perfect share is shown as 100%."""
    return "" if outcome.share is None else f"{min(outcome.share, 0.999 if outcome.failed_places else 1):.1%}"
