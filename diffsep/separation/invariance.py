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

from diffsep.graphs.reachability import Reach
from diffsep.model.model import Model
from diffsep.model.network import Given, Query
from diffsep.model.parts import Kind
from diffsep.model.questions import on_any_model
from diffsep.separation.set_search import Names, SetSearch

_WALKS_COMPARED = 100


@dataclass(frozen=True)
class Dependency:
    """A changed edge or noise on which a coefficient depends.

    Attributes
    ----------
    source, target
        The edge, which may be `bidirected`, or with no `source` the node whose noise changed.
    envs
        The environments in whose graph the criterion finds the dependence.
    from_regressor, from_response
        Walks in the first of those graphs, open given Z and given Z with the regressor. `from_response` ends
        at the noise of `target`. `from_regressor` ends at `source`, or else at a noise too.
    """

    source: str | None
    target: str
    envs: tuple[int, ...]
    from_regressor: Names
    from_response: Names
    bidirected: bool = False

    @property
    def walk(self) -> Names:
        """The connecting walk from the response, through the change, to the regressor."""
        return self.from_response + self.from_regressor[::-1][self.source is None :]

    def __str__(self) -> str:
        if self.source is None:
            return f"the noise of {self.target}"
        return (
            " <-> ".join(sorted((self.source, self.target)))
            if self.bidirected
            else f"{self.source} -> {self.target}"
        )


@on_any_model
def is_invariant(model: Model, response: str, *, on: str, given: Given = ()) -> bool:
    """Whether the graphs make the coefficient of `on` equal in both environments, whatever the numbers.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    on
        The regressor whose coefficient is asked about.
    given
        The variables that are conditioned on: one name or several.

    Returns
    -------
    bool
        True if the coefficient is equal for all numbers, and False if it differs for almost all.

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
    return next(_changes_felt(model, model.query(response, on, given)), None) is None


@on_any_model
def dependencies(model: Model, response: str, *, on: str, given: Given = ()) -> tuple[Dependency, ...]:
    """The changed edges and noises on which the coefficient of `on` depends, each with a connecting walk.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    on
        The regressor whose coefficient is asked about.
    given
        The variables that are conditioned on: one name or several.

    Returns
    -------
    tuple of Dependency
        Edges before noises, and then by name. It is empty if the coefficient is invariant.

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


@on_any_model
def find_invariant_set(
    model: Model, response: str, *, on: str, max_set_size: int | None = None
) -> Names | None:
    """A set given which the coefficient of `on` is invariant, or None if there is none.

    No single member can be dropped. The empty tuple is an answer, so compare the result with None.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    on
        The regressor whose coefficient is asked about.
    max_set_size
        The largest conditioning set to try. By default there is no bound.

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
    >>> find_invariant_set(Model.parse("X -> M [changed]; M -> Y; X -> Y"), "Y", on="X")
    ('M',)
    """
    model.query(response, on)
    pool = set(model.variables) - {response, on}

    def obstacles(given: Names) -> Iterable[str] | None:
        # The walk that leaves the fewest choices prunes the most. Writing out every one would not pay.
        felt = islice(_changes_felt(model, Query(response, on, given)), _WALKS_COMPARED)
        choices = [pool.intersection(change.dependency(()).walk).difference(given) for change in felt]
        return min(choices, key=len, default=None)

    return SetSearch(model, response, on, obstacles, max_set_size).one()


class _Change(NamedTuple):
    """A dependence whose walks are not yet written out."""

    source: str | None
    target: str
    env: int
    of_regressor: Reach
    of_response: Reach
    bidirected: bool = False

    def dependency(self, envs: tuple[int, ...]) -> Dependency:
        from_regressor = self.of_regressor.walk(
            self.source or self.target, noise=self.source is None or self.bidirected
        )
        from_response = self.of_response.walk(self.target, noise=True)
        return Dependency(self.source, self.target, envs, from_regressor, from_response, self.bidirected)


def _changes_felt(model: Model, query: Query) -> Iterator[_Change]:
    """The changed edges and noises whose derivative d-separation does not make zero, in G1 and then in G2."""
    response, regressor, given = query
    graphs, same = model.graphical, Kind.SAME
    region = graphs.ancestors([response, regressor, *given])
    edges = [edge for node in region for edge in model.incoming.get(node, ()) if edge.kind is not same]
    noisy = [node for node in region if graphs.nodes[node].noise_changed]
    covariances = [edge for edge in model.covariances if edge.differs]
    if not edges and not noisy and not covariances:
        return
    graphs_differ = any(edge.kind is not Kind.CHANGED for edge in edges + covariances)
    for env in (1, 2):
        if env == 1 or graphs_differ:
            first = Reach(graphs.graph(env), [regressor], set(given), region)
            second = Reach(graphs.graph(env), [response], {regressor, *given}, region)
        # An edge's first term is non-zero only when its second is, so the second decides.
        for edge in edges:
            if edge.source in first.variables and edge.target in second.noises and edge.is_in(env):
                yield _Change(edge.source, edge.target, env, first, second)
        for node in noisy:
            if node in first.noises and node in second.noises:
                yield _Change(None, node, env, first, second)
        for edge in covariances:
            for one, other in ((edge.source, edge.target), (edge.target, edge.source)):
                if one in first.noises and other in second.noises and edge.is_in(env):
                    yield _Change(one, other, env, first, second, bidirected=True)
                    break


def first_dependencies(
    model: Model, query: Query, most: int | None = None
) -> tuple[tuple[Dependency, ...], int]:
    """The first `most` dependencies, edges before noises and then by name, and the number of all."""
    found: dict[tuple[bool, bool, str, str], dict[int, _Change]] = {}
    for change in _changes_felt(model, query):
        ends = [change.source or "", change.target]
        source, target = sorted(ends) if change.bidirected else ends
        key = (change.source is None, change.bidirected, source, target)
        found.setdefault(key, {}).setdefault(change.env, change)
    listed = (found[key] for key in sorted(found)[:most])
    return tuple(changes[min(changes)].dependency(tuple(changes)) for changes in listed), len(found)
