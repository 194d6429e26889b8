"""What the analyst knows before the search."""

from __future__ import annotations

import dataclasses
import graphlib
import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from diffsep.errors import OptionError, require_choice, suggestion
from diffsep.files import FilePath, read_text

Pair = tuple[str, str]
# A name, or the number of the boundary after a tier. Boundaries keep the order of tiers linear in size.
Point = str | int


@dataclass(frozen=True, init=False)
class Knowledge:
    """Constraints on the difference graph. They win over the data, and each clash is listed in the result.

    Parameters
    ----------
    tiers
        Groups of names in causal order. No arrow points to an earlier tier.
    forbidden
        Arrows that do not exist. The pair may still be joined the other way, unless that is ruled out too.
    required
        Arrows that are in the difference graph.
    unchanged
        Pairs that are not joined either way.

    A pair is `("a", "b")`, or the text `"a -> b"` (`"a -- b"` for unchanged).

    Raises
    ------
    OptionError
        If the statements contradict each other or close a cycle.
    """

    tiers: tuple[tuple[str, ...], ...]
    forbidden: tuple[Pair, ...]
    required: tuple[Pair, ...]
    unchanged: tuple[Pair, ...]

    def __init__(
        self,
        *,
        tiers: Iterable[Iterable[str] | str] = (),
        forbidden: Iterable[Pair | str] = (),
        required: Iterable[Pair | str] = (),
        unchanged: Iterable[Pair | str] = (),
    ) -> None:
        fields = {
            "tiers": tuple(tuple(sorted(set(_names(tier, "tiers")))) for tier in _items(tiers, "tiers")),
            "forbidden": tuple(sorted(named_pairs(forbidden, "forbidden", "->"))),
            "required": tuple(sorted(named_pairs(required, "required", "->"))),
            "unchanged": tuple(
                sorted({unordered(*pair) for pair in named_pairs(unchanged, "unchanged", "--")})
            ),
        }
        for name, value in fields.items():
            object.__setattr__(self, name, value)
        self._check_consistency()

    @classmethod
    def load(cls, source: KnowledgeSource) -> Knowledge:
        """From a TOML file or a mapping, either with the constructor's four keys. None is no knowledge."""
        if isinstance(source, Knowledge):
            return source
        if isinstance(source, str | os.PathLike):
            try:
                path, source = source, tomllib.loads(read_text(source))
            except tomllib.TOMLDecodeError as error:
                raise OptionError(
                    f'{source} is not TOML, as in tiers = [["a"], ["b", "c"]]: {error}.'
                ) from None
            if not source:
                raise OptionError(f"{path} holds no knowledge.")
        if not isinstance(source, Mapping | None):
            raise OptionError(f"knowledge must be a Knowledge, a mapping or a path, not {source!r}.")
        for key in source or {}:
            require_choice("kind of knowledge", key, [field.name for field in dataclasses.fields(cls)])
        return cls(**(source or {}))

    def __bool__(self) -> bool:
        return bool(self.tiers or self.forbidden or self.required or self.unchanged)

    def check_names(self, variables: Collection[str]) -> None:
        named = {
            name
            for group in (*self.tiers, *self.forbidden, *self.required, *self.unchanged)
            for name in group
        }
        for name in sorted(named - set(variables)):
            raise OptionError(
                f"The knowledge names {name!r}, which is not among the analysed variables. "
                + suggestion(name, variables)
            )

    def allows(self, source: str, target: str) -> bool:
        """Whether the arrow may be drawn, should the pair be joined."""
        if (source, target) in self._ruled_out:
            return False
        return not (
            source in self.tier_of and self.tier_of[source] > self.tier_of.get(target, len(self.tiers))
        )

    def may_join(self, x: str, y: str) -> bool:
        """Whether the pair may have an edge: it is not known to be unchanged, and one arrow is allowed."""
        return unordered(x, y) not in self.unchanged and (self.allows(x, y) or self.allows(y, x))

    @cached_property
    def tier_of(self) -> Mapping[str, int]:
        return {name: index for index, tier in enumerate(self.tiers) for name in tier}

    @cached_property
    def precedence(self) -> tuple[tuple[Point, Point], ...]:
        """Arcs that every causal order must respect."""
        return (
            *self.required,
            *((name, index) for name, index in self.tier_of.items()),
            *((index - 1, name) for name, index in self.tier_of.items() if index),
            *pairwise(range(len(self.tiers))),
        )

    @cached_property
    def _ruled_out(self) -> frozenset[Pair]:
        return frozenset([*self.forbidden, *((target, source) for source, target in self.required)])

    def _check_consistency(self) -> None:
        for index, tier in enumerate(self.tiers):
            for name in tier:
                if self.tier_of[name] != index:
                    raise OptionError(f"The knowledge puts {name} in two tiers.")
        for source, target in self.required:
            if (source, target) in self.forbidden or unordered(source, target) in self.unchanged:
                other = "forbids it" if (source, target) in self.forbidden else "calls that pair unchanged"
                raise OptionError(f"The knowledge requires {source} -> {target}, and also {other}.")
        sorter: graphlib.TopologicalSorter[Point] = graphlib.TopologicalSorter()
        for earlier, later in self.precedence:
            sorter.add(later, earlier)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            names = [point for point in error.args[1][:-1] if isinstance(point, str)]
            raise OptionError(
                f"The required arrows and the tiers close a cycle: {' before '.join([*names, names[0]])}."
            ) from None


KnowledgeSource = Knowledge | Mapping[str, Any] | FilePath | None


def unordered(x: str, y: str) -> Pair:
    """The one spelling of a pair that has no direction."""
    return (x, y) if x <= y else (y, x)


def _items(value: object, key: str) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, dict):
        raise OptionError(f"{key} must hold lists of names, not {value!r}.")
    return [value] if isinstance(value, str) else list(value)


def _names(value: object, key: str) -> list[str]:
    names = _items(value, key)
    if not all(isinstance(name, str) for name in names):
        raise OptionError(f"{key} must hold lists of names, not {value!r}.")
    return names


def named_pairs(value: object, key: str, sign: str) -> set[Pair]:
    """Pairs given as two names each, or as text with `sign` between the names. `key` is for messages."""
    pairs = set()
    for item in _items(value, key):
        names = [name.strip() for name in item.split(sign)] if isinstance(item, str) else _names(item, key)
        if len(names) != 2 or names[0] == names[1]:
            raise OptionError(
                f'{item!r} in {key} is not a pair of variables. Write "a {sign} b" or ["a", "b"].'
            )
        pairs.add((names[0], names[1]))
    return pairs
