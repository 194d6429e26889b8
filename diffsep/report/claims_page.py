"""The outcome of `check` as one self-contained page, and as a fragment for notebooks."""

from diffsep.claims.catalog import CLAIMS
from diffsep.claims.result import Outcome, Trial
from diffsep.errors import counted
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.report.page import inline, render
from diffsep.report.picture import require_plot_extra
from diffsep.report.repetition import Repetition, call_text, command_text
from diffsep.report.section import Section


def claims_page(trial: Trial) -> str:
    require_plot_extra()
    return _render(trial, whole=True)


def claims_fragment(trial: Trial) -> str:
    """The verdicts and the witnesses, without their pictures."""
    return _render(trial, whole=False)


def _render(trial: Trial, *, whole: bool) -> str:
    columns = {
        "claim": [outcome.id for outcome in trial],
        "verdict": [outcome.verdict for outcome in trial],
        "tried": [f"{outcome.structures:,}" for outcome in trial],
        "premise held": [f"{outcome.premise_held:,}" for outcome in trial],
        "violations": [f"{outcome.violations:,}" for outcome in trial],
    }
    meanings = {
        "holds-in-scope": "holds-in-scope: no violation was found in this scope. That is not a proof.",
        "vacuous": "vacuous: the premise never held in this scope, so nothing was tested.",
    }
    notes = [text for verdict, text in meanings.items() if verdict in columns["verdict"]]
    refuted = columns["verdict"].count("refuted")
    return render(
        "claims.html",
        whole=whole,
        title=f"{refuted} of {counted(len(trial.claims), 'claim')} refuted",
        trial=trial,
        verdicts=Section("", columns, notes, numeric=("tried", "premise held", "violations")),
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
