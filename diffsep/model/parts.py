"""The nodes, edges and parameters that a model is made of."""

import re
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from diffsep.errors import LimitError, ModelError

MAX_NODES = 200_000
MAX_EDGES = 1_000_000
MAX_NUMBER_LENGTH = 1_000
NOISE_LAWS = ("gaussian", "laplace", "uniform", "exponential", "t3", "t5")

# Three digits of exponent at most: 1e999999999 would take for ever to expand.
_NUMBER = re.compile(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)", re.ASCII)


class Kind(Enum):
    """How an edge of G1 ∪ G2 differs between the environments."""

    SAME = "same"
    CHANGED = "changed"
    ONLY_1 = "only=1"
    ONLY_2 = "only=2"


# The kind of edge that G1 ∪ G2, G1 and G2 lack. Wherever a graph has a number, 0 is their union.
ABSENT = (None, Kind.ONLY_2, Kind.ONLY_1)


class Unknown(NamedTuple):
    """A parameter with no number: an edge's coefficient, or with no `source` a node's noise variance.

    `env` is 0 where the environments share the parameter.
    """

    source: str | None
    target: str
    env: int


Parameter = Fraction | Unknown


@dataclass(frozen=True, slots=True)
class Edge:
    """An edge of G1 ∪ G2. `betas` holds each environment's coefficient, None where it has no number."""

    source: str
    target: str
    kind: Kind = Kind.SAME
    betas: tuple[Fraction | None, Fraction | None] = (None, None)
    line: int | None = field(default=None, compare=False, repr=False)

    @property
    def differs(self) -> bool:
        """Whether the edge belongs to the difference graph."""
        return self.kind is not Kind.SAME

    def is_in(self, env: int) -> bool:
        return self.kind is not (Kind.ONLY_2 if env == 1 else Kind.ONLY_1)

    def coefficient(self, env: int) -> Parameter:
        if not self.is_in(env):
            return Fraction(0)
        beta = self.betas[env - 1]
        return Unknown(self.source, self.target, env if self.differs else 0) if beta is None else beta


@dataclass(frozen=True, slots=True)
class Node:
    """A variable. `variances` holds each environment's noise variance, None where it has no number."""

    name: str
    latent: bool = False
    noise_changed: bool = False
    variances: tuple[Fraction | None, Fraction | None] = (None, None)
    law: str = "gaussian"

    def noise(self, env: int) -> Parameter:
        variance = self.variances[env - 1]
        return Unknown(None, self.name, env if self.noise_changed else 0) if variance is None else variance


Parts = tuple[list[Node], list[Edge]]


def exact(value: object) -> Fraction:
    """A number as the rational that its digits spell: 0.1 is 1/10. Text is parsed, never evaluated."""
    if isinstance(value, Fraction):
        return value
    text = str(value).strip()
    if len(text) > MAX_NUMBER_LENGTH:
        raise LimitError(f"A number is longer than the limit of {MAX_NUMBER_LENGTH:,} characters.")
    if not _NUMBER.fullmatch(text):
        raise ModelError(f"{text!r} is not a number. Write it like 2, -0.5, 1e-3 or 1/3.")
    return Fraction(text)


def edge_between(
    source: str, target: str, first: Fraction | None, second: Fraction | None, *, changed: bool = False
) -> Edge | None:
    """The edge with these two coefficients, where 0 is absence and None a symbol; None if both are 0."""
    if first == 0 and second == 0:
        return None
    if second == 0:
        return Edge(source, target, Kind.ONLY_1, (first, None))
    if first == 0:
        return Edge(source, target, Kind.ONLY_2, (None, second))
    return Edge(source, target, Kind.CHANGED if changed or first != second else Kind.SAME, (first, second))


def node_with(name: str, first: Fraction | None, second: Fraction | None, *, changed: bool = False) -> Node:
    """The node with these two noise variances, where None is a symbol."""
    for variance in (first, second):
        if variance is not None and variance <= 0:
            raise ModelError(f"The noise variance of {name} must be positive, not {variance}.")
    return Node(name, noise_changed=changed or first != second, variances=(first, second))


def check_size(nodes: int, edges: float) -> None:
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise LimitError(f"The model is past the limit of {MAX_NODES:,} nodes or {MAX_EDGES:,} edges.")
