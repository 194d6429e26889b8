"""The outcome of `check` as one self-contained page, and as a fragment for notebooks."""

from diffsep.claims.result import Outcome, Trial
from diffsep.claims.statements.catalog import CLAIMS
from diffsep.errors import counted
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.report.page import inline, render
from diffsep.report.repetition import Repetition, call_text, command_text
from diffsep.report.trial.summary import verdict_section


def html(trial: Trial, *, whole: bool) -> str:
    """A whole page, or a fragment for a notebook."""
    refuted = sum(outcome.verdict == "refuted" for outcome in trial)
    return render(
        "claims.html",
        whole=whole,
        title=f"{refuted} of {counted(len(trial.claims), 'claim')} refuted",
        trial=trial,
        verdicts=verdict_section(trial),
        picture=_picture,
        repetition=_repetition(trial),
    )


def _repetition(trial: Trial) -> Repetition:
    """The user's own claims appear as the file `claims.py`, and as the list `claims`."""
    scope, ids = trial.scope, [outcome.id for outcome in trial]
    options = {
        "search": scope.search,
        "nodes": scope.nodes,
        "reading": str(scope.reading),
        "kinds": None if scope.kinds == KINDS_OF_CHANGE else scope.kinds,
        "changed_noise": scope.changed_noise,
        "max_changes": scope.max_changes,
        "coefficients": tuple(map(str, scope.coefficients)) or None,
        "samples": scope.samples,
        "seed": scope.seed,
    }
    if not CLAIMS.keys() >= set(ids):
        command = command_text("check", ids, {"from": "claims.py", **options})
        return Repetition(command, call_text("check", ["claims"], options))
    named = [] if ids == list(CLAIMS) else ids
    return Repetition(
        command_text("check", named, options), call_text("check", [repr(ids)] * bool(named), options)
    )


def _picture(outcome: Outcome) -> str:
    assert outcome.witness is not None
    return inline((outcome.witness.numeric_model or outcome.witness.model).plot)
