"""Facts about one model, from the public functions. Only the CPDAG comes from the bit sets' code."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import diffsep as ds
from diffsep.algebra.oracle import ExactOracle
from diffsep.claims.facts.facts import Facts
from diffsep.claims.facts.graphs import members
from diffsep.claims.facts.outputs import Output, cpdag
from diffsep.claims.statements.case import ALGORITHMS, Names
from diffsep.discovery.result import DifferenceGraph
from diffsep.errors import LimitError
from diffsep.graphs.reachability import Reach
from diffsep.model.model import Model
from diffsep.separation.reading import Reading, ReadingLike

MAX_VARIABLES = 14


class ModelFacts(Facts):
    """A batch of one. Equality comes from the exact oracle, or with `symbolic` from rational functions."""

    def __init__(self, model: Model, reading: ReadingLike, *, symbolic: bool = False) -> None:
        if len(model.variables) > MAX_VARIABLES:
            raise LimitError(f"A claim is tried under every set, so the limit is {MAX_VARIABLES} variables.")
        super().__init__(tuple(sorted(model.variables)), 1, Reading.parse(reading))
        self._model, self._symbolic = model, symbolic
        self._outputs: dict[str, DifferenceGraph] = {}

    def names(self, given: int) -> Names:
        return tuple(self.variables[node] for node in members(given))

    def model(self, structure: int = 0) -> Model:
        return self._model

    def edge(self, source: int, target: int, graph: int) -> bool:
        edges = self._model.outgoing[self.variables[source]]
        return any(
            edge.target == self.variables[target] and (not graph or edge.is_in(graph)) for edge in edges
        )

    def differs(self, source: int, target: int) -> bool:
        return (self.variables[source], self.variables[target]) in self._model.difference

    def compelled(self, source: int, target: int) -> bool:
        return bool(self.cpdag.arrows[source, target])

    def target(self, node: int) -> bool:
        return self.variables[node] in self._model.targets

    def noise(self, node: int) -> bool:
        return self._model.nodes[self.variables[node]].noise_changed

    def ancestor(self, ancestor: int, node: int) -> bool:
        return self.variables[ancestor] in self._model.ancestors([self.variables[node]])

    def d_separated(self, x: int, y: int, given: int, graph: int) -> bool:
        return (
            self.variables[y]
            not in Reach(self._model.graph(graph), [self.variables[x]], self.names(given)).variables
        )

    def diff_separated(self, x: int, y: int, given: int) -> bool:
        pair = self.variables[x], self.variables[y]
        return ds.is_diff_separated(self._model, *pair, self.names(given), reading=self.reading)

    def invariant(self, response: int, regressor: int, given: int) -> bool:
        names = self.variables
        return ds.is_invariant(self._model, names[response], on=names[regressor], given=self.names(given))

    def equal(self, measure: str, x: int, y: int, given: int) -> bool:
        if self._symbolic:
            first, second = self._expressions(measure, x, y, given)
            return bool(first == second or (first - second).cancel() == 0)
        if measure == "covariance":
            first, second = (matrix[x, y] for matrix in self._oracle.partial_covariances(members(given)))
        else:
            compare = (
                self._oracle.coefficients if measure == "coefficient" else self._oracle.squared_correlations
            )
            first, second = compare(x, y, members(given))
        return bool(first == second)

    def keeps(self, algorithm: str, x: int, y: int) -> bool:
        pair = {self.variables[x], self.variables[y]}
        return any({edge.source, edge.target} == pair for edge in self.output(algorithm).evidence)

    def draws(self, algorithm: str, source: int, target: int) -> bool:
        return (self.variables[source], self.variables[target]) in self.output(algorithm).directed

    def satisfies(self, claim: "ds.Claim") -> bool:
        # On facts of its own, so that `answers` lists only what was asked directly.
        return not claim.judge(ModelFacts(self._model, self.reading, symbolic=self._symbolic))[1]

    def values(self, measure: str, x: int, y: int, given: int) -> list[Fraction]:
        """A measure in each environment of a numeric model; for information, the squared correlation."""
        return [Fraction(int(value.p), int(value.q)) for value in self._expressions(measure, x, y, given)]

    def output(self, algorithm: str) -> DifferenceGraph:
        if algorithm not in self._outputs:
            measure, rule = ALGORITHMS[algorithm]
            run = ds.ldiffpc if measure == "coefficient" else ds.idi
            self._outputs[algorithm] = run(self._model, colliders=rule)
        return self._outputs[algorithm]

    @cached_property
    def cpdag(self) -> Output:
        return cpdag(self.differs, len(self.variables), 1)

    @cached_property
    def _oracle(self) -> ExactOracle:
        return ExactOracle(self._model, self.variables)

    def _expressions(self, measure: str, x: int, y: int, given: int) -> list[Any]:
        model, first, second, names = self._model, self.variables[x], self.variables[y], self.names(given)
        if measure == "coefficient":
            return [ds.coefficient(model, first, on=second, given=names, env=env) for env in (1, 2)]
        quantity = ds.covariance if measure == "covariance" else ds.squared_partial_correlation
        return [quantity(model, first, second, names, env=env) for env in (1, 2)]
