"""The structures of a scope, one by one."""

from collections.abc import Callable, Iterator
from typing import Unpack

from diffsep.claims.facts.batch import BatchFacts
from diffsep.claims.facts.bits import to_flags
from diffsep.claims.search.scope import ListingOptions, Scope, checked_scope
from diffsep.claims.statements.case import Case
from diffsep.claims.statements.claim import Claim
from diffsep.errors import LimitError
from diffsep.model.model import Model

_CHUNK = 2**14
_MOST_RANKS = 2**63 - 1


def structures(
    nodes: int | None = None,
    *,
    where: Callable[[Case], object] | None = None,
    **options: Unpack[ListingOptions],
) -> Iterator[Model]:
    """Lazily list the structures that `check` would try, with names in the causal order.

    Parameters
    ----------
    nodes
        The number of observed nodes, as for `check`.
    where
        A predicate of a `Case`. Only the structures for which it is true are listed. It runs on thousands of
        them at once, so it is far faster than a filter on the models.
    **options
        The other options of `check` that choose structures: `search`, `kinds`, `changed_noise`,
        `max_changes`, `hidden`, `two_orders`, `coefficients`, `samples`, `seed` and `reading`.

    Returns
    -------
    iterator of Model
        In lexicographic order, or in the order of the random draw.

    Raises
    ------
    LimitError
        If the scope has more than 9 nodes, or 2^63 structures.

    Examples
    --------
    >>> sum(1 for _ in structures(nodes=3))
    125
    >>> next(structures(nodes=3, where=lambda case: not case.satisfies("diff-faithfulness")))
    Model.parse('X1 -> X3; X2 -> X3 [changed]')
    """
    checked = checked_scope(nodes=nodes, **options)
    if checked.ranks > _MOST_RANKS:
        raise LimitError('A listing is limited to 2^63 structures. Use max_changes, or search="random".')
    return _listed(checked, None if where is None else Claim(id="where", over="structures", conclusion=where))


def _listed(scope: Scope, wanted: Claim | None) -> Iterator[Model]:
    for start in range(0, scope.ranks, _CHUNK):
        digits = scope.batch(start, min(start + _CHUNK, scope.ranks))
        if wanted is not None and digits.size:
            facts = BatchFacts(scope.space, digits, scope.reading)
            digits = digits[:, to_flags(facts.satisfies(wanted), facts.count)]
        yield from map(scope.space.model, digits.T.tolist())
