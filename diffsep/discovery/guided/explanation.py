"""The second step: the moments explained by a causal order, and by the nuisances that rival its changes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Indices
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.alternation import Alternation, Candidate
from diffsep.discovery.guided.order.score import degrees_of, most_parents
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.guided.rivals.findings import Wording, correction
from diffsep.discovery.guided.rivals.hypothesis import empty_hypothesis
from diffsep.discovery.guided.rivals.penalties import penalties_of
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.discovery.guided.rivals.rescaling import rescaled_mechanisms
from diffsep.discovery.guided.rivals.search import Rival
from diffsep.discovery.guided.rivals.wide import is_standardised
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import Nuisance
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import Moments
from diffsep.samples.correction import Correction
from diffsep.samples.samples import Samples

_FEW_ROWS = 40


class Tie(NamedTuple):
    """A rival that is nearly as good as a change. The fields are those of `Unsettled`."""

    rival: str
    message: str
    margin: float


class Explanation(NamedTuple):
    """The best explanation found. Variables are given by position.

    Attributes
    ----------
    parents
        Each variable's observed parents, sorted.
    suspects
        The edges (parent, child) that it needs to have changed.
    ties
        Those of them that some nearly as good explanation does without.
    correction
        What regressions on the rows must allow for.
    identified
        Gives those of some edges whose direction the data settle.
    clashes
        Arrows that the data alone identify, and that the knowledge rules out.
    """

    parents: tuple[tuple[int, ...], ...]
    suspects: list[Arrow]
    ties: Mapping[Arrow, Tie]
    nuisances: tuple[Nuisance, ...]
    correction: Correction
    identified: Callable[[Collection[Arrow]], list[Arrow]]
    clashes: list[Arrow]
    notices: tuple[Notice, ...]


def explain(samples: Samples, knowledge: Knowledge, seed: int) -> Explanation:
    positions = _by_the_data(samples)
    names, standardised = [samples.variables[k] for k in positions], is_standardised(samples)
    covariances, means, centre, sizes, scale = samples.moments
    moments = Moments(
        covariances[:, positions[:, None], positions],
        means[:, positions],
        centre[positions],
        sizes,
        scale[positions],
    )
    problem = _problem(samples, moments, names, standardised)
    alternation = Alternation(moments, names, problem, knowledge, seed)
    plain = alternation.reordered(empty_hypothesis(len(names), len(samples.exogenous)))
    apparent = plain.hypothesis.changes()
    best = alternation.best(plain)
    rescaled = {} if standardised else rescaled_mechanisms(best.hypothesis, problem)
    best = _conclusive(alternation, best, rescaled)
    hypothesis, structure = best.hypothesis, best.structure

    def placed(edges: Collection[Arrow]) -> list[Arrow]:
        return [(int(positions[u]), int(positions[v])) for u, v in edges]

    def identified(edges: Collection[Arrow]) -> list[Arrow]:
        places = np.argsort(positions).tolist()
        return placed(structure.identified(sorted((places[u], places[v]) for u, v in edges)))

    is_parent = hypothesis.states[:, : len(names)] != 0
    changes = [edge for edge in hypothesis.changes() if rescaled.keys().isdisjoint(edge)]
    rivals = _close_rivals(best, changes, problem)
    for v, causes in rescaled.items():
        is_parent[v] = is_parent[:, v] = False
        is_parent[v, causes] = True
        changes += [(u, v) for u in causes]
        # Without a collider, the column could as well be its one cause's parent, and have other units.
        if len(causes) == 1 and not structure.identified([(causes[0], v)]):
            rivals[causes[0], v] = Rival(0.0, "gain", (v,))
    wording = Wording(names, [environment.label for environment in samples.environments])
    explained = {
        edge
        for edge in apparent
        if edge not in changes and edge[::-1] not in changes and rescaled.keys().isdisjoint(edge)
    }
    variances = moments.covariances.diagonal(axis1=1, axis2=2)
    parents = tuple(
        tuple(sorted(positions[np.flatnonzero(row)].tolist())) for row in is_parent[np.argsort(positions)]
    )
    return Explanation(
        parents,
        sorted(placed(changes)),
        dict(
            zip(
                placed(rivals),
                (Tie(r.kind, wording.tie(e, r), float(r.margin)) for e, r in rivals.items()),
                strict=True,
            )
        ),
        tuple(wording.nuisances(hypothesis, variances, explained, rescaled, standardised=standardised)),
        correction(best.search, changes, rescaled, positions),
        identified,
        placed([edge for edge in structure.clashes if max(edge) < len(names)]),
        tuple(_limit_notices(samples, parents, structure)),
    )


def _by_the_data(samples: Samples) -> Indices:
    """The columns in a sequence that neither their names nor their units decide, the exogenous ones first.

    Every start and every tie of the searches follows this sequence, so renaming changes no result.
    """
    variances = samples.moments.covariances.diagonal(axis1=1, axis2=2)
    dependence = np.einsum("euv,euv,eu,ev->u", *[samples.moments.covariances] * 2, *[1 / variances] * 2)
    is_late = [name not in samples.exogenous for name in samples.variables]
    return np.lexsort((variances[0], dependence.round(9), is_late))


def _problem(samples: Samples, moments: Moments, names: list[str], standardised: bool) -> Problem:
    copies = defaultdict(list)
    for copy, name in samples.exogenous.items():
        if name in names:
            copies[names.index(name)].append(names.index(copy))
    comparable = np.array(
        [name not in samples.fixed and samples.exogenous.get(name, name) is not None for name in names]
    )
    penalties = penalties_of(moments, free_gains=standardised)
    return Problem(
        moments.covariances,
        degrees_of(moments),
        penalties,
        np.zeros((len(names),) * 2, bool),
        comparable,
        dict(copies),
    )


def _conclusive(alternation: Alternation, best: Candidate, spared: Collection[int]) -> Candidate:
    """Without the nuisances that the data do not insist on."""
    if not best.hypothesis.has_nuisances:
        return best
    before = best.hypothesis.states.copy()
    best.search.challenge_nuisances(strictly=True, spared=spared)
    if np.array_equal(before, best.hypothesis.states):
        return best
    return best._replace(
        structure=alternation.structure(best.hypothesis, alternation.completed(best.hypothesis))
    )


def _close_rivals(best: Candidate, changes: list[Arrow], problem: Problem) -> dict[Arrow, Rival]:
    found = {}
    for edge, (rise, turned) in best.structure.other_orders(changes).items():
        closest = min(filter(None, (best.search.closest(edge), Rival(rise, "order", turned))))
        if closest.margin < problem.penalties.margin:
            found[edge] = closest
    return found


def _limit_notices(
    samples: Samples, parents: tuple[tuple[int, ...], ...], structure: Structure
) -> Iterator[Notice]:
    names, rows, cap = samples.variables, min(samples.sizes), most_parents(samples.moments)
    full = tuple(names[v] for v, own in enumerate(parents) if len(own) >= cap and cap < len(names) - 1)
    if rows < _FEW_ROWS:
        message = (
            f"With only {rows} rows in a table, all but large changes will be missed. Each variable's "
            f"parents were capped at {cap}."
        )
        yield Notice("cap", message, full)
    elif full:
        limits = GUIDED.explain
        cause = "the limit" if cap == limits.most_parents else f"one for every {limits.rows_per_parent} rows"
        message = f"The parents of {listing(full)} were capped at {cap}, {cause}. Their edges may be false."
        yield Notice("cap", message, full)
    if structure.ran_out:
        yield Notice(
            "dense",
            "The variables are so densely related that the search stopped at its limit of work. The order is "
            "less certain, and fewer edges may have arrows.",
        )
