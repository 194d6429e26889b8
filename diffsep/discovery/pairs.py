"""The evidence on any one pair of variables, whether or not it is an edge."""

from scipy import special

from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.discovery.result import DifferenceGraph, Evidence
from diffsep.errors import OptionError, require_choice
from diffsep.graphs.reachability import closure

NO_ROWS = "This needs the rows, which a loaded result, a model and a covariance matrix do not have."


def compare(graph: DifferenceGraph, x: str, y: str) -> Evidence:
    for name in (x, y):
        require_choice("variable", name, graph.variables)
    if x == y:
        raise OptionError(f"A pair needs two variables, but both are {x}.")
    for edge in (*graph.evidence, *graph.curved, *(tie.evidence for tie in graph.unsettled)):
        if {edge.source, edge.target} == {x, y}:
            return edge
    samples = graph.samples
    if samples is None:
        raise OptionError(NO_ROWS)
    for name in (x, y):
        if not samples.can_fit or name not in samples.variables or name in samples.fixed:
            raise OptionError(
                f"{name} was not fitted, so its slopes cannot be compared. The notices say why."
            )
    removed = next((pair for pair in graph.separations if {pair.x, pair.y} == {x, y}), None)
    if removed is not None and graph.measure != "coefficient":
        return Evidence(removed.x, removed.y, False, p_value=removed.p_value, given=removed.given)
    if removed is not None:
        x, y, given = removed.x, removed.y, removed.given
    else:
        # The parents of the later variable separate a pair that did not change.
        parents = {name: graph.parents.get(name, ()) for name in samples.variables}
        if y in closure(parents, [x]) or y in samples.exogenous:
            x, y = y, x
        given = tuple(name for name in parents[y] if name != x)
    response, *regressors = map(samples.variables.index, (y, x, *given))
    contrast = SlopeTests(samples).contrasts(response, regressors)[0]
    unit = float(samples.moments.scale[response] / samples.moments.scale[regressors[0]])
    first, second = contrast.first * unit, contrast.second * unit
    margin = float(special.stdtrit(contrast.degrees, 0.975)) * contrast.error * unit
    change = second - first
    return Evidence(
        x, y, False, first, second, change, change - margin, change + margin, contrast.p_value, None, given
    )
