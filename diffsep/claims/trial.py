"""Putting claims on trial."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from diffsep.claims.facts.single import ModelFacts
from diffsep.claims.result import Outcome, Trial, Witness
from diffsep.claims.search.census import count
from diffsep.claims.search.scope import Scope, checked_scope, model_scope
from diffsep.claims.search.shrinking import smallest, violating_model
from diffsep.claims.search.tally import Tally
from diffsep.claims.statements.catalog import CLAIMS, built_in
from diffsep.claims.statements.claim import Claim
from diffsep.claims.witness.replay import replay
from diffsep.errors import OptionError, listing
from diffsep.files import FilePath
from diffsep.model.model import ModelLike
from diffsep.model.questions import exact_model
from diffsep.separation.reading import ReadingLike


def check(
    claims: str | Claim | Iterable[str | Claim] | None = None,
    *,
    search: Literal["census", "random", "coefficients"] = "census",
    nodes: int | None = None,
    reading: ReadingLike = None,
    kinds: str | Iterable[str] | None = None,
    changed_noise: bool = False,
    max_changes: int | None = None,
    hidden: int = 0,
    two_orders: bool = False,
    namings: Literal["all", "causal"] | None = None,
    model: ModelLike | None = None,
    coefficients: Iterable[object] | None = None,
    samples: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: FilePath | None = None,
) -> Trial:
    """Look for counterexamples to the papers' statements, or to your own.

    A witness has the fewest nodes, then the fewest edges, then the fewest changes. After a random draw it is
    the smallest that shrinking reaches.

    Parameters
    ----------
    claims
        Ids of built-in claims, or `Claim` objects. By default, those of the papers and of the criterion.
    search
        "census" tries every structure, and "random" draws `samples` of them. "coefficients" tries models with
        small numbers, whose paths may cancel by accident: all of them, or `samples` if there are more.
    nodes
        Counts are of ordered structures on exactly this many observed nodes: by default 4, or 6 for
        "random", and one fewer with `hidden`. There may be 9 nodes in all.
    reading
        The `Reading` of diff-separation.
    kinds
        The ways in which an edge may differ, among "changed", "only=1" and "only=2". By default all three.
    changed_noise
        Whether noise variances may change too.
    max_changes
        The most edges and noises that differ in one structure.
    hidden
        The number of hidden causes. Each has no parents, and may have an edge of any kind to any variable.
    two_orders
        Whether environment 2 may have a causal order of its own, so that edges can turn round.
    namings
        "all" tries each structure under every assignment of names, and "causal" with names in the causal
        order. By default your own claims get the first, and built-in ones the second.
    model
        Try the claims on this model alone, and search no scope.
    coefficients
        The numbers of the "coefficients" search: by default 1, 2, -1 and 1/2.
    samples, seed
        Of the random draw: by default 20,000.
    jobs, scheduler
        A number of processes (-1: one per core), or the address of a Dask scheduler.
    checkpoint
        A file for the running totals. The same call resumes from it.

    Returns
    -------
    Trial
        Each claim's verdict and counts, with a witness for each that is refuted.

    Raises
    ------
    DiffsepError
        If an option needs mending, a predicate raises an error, or the trial would take over two days.

    Examples
    --------
    >>> outcome = check("proposition-2", nodes=3)["proposition-2"]
    >>> outcome.verdict, outcome.violations
    ('refuted', 27)
    """
    chosen = _chosen(claims)
    scope = checked_scope(
        search=search,
        nodes=nodes,
        reading=reading,
        kinds=kinds,
        changed_noise=changed_noise,
        max_changes=max_changes,
        hidden=hidden,
        two_orders=two_orders,
        coefficients=coefficients,
        samples=samples,
        seed=seed,
    )
    if model is not None:
        if scope != checked_scope(reading=reading) or any(
            o is not None for o in (nodes, namings, checkpoint)
        ):
            raise OptionError("With a model there is no scope to search, so only the reading can be chosen.")
        return _in_model(chosen, model_scope(exact_model(model), reading))
    if namings is not None:
        chosen, scope = [replace(claim, namings=namings) for claim in chosen], replace(scope, namings=namings)
    tallies = count(chosen, scope, jobs=jobs, scheduler=scheduler, checkpoint=checkpoint)
    refuted = {claim: tally.smallest for claim, tally in zip(chosen, tallies, strict=True) if tally.smallest}
    witnesses = {
        claim: replay(
            claim,
            violating_model(claim, found, scope),
            scope.reading,
            replace(scope.space, nodes=found.nodes),
        )
        for claim, found in zip(refuted, smallest(list(refuted), list(refuted.values()), scope), strict=True)
    }
    outcomes = (_outcome(c, scope, tally, witnesses.get(c)) for c, tally in zip(chosen, tallies, strict=True))
    return Trial(tuple(outcomes), scope)


def _in_model(claims: list[Claim], scope: Scope) -> Trial:
    assert scope.model is not None
    facts, outcomes = ModelFacts(scope.model, scope.reading), []
    for claim in claims:
        held, failed = claim.judge(facts)
        tally = Tally(held, failed, None, *(claim.count_places(facts) if claim.counted else ()))
        outcomes.append(
            _outcome(claim, scope, tally, replay(claim, scope.model, scope.reading) if failed else None)
        )
    return Trial(tuple(outcomes), scope)


def _outcome(claim: Claim, scope: Scope, tally: Tally, witness: Witness | None) -> Outcome:
    return Outcome(
        claim.id,
        claim.source,
        claim.statement,
        scope.structures,
        tally.premise_held,
        tally.violations,
        witness,
        namings=len(scope.all_namings) if claim.namings == "all" and scope.model is None else 1,
        places=tally.places if claim.counted else None,
        failed_places=tally.failed_places if claim.counted else None,
        is_assumption=claim.is_assumption,
    )


def _chosen(claims: str | Claim | Iterable[str | Claim] | None) -> list[Claim]:
    if claims is None:
        return list(CLAIMS.values())
    listed = [claims] if isinstance(claims, str) or not isinstance(claims, Iterable) else list(claims)
    chosen = list(dict.fromkeys(claim if isinstance(claim, Claim) else built_in(claim) for claim in listed))
    if not chosen:
        raise OptionError("There is no claim to try.")
    if repeated := [name for name, times in Counter(claim.id for claim in chosen).items() if times > 1]:
        raise OptionError(f"Two different claims have the same id: {listing(repeated)}.")
    return chosen
