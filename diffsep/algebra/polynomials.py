"""Partial covariances as ratios of FLINT polynomials, computed within a budget."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Self

import flint

from diffsep.errors import LimitError
from diffsep.graphs.reachability import Reach, closure
from diffsep.model.model import Model
from diffsep.model.parts import Parameter, Unknown

MAX_SYMBOLS = 1_000
MAX_TERMS = 20_000
MAX_DIGITS = 4_000  # Python refuses to print a whole number much longer than this
# In products of two machine words, about. FLINT cannot be interrupted, so work is charged before it is done.
MAX_WORK = 120_000_000
_WORK_PER_CALL = 500

Polynomial = Any
Ratio = tuple[Polynomial, Polynomial]
Factors = list[tuple[Polynomial, int]]


def too_large(cause: str) -> LimitError:
    return LimitError(
        f"The expression is too large to be useful: {cause}. To compare the environments, use "
        "coefficients_equal, which needs no expression."
    )


class Reduced(NamedTuple):
    """One environment, cut down to the parameters on which a covariance of two residuals depends.

    The residuals are those of x on `given`, and of y on `given` and, with `after_x`, on x, which is the
    pair that governs the coefficient of x. Every other edge is set to zero and every other noise variance to
    one, so a short answer is quick in a large, dense model. `noises` is in causal order.
    """

    x: str
    y: str
    given: list[str]
    after_x: bool
    noises: dict[str, Parameter]
    children: dict[str, dict[str, Parameter]]
    covariances: dict[tuple[str, str], Parameter]

    @classmethod
    def of(
        cls, model: Model, env: int, x: str, y: str, given: Sequence[str], *, after_x: bool = False
    ) -> Self:
        conditioned, graph = set(given), model.graphical.graph(env)
        region = model.graphical.ancestors([x, y, *given])
        first = Reach(graph, [x], conditioned, region)
        second = Reach(graph, [y], conditioned | {x} if after_x else conditioned, region)
        # The derivative by any other parameter is zero: see docs/theory.md.
        edges = {
            (edge.source, target): edge
            for one, other in ((first, second), (second, first))
            for target in one.noises
            for edge in model.incoming.get(target, ())
            if edge.source in other.variables and edge.is_in(env)
        }
        # Correlated noises keep their variances, so that their matrix stays positive definite.
        reached = first.noises.keys() | second.noises.keys()
        covariances = {
            (edge.source, edge.target): edge.coefficient(env)
            for edge in model.covariances
            if edge.is_in(env) and edge.source in reached and edge.target in reached
        }
        felt = (first.noises.keys() & second.noises.keys()).union(*covariances)
        kept = felt.union((x, y), *edges)
        noises = {
            name: model.nodes[name].noise(env) if name in felt else Fraction(1)
            for name in model.order_in(env)
            if name in kept
        }
        children: dict[str, dict[str, Parameter]] = {name: {} for name in noises}
        for (source, target), edge in edges.items():
            children[source][target] = edge.coefficient(env)
        return cls(
            x, y, [name for name in noises if name in conditioned], after_x, noises, children, covariances
        )

    @classmethod
    def of_effect(cls, model: Model, env: int, cause: str, outcome: str) -> Self:
        """With a unit noise on the cause and no other, the covariance is the total effect."""
        between = model.ancestors([outcome], env).keys() & closure(model.graph(env).children, [cause]).keys()
        names = [name for name in model.order_in(env) if name in between or name in (cause, outcome)]
        children = {
            name: {
                e.target: e.coefficient(env)
                for e in model.outgoing[name]
                if e.is_in(env) and e.target in between
            }
            for name in names
        }
        return cls(cause, outcome, [], False, {name: Fraction(name == cause) for name in names}, children, {})

    @property
    def unknowns(self) -> list[Unknown]:
        betas = (beta for row in self.children.values() for beta in row.values())
        values = (*self.noises.values(), *self.covariances.values(), *betas)
        return [value for value in values if isinstance(value, Unknown)]


class Ring:
    """Polynomials in the unknowns of some reduced environments, with one budget for all arithmetic."""

    def __init__(self, *parts: Reduced, max_terms: int = MAX_TERMS) -> None:
        unknowns = {unknown for part in parts for unknown in part.unknowns}
        if len(unknowns) > MAX_SYMBOLS:
            raise too_large(f"it has {len(unknowns):,} symbols, and the limit is {MAX_SYMBOLS:,}")
        self.unknowns = sorted(unknowns, key=lambda u: (u.source is None, u.source, u.target, -u.env, u.role))
        self._context = flint.fmpq_mpoly_ctx.get(("x", len(unknowns)), "lex")
        self._generators = dict(zip(self.unknowns, self._context.gens(), strict=True))
        self._max_terms, self._work = max_terms, 0
        self._words = 1 + len(unknowns) // 8
        self.zero, self.one = self._context.constant(0), self._context.constant(1)

    def times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        self._charge(len(first) * len(second) * (self._words + _words(first) + _words(second)))
        return first * second

    def ratio(self, part: Reduced) -> Ratio:
        """The part's partial covariance or coefficient, in lowest terms.

        This is Bareiss's fraction-free elimination, in causal order, where the pivots stay small.
        """
        names = [*part.given, *dict.fromkeys((part.x, part.y))]
        size, x, y = len(names), len(part.given), len(names) - 1
        self._charge(size**3 // 3 * _WORK_PER_CALL, ahead=True)
        # The upper triangle, without the variances at its end that are not needed: they are the largest.
        columns = [range(row, size) for row in range(x)] + [range(x if part.after_x else y, size)]
        matrix, previous = self._covariances(part, names, columns), self.one
        for step in range(x):
            pivots = matrix[step]
            for row in range(step + 1, x + 1):
                for column in columns[row]:
                    kept = self.times(pivots[step], matrix[row][column])
                    matrix[row][column] = (kept - self.times(pivots[row], pivots[column])) / previous
            previous = pivots[step]
        return self.cancel(matrix[x][y], matrix[x][x] if part.after_x else previous)

    def cancel(self, numerator: Polynomial, denominator: Polynomial) -> Ratio:
        self._check_terms(numerator, denominator, slack=20)
        common = numerator.gcd(denominator)
        return numerator / common, denominator / common

    def factors(self, above: Iterable[Polynomial], below: Iterable[Polynomial]) -> tuple[Fraction, Factors]:
        """A ratio of products as a number and distinct irreducible factors, with their signed powers."""
        number, found = flint.fmpq(1), list[list[Any]]()
        for sign, polynomials in ((1, above), (-1, below)):
            for polynomial in polynomials:
                self._check_terms(polynomial)
                self._charge(len(polynomial) * len(self.unknowns) ** 2)
                content, irreducibles = polynomial.factor()
                number *= content**sign
                for factor, power in irreducibles:
                    entry = next((entry for entry in found if entry[0] == factor), None)
                    if entry is None:
                        found.append(entry := [factor, 0])
                    entry[1] += sign * int(power)
        numbers = [number, *(value for factor, _ in found for value in factor.coeffs())]
        if max(value.height_bits() for value in numbers) * 0.302 > MAX_DIGITS:
            raise too_large(f"it has a number past the limit of {MAX_DIGITS:,} digits")
        return Fraction(int(number.p), int(number.q)), [(factor, power) for factor, power in found if power]

    def _covariances(self, part: Reduced, names: list[str], columns: list[range]) -> list[list[Polynomial]]:
        """Some `columns` of the first rows of the covariance matrix, summed over the noises."""
        position = {name: index for index, name in enumerate(names)}
        matrix = [[self.zero] * len(names) for _ in names]
        effects: dict[str, dict[int, Polynomial]] = {}

        def add(first: str, second: str, shared: Parameter) -> None:
            for row, effect in effects[first].items():
                weighted = self.times(self._value(shared), effect)
                for column, other in effects[second].items():
                    if row < len(columns) and column in columns[row]:
                        self._charge(len(matrix[row][column]) * self._words)
                        matrix[row][column] = matrix[row][column] + self.times(weighted, other)

        for name, noise in reversed(part.noises.items()):
            total = effects[name] = {position[name]: self.one} if name in position else {}
            for child, beta in part.children[name].items():
                for index, effect in effects[child].items():
                    total[index] = total.get(index, self.zero) + self.times(self._value(beta), effect)
            add(name, name, noise)
        for (first, second), shared in part.covariances.items():
            add(first, second, shared)
            add(second, first, shared)
        return matrix

    def _value(self, parameter: Parameter) -> Polynomial:
        if isinstance(parameter, Fraction):
            return self._context.constant(flint.fmpq(parameter.numerator, parameter.denominator))
        return self._generators[parameter]

    def _check_terms(self, *polynomials: Polynomial, slack: int = 1) -> None:
        if max(map(len, polynomials)) > slack * self._max_terms:
            raise too_large(f"it has more than {self._max_terms:,} terms")

    def _charge(self, work: int, *, ahead: bool = False) -> None:
        if self._work + work > MAX_WORK:
            raise too_large("its computation is past the limit of work")
        if not ahead:
            self._work += work + _WORK_PER_CALL


def _words(polynomial: Polynomial) -> int:
    """What the length of its numbers adds to the cost of each term, judged by the first."""
    words = int(polynomial.leading_coefficient().height_bits()) // 64
    return words * min(words, 100)
