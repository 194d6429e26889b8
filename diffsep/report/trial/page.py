"""The outcome of `check` as one self-contained page, and as a fragment for notebooks."""

from diffsep.claims.result import Outcome, Trial, Witness
from diffsep.claims.statements.case import ALGORITHMS
from diffsep.claims.statements.catalog import BUILT_IN, CLAIMS
from diffsep.errors import counted
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.report.page import inline, render
from diffsep.report.repetition import Repetition, call_text, command_text
from diffsep.report.trial.summary import place_text, verdict_section


def html(trial: Trial, *, whole: bool) -> str:
    """A whole page, or a fragment for a notebook."""
    refuted = sum(outcome.wording == "refuted" for outcome in trial)
    return render(
        "claims.html",
        whole=whole,
        title=f"{refuted} of {counted(len(trial.claims), 'claim')} refuted",
        trial=trial,
        verdicts=verdict_section(trial),
        picture=_picture,
        place_text=place_text,
        repetition=_repetition(trial),
    )


def single_html(result: Outcome | Witness) -> str:
    """One outcome or one witness, as a fragment for a notebook."""
    outcome, witness = (result, result.witness) if isinstance(result, Outcome) else (None, result)
    title = f"{outcome.id}: {outcome.wording}" if outcome else "Witness"
    return render(
        "outcome.html",
        whole=False,
        title=title,
        outcome=outcome,
        witness=witness,
        picture=_picture,
        place_text=place_text,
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
        "hidden": scope.hidden or None,
        "two_orders": scope.two_orders,
        "namings": scope.namings,
        "coefficients": tuple(map(str, scope.coefficients)) or None,
        "samples": scope.samples,
        "seed": scope.seed,
    }
    if scope.model is not None:
        options = {"model": scope.model.notation, "reading": str(scope.reading)}
    if trial.algorithm:
        is_built_in = trial.algorithm in ALGORITHMS
        address = trial.algorithm if is_built_in else f"claims.py:{trial.algorithm}"
        call = call_text("check_algorithm", [repr(address) if is_built_in else "algorithm"], options)
        return Repetition(command_text("check", [], {"algorithm": address, **options}), call)
    if not BUILT_IN.keys() >= set(ids):
        command = command_text("check", ids, {"from": "claims.py", **options})
        return Repetition(command, call_text("check", ["claims"], options))
    named = [] if ids == list(CLAIMS) else ids
    return Repetition(
        command_text("check", named, options), call_text("check", [repr(ids)] * bool(named), options)
    )


def _picture(witness: Witness) -> str:
    return inline(witness.plot)
