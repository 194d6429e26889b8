"""Facts about a batch of structures, from the bit-set engines."""

from collections.abc import Callable

import numpy as np

from diffsep.claims.facts import kernels
from diffsep.claims.facts.algebra import equal_bits
from diffsep.claims.facts.bits import Bits, from_flags
from diffsep.claims.facts.facts import Facts
from diffsep.claims.facts.graphs import Adjacency, Graph, GraphFacts
from diffsep.claims.facts.outputs import Output, cpdag, searched
from diffsep.claims.facts.space import Digits, Option, Space, is_change
from diffsep.claims.statements.case import ALGORITHMS
from diffsep.model.model import Model
from diffsep.model.parts import Edge
from diffsep.separation.reading import Reading

_MEASURES = {
    "coefficient": kernels.COEFFICIENT,
    "information": kernels.SQUARED_CORRELATION,
    "covariance": kernels.RESIDUAL_COVARIANCE,
}


class BatchFacts(Facts):
    """Nothing is computed until a claim asks for it."""

    def __init__(self, space: Space, digits: Digits, reading: Reading) -> None:
        super().__init__(space.names, digits.shape[1], reading)
        self._space, self._digits = space, digits
        first = self._table(lambda option: isinstance(option, Edge) and option.is_in(1))
        second = self._table(lambda option: isinstance(option, Edge) and option.is_in(2))
        self._graphs = GraphFacts(first, second, self._table(is_change), self.everyone, reading)
        self.models: dict[int, Model] = {}
        self._equalities: dict[str, dict[tuple[int, int, int], Bits]] = {}
        self._outputs: dict[str, Output] = {}

    def model(self, structure: int) -> Model:
        if structure not in self.models:
            self.models[structure] = self._space.model(self._digits[:, structure].tolist())
        return self.models[structure]

    def edge(self, source: int, target: int, graph: int) -> Bits:
        return self._graph(graph).edges[source][target] if source < target else 0

    def differs(self, source: int, target: int) -> Bits:
        return self._graphs.differs[source][target] if source < target else 0

    def compelled(self, source: int, target: int) -> Bits:
        if "cpdag" not in self._outputs:
            self._outputs["cpdag"] = cpdag(self.differs, self._space.nodes, self.count)
        return self._outputs["cpdag"].arrows[source, target]

    def target(self, node: int) -> Bits:
        return self._graphs.targets[node]

    def noise(self, node: int) -> Bits:
        return self._graphs.differs[node][node]

    def ancestor(self, ancestor: int, node: int) -> Bits:
        return self._graphs.union.reaches[ancestor][node]

    def d_separated(self, x: int, y: int, given: int, graph: int) -> Bits:
        return self.everyone ^ self._graph(graph).connected(x, given)[0][y]

    def diff_separated(self, x: int, y: int, given: int) -> Bits:
        return self._graphs.diff_separated(x, y, given)

    def invariant(self, response: int, regressor: int, given: int) -> Bits:
        return self._graphs.invariant(response, regressor, given)

    def equal(self, measure: str, x: int, y: int, given: int) -> Bits:
        if measure not in self._equalities:
            self._equalities[measure] = equal_bits(self._space, self._digits, _MEASURES[measure])
        return self._equalities[measure][x, y, given]

    def keeps(self, algorithm: str, x: int, y: int) -> Bits:
        return self._output(algorithm).joined[x, y]

    def draws(self, algorithm: str, source: int, target: int) -> Bits:
        return self._output(algorithm).arrows[source, target]

    def _output(self, algorithm: str) -> Output:
        measure, rule = ALGORITHMS[algorithm]

        def separates(x: int, y: int, given: int) -> Bits:
            return self.equal(measure, x, y, given) | self.equal(measure, y, x, given)

        if algorithm not in self._outputs:
            self._outputs[algorithm] = searched(separates, rule, self._space.nodes, self.count)
        return self._outputs[algorithm]

    def _graph(self, graph: int) -> Graph:
        return self._graphs.environments[graph - 1] if graph else self._graphs.union

    def _table(self, chosen: Callable[[Option], bool]) -> Adjacency:
        table = [[0] * self._space.nodes for _ in self.variables]
        for (u, v), options, digits in zip(self._space.ends, self._space.slots, self._digits, strict=True):
            if any(flags := [chosen(option) for option in options]):
                table[u][v] = table[v][u] = from_flags(np.array(flags).take(digits))
        return table
