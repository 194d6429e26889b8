"""What LDiffPC and IDI output for a whole batch of structures, through their own search and orientation.

The search treats each pair by itself, and sees only which sets separate it. Orientation sees only the
skeleton and the verdicts on its unshielded triples. So each of them runs once for each distinct input.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import combinations, compress, permutations
from typing import NamedTuple

from diffsep.claims.facts.bits import Bits, mapped
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.orientation import orient
from diffsep.discovery.subset.search import Link, SearchOptions, SubsetSearch, Triple
from diffsep.equality.protocol import Comparison, EqualityTest

_REMEMBERED = 2**15


class Output(NamedTuple):
    """A partially directed graph in each structure. `joined` is keyed by sorted pairs."""

    joined: dict[Link, Bits]
    arrows: dict[Link, Bits]


def searched(separates: Callable[[int, int, int], Bits], rule: str, nodes: int, count: int) -> Output:
    """The output under a collider rule, where `separates(x, y, given)` holds the structures with equality."""
    joined, verdicts = {}, {}
    for x, y in combinations(range(nodes), 2):
        others = [node for node in range(nodes) if node not in (x, y)]
        sets = [
            sum(1 << node for k, node in enumerate(others) if pick >> k & 1)
            for pick in range(1 << len(others))
        ]
        joined[x, y], *flags = mapped(partial(_search_pair, rule), [separates(x, y, z) for z in sets], count)
        for middle, collider, non_collider in zip(others, flags[::2], flags[1::2], strict=True):
            verdicts[x, middle, y] = collider, non_collider
    return _oriented(joined, verdicts, nodes, count)


def cpdag(has_arrow: Callable[[int, int], Bits], nodes: int, count: int) -> Output:
    """A DAG's skeleton and colliders, completed by Meek's rules."""
    joined = {(x, y): has_arrow(x, y) | has_arrow(y, x) for x, y in combinations(range(nodes), 2)}
    colliders = {(x, m, y): has_arrow(x, m) & has_arrow(y, m) for x, m, y in _triples(nodes)}
    everyone = (1 << count) - 1
    return _oriented(
        joined, {triple: (bits, everyone ^ bits) for triple, bits in colliders.items()}, nodes, count
    )


def _oriented(
    joined: dict[Link, Bits], verdicts: dict[Triple, tuple[Bits, Bits]], nodes: int, count: int
) -> Output:
    inputs = list(joined.values())
    for x, middle, y in _triples(nodes):
        sides = joined[min(x, middle), max(x, middle)] & joined[min(y, middle), max(y, middle)]
        unshielded = sides ^ sides & joined[x, y]
        inputs += [unshielded & bits for bits in verdicts[x, middle, y]]
    arrows = mapped(lambda flags: _orient(nodes, bytes(flags)), inputs, count)
    return Output(joined, dict(zip(permutations(range(nodes), 2), arrows, strict=True)))


@lru_cache(_REMEMBERED)
def _orient(nodes: int, flags: bytes) -> list[bool]:
    """From a flag for each pair and two for each triple, a flag for each possible arrow."""
    pairs = list(combinations(map(str, range(nodes)), 2))
    colliders, non_colliders = (
        [(str(x), str(m), str(y)) for x, m, y in compress(_triples(nodes), flags[start::2])]
        for start in (len(pairs), len(pairs) + 1)
    )
    proposals = [[(x, middle), (y, middle)] for x, middle, y in colliders]
    edges = set(orient(list(compress(pairs, flags)), proposals, non_colliders, Knowledge()).edges)
    return [(*arrow, True) in edges for arrow in permutations(map(str, range(nodes)), 2)]


@lru_cache(_REMEMBERED)
def _search_pair(rule: str, separating: tuple[bool, ...]) -> list[bool]:
    """Whether the pair stays joined; then for each middle, whether it is a collider and whether none."""
    test = _ScriptedPair(separating)
    search = SubsetSearch(test, [(0, 1)], SearchOptions(colliders=rule))
    flags = [(0, 1) in search.kept]
    for middle in range(2, len(test.variables)):
        verdicts = search.triples([(0, middle), (1, middle)])
        flags += [bool(verdicts.colliders), bool(verdicts.non_colliders)]
    return flags


class _ScriptedPair(EqualityTest):
    """The pair (0, 1), with an answer for each set of the other variables."""

    symmetric = True

    def __init__(self, separating: Sequence[bool]) -> None:
        self._separating = separating
        self.variables = [str(node) for node in range(len(separating).bit_length() + 1)]

    def compare(self, response: int, regressor: int, given: tuple[int, ...]) -> Comparison:
        return Comparison(float(self._separating[sum(1 << node - 2 for node in given)]))


@cache
def _triples(nodes: int) -> list[Triple]:
    return [(x, m, y) for x, y in combinations(range(nodes), 2) for m in range(nodes) if m not in (x, y)]
