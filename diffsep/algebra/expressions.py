"""Covariances, regression coefficients and information as exact sympy expressions.

Every result is in lowest terms and factored. Parameters with numbers stay exact rationals, and the others are
symbols: see `parameter`. Every function raises ModelError if a name is unknown, latent or used twice, and
LimitError if the expression would be too large to be useful.
"""

from collections.abc import Iterable

import sympy

from diffsep.algebra import symbols
from diffsep.algebra.polynomials import MAX_TERMS, Polynomial, Ratio, Reduced, Ring
from diffsep.algebra.symbols import Expression
from diffsep.errors import ModelError, suggestion
from diffsep.model.model import Model
from diffsep.model.network import Given, Query, check_environment
from diffsep.model.questions import on_any_model


@on_any_model
def parameter(model: Model, name: str, target: str | None = None, *, env: int = 1) -> Expression:
    """The symbol or number of the edge `name -> target`, or with no `target` of the noise variance of `name`.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    name
        A node: the source of the edge, or the node whose noise is meant.
    target
        The target of the edge, or else the other end of a `<->`. Leave it out for a noise variance.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        A symbol, or an exact rational where the model gives a number.

    Examples
    --------
    >>> model = Model.parse("X -> Y; W -> Y [changed]")
    >>> parameter(model, "X", "Y"), parameter(model, "W", "Y", env=2), parameter(model, "Y")
    (beta_X_Y, beta_W_Y__2, omega_Y)
    """
    check_environment(env)
    for node in (name,) if target is None else (name, target):
        if node not in model.nodes:
            raise ModelError(f"The model has no node {node!r}. {suggestion(node, model.nodes)}")
    if target is None:
        return symbols.value(model.nodes[name].noise(env))
    edges = [edge for edge in model.outgoing[name] if edge.target == target]
    edges += [edge for edge in model.covariances if {edge.source, edge.target} == {name, target}]
    if not edges:
        raise ModelError(f"The model has no edge {name} -> {target}.")
    return symbols.value(edges[0].coefficient(env))


@on_any_model
def covariance(model: Model, x: str, y: str, given: Given = (), *, env: int = 1) -> Expression:
    """The covariance of x and y, or with `given` that of their residuals on it. x may be y.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two variables, which may be the same.
    given
        The variables that are conditioned on: one name or several.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        The covariance, in lowest terms and factored.

    Examples
    --------
    >>> covariance(Model.parse("X -> Y"), "X", "Y")
    beta_X_Y*omega_X
    """
    check_environment(env)
    if x != y:
        conditioned = model.query(x, y, given).given
    elif model.observed([x])[0] in (conditioned := model.observed(given)):
        raise ModelError(f"{x} is queried, so it cannot also be in `given`.")
    part = Reduced.of(model, env, x, y, conditioned)
    ring = Ring(part)
    return _ratio(ring, ring.ratio(part))


@on_any_model
def residual_variance(model: Model, response: str, given: Given = (), *, env: int = 1) -> Expression:
    """The variance that is left when `response` is regressed on `given`.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    given
        The variables that are conditioned on: one name or several.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        The variance, in lowest terms and factored.

    Examples
    --------
    >>> residual_variance(Model.parse("X -> Y"), "Y", given="X")
    omega_Y
    """
    return covariance(model, response, response, given, env=env)


@on_any_model
def coefficient(model: Model, response: str, *, on: str, given: Given = (), env: int = 1) -> Expression:
    """The coefficient of `on` when `response` is regressed on it and `given`, in one environment.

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
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        The coefficient, in lowest terms and factored.

    Examples
    --------
    >>> coefficient(Model.parse("X -> Y"), "X", on="Y")
    beta_X_Y*omega_X/(beta_X_Y**2*omega_X + omega_Y)
    """
    return coefficient_within(model, model.query(response, on, given), env, MAX_TERMS)


@on_any_model
def coefficient_difference(model: Model, response: str, *, on: str, given: Given = ()) -> Expression:
    """The coefficient in environment 2 less that in environment 1. It is zero where one of its factors is.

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

    Returns
    -------
    sympy.Expr
        The difference, in lowest terms and factored.

    Examples
    --------
    >>> coefficient_difference(Model.parse("X -> M [changed]; M -> Y"), "Y", on="X")
    beta_M_Y*(-beta_X_M__1 + beta_X_M__2)
    """
    return difference_within(model, model.query(response, on, given), MAX_TERMS)


@on_any_model
def squared_partial_correlation(
    model: Model, x: str, y: str, given: Given = (), *, env: int = 1
) -> Expression:
    """The squared correlation of the residuals of x and y on `given`.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    given
        The variables that are conditioned on: one name or several.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        The squared correlation, in lowest terms and factored.

    Examples
    --------
    >>> squared_partial_correlation(Model.parse("X -> Y [beta=2]; {X Y} [noise=1]"), "X", "Y")
    4/5
    """
    check_environment(env)
    forward = model.query(x, y, given)
    backward = Query(y, x, forward.given)
    first, second = (_for_coefficient(model, query, env) for query in (forward, backward))
    ring = Ring(first, second)
    return _ratio(ring, ring.ratio(first), ring.ratio(second))


@on_any_model
def mutual_information(model: Model, x: str, y: str, given: Given = (), *, env: int = 1) -> Expression:
    """I(x; y | given) in nats for Gaussian noise, which is -log(1 - ρ²) / 2.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    given
        The variables that are conditioned on: one name or several.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        Half the logarithm of a ratio of residual variances.

    Examples
    --------
    >>> mutual_information(Model.parse("X -> Y [beta=2]; {X Y} [noise=1]"), "X", "Y")
    log(5)/2
    """
    check_environment(env)
    conditioned = model.query(x, y, given).given
    early, late = sorted((x, y), key=model.order_in(env).index)  # the earlier one makes the smaller pivot
    before, after = (
        Reduced.of(model, env, late, late, names) for names in (conditioned, (*conditioned, early))
    )
    ring = Ring(before, after)
    argument = _ratio(ring, ring.ratio(before), ring.ratio(after)[::-1])
    return sympy.log(argument, evaluate=argument.is_Number) / 2


def coefficient_within(model: Model, query: Query, env: int, max_terms: int) -> Expression:
    """`coefficient`, refusing polynomials of more than `max_terms` terms."""
    check_environment(env)
    part = _for_coefficient(model, query, env)
    ring = Ring(part, max_terms=max_terms)
    return _ratio(ring, ring.ratio(part))


def difference_within(model: Model, query: Query, max_terms: int) -> Expression:
    """`coefficient_difference`, refusing polynomials of more than `max_terms` terms."""
    first, second = (_for_coefficient(model, query, env) for env in (1, 2))
    if first == second:
        return sympy.S.Zero
    ring = Ring(first, second, max_terms=max_terms)
    (above1, below1), (above2, below2) = (ring.ratio(part) for part in (first, second))
    own1, own2 = ring.cancel(below1, below2)
    numerator = ring.times(above2, own1) - ring.times(above1, own2)
    return _product(ring, [numerator], [own1, below2])


def _for_coefficient(model: Model, query: Query, env: int) -> Reduced:
    return Reduced.of(model, env, query.y, query.x, query.given, after_x=True)


def _ratio(ring: Ring, *ratios: Ratio) -> Expression:
    """The product of some ratios."""
    return _product(ring, *zip(*ratios, strict=True))


def _product(ring: Ring, above: Iterable[Polynomial], below: Iterable[Polynomial]) -> Expression:
    return symbols.product(*ring.factors(above, below), ring.unknowns)
