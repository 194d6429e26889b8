"""Any algorithm on trial: its soundness and completeness, against D and against what can be known."""

from functools import partial
from typing import Any, Literal, Unpack

from diffsep.claims.result import Trial
from diffsep.claims.search.scope import ScopeOptions
from diffsep.claims.statements.case import Algorithm, Case, check_algorithm_name
from diffsep.claims.statements.claim import Claim
from diffsep.claims.trial import check
from diffsep.files import FilePath
from diffsep.model.model import Model, ModelLike


def check_algorithm(
    algorithm: Algorithm,
    *,
    namings: Literal["all", "causal"] | None = None,
    model: ModelLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: FilePath | None = None,
    **options: Unpack[ScopeOptions],
) -> Trial:
    """Run an algorithm with perfect tests on every structure of a scope, and find where it goes wrong.

    Parameters
    ----------
    algorithm
        A function from an `Oracle` to a graph: a `DifferenceGraph`, a networkx graph, or a collection of
        edges, in which a tuple is an arrow and a set is an undirected edge. Or the name of a built-in one:
        "idi", or LDiffPC's collider rule "conservative", "first" or "lemma-2".
    namings, model, jobs, scheduler, checkpoint, **options
        As for `check`.

    Returns
    -------
    Trial
        "skeleton-sound", "skeleton-complete", "arrows-sound" and "arrows-complete" compare the output with
        D. "identified-sound" and "identified-complete" compare its arrows with those of `identify`, where
        that is defined. Each outcome has the `share` of edges that are right, and its smallest witness.

    Raises
    ------
    DiffsepError
        If an option needs mending, or the algorithm raises an error or returns no graph.

    Examples
    --------
    >>> outcome = check_algorithm("conservative", nodes=4, namings="causal")["identified-complete"]
    >>> outcome.places - outcome.failed_places, outcome.places
    (16626, 56250)
    """
    check_algorithm_name(algorithm)
    is_wider = bool(options.get("hidden") or options.get("two_orders"))
    if model is not None:
        model = Model.load(model)
        is_wider = not model.shares_order or model.hidden_count > 0
    claims = claims_about(algorithm, with_identification=not is_wider)
    trial = check(
        claims, namings=namings, model=model, jobs=jobs, scheduler=scheduler, checkpoint=checkpoint, **options
    )
    return Trial(trial.claims, trial.scope, algorithm=claims[0].source)


def claims_about(algorithm: Algorithm, *, with_identification: bool = True) -> list[Claim]:
    keeps, draws = partial(_keeps, algorithm), partial(_draws, algorithm)
    statements: dict[str, tuple[str, Any, Any]] = {
        "skeleton-sound": ("Every edge of the output is an edge of D.", keeps, _pair_differs),
        "skeleton-complete": ("Every edge of D is an edge of the output.", _pair_differs, keeps),
        "arrows-sound": ("Every arrow of the output is an arrow of D.", draws, Case.edge_differs),
        "arrows-complete": ("Every arrow of D is an arrow of the output.", Case.edge_differs, draws),
    }
    if with_identification:
        statements |= {
            "identified-sound": ("Every arrow of the output is identified.", draws, Case.is_identified),
            "identified-complete": ("Every identified arrow is in the output.", Case.is_identified, draws),
        }
    source = algorithm if isinstance(algorithm, str) else getattr(algorithm, "__name__", "algorithm")
    return [
        Claim(
            id=name,
            source=source,
            statement=words,
            over="pairs",
            premise=premise,
            conclusion=conclusion,
            counted=True,
        )
        for name, (words, premise, conclusion) in statements.items()
    ]


def _keeps(algorithm: Algorithm, case: Case, x: str, y: str) -> bool:
    return x < y and case.keeps(algorithm, x, y)  # each pair counts once


def _pair_differs(case: Case, x: str, y: str) -> bool:
    return x < y and case.pair_differs(x, y)


def _draws(algorithm: Algorithm, case: Case, x: str, y: str) -> bool:
    return case.draws(algorithm, x, y)
