"""What an algorithm on trial may ask, and how the graph that it returns is read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any

from diffsep.algebra.oracle import ExactOracle
from diffsep.claims.facts.outputs import Output
from diffsep.claims.statements.case import Case, Names, run_on
from diffsep.discovery.result import DifferenceGraph
from diffsep.equality.protocol import Comparison, EqualityTest
from diffsep.errors import OptionError
from diffsep.model.network import Given
from diffsep.tables.covariance import Covariance

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.facts.facts import Facts


class Oracle(EqualityTest):
    """Perfect tests on the two distributions of one structure. It says nothing about the graphs.

    It is an `EqualityTest`, so `ldiffpc(oracle)` works. An algorithm's result must follow from the answers
    alone: it should keep no state, and seed whatever it draws.
    """

    variables: Names

    def __init__(self, case: Case) -> None:
        self._case, self.variables = case, case.variables

    def sets(self, *excluded: str) -> tuple[Names, ...]:
        """Every set of the other variables, by size and then by name."""
        return self._case.sets(*excluded)

    def coefficients_equal(self, response: str, *, on: str, given: Given = ()) -> bool:
        """Whether r(response ~ on | given) is the same in both environments."""
        return self._case.coefficients_equal(response, on=on, given=given)

    def either_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the coefficients are equal in at least one of the pair's two regressions."""
        return self._case.either_equal(x, y, given)

    def information_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the Gaussian conditional mutual information is equal."""
        return self._case.information_equal(x, y, given)

    def covariance_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the covariance of the residuals on `given` is equal."""
        return self._case.covariance_equal(x, y, given)

    def variance_equal(self, x: str, given: Given = ()) -> bool:
        """Whether the variance of the residual on `given` is equal."""
        return self._case.variance_equal(x, given)

    def precision_equal(self, x: str, y: str) -> bool:
        """Whether this entry of the inverse covariance matrix is equal. x may be y."""
        return self._case.precision_equal(x, y)

    def is_independent(self, x: str, y: str, given: Given = (), *, env: int) -> bool:
        """Whether the partial correlation is zero in one environment, for almost all numbers."""
        return self._case.is_d_separated(x, y, given, env=env)

    def covariances(self, n: int = 10**9, *, seed: int = 0) -> tuple[Covariance, Covariance]:
        """Both population matrices at the numbers of `with_numbers(seed)`, as if from `n` rows each.

        With these, the algorithm runs once for each structure.
        """
        exact = ExactOracle(self._case.model.with_numbers(seed), self.variables).partial_covariances(())
        first, second = ([[int(v.p) / int(v.q) for v in row] for row in matrix.tolist()] for matrix in exact)
        return Covariance(first, n, self.variables), Covariance(second, n, self.variables)

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        y, x, *others = (self.variables[index] for index in (response, regressor, *given))
        return Comparison(float(self.coefficients_equal(y, on=x, given=others)))


def run_algorithm(algorithm: Callable[[Oracle], object], facts: Facts) -> Output:
    """Run it once for each distinct series of answers."""
    arcs = dict.fromkeys(permutations(facts.variables, 2), 0)

    def note(graph: object, members: Bits) -> None:
        for arc in _arcs(graph, facts.variables):
            arcs[arc] |= members

    run_on(lambda case: algorithm(Oracle(case)), facts, facts.everyone, note)
    return _output(arcs, facts.variables)


def output_of(graph: DifferenceGraph, variables: Names) -> Output:
    """The output for a single model."""
    return _output(dict.fromkeys(_arcs(graph, variables), 1), variables)


def _output(named: dict[tuple[str, str], Bits], variables: Names) -> Output:
    nodes = range(len(variables))
    arcs = {(x, y): named.get((variables[x], variables[y]), 0) for x, y in permutations(nodes, 2)}
    joined = {(x, y): arcs[x, y] | arcs[y, x] for x, y in combinations(nodes, 2)}
    return Output(joined, {(x, y): bits & ~arcs[y, x] for (x, y), bits in arcs.items()})


def _arcs(graph: Any, variables: Names) -> Iterator[tuple[str, str]]:
    """One arc for an arrow, and two for an undirected edge."""
    if isinstance(graph, DifferenceGraph):
        graph = [*graph.directed, *map(set, graph.undirected)]
    elif hasattr(graph, "is_directed"):
        graph = graph.to_directed().edges()
    for edge in graph if isinstance(graph, Iterable) else [graph]:
        ends = list(edge) if isinstance(edge, tuple | list | Set) else []
        if len(ends) != 2 or ends[0] == ends[1] or not all(end in variables for end in ends):
            raise OptionError(
                f"an algorithm must return a DifferenceGraph, a networkx graph, or edges such as "
                f"{variables[:2]} for an arrow and a set of two names for a line, not {edge!r}."
            )
        yield ends[0], ends[1]
        if isinstance(edge, Set):
            yield ends[1], ends[0]
