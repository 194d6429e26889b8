"""Total effects and entries of the precision matrix, as exact sympy expressions."""

import sympy

from diffsep.algebra import symbols
from diffsep.algebra.polynomials import Reduced, Ring
from diffsep.algebra.symbols import Expression
from diffsep.model.model import Model
from diffsep.model.network import check_environment
from diffsep.model.questions import on_any_model


@on_any_model
def total_effect(model: Model, response: str, *, of: str, env: int = 1) -> Expression:
    """How much `response` moves when `of` is raised by one: the sum over the directed paths between them.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response, of
        The names of the outcome and of the cause.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        The effect, factored.

    Examples
    --------
    >>> total_effect("X -> M [beta=a]; M -> Y [beta=b]; X -> Y [beta=c]", "Y", of="X")
    a*b + c
    """
    check_environment(env)
    model.query(response, of)
    part = Reduced.of_effect(model, env, of, response)
    ring = Ring(part)
    return symbols.product(*ring.factors(ring.ratio(part)[:1], []), ring.unknowns)


@on_any_model
def precision(model: Model, x: str, y: str, *, env: int = 1) -> Expression:
    """An entry of the inverse of the observed variables' covariance matrix.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two variables, which may be the same.
    env
        The environment, 1 or 2.

    Returns
    -------
    sympy.Expr
        A sum with a term for each equation that holds both variables. With latent nodes or correlated
        noises, one factored ratio.

    Examples
    --------
    >>> precision("X -> Y", "X", "Y")
    -beta_X_Y/omega_Y
    """
    check_environment(env)
    model.observed([x, y])
    if not model.hidden_count:
        first, second = (_weights(model, name, env) for name in (x, y))
        noises = {name: symbols.value(model.nodes[name].noise(env)) for name in first if name in second}
        return sympy.Add(*(first[name] * second[name] / noise for name, noise in noises.items()))
    others = [name for name in model.variables if name != x]
    variance = Reduced.of(model, env, x, x, others)
    slopes = [Reduced.of(model, env, y, x, [n for n in others if n != y], after_x=True)] if x != y else []
    ring = Ring(variance, *slopes)
    above, below = zip(ring.ratio(variance)[::-1], *map(ring.ratio, slopes), strict=True)
    number, factors = ring.factors(above, below)
    return symbols.product(-number if slopes else number, factors, ring.unknowns)


def _weights(model: Model, name: str, env: int) -> dict[str, Expression]:
    """A variable's weight in each noise: its column of I - B."""
    children = {e.target: -symbols.value(e.coefficient(env)) for e in model.outgoing[name] if e.is_in(env)}
    return {name: sympy.S.One, **children}
