"""A graphical criterion for the invariance of a regression coefficient, in linear time.

Write X* for the residual of X on Z, and R for the residual of Y on X and Z. For r = r(Y ~ X | Z),

    Var(X*) · ∂r/∂B[v,u] = ( Cov(e_v, X*) Cov(u, R) + Cov(e_v, R) Cov(u, X*) ) / w_v
    Var(X*) · ∂r/∂w_v    =   Cov(e_v, X*) Cov(e_v, R) / w_v²

Each factor vanishes under d-separation. The coefficient is invariant if, in G1 and in G2, every term vanishes
for every changed edge and noise. Otherwise it changes for almost all numbers. docs/theory.md has both proofs.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from diffsep.algebra.reachability import Reach, influential_edges, influential_noises
from diffsep.model.model import Given, Model, Query
from diffsep.model.parts import Kind
from diffsep.separation.set_search import Names, SetSearch

_WALKS_COMPARED = 100


@dataclass(frozen=True)
class Dependency:
    """A changed edge or noise on which a coefficient depends.

    Attributes
    ----------
    source, target
        The edge, or with no `source` the node whose noise changed.
    envs
        The environments in whose graph the criterion finds the dependence.
    from_regressor, from_response
        Walks in the first of those graphs, open given Z and given Z with the regressor. For an edge, one ends
        at `source` and the other at the noise of `target`. For a noise, both end at it.
    """

    source: str | None
    target: str
    envs: tuple[int, ...]
    from_regressor: Names
    from_response: Names

    @property
    def walk(self) -> Names:
        """The connecting walk from the response, through the change, to the regressor."""
        return self.from_response + self.from_regressor[::-1][self.source is None :]

    def __str__(self) -> str:
        return f"the noise of {self.target}" if self.source is None else f"{self.source} -> {self.target}"


def is_invariant(model: Model, response: str, *, on: str, given: Given = ()) -> bool:
    """Whether the graphs make the coefficient of `on` equal in both environments, whatever the numbers.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> model = Model.parse("X -> Y; W -> Y [changed]")
    >>> is_invariant(model, "Y", on="X"), is_invariant(model, "X", on="Y")
    (True, False)
    """
    return next(changes_felt(model, model.query(response, on, given)), None) is None


def dependencies(model: Model, response: str, *, on: str, given: Given = ()) -> tuple[Dependency, ...]:
    """The changed edges and noises on which the coefficient of `on` depends, each with a connecting walk.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> (found,) = dependencies(Model.parse("X -> Y; W -> Y [changed]"), "X", on="Y")
    >>> str(found), found.walk
    ('W -> Y', ('X', 'Y', 'W', 'Y'))
    """
    return first_dependencies(model, model.query(response, on, given))[0]


def find_invariant_set(
    model: Model, response: str, *, on: str, max_set_size: int | None = None
) -> Names | None:
    """A set given which the coefficient of `on` is invariant, or None if there is none.

    No single member can be dropped. The empty tuple is an answer, so compare the result with None.

    Raises
    ------
    LimitError
        If the search would try too many sets.

    Examples
    --------
    >>> find_invariant_set(Model.parse("X -> M [changed]; M -> Y; X -> Y"), "Y", on="X")
    ('M',)
    """
    model.query(response, on)
    pool = set(model.variables) - {response, on}

    def obstacles(given: Names) -> Iterable[str] | None:
        # The walk that leaves the fewest choices prunes the most. Writing out every one would not pay.
        felt = islice(changes_felt(model, Query(response, on, given)), _WALKS_COMPARED)
        choices = [pool.intersection(change.dependency(()).walk).difference(given) for change in felt]
        return min(choices, key=len, default=None)

    return SetSearch(model, response, on, obstacles, max_set_size).one()


class Change(NamedTuple):
    """A dependence whose walks are not yet written out. `at_noise` is the reach that holds the noise."""

    source: str | None
    target: str
    env: int
    of_regressor: Reach
    of_response: Reach
    at_noise: Reach | None

    def dependency(self, envs: tuple[int, ...]) -> Dependency:
        from_regressor, from_response = (
            reach.walk(self.target, noise=True)
            if self.source is None or reach is self.at_noise
            else reach.walk(self.source)
            for reach in (self.of_regressor, self.of_response)
        )
        return Dependency(self.source, self.target, envs, from_regressor, from_response)


def changes_felt(model: Model, query: Query) -> Iterator[Change]:
    """Each term of the derivatives that d-separation does not make zero, for a changed edge or noise."""
    response, regressor, given = query
    region = model.ancestors([response, regressor, *given])
    for env in (1, 2):
        first = Reach(model, [regressor], set(given), env, region)
        second = Reach(model, [response], {regressor, *given}, env, region)
        for edge, at_noise, _ in influential_edges(model, env, first, second):
            if edge.kind is not Kind.SAME:
                yield Change(edge.source, edge.target, env, first, second, at_noise)
        for node in influential_noises(first, second):
            if model.nodes[node].noise_changed:
                yield Change(None, node, env, first, second, None)


def first_dependencies(
    model: Model, query: Query, most: int | None = None
) -> tuple[tuple[Dependency, ...], int]:
    """The first `most` dependencies, edges before noises and then by name, and the number of all."""
    found: dict[tuple[bool, str, str], dict[int, Change]] = {}
    for change in changes_felt(model, query):
        key = (change.source is None, change.source or "", change.target)
        found.setdefault(key, {}).setdefault(change.env, change)
    listed = (found[key] for key in sorted(found)[:most])
    return tuple(changes[min(changes)].dependency(tuple(changes)) for changes in listed), len(found)
