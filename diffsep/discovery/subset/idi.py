"""IDI (Bystrova et al., 2024): remove a pair when some set makes its mutual information equal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, get_args

from diffsep.discovery.knowledge import Knowledge, KnowledgeSource
from diffsep.discovery.options import (
    ColliderRule,
    Estimator,
    TableLike,
    lists_table_options,
    refuse_unused,
)
from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.subset.assembly import search_graph
from diffsep.discovery.subset.search import SearchOptions
from diffsep.equality.information.independence import IndependentInBoth, InformationTest
from diffsep.errors import OptionError, require_choice, require_whole
from diffsep.model.model import Model
from diffsep.notices import Notice
from diffsep.samples.samples import Samples
from diffsep.tables.options import TableOptions

_LINEAR = ("gaussian", "correlation")
_FOR_NUMBERS = (*_LINEAR, "knn")
_LIMITS = {
    "information": "IDI compares the strength of each dependence. It misses a change of sign, and may keep "
    "an unchanged edge beside a changed one.",
    "correlation": "IDI compares partial correlations. It may keep an unchanged edge beside a changed one.",
}


@lists_table_options
def idi(
    first: TableLike,
    second: TableLike = None,
    *,
    alpha: float = 0.05,
    estimator: Estimator | None = None,
    categorical: Sequence[str] | None = None,
    max_set_size: int | None = None,
    colliders: ColliderRule = "conservative",
    knowledge: KnowledgeSource = None,
    time_limit: float = SearchOptions.time_limit,
    seed: int = 0,
    **table_options: Unpack[TableOptions],
) -> DifferenceGraph:
    """Find the difference graph by comparing conditional mutual information under every conditioning set.

    It suits curved relations and categories. It misses a change of sign, and may keep an unchanged edge
    beside a changed one.

    Parameters
    ----------
    first, second
        Two tables (data frames, arrays, paths or `Covariance` summaries), or one table with `by`. A `Model`
        alone gives what a perfect test of Gaussian information would find.
    alpha
        A pair is removed once a test has a p-value above this.
    estimator
        By default "knn" for numbers, "discrete" for categories, "mixed" for both, and "gaussian" for
        summaries. "gaussian" assumes linear relations. So does "correlation", which compares signed partial
        correlations instead. Those two and "knn" leave text columns out.
    categorical
        Numeric columns that are really categories. Text columns always are.
    max_set_size
        The largest conditioning set. By default all p - 2 other variables, if the rows allow.
    colliders
        As in `ldiffpc`. Where the "conservative" rule is undecided, the sets that make the pair independent
        in both environments decide.
    knowledge
        A `Knowledge`, or the path of its file.
    time_limit
        A search estimated at more seconds than this is refused.
    seed
        Breaks ties, and deals the rows of the larger table into blocks.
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
    >>> idi(Model.example("diamond")).directed
    {('Y', 'W'), ('Z', 'W')}
    """
    options = SearchOptions(alpha, max_set_size, colliders, time_limit=time_limit)
    known = Knowledge.load(knowledge)
    require_whole("seed", seed)
    if estimator is not None:
        require_choice("estimator", estimator, get_args(Estimator))

    def search(subject: Model | Samples, test: InformationTest, **chosen: Any) -> DifferenceGraph:
        settings = {"method": "idi", "seed": int(seed), **chosen}
        graph = search_graph(subject, test, options, known, settings, tiebreak=IndependentInBoth(test))
        return replace(graph, notices=(*graph.notices, Notice("limits", _LIMITS[test.measure])))

    if isinstance(first, Model):
        from diffsep.equality.information.oracle import InformationOracle

        refuse_unused("a model", second=second, categorical=categorical, **table_options)
        if estimator not in (None, "gaussian"):
            raise OptionError(
                f'A model has exact "gaussian" information. Sample from it to use "{estimator}".'
            )
        return search(first, InformationOracle(first, seed), estimator="gaussian")

    from diffsep.compiled import serial_blas
    from diffsep.samples.loading import load_samples

    if estimator in _FOR_NUMBERS:
        refuse_unused(f'the estimator "{estimator}"', categorical=categorical)
    elif categorical is None:
        categorical = ()
    with serial_blas():
        samples = load_samples(first, second, categorical=categorical, **table_options)
        estimator = estimator or _default_estimator(samples)
        samples, test = _data_test(samples, estimator, alpha, seed)
        categories = {"categorical": list(samples.categories)} if samples.categories else {}
        return search(samples, test, estimator=estimator, **categories)


def _default_estimator(samples: Samples) -> Estimator:
    if samples.rows is None:
        return "gaussian"
    if not samples.categories:
        return "knn"
    return "discrete" if len(samples.categories) == len(samples.variables) else "mixed"


def _data_test(samples: Samples, estimator: str, alpha: float, seed: int) -> tuple[Samples, InformationTest]:
    """The test, and the rows that it uses."""
    from diffsep.equality.information.gaussian import GaussianTest
    from diffsep.equality.information.nonparametric import NonparametricTest
    from diffsep.samples.copies import without_copies

    if estimator in _LINEAR:
        return samples, GaussianTest(samples, signed=estimator == "correlation")
    if samples.rows is None:
        raise OptionError(f'The estimator "{estimator}" needs rows. With covariances only, use "gaussian".')
    if estimator != "discrete":
        samples = without_copies(samples)
    return samples, NonparametricTest(samples, all_categories=estimator == "discrete", alpha=alpha, seed=seed)
