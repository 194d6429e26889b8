"""Facts about a batch of structures, from the bit-set engines."""

import copy
import functools
from typing import Self

import numpy as np

from diffsep.arrays import Flags
from diffsep.claims.facts import kernels
from diffsep.claims.facts.algebra import equal_bits
from diffsep.claims.facts.bits import Bits, from_flags
from diffsep.claims.facts.facts import Asked, Facts
from diffsep.claims.facts.graphs import Adjacency, Graph, GraphFacts, members
from diffsep.claims.facts.identification import reversible_into
from diffsep.claims.facts.outputs import Output, searched
from diffsep.claims.facts.space import Digits, Naming, Space, is_change
from diffsep.claims.statements.case import ALGORITHMS, Algorithm, Names
from diffsep.claims.statements.oracle import run_algorithm
from diffsep.model.model import Model
from diffsep.separation.reading import Reading

_MEASURES = {
    "coefficient": kernels.COEFFICIENT,
    "information": kernels.SQUARED_CORRELATION,
    "covariance": kernels.RESIDUAL_COVARIANCE,
    "precision": kernels.PRECISION,
    "effect": kernels.TOTAL_EFFECT,
}
# What each argument of a question is: a variable, a set, or something that no naming changes.
_ARGUMENTS = {
    **dict.fromkeys(("target", "noise"), "v"),
    **dict.fromkeys(("differs", "compelled", "ancestor"), "vv"),
    **dict.fromkeys(("identified", "identified_by_definition", "pair_identified"), "vv"),
    **dict.fromkeys(("diff_separated", "invariant"), "vvs"),
    **dict.fromkeys(("d_separated", "adjusts"), "vvs-"),
    **dict.fromkeys(("keeps", "draws"), "-vv"),
    "edge": "vv-",
    "equal": "-vvs",
    "equivalents_connected": "",
}


class BatchFacts(Facts):
    """Nothing is computed until a claim asks for it. The names follow the causal order, but see `named`."""

    def __init__(self, space: Space, digits: Digits, reading: Reading) -> None:
        super().__init__(space.names, digits.shape[1], reading, space)
        self._digits, self._hidden = digits, space.hidden
        self._graphs = GraphFacts(self._table(1), self._table(2), self._table(0), self.everyone, reading)
        self._equalities: dict[str, dict[tuple[int, int, int], Bits]] = {}
        self._reversible: dict[int, list[Bits]] = {}
        self._models: dict[int, Model] = {}
        self._original: BatchFacts | None = None
        self._naming: Naming = tuple(range(space.nodes))

    def named(self, naming: Naming, among: Bits | None = None, variables: Names | None = None) -> Self:
        """The same structures, or those `among` them, under another naming. They share what is computed."""
        view = copy.copy(self)
        view._original, view._naming, view.variables = self, naming, variables or self.variables
        view.answers, view.outputs, view._models = {}, {}, {}
        view.everyone = self.everyone if among is None else among
        return view

    def model(self, structure: int) -> Model:
        if structure not in self._models:
            names = [name for _, name in sorted(zip(self._naming, self.variables, strict=True))]
            self._models[structure] = self.space.model(self._digits[:, structure].tolist(), names)
        return self._models[structure]

    def edge(self, source: int, target: int, graph: int) -> Bits:
        return self._graph(graph).edges[source + self._hidden][target + self._hidden]

    def differs(self, source: int, target: int) -> Bits:
        return self._graphs.differs[source + self._hidden][target + self._hidden]

    def identified(self, source: int, target: int) -> Bits:
        self._check_identifiable()
        if not (differs := self.differs(source, target)):
            return 0
        if target not in self._reversible:
            self._reversible[target] = reversible_into(self._graphs, target)
        return differs & ~self._reversible[target][source]

    def target(self, node: int) -> Bits:
        return self._graphs.targets[node + self._hidden]

    def noise(self, node: int) -> Bits:
        return self.differs(node, node)

    def ancestor(self, ancestor: int, node: int) -> Bits:
        return self._graphs.union.reaches[ancestor + self._hidden][node + self._hidden]

    def d_separated(self, x: int, y: int, given: int, graph: int) -> Bits:
        x, y, given = self._shifted(x, y, given)
        return self.everyone ^ self._graph(graph).connected(x, given)[0][y]

    def adjusts(self, response: int, cause: int, given: int, graph: int) -> Bits:
        return self._graph(graph).adjusts(*self._shifted(cause, response, given))

    def diff_separated(self, x: int, y: int, given: int) -> Bits:
        return self._graphs.diff_separated(*self._shifted(x, y, given))

    def invariant(self, response: int, regressor: int, given: int) -> Bits:
        return self._graphs.invariant(*self._shifted(response, regressor, given))

    def equal(self, measure: str, x: int, y: int, given: int) -> Bits:
        if measure not in self._equalities:
            self._equalities[measure] = equal_bits(self.space, self._digits, _MEASURES[measure])
        return self._equalities[measure][x, y, given]

    def _work_out(self, question: Asked) -> Bits:
        if self._original is None or self._depends_on_names(question):
            return super()._work_out(question)
        naming = self._naming
        arguments = (
            naming[value]
            if role == "v"
            else sum(1 << naming[z] for z in members(value))
            if role == "s"
            else value
            for role, value in zip(_ARGUMENTS[question[0]], question[1:], strict=True)
        )
        return self._original.answer((question[0], *arguments))

    @staticmethod
    def _depends_on_names(question: Asked) -> bool:
        if question[0] in ("keeps", "draws"):
            kind, algorithm = question[:2]
            return algorithm not in ALGORITHMS or (kind == "draws" and ALGORITHMS[algorithm][1] == "first")
        return question[0] not in _ARGUMENTS

    def _run(self, algorithm: Algorithm) -> Output:
        if callable(algorithm):
            return run_algorithm(algorithm, self)
        measure, rule = ALGORITHMS[algorithm]

        def separates(x: int, y: int, given: int) -> Bits:
            return self.answer(("equal", measure, x, y, given)) | self.answer(("equal", measure, y, x, given))

        return searched(separates, rule, self.space.nodes, self.count)

    def _shifted(self, x: int, y: int, given: int) -> tuple[int, int, int]:
        """From positions among the observed nodes to positions among all."""
        return x + self._hidden, y + self._hidden, given << self._hidden

    def _graph(self, graph: int) -> Graph:
        return self._graphs.environments[graph - 1] if graph else self._graphs.union

    def _table(self, env: int) -> Adjacency:
        table = [[0] * self.space.width for _ in range(self.space.width)]
        for slot, source, target, flags in _entries(self.space, env):
            table[source][target] = from_flags(flags.take(self._digits[slot]))
        return table


@functools.lru_cache(64)
def _entries(space: Space, env: int) -> list[tuple[int, int, int, Flags]]:
    """Which options of a slot give an edge to G1 or G2. With 0, to D, or on the diagonal a changed noise."""
    entries = []
    for slot, ((u, v), options) in enumerate(zip(space.ends, space.slots, strict=True)):
        for arrow in {(u, v), (v, u)}:
            flags = [not env and is_change(o) if u == v else arrow in space.arrows(o, env) for o in options]
            entries += [(slot, *arrow, np.array(flags))] * any(flags)
    return entries
