"""A trial as JSON. Exact numbers are strings, such as "1/3"."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import diffsep

if TYPE_CHECKING:
    from diffsep.claims.result import Fact, Outcome, Trial, Witness
    from diffsep.claims.search.scope import Scope

FORMAT = 1


def claims_json(trial: Trial) -> str:
    document = {
        "format": FORMAT,
        "version": diffsep.__version__,
        "scope": _scope(trial.scope),
        "claims": [_outcome(outcome) for outcome in trial],
    }
    return json.dumps(document, indent=2, ensure_ascii=False)


def _scope(scope: Scope) -> dict[str, Any]:
    return {
        "text": str(scope),
        "search": scope.search,
        "exhaustive": scope.is_exhaustive,
        "nodes": scope.nodes,
        "reading": str(scope.reading),
        "kinds": scope.kinds,
        "changed_noise": scope.changed_noise,
        "max_changes": scope.max_changes,
        "hidden": scope.hidden,
        "two_orders": scope.two_orders,
        "namings": scope.namings,
        "model": scope.model and scope.model.notation,
        "coefficients": [str(value) for value in scope.coefficients],
        "samples": scope.samples,
        "seed": scope.seed,
    }


def _outcome(outcome: Outcome) -> dict[str, Any]:
    fields = ["id", "source", "statement", "verdict", "structures", "premise_held", "violations"]
    fields += ["namings", "places", "failed_places", "is_assumption"]
    witness = outcome.witness and _witness(outcome.witness)
    return {field: getattr(outcome, field) for field in fields} | {"witness": witness}


def _witness(witness: Witness) -> dict[str, Any]:
    return {
        "model": witness.model.notation,
        "numeric_model": witness.numeric_model and witness.numeric_model.notation,
        "variables": witness.variables,
        "given": witness.given,
        "facts": [_fact(fact) for fact in witness.facts],
        "script": witness.script,
    }


def _fact(fact: Fact) -> dict[str, Any]:
    values = None if fact.first is None else [str(fact.first), str(fact.second)]
    return {"text": fact.text, "values": values}
