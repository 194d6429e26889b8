"""The second step: the moments explained by a causal order, and by the nuisances that rival its changes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Flags
from diffsep.compiled import threaded
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.alternation import Alternation, Candidate
from diffsep.discovery.guided.order.score import degrees_of, most_parents
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.guided.rivals.findings import Wording, correction
from diffsep.discovery.guided.rivals.hypothesis import IS_CHANGE, SENSOR, empty_hypothesis
from diffsep.discovery.guided.rivals.penalties import penalties_of
from diffsep.discovery.guided.rivals.problem import Problem
from diffsep.discovery.guided.rivals.rescaling import rescaled_mechanisms
from diffsep.discovery.guided.rivals.search import Rival
from diffsep.discovery.guided.rivals.wide import is_standardised, may_have_factor
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import Nuisance
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.progress import progress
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
    plain_parents
        The parents in the best explanation without nuisances, whose changes the nuisances explain.
    identified
        Gives those of some edges whose direction the data settle.
    clashes
        Arrows of changed pairs that the data alone identify, and that the knowledge rules out.
    """

    parents: tuple[tuple[int, ...], ...]
    suspects: list[Arrow]
    ties: Mapping[Arrow, Tie]
    nuisances: tuple[Nuisance, ...]
    correction: Correction
    plain_parents: tuple[tuple[int, ...], ...]
    identified: Callable[[Collection[Arrow]], list[Arrow]]
    clashes: list[Arrow]
    notices: tuple[Notice, ...]


def explain(samples: Samples, knowledge: Knowledge, start: Sequence[str] = ()) -> Explanation:
    """`start` may give the variables in a likely order, from which the search then begins.

    Among dense relations, searches that differ only by chance end in different explanations. The best of
    several is taken there, and a change that another one does without is a tie.
    """
    columns = _Columns(samples)
    first, cost, is_dense = _searched(samples, columns, knowledge, start, 0)
    is_open = (
        len(first.suspects) > len(first.ties) and len(columns.names) <= GUIDED.explain.most_searched_again
    )
    if not (is_dense and is_open):
        return first
    runs = [(first, cost)]
    with progress("Searching again", GUIDED.explain.dense_searches - 1) as advance:
        search = partial(_searched, samples, columns, knowledge, start)
        for other, cost, _ in threaded(search, range(1, GUIDED.explain.dense_searches)):
            runs.append((other, cost))
            advance(1)
    (best, least), *others = sorted(runs, key=lambda run: run[1])
    ties = dict(best.ties)
    for other, cost in others:
        for u, v in best.suspects:
            tie = other.ties.get((u, v)) or other.ties.get((v, u))
            if not {(u, v), (v, u)}.intersection(other.suspects):
                pair = f"{samples.variables[u]} - {samples.variables[v]}"
                tie = Tie(
                    "order",
                    f"{pair} changed, but a second search explained the tables without it.",
                    cost - least,
                )
            if tie:
                ties.setdefault((u, v), tie)
    return best._replace(ties=ties)


def _searched(
    samples: Samples, columns: "_Columns", knowledge: Knowledge, start: Sequence[str], seed: int
) -> tuple[Explanation, float, bool]:
    """One search's explanation, its cost, and whether the relations are dense."""
    moments, problem = columns.moments, columns.problem()
    empty = empty_hypothesis(len(columns.names), len(samples.exogenous))
    alternation = Alternation(moments, columns.names, problem, knowledge, seed)
    first = plain = alternation.reordered(empty, columns.in_order(start))
    # A column that causes nothing can be left out, so that its change disturbs no other mechanism.
    if rescaled := rescaled_mechanisms(plain.hypothesis, moments, problem):
        rest = _without(moments, list(rescaled))
        alternation = Alternation(
            rest, columns.names, problem._replace(covariances=rest.covariances), knowledge, seed
        )
        plain = alternation.reordered(plain.hypothesis)
    apparent = sorted(plain.hypothesis.changes(), key=plain.search.strength, reverse=True)
    was_parent = plain.hypothesis.states != 0
    best = alternation.best(plain)
    found_late = (
        rescaled_mechanisms(best.hypothesis, moments, problem) if best.hypothesis.has_nuisances else {}
    )
    best = _conclusive(alternation, best, found_late)
    rescaled |= found_late

    def identified(edges: Collection[Arrow]) -> list[Arrow]:
        own = columns.own(edges)
        # A lone cause of a rescaled column has passed this test already, and several make a collider.
        sure = [edge for edge in own if edge[1] in rescaled]
        return columns.placed(sure + best.structure.identified([edge for edge in own if edge not in sure]))

    is_parent = best.hypothesis.states != 0
    # A changed sensor noise moves the slopes of its children, even where another order had hidden that.
    for u in np.flatnonzero(IS_CHANGE[best.hypothesis.own_states[SENSOR]]).tolist():
        for v in set(np.flatnonzero(is_parent[:, u]).tolist()).difference(*apparent):
            apparent.append((u, v))
            was_parent[v] = is_parent[v, : len(was_parent)]
    changes = [edge for edge in best.hypothesis.changes() if rescaled.keys().isdisjoint(edge)]
    rivals = _close_rivals(best, changes, problem)
    for v, causes in rescaled.items():
        is_parent[v] = is_parent[:, v] = False
        is_parent[v, causes] = True
        changes += [(u, v) for u in causes]
        # Without a collider, the column could as well be its one cause's parent, and have other units.
        if len(causes) == 1 and not first.structure.identified([(causes[0], v)]):
            rivals[causes[0], v] = Rival(0.0, "gain", (v,))
    kept = {frozenset(edge) for edge in changes}
    explained = [edge for edge in apparent if set(edge) not in kept and rescaled.keys().isdisjoint(edge)]
    wording = Wording(columns.names, [environment.label for environment in samples.environments])
    ties = [Tie(rival.kind, wording.tie(edge, rival), float(rival.margin)) for edge, rival in rivals.items()]
    parents, moved = columns.parents(is_parent), kept.union(map(frozenset, apparent))
    explanation = Explanation(
        parents,
        sorted(columns.placed(changes)),
        dict(zip(columns.placed(rivals), ties, strict=True)),
        tuple(wording.nuisances(best.hypothesis, problem, explained, rescaled)),
        correction(best.search, changes, rescaled, columns.positions),
        columns.parents(was_parent),
        identified,
        columns.placed([edge for edge in first.structure.clashes if set(edge) in moved]),
        tuple(_limit_notices(samples, parents, best.structure)),
    )
    return explanation, best.cost, may_have_factor(first.hypothesis)


class _Columns:
    """The columns in a sequence that neither their names nor their units decide, the exogenous ones first.

    Every start and every tie of the searches follows this sequence, so renaming changes no result.
    `positions` are their places in the samples.
    """

    def __init__(self, samples: Samples) -> None:
        covariances, means, centre, sizes, scale = samples.moments
        variances = covariances.diagonal(axis1=1, axis2=2)
        dependence = np.einsum("euv,euv,eu,ev->u", covariances, covariances, 1 / variances, 1 / variances)
        is_late = [name not in samples.exogenous for name in samples.variables]
        self.positions = at = np.lexsort((variances[0], dependence.round(9), is_late))
        self.names = [samples.variables[position] for position in at]
        self.moments = Moments(covariances[:, at[:, None], at], means[:, at], centre[at], sizes, scale[at])
        self._samples, self._places = samples, np.argsort(at).tolist()

    def placed(self, edges: Collection[Arrow]) -> list[Arrow]:
        """From this sequence to the samples'."""
        return [(int(self.positions[u]), int(self.positions[v])) for u, v in edges]

    def own(self, edges: Collection[Arrow]) -> list[Arrow]:
        return sorted((self._places[u], self._places[v]) for u, v in edges)

    def in_order(self, names: Sequence[str]) -> list[int]:
        """The columns that are not exogenous. Those that have no place among the names come last."""
        rank = {name: place for place, name in enumerate(names)}
        late = range(len(self._samples.exogenous), len(self.names))
        return sorted(late, key=lambda column: rank.get(self.names[column], len(rank)))

    def parents(self, is_parent: Flags) -> tuple[tuple[int, ...], ...]:
        rows = is_parent[self._places, : len(self.names)]
        return tuple(tuple(sorted(self.positions[row].tolist())) for row in rows)

    def problem(self) -> Problem:
        samples, place, copies = (
            self._samples,
            {name: k for k, name in enumerate(self.names)},
            defaultdict(list),
        )
        for copy, name in samples.exogenous.items():
            if name in place:
                copies[place[name]].append(place[copy])
        comparable = np.array(
            [name not in samples.fixed and samples.exogenous.get(name, name) is not None for name in place]
        )
        penalties = penalties_of(self.moments, free_gains=is_standardised(samples))
        precedes = np.zeros((len(place), len(place)), dtype=np.bool_)
        return Problem(
            self.moments.covariances, degrees_of(self.moments), penalties, precedes, comparable, dict(copies)
        )


def _without(moments: Moments, columns: list[int]) -> Moments:
    """With unrelated, unchanged noise in the place of these columns."""
    covariances, means = moments.covariances.copy(), moments.means.copy()
    covariances[:, columns] = covariances[:, :, columns] = means[:, columns] = 0
    covariances[:, columns, columns] = 1
    return moments._replace(covariances=covariances, means=means)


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
