"""The guided method. The parents of the later variable separate every unchanged pair, so once the shared
order is learned, one test for each pair is enough."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

from diffsep.compiled import serial_blas
from diffsep.discovery.assembly import empty_graph
from diffsep.discovery.guided.cleaning import without_flat_columns, without_outliers
from diffsep.discovery.guided.edges import EdgeTests
from diffsep.discovery.guided.mechanisms import changed_mechanisms
from diffsep.discovery.guided.regression import summarise
from diffsep.discovery.guided.score import MOST_PARENTS, ROWS_PER_PARENT, joint_score
from diffsep.discovery.guided.slopes import SlopeTests
from diffsep.discovery.guided.structure import Arrow, Structure
from diffsep.discovery.knowledge import Knowledge, KnowledgeSource, Pair, unordered
from diffsep.discovery.orientation import orient
from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import OptionError, TableError, listing, require_share, require_whole
from diffsep.tables.loading import load_samples
from diffsep.tables.samples import Notice, Samples, TableOptions

FEWEST_ROWS = 12
_FEW_ROWS = 40


def guided(
    first: Any,
    second: Any = None,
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
        samples = load_samples(first, second, **table_options)
        _require_rows(samples)
        if not keep_outliers:
            samples = without_outliers(samples)
        graph = empty_graph(samples, known, settings)
        return _filled(graph, without_flat_columns(samples), known, float(alpha), int(seed))


def _filled(
    graph: DifferenceGraph, samples: Samples, knowledge: Knowledge, alpha: float, seed: int
) -> DifferenceGraph:
    names, summary = samples.variables, summarise(samples)
    score, tests = joint_score(summary), SlopeTests(samples, summary)
    structure = Structure(score, names, knowledge, seed)
    edges = EdgeTests(samples, summary, tests, structure, alpha)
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
    pattern = orient(found, proposals, (), knowledge)
    changes = {
        a: change for a, change in edges.confirmed.items() if unordered(*named(a)) not in knowledge.unchanged
    }
    return replace(
        graph,
        evidence=tuple(evidence(*edge) for edge in pattern.edges),
        conflicts=pattern.conflicts,
        curved=tuple(edges.evidence(*arrow, directed=False) for arrow in edges.curved),
        mechanisms=changed_mechanisms(samples, summary, tests, structure.parents, changes, alpha),
        notices=samples.notices + tuple(_limit_notices(structure, samples, score.most_parents)),
        samples=samples,
    )


def _require_rows(samples: Samples) -> None:
    for table in samples.environments:
        if table.n < FEWEST_ROWS:
            raise TableError(f"The guided method needs {FEWEST_ROWS} rows, and {table.label} has {table.n}.")


def _limit_notices(structure: Structure, samples: Samples, cap: int) -> Iterator[Notice]:
    names, rows = samples.variables, min(samples.sizes)
    full = tuple(names[v] for v, own in enumerate(structure.parents) if len(own) == cap < len(names) - 1)
    if rows < _FEW_ROWS:
        message = (
            f"With only {rows} rows in a table, all but large changes will be missed. Each variable's "
            f"parents were capped at {cap}."
        )
        yield Notice("cap", message, full)
    elif full:
        cause = "the limit" if cap == MOST_PARENTS else f"one for every {ROWS_PER_PARENT} rows"
        message = f"The parents of {listing(full)} were capped at {cap}, {cause}. Their edges may be false."
        yield Notice("cap", message, full)
    if structure.ran_out:
        yield Notice(
            "dense",
            "The variables are so densely related that the search stopped at its limit of work. Hidden "
            "common causes do this. The order is less certain, and fewer edges may have arrows.",
        )
