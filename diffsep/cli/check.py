"""`diffsep check`."""

import inspect
import sys
from pathlib import Path
from typing import Annotated

import typer

from diffsep.cli.options import MODEL_HELP, Jobs, Json, Outputs, ReadingName, Scheduler, Seed, names
from diffsep.errors import OptionError, listing, require_choice

_EXPECTED_VERDICTS = {"holds": "holds-in-scope", "refuted": "refuted"}


def check(
    context: typer.Context,
    claims: Annotated[
        list[str] | None, typer.Argument(metavar="[CLAIM]...", help="Ids of claims; by default the papers'.")
    ] = None,
    nodes: Annotated[
        int | None, typer.Option(metavar="N", help="Nodes in a structure: 4, or 6 in the random search.")
    ] = None,
    search: Annotated[str, typer.Option(metavar="NAME", help="census, random or coefficients.")] = "census",
    reading: ReadingName = None,
    kinds: Annotated[
        str | None, typer.Option(metavar="A,B", help="Kinds of change, among changed, only=1 and only=2.")
    ] = None,
    changed_noise: Annotated[
        bool, typer.Option("--changed-noise", help="Let noise variances change.")
    ] = False,
    max_changes: Annotated[int | None, typer.Option(metavar="K", help="Most changes in a structure.")] = None,
    hidden: Annotated[int, typer.Option(metavar="K", help="Add this many hidden causes.")] = 0,
    two_orders: Annotated[
        bool, typer.Option("--two-orders", help="Let environment 2 have a causal order of its own.")
    ] = False,
    namings: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="all (for your own claims) or causal (for built-in ones)."),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help=f"Try this model alone. {MODEL_HELP}")
    ] = None,
    algorithm: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:FUNCTION", help="Try this algorithm, or a built-in one, and no claims."
        ),
    ] = None,
    coefficients: Annotated[
        str | None, typer.Option(metavar="A,B", help="Numbers of the coefficient search: 1,2,-1,1/2.")
    ] = None,
    samples: Annotated[int | None, typer.Option(metavar="N", help="Structures to draw: 20,000.")] = None,
    seed: Seed = 0,
    conjectures: Annotated[
        Path | None, typer.Option("--from", metavar="FILE.py", help="Run this file, and try its claims.")
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(metavar="VERDICT", help="holds or refuted: exit with 1 unless every claim is."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the running totals here, and resume from them.")
    ] = None,
    script: Annotated[
        bool, typer.Option("--script", help="Print a sympy script that recomputes each witness.")
    ] = False,
    list_only: Annotated[bool, typer.Option("--list", help="List the claims, and try none.")] = False,
    as_json: Json = False,
    outputs: Outputs = None,
) -> None:
    """Put the papers' statements, or your own, on trial.

    Each claim is refuted with a witness, holds in the scope that was searched, or is vacuous there.
    """
    from diffsep.claims import trial
    from diffsep.claims.algorithms import check_algorithm
    from diffsep.claims.statements.catalog import BUILT_IN, CLAIMS
    from diffsep.claims.statements.conjectures import load_algorithm, load_claims
    from diffsep.report import saving, terminal
    from diffsep.report.trial import terminal as trial_terminal

    if expect is not None:
        require_choice("verdict", expect, _EXPECTED_VERDICTS)
    if script + list_only + as_json > 1:
        raise OptionError("Choose one of --json, --script and --list.")
    if algorithm and (claims or conjectures or list_only):
        raise OptionError("--algorithm brings its own claims. Leave out any others, --from and --list.")
    inputs = [path for path in (conjectures, checkpoint, model, (algorithm or "").rpartition(":")[0]) if path]
    for path in outputs or ():
        saving.check_output("trial", path, inputs)
    offered = load_claims(conjectures) if conjectures else list((BUILT_IN if list_only else CLAIMS).values())
    known = {**BUILT_IN, **{claim.id: claim for claim in offered}}
    claims = names(claims)
    for name in claims or ():
        require_choice("claim", name, known)
    chosen = [known[name] for name in claims] if claims else offered
    if list_only:
        terminal.show(trial_terminal.catalog_view(chosen))
        return

    given = {name: context.params[name] for name in inspect.getfullargspec(trial.check).kwonlyargs}
    given.update(kinds=names(kinds), coefficients=names(coefficients))
    result = (
        check_algorithm(load_algorithm(algorithm), **given) if algorithm else trial.check(chosen, **given)
    )
    for path in outputs or ():
        saving.save("trial", result, path, inputs)
    if as_json:
        print(result.to_json())
    elif script:
        print(trial_terminal.scripts(result))
    else:
        terminal.show(trial_terminal.claims_view(result))
    if expect and (
        others := [f"{o.id} ({o.verdict})" for o in result if o.verdict != _EXPECTED_VERDICTS[expect]]
    ):
        print(terminal.text(f"Expected {expect}, but found: {listing(others)}.").plain, file=sys.stderr)
        raise typer.Exit(1)
