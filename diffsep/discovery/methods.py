"""One entry point for every method."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Unpack, get_args

import diffsep
from diffsep.discovery.options import (
    Method,
    MethodOptions,
    TableLike,
    lists_table_options,
)
from diffsep.discovery.result import DifferenceGraph
from diffsep.equality.protocol import EqualityTest
from diffsep.errors import OptionError, require_choice, suggestion
from diffsep.model.model import Model
from diffsep.tables.options import TableOptions

METHODS = get_args(Method)


@lists_table_options
def discover(
    first: TableLike,
    second: TableLike = None,
    *,
    method: Method | None = None,
    seed: int = 0,
    **options: Unpack[MethodOptions],
) -> DifferenceGraph:
    """Find the direct effects that differ between two environments.

    Parameters
    ----------
    first, second
        Two tables (data frames, arrays, paths or `Covariance` summaries), one table with `by`, or a `Model`.
    method
        "guided", the most accurate on linear data and the default; "ldiffpc", the default for a model;
        "brute-force"; or "idi", for curved relations and categories.
    seed
        Makes the run repeatable.
    alpha
        The level of the tests, 0.05 by default. In the guided method it is a false discovery rate.
    knowledge
        A `Knowledge`, or the path of its file.
    {table options}
    **options
        The chosen method's own options: see `guided`, `ldiffpc` and `idi`.

    Returns
    -------
    DifferenceGraph
        The changed edges with their evidence. Print it, `plot` it or `save` it.

    Examples
    --------
    >>> a, b = Model.example("witness-a").sample(2000, seed=0)
    >>> len(discover(a, b).edges)
    1
    """
    if method is None:
        method = "ldiffpc" if isinstance(first, Model | EqualityTest) else "guided"
    require_choice("method", method, METHODS)
    if method == "guided" and isinstance(first, Model | EqualityTest):
        raise OptionError(
            'The guided method needs tables. Sample from the model, or use the method "ldiffpc".'
        )
    if method == "brute-force" and options.get("search", method) != method:
        raise OptionError('The brute-force method is a search itself. For another, use the method "ldiffpc".')
    _check_options(method, options)
    return _function(method)(first, second, seed=seed, **options)


def _function(method: str) -> Callable[..., DifferenceGraph]:
    if method == "brute-force":
        return functools.partial(diffsep.ldiffpc, search="brute-force")
    function: Callable[..., DifferenceGraph] = getattr(diffsep, method)
    return function


@functools.cache
def _option_names(method: str) -> list[str]:
    parameters = inspect.signature(_function(method)).parameters.values()
    return [*(p.name for p in parameters if p.kind is p.KEYWORD_ONLY), *TableOptions.__annotations__]


def _check_options(method: str, options: Iterable[str]) -> None:
    for name in options:
        if name not in _option_names(method):
            owners = [other for other in METHODS if name in _option_names(other)]
            advice = (
                f"Choose the method {' or '.join(owners)}."
                if owners
                else suggestion(name, _option_names(method))
            )
            raise OptionError(f"The {method} method has no option {name}. {advice}")
