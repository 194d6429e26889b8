"""A nuisance is a finding only if the rows confirm some change of slope that it explains."""

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.edges import EdgeTests
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.result import Nuisance
from diffsep.samples.samples import Samples


def confirmed_nuisances(samples: Samples, explanation: Explanation, alpha: float) -> tuple[Nuisance, ...]:
    """A curve or a heavy tail can look like a nuisance in the moments, as it can look like an edge.

    `samples` have no correction yet, since these changes are the ones that the correction removes.
    """
    if not explanation.nuisances:
        return ()
    position, parents = {name: k for k, name in enumerate(samples.variables)}, explanation.plain_parents
    pairs = [
        [(position[x], position[y]) for x, y in nuisance.explains[: GUIDED.explain.changes_confirmed]]
        for nuisance in explanation.nuisances
    ]
    arrows = [[(u, v) if u in parents[v] else (v, u) for u, v in own] for own in pairs]
    plain = explanation._replace(
        parents=parents, suspects=sorted({arrow for own in arrows for arrow in own}), bent=()
    )
    confirmed = EdgeTests(samples, plain, alpha).confirmed.keys()
    return tuple(
        nuisance for nuisance, own in zip(explanation.nuisances, arrows, strict=True) if confirmed & own
    )
