"""The stored form of a difference graph. What a release wrote must open, whole, in every later one.

The keys of the JSON are fixed here, and nowhere else. If a field of the result is renamed, rename it here
too, and keep its key with `msgspec.field(name=...)`. A new field needs a default, which older files get.
"""

from typing import Any

from msgspec import Struct, field

FORMAT = 1
Names = tuple[str, ...]


class Edge(Struct):
    source: str
    target: str
    directed: bool
    first: float | None = None
    second: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    given: Names = ()
    equalised_by: Names | None = None


class Unsettled(Struct):
    source: str
    target: str
    rival: str
    message: str
    margin: float
    evidence: Edge


class Nuisance(Struct):
    kind: str
    variables: Names
    changed: str | None
    size: float
    explains: tuple[tuple[str, str], ...]
    message: str


class Environment(Struct):
    label: str
    n: int | None = None
    path: str | None = None


class Separation(Struct):
    x: str
    y: str
    given: Names
    p_value: float | None = None


class Conflict(Struct):
    kind: str
    x: str
    y: str
    message: str


class Mechanism(Struct):
    variable: str
    changes: Names
    score: float
    adjusted_p_value: float | None = None
    noise_ratio: float | None = None
    intercept_shift: float | None = None
    scale_factor: float | None = None
    message: str = ""


class Frequency(Struct):
    x: str
    y: str
    edge: float
    forward: float
    backward: float


class Notice(Struct):
    kind: str
    message: str
    variables: Names = ()
    rows: Names = ()


class Document(Struct):
    format: int
    variables: Names
    evidence: tuple[Edge, ...] = field(name="edges")
    settings: dict[str, Any]
    environments: tuple[Environment, Environment]
    measure: str = "coefficient"
    separations: tuple[Separation, ...] = ()
    ambiguous: tuple[tuple[str, str, str], ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    curved: tuple[Edge, ...] = ()
    mechanisms: tuple[Mechanism, ...] = ()
    frequencies: tuple[Frequency, ...] = ()
    notices: tuple[Notice, ...] = ()
    scales: tuple[float, ...] = ()
    unsettled: tuple[Unsettled, ...] = ()
    nuisances: tuple[Nuisance, ...] = ()
    transforms: dict[str, str] = field(default_factory=dict)
