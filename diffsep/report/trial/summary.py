"""What a trial says, as a table of text. The terminal and the page both lay it out."""

from diffsep.claims.result import Trial
from diffsep.report.section import Section

_CAVEATS = {
    "holds-in-scope": "holds-in-scope: no counterexample among these structures. That is not a proof.",
    "vacuous": "vacuous: the premise never held among these structures, so nothing was tested.",
}


def verdict_section(trial: Trial) -> Section:
    columns = {
        "Claim": [outcome.id for outcome in trial],
        "Verdict": [outcome.verdict for outcome in trial],
        "Premise held": [f"{outcome.premise_held:,}" for outcome in trial],
        "Violations": [f"{outcome.violations:,}" for outcome in trial],
    }
    notes = [text for verdict, text in _CAVEATS.items() if verdict in columns["Verdict"]]
    return Section("", columns, notes, numeric=("Premise held", "Violations"))
