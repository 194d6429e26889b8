"""The answers to a `Case`'s questions, for some structures at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.statements.claim import Claim
    from diffsep.model.model import Model
    from diffsep.separation.reading import Reading

# A method's name, followed by its arguments.
Asked = tuple[Any, ...]


class Facts(ABC):
    """Each method gives the structures in which its statement is true.

    Variables are positions in `variables`, a set has a bit for each position, and `graph` is 1, 2, or 0 for
    their union. `Case` documents the statements.
    """

    def __init__(self, variables: tuple[str, ...], count: int, reading: Reading) -> None:
        self.variables, self.count, self.reading = variables, count, reading
        self.everyone: Bits = (1 << count) - 1
        self.answers: dict[Asked, Bits] = {}

    def answer(self, question: Asked) -> Bits:
        if question not in self.answers:
            self.answers[question] = int(getattr(self, question[0])(*question[1:]))
        return self.answers[question]

    def satisfies(self, claim: Claim) -> Bits:
        return self.everyone ^ claim.judge(self)[1]

    @abstractmethod
    def model(self, structure: int) -> Model: ...
    @abstractmethod
    def edge(self, source: int, target: int, graph: int) -> Bits: ...
    @abstractmethod
    def differs(self, source: int, target: int) -> Bits: ...
    @abstractmethod
    def compelled(self, source: int, target: int) -> Bits: ...
    @abstractmethod
    def target(self, node: int) -> Bits: ...
    @abstractmethod
    def noise(self, node: int) -> Bits: ...
    @abstractmethod
    def ancestor(self, ancestor: int, node: int) -> Bits: ...
    @abstractmethod
    def d_separated(self, x: int, y: int, given: int, graph: int) -> Bits: ...
    @abstractmethod
    def diff_separated(self, x: int, y: int, given: int) -> Bits: ...
    @abstractmethod
    def invariant(self, response: int, regressor: int, given: int) -> Bits: ...
    @abstractmethod
    def equal(self, measure: str, x: int, y: int, given: int) -> Bits: ...
    @abstractmethod
    def keeps(self, algorithm: str, x: int, y: int) -> Bits: ...
    @abstractmethod
    def draws(self, algorithm: str, source: int, target: int) -> Bits: ...
