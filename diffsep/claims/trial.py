"""Putting claims on trial."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from diffsep.claims.result import Outcome, Trial
from diffsep.claims.search.census import count
from diffsep.claims.search.scope import checked_scope
from diffsep.claims.search.shrinking import smallest
from diffsep.claims.statements.catalog import CLAIMS
from diffsep.claims.statements.claim import Claim
from diffsep.claims.witness.replay import replay
from diffsep.errors import OptionError, listing, require_choice
from diffsep.files import FilePath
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
        Ids of built-in claims, or `Claim` objects. By default, every built-in claim.
    search
        "census" tries every structure, and "random" draws `samples` of them. "coefficients" tries models with
        small numbers, whose paths may cancel by accident: all of them, or `samples` if there are more.
    nodes
        Counts are of ordered structures on exactly this many nodes: at most 9; by default 4, or 6
        for "random".
    reading
        The `Reading` of diff-separation.
    kinds
        The ways in which an edge may differ, among "changed", "only=1" and "only=2". By default all three.
    changed_noise
        Whether noise variances may change too.
    max_changes
        The most edges and noises that differ in one structure.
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
        search, nodes, reading, kinds, changed_noise, max_changes, coefficients, samples, seed
    )
    tallies = count(chosen, scope, jobs=jobs, scheduler=scheduler, checkpoint=checkpoint)
    refuted = {claim: tally.smallest for claim, tally in zip(chosen, tallies, strict=True) if tally.smallest}
    witnesses = {
        claim: replay(claim, replace(scope.space, nodes=found.nodes).model(found.digits), scope.reading)
        for claim, found in zip(refuted, smallest(list(refuted), list(refuted.values()), scope), strict=True)
    }
    outcomes = (
        Outcome(c.id, c.source, c.statement, scope.structures, t.premise_held, t.violations, witnesses.get(c))
        for c, t in zip(chosen, tallies, strict=True)
    )
    return Trial(tuple(outcomes), scope)


def _chosen(claims: str | Claim | Iterable[str | Claim] | None) -> list[Claim]:
    if claims is None:
        return list(CLAIMS.values())
    listed = [claims] if isinstance(claims, str) or not isinstance(claims, Iterable) else list(claims)
    for claim in listed:
        if not isinstance(claim, Claim):
            require_choice("claim", claim, CLAIMS)
    chosen = list(dict.fromkeys(claim if isinstance(claim, Claim) else CLAIMS[claim] for claim in listed))
    if not chosen:
        raise OptionError("There is no claim to try.")
    if repeated := [name for name, times in Counter(claim.id for claim in chosen).items() if times > 1]:
        raise OptionError(f"Two different claims have the same id: {listing(repeated)}.")
    return chosen
