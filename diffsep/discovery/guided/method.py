"""The guided method, in four steps.

The parents of the later variable separate every unchanged pair, so once the shared order is learned, one test
for each pair is enough. The method prepares the rows into moments, explains the moments by an order, confirms
each change on the rows, and ranks the variables.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from diffsep.compiled import serial_blas
from diffsep.constants.guided import GUIDED
from diffsep.discovery.assembly import empty_graph
from diffsep.discovery.guided.confirmation.edges import EdgeTests
from diffsep.discovery.guided.explanation import explain
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.guided.preparation import prepare
from diffsep.discovery.guided.ranking import rank
from diffsep.discovery.knowledge import Knowledge, KnowledgeSource, Pair, unordered
from diffsep.discovery.options import (
    TableLike,
    lists_table_options,
)
from diffsep.discovery.orientation import orient
from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import OptionError, listing, require_share, require_whole
from diffsep.notices import Notice
from diffsep.samples.loading import load_samples
from diffsep.samples.samples import Samples
from diffsep.tables.options import TableOptions

_FEW_ROWS = 40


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
        Decides in which sequence the search tries to reverse edges.
    {table options}

    Returns
    -------
    DifferenceGraph
        The changed edges with their evidence, and the changed mechanisms, strongest first.

    Raises
    ------
    DiffsepError
        If a table or an option needs mending, or a table has fewer than 12 rows.

    Examples
    --------
    >>> from diffsep import Model
    >>> guided(*Model.parse("X -> Y; W -> Y [changed]").sample(2000, seed=0)).directed
    {('W', 'Y')}
    """
    require_share("alpha", alpha)
    require_whole("seed", seed)
    if keep_outliers not in (True, False):
        raise OptionError(f"keep_outliers must be True or False, not {keep_outliers!r}.")
    known = Knowledge.load(knowledge)
    settings = {
        "method": "guided",
        "seed": int(seed),
        "alpha": float(alpha),
        "keep_outliers": bool(keep_outliers),
    }
    with serial_blas():
        used, samples = prepare(load_samples(first, second, **table_options), keep_outliers=keep_outliers)
        graph = empty_graph(used, known, settings)
        explanation = explain(samples, known, int(seed))
        samples = replace(samples, correction=explanation.correction)
        edges = EdgeTests(samples, explanation, float(alpha))
        changes = {
            (a, b): change
            for (a, b), change in edges.confirmed.items()
            if unordered(samples.variables[a], samples.variables[b]) not in known.unchanged
        }
        graph = replace(
            graph,
            nuisances=explanation.nuisances,
            mechanisms=rank(samples, explanation, changes, float(alpha)),
        )
        return _with_edges(graph, samples, explanation.structure, edges, known)


def _with_edges(
    graph: DifferenceGraph, samples: Samples, structure: Structure, edges: EdgeTests, knowledge: Knowledge
) -> DifferenceGraph:
    names = samples.variables
    position = {name: index for index, name in enumerate(names) if name not in samples.fixed}

    def named(arrow: Arrow) -> Pair:
        return names[arrow[0]], names[arrow[1]]

    def evidence(source: str, target: str, directed: bool) -> Evidence:
        if source in position and target in position:
            return edges.evidence(position[source], position[target], directed)
        return Evidence(source, target, directed)

    found = {unordered(*named(arrow)) for arrow in edges.confirmed}
    arrows = structure.identified(edges.confirmed) + structure.clashes
    proposals = [[pair] for pair in map(named, arrows) if unordered(*pair) in found]
    proposals += [[pair] for pair in map(named, edges.confirmed) if pair[0] in samples.exogenous]
    pattern = orient(found, proposals, (), knowledge)
    mentioned = {name for pair in (*found, *map(named, edges.curved)) for name in pair}
    lagged = sorted(mentioned.intersection(samples.exogenous).difference(graph.variables))
    return replace(
        graph,
        variables=(*graph.variables, *lagged),
        scales=(*graph.scales, *(float(samples.moments.scale[names.index(name)]) for name in lagged)),
        evidence=tuple(evidence(*edge) for edge in pattern.edges),
        conflicts=pattern.conflicts,
        curved=tuple(edges.evidence(*arrow, directed=False) for arrow in edges.curved),
        notices=samples.notices + tuple(_limit_notices(structure, samples)),
        samples=samples,
    )


def _limit_notices(structure: Structure, samples: Samples) -> Iterator[Notice]:
    names, rows, cap = samples.variables, min(samples.sizes), structure.most_parents
    full = tuple(names[v] for v, own in enumerate(structure.parents) if len(own) == cap < len(names) - 1)
    if rows < _FEW_ROWS:
        message = (
            f"With only {rows} rows in a table, all but large changes will be missed. Each variable's "
            f"parents were capped at {cap}."
        )
        yield Notice("cap", message, full)
    elif full:
        cause = (
            "the limit"
            if cap == GUIDED.explain.most_parents
            else f"one for every {GUIDED.explain.rows_per_parent} rows"
        )
        message = f"The parents of {listing(full)} were capped at {cap}, {cause}. Their edges may be false."
        yield Notice("cap", message, full)
    if structure.ran_out:
        yield Notice(
            "dense",
            "The variables are so densely related that the search stopped at its limit of work. Hidden "
            "common causes do this. The order is less certain, and fewer edges may have arrows.",
        )
