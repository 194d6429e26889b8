"""The guided method, in four steps.

The parents of the later variable separate every unchanged pair, so once the shared order is learned, one test
for each pair is enough. The method prepares the rows into moments, explains the moments by an order, confirms
each change on the rows, and ranks the variables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from diffsep.compiled import serial_blas
from diffsep.discovery.assembly import empty_graph
from diffsep.discovery.guided.confirmation.edges import Change, EdgeTests
from diffsep.discovery.guided.confirmation.nuisances import confirmed_nuisances
from diffsep.discovery.guided.confirmation.screen import screen
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.past import explain_in_time
from diffsep.discovery.guided.preparation import prepare
from diffsep.discovery.guided.ranking import rank
from diffsep.discovery.knowledge import Knowledge, KnowledgeSource, Pair, unordered
from diffsep.discovery.options import (
    TableLike,
    lists_table_options,
)
from diffsep.discovery.orientation import orient
from diffsep.discovery.result import DifferenceGraph, Evidence, Unsettled
from diffsep.errors import OptionError, require_share, require_whole
from diffsep.samples.loading import read_samples
from diffsep.samples.samples import Samples
from diffsep.tables.options import TableOptions


@lists_table_options
def guided(
    first: TableLike,
    second: TableLike = None,
    *,
    alpha: float = 0.05,
    keep_outliers: bool = False,
    knowledge: KnowledgeSource = None,
    seed: int = 0,
    **table_options: Unpack[TableOptions],
) -> DifferenceGraph:
    """Find the difference graph by learning the causal order, then testing each change given the parents.

    Parameters
    ----------
    first, second
        Two tables (data frames, arrays, paths or `Covariance` summaries), or one table with `by`.
    alpha
        The false discovery rate among the edges, and among the changes of noise and intercept.
    keep_outliers
        Use every row. By default a few rows far out in some column are set aside, and listed in the notices.
    knowledge
        A `Knowledge`, or the path of its file. It constrains the order.
    seed
        Taken by every method. This one takes its starts and ties from the data, and ignores it.
    {table options}

    Returns
    -------
    DifferenceGraph
        The changed edges with their evidence, and the changed mechanisms, strongest first.

    Raises
    ------
    DiffsepError
        If a table or an option needs mending.

    Examples
    --------
    >>> from diffsep import Model
    >>> guided(*Model.parse("X -> Y; W -> Y [changed]").sample(2000, seed=0)).directed
    {('W', 'Y')}
    """
    settings, known = checked_settings(alpha, keep_outliers, seed), Knowledge.load(knowledge)
    alpha = settings["alpha"]
    with serial_blas():
        used, samples = prepare(read_samples(first, second, **table_options), keep_outliers=keep_outliers)
        graph = empty_graph(used, known, settings)
        if not samples.can_fit:
            return with_ranking(graph, samples, None, {}, alpha)
        explanation = explained(samples, known, alpha)
        samples = replace(samples, correction=explanation.correction)
        edges = EdgeTests(samples, explanation, alpha)
        graph, changes = with_edges(graph, samples, explanation, edges, known)
        return with_ranking(graph, samples, explanation, changes, alpha)


def checked_settings(alpha: float, keep_outliers: bool, seed: int) -> dict[str, Any]:
    require_share("alpha", alpha)
    require_whole("seed", seed)
    if keep_outliers not in (True, False):
        raise OptionError(f"keep_outliers must be True or False, not {keep_outliers!r}.")
    return {
        "method": "guided",
        "seed": int(seed),
        "alpha": float(alpha),
        "keep_outliers": bool(keep_outliers),
    }


def explained(samples: Samples, knowledge: Knowledge, alpha: float, start: Sequence[str] = ()) -> Explanation:
    """The best explanation, with only those nuisances that the rows confirm."""
    explanation = explain_in_time(samples, knowledge, partial(screen, alpha=alpha), start)
    return explanation._replace(nuisances=confirmed_nuisances(samples, explanation, alpha))


def with_edges(
    graph: DifferenceGraph, samples: Samples, explanation: Explanation, edges: EdgeTests, knowledge: Knowledge
) -> tuple[DifferenceGraph, dict[Arrow, Change]]:
    """A confirmed change is an edge unless a rival ties with it. Also gives the changes that are ranked."""
    names = samples.variables
    position = {name: index for index, name in enumerate(names) if name not in samples.fixed}

    def named(arrow: Arrow) -> Pair:
        return names[arrow[0]], names[arrow[1]]

    def evidence(source: str, target: str, directed: bool) -> Evidence:
        if source in position and target in position:
            return edges.evidence(position[source], position[target], directed)
        return Evidence(source, target, directed)

    needed = [arrow for arrow in edges.confirmed if arrow not in explanation.ties]
    found = {unordered(*named(arrow)) for arrow in needed}
    lagged = [arrow for arrow in needed if names[arrow[0]] in samples.exogenous]
    arrows = explanation.identified(needed) + lagged + explanation.clashes
    pattern = orient(found, [[named(arrow)] for arrow in arrows], (), knowledge)
    required = {unordered(*pair) for pair in knowledge.required}
    possible = [arrow for arrow in edges.confirmed if knowledge.may_join(*named(arrow))]
    unsettled = [
        Unsettled(*named(arrow), tie.rival, tie.message, tie.margin, edges.evidence(*arrow, directed=False))
        for arrow in possible
        if (tie := explanation.ties.get(arrow)) and unordered(*named(arrow)) not in required
    ]
    changes = {arrow: edges.confirmed[arrow] for arrow in possible}
    graph = replace(
        graph,
        evidence=tuple(evidence(*edge) for edge in pattern.edges),
        conflicts=pattern.conflicts,
        curved=tuple(edges.evidence(*arrow, directed=False) for arrow in edges.curved),
        unsettled=tuple(unsettled),
        nuisances=explanation.nuisances,
        notices=graph.notices + explanation.notices,
    )
    return graph, changes | edges.memory


def with_ranking(
    graph: DifferenceGraph,
    samples: Samples,
    explanation: Explanation | None,
    changes: Mapping[Arrow, Change],
    alpha: float,
    weight: float = 1.0,
) -> DifferenceGraph:
    """The finished result. The arguments are those of `rank`."""
    names, parents = samples.variables, explanation.parents if explanation else ()
    graph = replace(
        graph,
        mechanisms=rank(samples, explanation, changes, alpha, weight),
        samples=samples,
        parents={names[v]: tuple(names[k] for k in own) for v, own in enumerate(parents)},
    )
    return _with_variables(graph, samples)


def _with_variables(graph: DifferenceGraph, samples: Samples) -> DifferenceGraph:
    """A lagged copy, or a column that was not fitted, is among the variables only if the result names it."""
    pairs = (*graph.evidence, *graph.curved, *(tie.evidence for tie in graph.unsettled))
    mentioned = {name for pair in pairs for name in (pair.source, pair.target)}
    mentioned |= {mechanism.variable for mechanism in graph.mechanisms}
    scales = dict(zip(graph.variables, graph.scales, strict=True))
    scales = {name: scale for name, scale in scales.items() if name not in samples.exogenous}
    fitted = (
        dict(zip(samples.variables, samples.moments.scale.tolist(), strict=True))
        if mentioned - scales.keys()
        else {}
    )
    scales |= {name: fitted.get(name, 1.0) for name in sorted(mentioned - scales.keys())}
    return replace(graph, variables=tuple(scales), scales=tuple(scales.values()))
