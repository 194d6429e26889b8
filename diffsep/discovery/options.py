"""The types of the methods' arguments, and the words that `help` shows for those that they share."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from diffsep.discovery.knowledge import KnowledgeSource
from diffsep.errors import OptionError, listing
from diffsep.separation.reading import ReadingLike
from diffsep.tables.options import TableOptions

Function = TypeVar("Function", bound=Callable[..., Any])

# A path, a data frame of any library, an array, AnnData or a `Covariance`: no one type names them all.
TableLike = object
Method = Literal["guided", "ldiffpc", "brute-force", "idi"]
Test = Literal["robust", "f", "permutation"]
Oracle = Literal["algebra", "diff-separation"]
Search = Literal["growing", "brute-force", "neighbours"]
ColliderRule = Literal["conservative", "first", "lemma-2"]
Estimator = Literal["gaussian", "discrete", "knn", "mixed", "correlation"]


class MethodOptions(TableOptions, total=False):
    """The options of any method, but for `seed`."""

    alpha: float
    knowledge: KnowledgeSource
    keep_outliers: bool
    test: Test | None
    oracle: Oracle | None
    reading: ReadingLike
    search: Search
    colliders: ColliderRule
    max_set_size: int | None
    time_limit: float
    estimator: Estimator | None
    categorical: Sequence[str] | None


def lists_table_options(function: Function) -> Function:
    """Put the description of `TableOptions` in the place of `{table options}` in a docstring."""
    described = inspect.cleandoc(TableOptions.__doc__ or "").partition("----------\n")[2]
    function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{table options}", described)
    return function


def refuse_unused(subject: str, **options: object) -> None:
    """An option that would have no effect is an error, so that nobody believes it was applied."""
    unused = [name for name, value in options.items() if value is not None and value is not False]
    if unused:
        shown = ("a second table" if name == "second" else name for name in unused)
        raise OptionError(f"With {subject}, {listing(shown)} cannot be used.")
