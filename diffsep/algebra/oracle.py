"""Exact equality of regression coefficients, with no floating point.

A numeric model is evaluated in the rationals, and the answer is certain. A model with symbols is evaluated
at one seeded random point of a prime field with q > 2^62 elements. "Different" is then certain. "Equal" is
wrong only if that point is a root of the cross-multiplied difference, a polynomial of degree below
4p(|Z| + 1) on p nodes. By the Schwartz-Zippel lemma that has probability below 4p(|Z| + 1)/q, which is
under 1e-14 for 100 nodes. The prime is drawn from the model's text, so no fixed number is a multiple of it.
"""

import functools
import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import flint

from diffsep.errors import LimitError
from diffsep.model.model import Model
from diffsep.model.network import Given
from diffsep.model.parts import Parameter
from diffsep.model.questions import exact_model, on_any_model

MAX_VARIABLES = 500
_CACHED_ENTRIES = 200_000


class ExactOracle:
    """Partial covariances among `variables`, which are addressed by position.

    Values are FLINT rationals or residues: compare them, but read them as numbers only if `is_numeric`.
    """

    def __init__(self, model: Model, variables: Sequence[str], seed: int = 0) -> None:
        size, model = len(variables), exact_model(model)
        if size > MAX_VARIABLES:
            raise LimitError(f"An exact query on {size:,} variables is past the limit of {MAX_VARIABLES}.")
        self.is_numeric = not model.unknowns
        value, matrix = _rationals() if self.is_numeric else _prime_field(model, seed)
        self._covariances = [_covariance(model, variables, env, value, matrix) for env in (1, 2)]
        self._unit = functools.cache(lambda k: matrix([[int(row == k)] for row in range(size)]))
        # Searches visit sets in lexicographic order, so a set's prefix is nearly always at hand.
        self.partial_covariances = functools.lru_cache(max(8, _CACHED_ENTRIES // size**2))(self._condition)

    def _condition(self, given: tuple[int, ...]) -> list[Any]:
        """Both covariance matrices of the residuals on `given`."""
        if not given:
            return self._covariances
        last = given[-1]
        conditioned = []
        for before in self.partial_covariances(given[:-1]):
            column = before * self._unit(last)
            conditioned.append(before - column * (column.transpose() * (1 / before[last, last])))
        return conditioned

    def coefficients(self, response: int, regressor: int, given: tuple[int, ...]) -> list[Any]:
        """The regressor's coefficient in each environment."""
        return [m[response, regressor] / m[regressor, regressor] for m in self.partial_covariances(given)]

    def squared_correlations(self, x: int, y: int, given: tuple[int, ...]) -> list[Any]:
        """The squared partial correlation in each environment, which fixes the Gaussian information."""
        return [m[x, y] * m[x, y] / (m[x, x] * m[y, y]) for m in self.partial_covariances(given)]


@on_any_model
def coefficients_equal(model: Model, response: str, *, on: str, given: Given = (), seed: int = 0) -> bool:
    """Whether the coefficient of `on`, when `response` is regressed on it and `given`, is unchanged.

    Numbers are compared exactly, and symbols as rational functions.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    on
        The regressor whose coefficient is asked about.
    given
        The variables that are conditioned on: one name or several.
    seed
        Chooses the random point at which a model with symbols is evaluated.

    Returns
    -------
    bool
        True if the coefficient is the same in both environments.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> coefficients_equal(Model.parse("X -> Y; W -> Y [changed]"), "X", on="Y")
    False
    """
    query = model.query(response, on, given)
    oracle = ExactOracle(model, [query.x, query.y, *query.given], seed)
    for size in range(len(query.given) + 1):  # in steps, so that a long `given` does not recurse deeply
        first, second = oracle.coefficients(0, 1, tuple(range(2, 2 + size)))
    return bool(first == second)


Field = tuple[Callable[[Parameter], Any], Callable[[list[list[Any]]], Any]]


def _rationals() -> Field:
    def value(parameter: Parameter) -> Any:
        assert isinstance(parameter, Fraction)
        return flint.fmpq(parameter.numerator, parameter.denominator)

    return value, flint.fmpq_mat


def _prime_field(model: Model, seed: int) -> Field:
    rng = random.Random(f"{seed} {model}")
    prime = rng.randrange(2**62, 2**63) | 1
    while not flint.fmpz(prime).is_prime():
        prime += 2
    point = {unknown: flint.nmod(rng.randrange(1, prime), prime) for unknown in model.unknowns}

    def value(parameter: Parameter) -> Any:
        if isinstance(parameter, Fraction):
            return flint.nmod(parameter.numerator % prime, prime) / (parameter.denominator % prime)
        return point[parameter]

    return value, lambda rows: flint.nmod_mat(rows, prime)


def _covariance(
    model: Model,
    variables: Sequence[str],
    env: int,
    value: Callable[[Parameter], Any],
    matrix: Callable[[list[list[Any]]], Any],
) -> Any:
    """(The ancestors' total effects on the variables)' · their noises' covariances · (those effects)."""
    ancestors = model.ancestors(variables)
    position = {name: index for index, name in enumerate(variables)}
    effects: dict[str, Any] = {}
    for name in reversed(model.order_in(env)):
        if name in ancestors:
            row = matrix([[0] * len(variables)])
            if name in position:
                row[0, position[name]] = 1
            for edge in model.outgoing[name]:
                if edge.target in ancestors and edge.is_in(env):
                    row += effects[edge.target] * value(edge.coefficient(env))
            effects[name] = row
    weighted = {name: row * value(model.nodes[name].noise(env)) for name, row in effects.items()}
    for edge in model.covariances:
        if edge.source in effects and edge.target in effects:
            weighted[edge.source] += effects[edge.target] * value(edge.coefficient(env))
            weighted[edge.target] += effects[edge.source] * value(edge.coefficient(env))
    left, right = (matrix([row.entries() for row in rows.values()]) for rows in (effects, weighted))
    return left.transpose() * right
