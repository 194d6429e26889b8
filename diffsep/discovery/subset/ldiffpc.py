"""LDiffPC (Bystrova and Devijver, 2026): remove a pair when some set makes its coefficient equal."""

from typing import Unpack, get_args

from diffsep.discovery.knowledge import Knowledge, KnowledgeSource
from diffsep.discovery.options import (
    ColliderRule,
    Oracle,
    Search,
    TableLike,
    Test,
    lists_table_options,
    refuse_unused,
)
from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.subset.assembly import search_graph
from diffsep.discovery.subset.search import SearchOptions
from diffsep.equality.protocol import EqualityTest
from diffsep.errors import OptionError, require_choice, require_whole
from diffsep.model.model import Model
from diffsep.samples.samples import Samples
from diffsep.separation.reading import Reading, ReadingLike
from diffsep.tables.options import TableOptions


@lists_table_options
def ldiffpc(
    first: TableLike,
    second: TableLike = None,
    *,
    alpha: float = 0.05,
    test: Test | None = None,
    max_set_size: int | None = None,
    colliders: ColliderRule = "conservative",
    search: Search = "growing",
    oracle: Oracle | None = None,
    reading: ReadingLike = None,
    knowledge: KnowledgeSource = None,
    time_limit: float = SearchOptions.time_limit,
    seed: int = 0,
    **table_options: Unpack[TableOptions],
) -> DifferenceGraph:
    """Find the difference graph by testing coefficients under every conditioning set.

    Parameters
    ----------
    first, second
        Two tables (data frames, arrays, paths or `Covariance` summaries), or one table with `by`. A `Model`
        alone gives what a perfect test would find, and an `EqualityTest` alone is asked as it is.
    alpha
        A pair is removed once either of its regressions has a p-value above this.
    test
        "robust" (HC3, the default), "f" (the default for summaries) or "permutation".
    max_set_size
        The largest conditioning set. By default all p - 2 other variables, if the rows allow.
    colliders
        "conservative" orients a triple only if every separating set agrees. The printed rules, "first"
        (Algorithm 1) and "lemma-2" (Algorithm 2), can draw wrong arrows.
    search
        "growing" is Algorithm 1, "brute-force" is Algorithm 2, and "neighbours" is the PC-style search that
        the paper's Example 2 shows failing.
    oracle, reading
        For a model: "algebra" (the default), or "diff-separation" under a `Reading`.
    knowledge
        A `Knowledge`, or the path of its file.
    time_limit
        A search estimated at more seconds than this is refused.
    seed
        Makes the run repeatable.
    {table options}

    Returns
    -------
    DifferenceGraph
        The pairs that no set removed, and the set that removed each other pair.

    Raises
    ------
    DiffsepError
        If a table or an option needs mending, or the search would take too long.

    Examples
    --------
    >>> ldiffpc(Model.parse("X -> Z [changed]; Z -> Y")).undirected
    {('X', 'Z')}
    """
    options = SearchOptions(alpha, max_set_size, colliders, search, time_limit)
    known = Knowledge.load(knowledge)
    require_whole("seed", seed)
    method = "brute-force" if search == "brute-force" else "ldiffpc"
    settings = {"method": method, "seed": int(seed), "search": search}
    if isinstance(first, Model):
        refuse_unused("a model", second=second, test=test, **table_options)
        chosen, described = _oracle(first, oracle or "algebra", reading, seed)
        return search_graph(first, chosen, options, known, settings | described)
    if isinstance(first, EqualityTest):
        refuse_unused(
            "your own test", second=second, test=test, oracle=oracle, reading=reading, **table_options
        )
        return search_graph(first, first, options, known, settings | {"test": type(first).__name__})

    from diffsep.compiled import serial_blas
    from diffsep.samples.loading import load_samples

    refuse_unused("tables", oracle=oracle, reading=reading)
    if test is not None:
        require_choice("test", test, get_args(Test))
    with serial_blas():
        samples = load_samples(first, second, **table_options)
        test = test or ("f" if samples.rows is None else "robust")
        return search_graph(
            samples, _data_test(samples, test, alpha, seed), options, known, settings | {"test": test}
        )


def _oracle(model: Model, name: str, reading: ReadingLike, seed: int) -> tuple[EqualityTest, dict[str, str]]:
    from diffsep.equality.oracles import CoefficientOracle, DiffSeparationOracle

    require_choice("oracle", name, get_args(Oracle))
    if name == "algebra":
        refuse_unused("the algebraic oracle", reading=reading)
        return CoefficientOracle(model, seed), {"oracle": name}
    parsed = Reading.parse(reading)
    return DiffSeparationOracle(model, parsed), {"oracle": name, "reading": str(parsed)}


def _data_test(samples: Samples, name: str, alpha: float, seed: int) -> EqualityTest:
    from diffsep.equality.permutation import PermutationTest
    from diffsep.equality.robust import RobustTest
    from diffsep.equality.slopes import FTest

    if name == "f":
        return FTest(samples)
    if samples.rows is None:
        raise OptionError(f'The {name} test needs rows. With covariances only, use test="f".')
    return RobustTest(samples) if name == "robust" else PermutationTest(samples, alpha=alpha, seed=seed)
