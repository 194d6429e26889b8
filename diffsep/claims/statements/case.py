"""What a claim's predicates may ask about a structure.

A predicate is plain Python about one structure, yet it runs on many at once. A `Case` starts out as a whole
set of structures. When a question gets both answers within it, the case goes on with those that say yes, and
the others wait for another run. So a predicate runs once for each distinct series of answers.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any

from diffsep.errors import ModelError, require_choice
from diffsep.model.model import Model
from diffsep.model.network import Given, check_environment
from diffsep.model.parts import Node
from diffsep.separation.reading import default_reading

if TYPE_CHECKING:
    from diffsep.claims.facts.bits import Bits
    from diffsep.claims.facts.facts import Facts
    from diffsep.claims.statements.claim import Claim
    from diffsep.discovery.options import ColliderRule
    from diffsep.separation.reading import Reading

Names = tuple[str, ...]
# The name of a built-in algorithm, or a function from an `Oracle` to a graph.
Algorithm = str | Callable[[Any], object]

# Each algorithm's measure and collider rule.
ALGORITHMS: dict[str, tuple[str, ColliderRule]] = {
    "conservative": ("coefficient", "conservative"),
    "first": ("coefficient", "first"),
    "lemma-2": ("coefficient", "lemma-2"),
    "idi": ("information", "first"),
}


class Case:
    """The structure under trial. Predicates get one as their first argument.

    Their result must follow from the answers alone: they should keep no state and draw no random numbers.
    """

    __slots__ = ("_facts", "_waiting", "members")

    def __init__(self, facts: Facts, members: Bits, waiting: list[Bits]) -> None:
        self._facts, self._waiting = facts, waiting
        self.members = members

    @property
    def variables(self) -> Names:
        return self._facts.variables

    @property
    def reading(self) -> Reading:
        return self._facts.reading

    @property
    def model(self) -> Model:
        """The `Model`, for any function of diffsep. With it, a predicate runs once for each structure."""
        last = self.members.bit_length() - 1
        self._facts.read_model = True
        self._split(1 << last)
        return self._facts.model(last)

    def sets(self, *excluded: str) -> tuple[Names, ...]:
        """Every set of the other variables, by size and then by name."""
        return subsets(self.variables, excluded)

    def has_edge(self, source: str, target: str, *, env: int | None = None) -> bool:
        """Whether the edge is in G1 ∪ G2, or in the graph of one environment."""
        return self._ask("edge", *self._positions((source, target))[:2], _graph(env))

    def edge_differs(self, source: str, target: str) -> bool:
        """Whether the edge is in D."""
        return self._ask("differs", *self._positions((source, target))[:2])

    def pair_differs(self, x: str, y: str) -> bool:
        """Whether the two are adjacent in D."""
        return self.edge_differs(x, y) or self.edge_differs(y, x)

    def is_compelled(self, source: str, target: str) -> bool:
        """Whether the arrow is in D's CPDAG."""
        return self._ask("compelled", *self._positions((source, target))[:2])

    def is_identified(self, source: str, target: str, *, by_definition: bool = False) -> bool:
        """Whether the arrow is in the D of every equivalent structure, as `identify` decides it.

        With `by_definition`, the parameters of every order are counted instead.
        """
        question = "identified_by_definition" if by_definition else "identified"
        return self._ask(question, *self._positions((source, target))[:2])

    def is_pair_identified(self, x: str, y: str) -> bool:
        """Whether every order with the fewest parameters agrees with D on whether the two are adjacent."""
        return self._ask("pair_identified", *self._positions((x, y))[:2])

    def equivalents_connected(self) -> bool:
        """Whether reversals of one edge at a time, which keep the size, join all equivalent structures."""
        return self._ask("equivalents_connected")

    def is_target(self, node: str) -> bool:
        """Whether the node has an incoming edge in D."""
        return self._ask("target", self._positions((node,))[0])

    def noise_changed(self, node: str) -> bool:
        return self._ask("noise", self._positions((node,))[0])

    def is_ancestor(self, ancestor: str, node: str) -> bool:
        """In G1 ∪ G2. A node is its own ancestor."""
        return self._ask("ancestor", self._positions((ancestor,))[0], self._positions((node,))[0])

    def is_d_separated(self, x: str, y: str, given: Given = (), *, env: int | None = None) -> bool:
        """In G1 ∪ G2, or in the graph of one environment."""
        return self._ask("d_separated", *self._positions((x, y), given), _graph(env))

    def is_adjustment_set(self, response: str, *, of: str, given: Given = (), env: int | None = None) -> bool:
        """Whether adjusting for the set yields the total effect in both environments, or in one."""
        query = self._positions((response, of), given)
        return all(
            self._ask("adjusts", *query, graph) for graph in ([_graph(env)] if env is not None else [1, 2])
        )

    def is_diff_separated(self, x: str, y: str, given: Given = ()) -> bool:
        """By Definition 4, under the trial's reading."""
        return self._ask("diff_separated", *self._positions((x, y), given))

    def is_invariant(self, response: str, *, on: str, given: Given = ()) -> bool:
        """By the invariance criterion."""
        return self._ask("invariant", *self._positions((response, on), given))

    def coefficients_equal(self, response: str, *, on: str, given: Given = ()) -> bool:
        """By exact algebra."""
        return self._ask("equal", "coefficient", *self._positions((response, on), given))

    def either_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the coefficients are equal in at least one of the pair's two regressions."""
        return self.coefficients_equal(y, on=x, given=given) or self.coefficients_equal(x, on=y, given=given)

    def information_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the Gaussian conditional mutual information is equal."""
        return self._ask("equal", "information", *self._positions((x, y), given))

    def covariance_equal(self, x: str, y: str, given: Given = ()) -> bool:
        """Whether the covariance of the residuals on `given` is equal."""
        return self._ask("equal", "covariance", *self._positions((x, y), given))

    def variance_equal(self, x: str, given: Given = ()) -> bool:
        """Whether the variance of the residual on `given` is equal."""
        position, conditioned = self._positions((x,), given)
        return self._ask("equal", "covariance", position, position, conditioned)

    def total_effect_equal(self, response: str, *, of: str) -> bool:
        """By exact algebra."""
        return self._ask("equal", "effect", *self._positions((response, of)))

    def precision_equal(self, x: str, y: str) -> bool:
        """Whether this entry of the inverse covariance matrix is equal. x may be y."""
        others = [name for name in self.variables if name not in (x, y)]
        *pair, rest = self._positions((x,) if x == y else (x, y), others)
        return self._ask("equal", "precision", pair[0], pair[-1], rest)

    def keeps(self, algorithm: Algorithm, x: str, y: str) -> bool:
        """Whether the pair is joined in the output of an algorithm that has perfect tests.

        `algorithm` is "idi", or LDiffPC's collider rule: "first", "lemma-2" or "conservative". It may also
        be a function of your own, from an `Oracle` to a graph.
        """
        check_algorithm_name(algorithm)
        return self._ask("keeps", algorithm, *sorted(self._positions((x, y))[:2]))

    def draws(self, algorithm: Algorithm, source: str, target: str) -> bool:
        """Whether the arrow is in the output of an algorithm, named as for `keeps`."""
        check_algorithm_name(algorithm)
        return self._ask("draws", algorithm, *self._positions((source, target))[:2])

    def satisfies(self, claim: Claim | str) -> bool:
        """Whether another claim, or the built-in one with this id, holds throughout this structure."""
        if not hasattr(claim, "judge"):
            from diffsep.claims.statements.catalog import built_in

            claim = built_in(claim)
        return self._ask("satisfies", claim)

    def always(self, predicate: Callable[[Case], object]) -> bool:
        """Whether `predicate(other)` holds for every structure of the scope that has the same D as this one.

        The others may have any causal order that suits D.
        """
        pairs = permutations(range(len(self.variables)), 2)
        arrows = frozenset(pair for pair in pairs if self._ask("differs", *pair))
        return self._facts.exception(arrows, predicate) is None

    def sometimes(self, predicate: Callable[[Case], object]) -> bool:
        """Whether `predicate(other)` holds for some structure of the scope with the same D as this one."""
        return not self.always(lambda other: not _boolean(predicate(other)))

    def _positions(self, names: Names, given: Given = ()) -> tuple[int, ...]:
        hashable = given if given is None or isinstance(given, (tuple, str)) else tuple(given)
        return _positions(self._facts.variables, names, hashable)

    def _ask(self, *question: Hashable) -> bool:
        known = self._facts.answers.get(question)
        return self._split(self._facts.answer(question) if known is None else known)

    def _split(self, yes: Bits) -> bool:
        if not yes:
            return False
        yes &= self.members
        if yes and yes != self.members:
            self._waiting.append(self.members ^ yes)
            self.members = yes
        return bool(yes)


def where(predicate: Callable[..., object], facts: Facts, among: Bits, *arguments: object) -> Bits:
    """The structures `among` these in which a predicate is true."""
    true = 0

    def note(answer: object, members: Bits) -> None:
        nonlocal true
        if answer is True or (answer is not False and _boolean(answer)):
            true |= members

    run_on(predicate, facts, among, note, *arguments)
    return true


def run_on(
    function: Callable[..., Any],
    facts: Facts,
    among: Bits,
    note: Callable[[Any, Bits], None],
    *arguments: object,
) -> None:
    """Run a function of a case once for each distinct series of answers, and `note` each result."""
    if not among:
        return
    waiting = [among]
    outer = default_reading.set(facts.reading)  # for public functions that are called on `case.model`
    try:
        while waiting:
            case = Case(facts, waiting.pop(), waiting)
            note(function(case, *arguments), case.members)
    except Exception as error:
        vars(error).setdefault("failed_in", case.model)  # for the claim's message
        raise
    finally:
        default_reading.reset(outer)


def check_algorithm_name(algorithm: Algorithm) -> None:
    if not callable(algorithm):
        require_choice("algorithm", algorithm, ALGORITHMS)


def _boolean(answer: object) -> bool:
    """Python's, NumPy's or sympy's True or False. Anything else is true or false by accident."""
    if isinstance(answer, bool) or type(answer).__name__ in ("bool", "BooleanTrue", "BooleanFalse"):
        return bool(answer)
    hint = " Wrap it in any() or all()." if isinstance(answer, Iterable) else ""
    shown = "None" if answer is None else f"a value of type {type(answer).__name__}"
    raise TypeError(f"the predicate returned {shown}, not True or False.{hint}")


@lru_cache(1024)
def subsets(variables: Names, excluded: Names) -> tuple[Names, ...]:
    others = [name for name in variables if name not in excluded]
    return tuple(given for size in range(len(others) + 1) for given in combinations(others, size))


@lru_cache(2**15)
def _positions(variables: Names, names: Names, given: Given) -> tuple[int, ...]:
    """Check a question, and turn it into the position of each name, followed by the bits of the set."""
    model = _edgeless(variables)
    conditioned = model.query(names[0], names[1], given).given if len(names) == 2 else model.observed(given)
    if model.observed(names)[0] in conditioned:
        raise ModelError(f"{names[0]} is queried, so it cannot also be in `given`.")
    return *map(variables.index, names), sum(1 << variables.index(name) for name in conditioned)


@lru_cache(16)
def _edgeless(variables: Names) -> Model:
    return Model(map(Node, variables), ())


def _graph(env: int | None) -> int:
    if env is not None:
        check_environment(env)
    return env or 0
