"""The classical criteria within one environment: d-separation, and adjustment for a total effect.

The adjustment criterion is that of Shpitser, VanderWeele and Robins (2010), which extends Pearl's back-door
criterion to every valid set.
"""

from diffsep.graphs.reachability import Dag, Reach, closure
from diffsep.model.model import Model
from diffsep.model.network import Given, check_environment
from diffsep.model.questions import on_any_model


@on_any_model
def is_d_separated(model: Model, x: str, y: str, given: Given = (), *, env: int | None = 1) -> bool:
    """Whether `given` blocks every path between x and y, so that they are independent given it.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    x, y
        The names of two different variables.
    given
        The variables that are conditioned on: one name or several.
    env
        The environment, 1 or 2. With None, the graph is G1 ∪ G2.

    Returns
    -------
    bool
        True if every path is blocked.

    Examples
    --------
    >>> [is_d_separated("X -> Y [only=2]", "X", "Y", env=env) for env in (1, 2)]
    [True, False]
    """
    if env is not None:
        check_environment(env)
    query = model.query(x, y, given)
    return y not in Reach(model.graphical.graph(env or 0), [x], set(query.given)).variables


@on_any_model
def is_adjustment_set(model: Model, response: str, *, of: str, given: Given = (), env: int = 1) -> bool:
    """Whether adjusting for `given` yields the total effect of `of` on `response`, whatever the numbers.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response, of
        The names of the outcome and of the cause.
    given
        The variables that are adjusted for: one name or several.
    env
        The environment, 1 or 2.

    Returns
    -------
    bool
        True if the set holds no descendant of a node on a causal path, and blocks every other path.

    Examples
    --------
    >>> [is_adjustment_set("W -> {X Y}; X -> Y", "Y", of="X", given=given) for given in ([], ["W"])]
    [False, True]
    """
    conditioned = set(model.query(response, of, given).given)
    back_doors, forbidden = _back_door_graph(model, of, response, env)
    return (
        forbidden.isdisjoint(conditioned) and response not in Reach(back_doors, [of], conditioned).variables
    )


@on_any_model
def find_adjustment_set(model: Model, response: str, *, of: str, env: int = 1) -> tuple[str, ...] | None:
    """A valid adjustment set of observed variables, or None if there is none.

    The empty tuple is an answer, so compare the result with None.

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
    tuple of str, or None
        The pair's permitted ancestors, sorted. That set is valid whenever any is.

    Examples
    --------
    >>> find_adjustment_set("W -> {X Y}; X -> M -> Y", "Y", of="X")
    ('W',)
    """
    model.query(response, of)
    back_doors, forbidden = _back_door_graph(model, of, response, env)
    ancestors = (model.ancestors([of, response], env).keys() & model.variables) - forbidden - {of, response}
    return None if response in Reach(back_doors, [of], ancestors).variables else tuple(sorted(ancestors))


def _back_door_graph(model: Model, cause: str, outcome: str, env: int) -> tuple[Dag, set[str]]:
    """The graph without the first edge of each causal path, and the nodes at or below those edges' ends."""
    check_environment(env)
    graph, leading = model.graphical.graph(env), model.ancestors([outcome], env)
    first_steps = leading.keys() & graph.children[cause]
    arrows = (
        (parent, child)
        for parent, children in graph.children.items()
        for child in children
        if parent != cause or child not in first_steps
    )
    return Dag.of(graph.parents, arrows), set(closure(graph.children, first_steps))
