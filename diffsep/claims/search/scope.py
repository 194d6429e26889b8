"""Which structures a trial looks at."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import permutations
from typing import Literal, TypedDict

from diffsep.claims.facts.single import space_around
from diffsep.claims.facts.space import Digits, Naming, Space
from diffsep.errors import LimitError, OptionError, counted, require_choice, require_whole
from diffsep.model.generation import KINDS_OF_CHANGE
from diffsep.model.model import Model
from diffsep.model.parts import exact
from diffsep.separation.reading import Reading, ReadingLike

MAX_NODES = 9
MAX_COEFFICIENTS = 14  # so that a pair's options fit in a byte
MAX_COEFFICIENT_HEIGHT = 10**6

_DEFAULT_NODES = {"census": 4, "random": 6, "coefficients": 4}
_DEFAULT_SAMPLES = 20_000
_NAMINGS_DRAWN = 24
_MOST_EDGES_SHOWN = 12
_DEFAULT_COEFFICIENTS = ("1", "2", "-1", "1/2")


@dataclass(frozen=True)
class Scope:
    """The options of `check` that decide its counts. As text, it is one sentence."""

    search: str
    nodes: int
    reading: Reading
    kinds: tuple[str, ...]
    changed_noise: bool
    max_changes: int | None
    coefficients: tuple[Fraction, ...]
    samples: int | None
    seed: int
    hidden: int = 0
    two_orders: bool = False
    namings: str | None = None
    model: Model | None = None  # with one, the scope is that model alone

    @cached_property
    def space(self) -> Space:
        return _shared_space(
            self.nodes,
            self.kinds,
            self.changed_noise,
            self.max_changes,
            self.coefficients,
            self.hidden,
            self.two_orders,
        )

    @property
    def is_exhaustive(self) -> bool:
        return self.samples is None or (self.search == "coefficients" and self.space.size <= self.samples)

    @property
    def structures(self) -> int:
        return self.space.size if self.model is None and self.is_exhaustive else self.ranks

    @property
    def ranks(self) -> int:
        """How far `batch` counts. With two orders, a census passes over the ranks that are no structures."""
        if self.model is not None:
            return 1
        return self.space.ranks if self.samples is None or self.is_exhaustive else self.samples

    @cached_property
    def all_namings(self) -> list[Naming]:
        """Every naming, the causal one first. A random draw takes turns among a few of them."""
        causal = tuple(range(self.nodes))
        if self.is_exhaustive or math.factorial(self.nodes) <= _NAMINGS_DRAWN:
            return list(permutations(causal))
        rng, found = random.Random(self.seed), dict.fromkeys([causal, causal[::-1]])
        while len(found) < _NAMINGS_DRAWN:
            found[tuple(rng.sample(causal, self.nodes))] = None
        return list(found)

    def batch(self, start: int, stop: int) -> Digits:
        return (
            self.space.between(start, stop)
            if self.is_exhaustive
            else self.space.drawn(start, stop, self.seed)
        )

    def __str__(self) -> str:
        if self.model is not None:
            shown = self.model.notation if len(self.model.edges) <= _MOST_EDGES_SHOWN else "given"
            return f"The model {shown}; {self.reading} reading."
        noun = "models" if self.coefficients else "structures"
        size = f"{self.structures:,}"
        which = f"All {size} {noun}" if self.is_exhaustive else f"{size} random {noun} (seed {self.seed})"
        parts = [f"{which} on {self.nodes} ordered nodes"]
        if self.hidden:
            parts[0] += f" and {counted(self.hidden, 'hidden cause')}"
        if self.two_orders:
            parts.append("environment 2 in any order")
        if self.kinds != KINDS_OF_CHANGE:
            parts.append(f"edges of D are {' or '.join(self.kinds)}" if self.kinds else "no edge differs")
        if self.max_changes is not None:
            parts.append(f"at most {counted(self.max_changes, 'change')}")
        parts.append(
            f"coefficients among {', '.join(map(str, self.coefficients))}"
            if self.coefficients
            else "generic equality"
        )
        parts.append("noise may change" if self.changed_noise else "unchanged noise")
        return "; ".join([*parts, f"{self.reading} reading."])


class ListingOptions(TypedDict, total=False):
    """The options of `check` that choose the structures, but for their number of nodes."""

    search: Literal["census", "random", "coefficients"]
    reading: ReadingLike
    kinds: str | Iterable[str] | None
    changed_noise: bool
    max_changes: int | None
    hidden: int
    two_orders: bool
    coefficients: Iterable[object] | None
    samples: int | None
    seed: int


class ScopeOptions(ListingOptions, total=False):
    nodes: int | None


def model_scope(model: Model, reading: ReadingLike) -> Scope:
    space = space_around(model)
    scope = Scope(
        "model", space.nodes, Reading.parse(reading), space.kinds, space.changed_noise, None, (), None, 0
    )
    return replace(scope, hidden=space.hidden, two_orders=space.two_orders, model=model)


def checked_scope(
    *,
    search: str = "census",
    nodes: int | None = None,
    reading: ReadingLike = None,
    kinds: str | Iterable[str] | None = None,
    changed_noise: bool = False,
    max_changes: int | None = None,
    hidden: int = 0,
    two_orders: bool = False,
    coefficients: Iterable[object] | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Scope:
    """Check the options, and fill in each search's defaults."""
    require_whole("hidden", hidden)
    require_choice("search", search, _DEFAULT_NODES)
    nodes = _DEFAULT_NODES[search] - (hidden > 0) if nodes is None else nodes
    require_whole("nodes", nodes, 2)
    if nodes + hidden > MAX_NODES:
        raise LimitError(f"A trial on {nodes + hidden} nodes is past the limit of {MAX_NODES}.")
    require_whole("seed", seed)
    if max_changes is not None:
        require_whole("max_changes", max_changes)
    if samples is not None:
        require_whole("samples", samples, 1)
        if search == "census":
            raise OptionError("A census tries every structure, so it takes no samples. Add --search random.")
    if coefficients is not None and search != "coefficients":
        raise OptionError(f"The {search} search uses no numbers. Add --search coefficients.")
    chosen = KINDS_OF_CHANGE if kinds is None else [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in chosen:
        require_choice("kind of change", kind, KINDS_OF_CHANGE)
    if two_orders and "only=2" not in chosen:
        raise OptionError(
            "An edge that points backwards is in environment 2 alone, so the kinds need only=2."
        )
    scope = Scope(
        search,
        int(nodes),
        Reading.parse(reading),
        tuple(kind for kind in KINDS_OF_CHANGE if kind in chosen),
        bool(changed_noise),
        None if max_changes is None else int(max_changes),
        _numbers(coefficients) if search == "coefficients" else (),
        None if search == "census" else int(samples or _DEFAULT_SAMPLES),
        int(seed),
        int(hidden),
        bool(two_orders),
    )
    if max(map(len, scope.space.slots)) > 256:
        raise LimitError("With two orders, the limit is 10 coefficients.")
    return scope


def _numbers(coefficients: Iterable[object] | None) -> tuple[Fraction, ...]:
    """Distinct rationals, the simplest first."""
    if isinstance(coefficients, str) or not isinstance(coefficients, Iterable | None):
        raise OptionError(f"coefficients must be a list, such as [1, 2, '1/2'], not {coefficients!r}.")
    values = set(map(exact, _DEFAULT_COEFFICIENTS if coefficients is None else coefficients))
    if not values or 0 in values:
        raise OptionError("Give at least one coefficient, and not 0: absent edges are tried anyway.")
    height = max(max(abs(value.numerator), value.denominator) for value in values)
    if len(values) > MAX_COEFFICIENTS or height > MAX_COEFFICIENT_HEIGHT:
        raise LimitError(
            f"The limit is {MAX_COEFFICIENTS} coefficients, with numerators and denominators up to "
            f"{MAX_COEFFICIENT_HEIGHT:,}."
        )
    return tuple(sorted(values, key=lambda value: (value.denominator, value < 0, abs(value))))


# Shrinking makes many scopes with the same space, whose slots are then listed once.
_shared_space = lru_cache(16)(Space)
