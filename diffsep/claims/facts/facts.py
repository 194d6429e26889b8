"""The answers to a `Case`'s questions, for some structures at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from diffsep.errors import OptionError

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.facts.identification import SmallestOrders
    from diffsep.claims.facts.outputs import Output
    from diffsep.claims.facts.space import Space
    from diffsep.claims.statements.case import Algorithm, Case
    from diffsep.claims.statements.claim import Claim
    from diffsep.model.model import Model
    from diffsep.separation.reading import Reading

# A method's name, followed by its arguments.
Asked = tuple[Any, ...]


class Facts(ABC):
    """Each method gives the structures in which its statement is true.

    Variables are positions in `variables`, a set has a bit for each position, and `graph` is 1, 2, or 0 for
    their union. `Case` documents the statements. `space` is the scope that the structures belong to.
    """

    def __init__(self, variables: tuple[str, ...], count: int, reading: Reading, space: Space) -> None:
        self.variables, self.count, self.reading, self.space = variables, count, reading, space
        self.everyone: Bits = (1 << count) - 1
        self.answers: dict[Asked, Bits] = {}
        self.read_model = False
        self.outputs: dict[Algorithm, Output] = {}

    def answer(self, question: Asked) -> Bits:
        if question not in self.answers:
            self.answers[question] = self._work_out(question)
        return self.answers[question]

    def satisfies(self, claim: Claim) -> Bits:
        return self.everyone ^ claim.judge(self)[1]

    def keeps(self, algorithm: Algorithm, x: int, y: int) -> Bits:
        return self.output(algorithm).joined[min(x, y), max(x, y)]

    def draws(self, algorithm: Algorithm, source: int, target: int) -> Bits:
        return self.output(algorithm).arrows[source, target]

    def output(self, algorithm: Algorithm) -> Output:
        if algorithm not in self.outputs:
            self.outputs[algorithm] = self._run(algorithm)
        return self.outputs[algorithm]

    def compelled(self, source: int, target: int) -> Bits:
        return self.cpdag.arrows[source, target]

    def identified_by_definition(self, source: int, target: int) -> Bits:
        return self._orders.arrow(source, target)

    def pair_identified(self, x: int, y: int) -> Bits:
        return self._orders.pair(x, y)

    def equivalents_connected(self) -> Bits:
        return self._orders.connected

    def exception(
        self, arrows: frozenset[tuple[int, int]], predicate: Callable[[Case], object]
    ) -> Callable[[], Model] | None:
        """A structure of the space whose D has just these arrows and which fails the predicate, or None."""
        from diffsep.claims.facts.sharing import first_exception

        return first_exception(self, arrows, predicate)

    @cached_property
    def cpdag(self) -> Output:
        from diffsep.claims.facts.outputs import cpdag

        return cpdag(self.differs, len(self.variables), self.count)

    @cached_property
    def _orders(self) -> SmallestOrders:
        from diffsep.claims.facts.identification import SmallestOrders

        self._check_identifiable()
        return SmallestOrders(self._unrecorded())

    def _check_identifiable(self) -> None:
        if self.space.hidden or self.space.two_orders:
            raise OptionError("Identification is defined for one causal order and no hidden nodes.")

    def _work_out(self, question: Asked) -> Bits:
        return int(getattr(self, question[0])(*question[1:]))

    def _unrecorded(self) -> Facts:
        """The same facts, for questions that a witness should not list."""
        return self

    @abstractmethod
    def _run(self, algorithm: Algorithm) -> Output: ...
    @abstractmethod
    def model(self, structure: int) -> Model: ...
    @abstractmethod
    def edge(self, source: int, target: int, graph: int) -> Bits: ...
    @abstractmethod
    def differs(self, source: int, target: int) -> Bits: ...
    @abstractmethod
    def identified(self, source: int, target: int) -> Bits: ...
    @abstractmethod
    def target(self, node: int) -> Bits: ...
    @abstractmethod
    def noise(self, node: int) -> Bits: ...
    @abstractmethod
    def ancestor(self, ancestor: int, node: int) -> Bits: ...
    @abstractmethod
    def d_separated(self, x: int, y: int, given: int, graph: int) -> Bits: ...
    @abstractmethod
    def adjusts(self, response: int, cause: int, given: int, graph: int) -> Bits: ...
    @abstractmethod
    def diff_separated(self, x: int, y: int, given: int) -> Bits: ...
    @abstractmethod
    def invariant(self, response: int, regressor: int, given: int) -> Bits: ...
    @abstractmethod
    def equal(self, measure: str, x: int, y: int, given: int) -> Bits: ...
