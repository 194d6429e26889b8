"""Facts about one model, from the public functions. Only the CPDAG comes from the bit sets' code."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import diffsep as ds
from diffsep.algebra.oracle import ExactOracle
from diffsep.claims.facts.facts import Asked, Facts
from diffsep.claims.facts.graphs import members
from diffsep.claims.facts.outputs import Output
from diffsep.claims.facts.space import Space
from diffsep.claims.statements.case import ALGORITHMS, Algorithm, Case, Names
from diffsep.claims.statements.oracle import output_of, run_algorithm
from diffsep.discovery.result import DifferenceGraph
from diffsep.errors import LimitError
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.model.model import Model
from diffsep.model.questions import recording
from diffsep.separation.reading import Reading, ReadingLike

MAX_VARIABLES = 14


class ModelFacts(Facts):
    """A batch of one. Equality comes from the exact oracle, or with `symbolic` from rational functions."""

    def __init__(
        self, model: Model, reading: ReadingLike, *, symbolic: bool = False, space: Space | None = None
    ) -> None:
        if len(model.variables) > MAX_VARIABLES:
            raise LimitError(f"A claim is tried under every set, so the limit is {MAX_VARIABLES} variables.")
        super().__init__(
            tuple(sorted(model.variables)), 1, Reading.parse(reading), space or space_around(model)
        )
        self._model, self._symbolic = model, symbolic
        self.exceptions: list[Model] = []
        self.asked_by: dict[Algorithm, list[Asked]] = {}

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

    def identified(self, source: int, target: int) -> bool:
        self._check_identifiable()
        return (self.variables[source], self.variables[target]) in self.identification.directed

    def adjusts(self, response: int, cause: int, given: int, graph: int) -> bool:
        names = self.variables
        return ds.is_adjustment_set(
            self._model, names[response], of=names[cause], given=self.names(given), env=graph
        )

    def target(self, node: int) -> bool:
        return self.variables[node] in self._model.graphical.targets

    def noise(self, node: int) -> bool:
        return self._model.nodes[self.variables[node]].noise_changed

    def ancestor(self, ancestor: int, node: int) -> bool:
        return self.variables[ancestor] in self._model.ancestors([self.variables[node]])

    def d_separated(self, x: int, y: int, given: int, graph: int) -> bool:
        pair = self.variables[x], self.variables[y]
        return ds.is_d_separated(self._model, *pair, self.names(given), env=graph or None)

    def diff_separated(self, x: int, y: int, given: int) -> bool:
        pair = self.variables[x], self.variables[y]
        return ds.is_diff_separated(self._model, *pair, self.names(given), reading=self.reading)

    def invariant(self, response: int, regressor: int, given: int) -> bool:
        names = self.variables
        return ds.is_invariant(self._model, names[response], on=names[regressor], given=self.names(given))

    def equal(self, measure: str, x: int, y: int, given: int) -> bool:
        if self._symbolic or measure in ("effect", "precision"):
            first, second = self._expressions(measure, x, y, given)
            return _is_identity(first, second)
        if measure == "covariance":
            first, second = (matrix[x, y] for matrix in self._oracle.partial_covariances(members(given)))
        else:
            compare = (
                self._oracle.coefficients if measure == "coefficient" else self._oracle.squared_correlations
            )
            first, second = compare(x, y, members(given))
        return bool(first == second)

    def satisfies(self, claim: "ds.Claim") -> bool:
        return not claim.judge(self._unrecorded())[1]

    def exception(
        self, arrows: frozenset[tuple[int, int]], predicate: Callable[[Case], object]
    ) -> Callable[[], Model] | None:
        if found := super().exception(arrows, predicate):
            self.exceptions.append(found())
        return found

    def _work_out(self, question: Asked) -> int:
        with recording(None):  # only what a predicate itself calls belongs in a witness
            return super()._work_out(question)

    def _unrecorded(self) -> "ModelFacts":
        return ModelFacts(self._model, self.reading, symbolic=self._symbolic, space=self.space)

    def values(self, measure: str, x: int, y: int, given: int) -> list[Fraction]:
        """A measure in each environment of a numeric model; for information, the squared correlation."""
        return [Fraction(int(value.p), int(value.q)) for value in self._expressions(measure, x, y, given)]

    def _run(self, algorithm: Algorithm) -> Output:
        if callable(algorithm):
            facts = self._unrecorded()
            output = run_algorithm(algorithm, facts)
            self.asked_by[algorithm] = list(facts.answers)
            return output
        measure, rule = ALGORITHMS[algorithm]
        run = ds.ldiffpc if measure == "coefficient" else ds.idi
        return output_of(run(self._model, colliders=rule), self.variables)

    @cached_property
    def identification(self) -> DifferenceGraph:
        return ds.identify(self._model)

    @cached_property
    def _oracle(self) -> ExactOracle:
        return ExactOracle(self._model, self.variables)

    def _expressions(self, measure: str, x: int, y: int, given: int) -> list[Any]:
        model, first, second, names = self._model, self.variables[x], self.variables[y], self.names(given)
        if measure == "coefficient":
            return [ds.coefficient(model, first, on=second, given=names, env=env) for env in (1, 2)]
        if measure == "effect":
            return [ds.total_effect(model, first, of=second, env=env) for env in (1, 2)]
        if measure == "precision":
            return [ds.precision(model, first, second, env=env) for env in (1, 2)]
        quantity = ds.covariance if measure == "covariance" else ds.squared_partial_correlation
        return [quantity(model, first, second, names, env=env) for env in (1, 2)]


def space_around(model: Model) -> Space:
    """The least usual scope that has structures like this model's."""
    return Space(
        len(model.variables),
        KINDS_OF_CHANGE,
        changed_noise=any(node.noise_changed for node in model.nodes.values()),
        hidden=model.hidden_count,
        two_orders=not model.shares_order,
    )


def _is_identity(first: Any, second: Any) -> bool:
    """Two rational functions that differ at one point differ. That spares most of sympy's slow cancelling."""
    if first == second:
        return True
    import sympy

    symbols = sorted(first.free_symbols | second.free_symbols, key=str)
    point = {symbol: sympy.Integer(index + 2) for index, symbol in enumerate(symbols)}
    gap = first.xreplace(point) - second.xreplace(point)
    return not (gap.is_Rational and gap != 0) and bool((first - second).cancel() == 0)
