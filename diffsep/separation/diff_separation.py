"""Diff-separation: Definition 4 of Bystrova and Devijver (2026).

Z diff-separates X and Y if it blocks every path between them in G1 ∪ G2 that is diff-relevant or
conditionally diff-relevant. This is a statement about the graphs. It neither implies nor follows from the
equality of a regression coefficient; `is_invariant` answers that question.
"""

import math
from collections.abc import Iterable
from itertools import accumulate, combinations

from diffsep.errors import LimitError, require_whole
from diffsep.model.model import Model
from diffsep.model.network import Given, Query
from diffsep.model.questions import on_any_model
from diffsep.progress import progress
from diffsep.separation.paths import Judge, separates
from diffsep.separation.reading import Reading, ReadingLike
from diffsep.separation.relevance import Relevance, colliders
from diffsep.separation.set_search import Names, SetSearch, most_sets


@on_any_model
def is_diff_separated(
    model: Model, x: str, y: str, given: Given = (), *, reading: ReadingLike = None
) -> bool:
    """Whether `given` diff-separates x and y. The time does not depend on the number of paths.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    given
        The variables that are conditioned on: one name or several.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    bool
        True if every path that counts is blocked.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> model = Model.parse("X -> Z; Z -> Y [only=2]")
    >>> is_diff_separated(model, "X", "Y"), is_diff_separated(model, "X", "Y", given="Z")
    (False, True)
    """
    query = model.query(x, y, given)
    return separates(Relevance(model.graphical, query.given, Reading.parse(reading)), x, y)


@on_any_model
def find_diff_separator(
    model: Model, x: str, y: str, *, max_set_size: int | None = None, reading: ReadingLike = None
) -> Names | None:
    """A diff-separating set from which no single member can be dropped, or None if there is none.

    The empty tuple is an answer, so compare the result with None.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    max_set_size
        The largest conditioning set to try. By default there is no bound.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    tuple of str, or None
        The set, with its names sorted.

    Raises
    ------
    LimitError
        If the search would try too many sets.

    Examples
    --------
    >>> find_diff_separator(Model.parse("X -> Z; Z -> Y [only=2]"), "X", "Y")
    ('Z',)
    """
    return _search(model, x, y, max_set_size, reading).one()


@on_any_model
def minimal_diff_separators(
    model: Model, x: str, y: str, *, max_set_size: int | None = None, reading: ReadingLike = None
) -> list[Names]:
    """The diff-separating sets that hold no smaller one, by size and then by name.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    max_set_size
        The largest conditioning set to try. By default there is no bound.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    list of tuples of str
        The sets, each with its names sorted.

    Raises
    ------
    LimitError
        If the search would try too many sets.
    """
    return _search(model, x, y, max_set_size, reading).minimal()


@on_any_model
def all_diff_separators(
    model: Model, x: str, y: str, *, max_set_size: int | None = None, reading: ReadingLike = None
) -> list[Names]:
    """Every diff-separating set of observed variables, by size and then by name.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    max_set_size
        The largest conditioning set to try. By default there is no bound.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".

    Returns
    -------
    list of tuples of str
        The sets, each with its names sorted.

    Raises
    ------
    LimitError
        If there are too many sets to try.
    """
    model.query(x, y)
    reading = Reading.parse(reading)
    others = sorted(set(model.variables) - {x, y})
    sizes, total = set_sizes(len(others), max_set_size, most_sets(model))
    found = []
    with progress("Trying sets", total) as advance:
        for given in (given for size in sizes for given in combinations(others, size)):
            if separates(Relevance(model.graphical, given, reading), x, y):
                found.append(given)
            advance(1)
    return found


def set_sizes(variables: int, max_set_size: int | None, limit: int) -> tuple[range, int]:
    """The sizes of the conditioning sets to try, and the number of those sets, which `limit` bounds."""
    if max_set_size is not None:
        require_whole("max_set_size", max_set_size)
    sizes = range(1 + (variables if max_set_size is None else min(variables, max_set_size)))
    total = 0
    for size, total in enumerate(accumulate(math.comb(variables, size) for size in sizes)):
        if total > limit:
            advice = (
                f"Set max_set_size (--max-set-size) to {size - 1} or less." if size else "Ask about one pair."
            )
            raise LimitError(
                f"For a model of this size the limit is {limit:,} conditioning sets for each pair. {advice}"
            )
    return sizes, total


def _search(model: Model, x: str, y: str, max_set_size: int | None, reading: ReadingLike) -> SetSearch:
    model = model.graphical
    model.query(x, y)
    chosen = Reading.parse(reading)

    def obstacles(given: Names) -> Iterable[str] | None:
        path = Judge(model, Query(x, y, given), chosen).connecting_path()
        if path is None:
            return None
        # Of the clauses, only 3.2 can cease to hold as the set grows.
        fragile = all(clause.name == "3.2" for clause in path.clauses)
        return set(path.nodes).difference(colliders(path.edges)).union(path.clauses[0].witnesses * fragile)

    return SetSearch(model, x, y, obstacles, max_set_size)
