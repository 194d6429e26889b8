"""The nodes, edges and parameters that a model is made of."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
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
_NAME = re.compile("[A-Za-z][A-Za-z0-9]*")
_MISSING_NUMBERS = ("nan", "na", "inf", "infinity", "none", "null", "true", "false")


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

    `env` is 0 where the environments share the parameter. `role` is "covariance" for that of two noises, and
    "named" for a symbol that the model names itself, which `target` then holds.
    """

    source: str | None
    target: str
    env: int
    role: str = ""


Parameter = Fraction | Unknown
# What a model states about a parameter: its number, the name of its symbol, or nothing.
Value = Fraction | str | None
Numbers = tuple[Fraction, Fraction]

ZEROS, ONES = (Fraction(0), Fraction(0)), (Fraction(1), Fraction(1))


def _stated(value: Fraction | str) -> Parameter:
    return Unknown(None, value, 0, "named") if isinstance(value, str) else value


@dataclass(frozen=True, slots=True)
class Edge:
    """An edge of G1 ∪ G2, with each environment's coefficient in `betas`.

    A `bidirected` one is a covariance of two noises. Its ends are sorted, and `betas` holds the covariances.
    """

    source: str
    target: str
    kind: Kind = Kind.SAME
    betas: tuple[Value, Value] = (None, None)
    line: int | None = field(default=None, compare=False, repr=False)
    bidirected: bool = False

    @property
    def differs(self) -> bool:
        """Whether the edge belongs to the difference graph."""
        return self.kind is not Kind.SAME

    def is_in(self, env: int) -> bool:
        return self.kind is not (Kind.ONLY_2 if env == 1 else Kind.ONLY_1)

    def coefficient(self, env: int) -> Parameter:
        if not self.is_in(env):
            return Fraction(0)
        if (beta := self.betas[env - 1]) is not None:
            return _stated(beta)
        return Unknown(self.source, self.target, env if self.differs else 0, "covariance" * self.bidirected)


@dataclass(frozen=True, slots=True)
class Node:
    """A variable, with each environment's noise variance and intercept.

    It is recorded as `gain * (value + error)`, where the error has the variance `sensor`.
    """

    name: str
    latent: bool = False
    noise_changed: bool = False
    variances: tuple[Value, Value] = (None, None)
    law: str = "gaussian"
    intercept: Numbers = ZEROS
    gain: Numbers = ONES
    sensor: Numbers = ZEROS

    def noise(self, env: int) -> Parameter:
        variance = self.variances[env - 1]
        if variance is not None:
            return _stated(variance)
        return Unknown(None, self.name, env if self.noise_changed else 0)


Parts = tuple[list[Node], list[Edge]]
# The attributes of a node that are always numbers, with their defaults.
SETTINGS = {"intercept": ZEROS, "gain": ONES, "sensor": ZEROS}


def exact(value: object) -> Fraction:
    """A number as the rational that its digits spell: 0.1 is 1/10. Text is parsed, never evaluated."""
    if isinstance(value, Fraction):
        return value
    text = str(value).strip()
    if len(text) > MAX_NUMBER_LENGTH:
        raise LimitError(f"A number is longer than the limit of {MAX_NUMBER_LENGTH:,} characters.")
    if not _NUMBER.fullmatch(text):
        raise ModelError(f"{text!r} is not a number. Write it like 2, -0.5, 1e-3 or 1/3.")
    return Fraction(text) if "/" in text else Fraction(Decimal(text))  # Decimal reads three times faster


def number_or_name(value: object) -> Fraction | str:
    """A word of letters and digits names a symbol. Anything else must be a number."""
    if isinstance(value, str) and _NAME.fullmatch(value) and value.lower() not in _MISSING_NUMBERS:
        return value
    return exact(value)


def edge_between(
    source: str, target: str, first: Value, second: Value, *, changed: bool = False
) -> Edge | None:
    """The edge with these two coefficients, where 0 is absence and None a symbol; None if both are 0."""
    if first == 0 and second == 0:
        return None
    if second == 0:
        return Edge(source, target, Kind.ONLY_1, (first, None))
    if first == 0:
        return Edge(source, target, Kind.ONLY_2, (None, second))
    return Edge(source, target, Kind.CHANGED if changed or first != second else Kind.SAME, (first, second))


def node_with(name: str, first: Value, second: Value, *, changed: bool = False) -> Node:
    """The node with these two noise variances, where None is a symbol."""
    for variance in (first, second):
        if isinstance(variance, Fraction) and variance <= 0:
            raise ModelError(f"The noise variance of {name} must be positive, not {variance}.")
    return Node(name, noise_changed=changed or first != second, variances=(first, second))


def check_size(nodes: int, edges: float) -> None:
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise LimitError(f"The model is past the limit of {MAX_NODES:,} nodes or {MAX_EDGES:,} edges.")
