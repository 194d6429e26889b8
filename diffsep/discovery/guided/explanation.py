"""The second step: the moments explained by a causal order, and by the nuisances that rival its changes."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from diffsep.compiled import threaded
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.alternation import Alternation
from diffsep.discovery.guided.columns import Columns
from diffsep.discovery.guided.order.kernels import ABSENT
from diffsep.discovery.guided.order.score import most_parents
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.guided.rivals.findings import Wording, correction
from diffsep.discovery.guided.rivals.hypothesis import IS_CHANGE, NOISE
from diffsep.discovery.guided.rivals.search import Rival
from diffsep.discovery.guided.verdict import Verdict
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import Nuisance
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.progress import progress
from diffsep.regression.least_squares import Moments
from diffsep.samples.correction import Correction
from diffsep.samples.samples import Samples

_FEW_ROWS = 40


class Screen(NamedTuple):
    """What the rows say of the suspects of an explanation without nuisances.

    Attributes
    ----------
    confirms
        Whether they confirm any.
    moments
        Those to explain: the samples' own, or else ones that are straightened or have a dispersion.
    bent
        The suspects whose relations were straightened.
    """

    confirms: bool
    moments: Moments
    bent: list[Arrow]


# Judges the suspects among the samples, given each variable's parents.
Screening = Callable[[Samples, Sequence[Sequence[int]], Sequence[Arrow]], Screen]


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
    bent
        Edges that seemed changed only until their relations were straightened.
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
    bent: Sequence[Arrow] = ()


def explain(
    samples: Samples, knowledge: Knowledge, screen: Screening, start: Sequence[str] = ()
) -> Explanation:
    """`start` may give the variables in a likely order, from which the search then begins.

    Among dense relations, searches that differ only by chance end in different explanations. The best of
    several is taken there, and a change that another one does without is a tie.
    """
    columns, verdict, bent = _first_verdict(samples, knowledge, screen, start)
    verdicts = [verdict, *_further_verdicts(verdict, columns, knowledge, start)]
    verdict, *others = sorted(verdicts, key=lambda each: each.best.cost)
    rivals = dict(verdict.ties)
    for other in others:
        theirs, margin = other.ties, other.best.cost - verdict.best.cost
        for edge in verdict.changes:
            is_shared = edge in other.changes or edge[::-1] in other.changes
            if rival := (
                theirs.get(edge) or theirs.get(edge[::-1]) if is_shared else Rival(margin, "search", edge)
            ):
                rivals.setdefault(edge, rival)

    wording = Wording(columns.names, [environment.label for environment in samples.environments])
    ties = [Tie(rival.kind, wording.tie(edge, rival), float(rival.margin)) for edge, rival in rivals.items()]
    parents, best = columns.parents(verdict.is_parent), verdict.best
    suspects = sorted(columns.placed(verdict.changes))
    return Explanation(
        parents,
        suspects,
        dict(zip(columns.placed(rivals), ties, strict=True)),
        tuple(wording.nuisances(best.hypothesis, verdict.problem, verdict.explained(), verdict.rescaled)),
        correction(best.search, verdict.changes, verdict.rescaled, columns.positions),
        columns.parents(verdict.was_parent),
        lambda edges: columns.placed(verdict.identified(columns.own(edges))),
        columns.placed(verdict.clashes()),
        tuple(_limit_notices(samples, parents, best.structure)),
        [(u, v) for u, v in bent if u in parents[v] and (u, v) not in suspects],
    )


def _first_verdict(
    samples: Samples, knowledge: Knowledge, screen: Screening, start: Sequence[str]
) -> tuple[Columns, Verdict, list[Arrow]]:
    """Rivals are sought only if the rows confirm some change, and in the moments that the rows vouch for."""
    columns = Columns(samples)
    alternation = Alternation(columns, knowledge, 0)
    plain = alternation.plain(start)
    parents = columns.parents(plain.hypothesis.states != ABSENT)
    seen = screen(samples, parents, columns.placed(plain.search.suspects()))
    moments, noises = seen.moments, IS_CHANGE[plain.hypothesis.own_states[NOISE, len(samples.exogenous) :]]
    odds = (1 + noises.sum()) / (1 + (~noises).sum())
    if odds > 1 and not alternation.problem.penalties.has_free_gains:
        moments = moments._replace(noise_odds=float(odds))
    if moments is not samples.moments:
        columns = Columns(samples, moments)
        alternation = Alternation(columns, knowledge, 0)
        plain = alternation.reordered(plain.hypothesis)
    return columns, Verdict(alternation, plain, has_changes=seen.confirms), seen.bent


def _further_verdicts(
    first: Verdict, columns: Columns, knowledge: Knowledge, start: Sequence[str]
) -> Iterator[Verdict]:
    """Searches with other seeds, which may overturn an edge. One that begins like another is skipped."""
    limits, beginnings = GUIDED.explain, [first.first.cost]
    if (
        len(columns.names) > limits.most_searched_again
        or len(first.ties) == len(first.changes)
        or not first.is_rugged
    ):
        return
    distinct = []
    for seed in range(1, limits.dense_searches):
        plain = (alternation := Alternation(columns, knowledge, seed)).plain(start)
        if all(abs(plain.cost - cost) > limits.least_gain for cost in beginnings):
            beginnings.append(plain.cost)
            distinct.append((alternation, plain))
    with progress("Searching again", len(distinct)) as advance:
        for verdict in threaded(lambda each: Verdict(*each), distinct):
            yield verdict
            advance(1)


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
