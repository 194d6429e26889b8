"""The columns as the searches see them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from diffsep.arrays import Flags
from diffsep.discovery.guided.order.score import degrees_of
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.rivals.hypothesis import Hypothesis, empty_hypothesis
from diffsep.discovery.guided.rivals.penalties import penalties_of
from diffsep.discovery.guided.rivals.problem import Problem, Work
from diffsep.discovery.guided.rivals.wide import is_standardised
from diffsep.regression.least_squares import Moments
from diffsep.samples.samples import Samples


class Columns:
    """The columns in a sequence that neither their names nor their units decide, the exogenous ones first.

    Every start and every tie of the searches follows this sequence, so renaming changes no result.
    `positions` are their places in the samples.
    """

    def __init__(self, samples: Samples, moments: Moments | None = None) -> None:
        """Other `moments` may take the place of the samples'. They leave the sequence as it is."""
        covariances = samples.moments.covariances
        variances = covariances.diagonal(axis1=1, axis2=2)
        dependence = np.einsum("euv,euv,eu,ev->u", covariances, covariances, 1 / variances, 1 / variances)
        is_late = [name not in samples.exogenous for name in samples.variables]
        self.positions = at = np.lexsort((variances[0], dependence.round(9), is_late))
        self.names = [samples.variables[position] for position in at]
        covariances, means, centre, sizes, scale, *rest = moments or samples.moments
        self.moments = Moments(
            covariances[:, at[:, None], at], means[:, at], centre[at], sizes, scale[at], *rest
        )
        self._samples, self._places = samples, np.argsort(at).tolist()

    def placed(self, edges: Collection[Arrow]) -> list[Arrow]:
        """From this sequence to the samples'."""
        return [(int(self.positions[u]), int(self.positions[v])) for u, v in edges]

    def own(self, edges: Collection[Arrow]) -> list[Arrow]:
        return sorted((self._places[u], self._places[v]) for u, v in edges)

    def in_order(self, names: Sequence[str]) -> list[int]:
        """The columns that are not exogenous. Those that have no place among the names come last."""
        rank = {name: place for place, name in enumerate(names)}
        late = range(len(self._samples.exogenous), len(self.names))
        return sorted(late, key=lambda column: rank.get(self.names[column], len(rank)))

    def parents(self, is_parent: Flags) -> tuple[tuple[int, ...], ...]:
        rows = is_parent[self._places]
        return tuple(tuple(sorted(self.positions[row].tolist())) for row in rows)

    def empty(self) -> Hypothesis:
        return empty_hypothesis(len(self.names), len(self._samples.exogenous))

    def problem(self) -> Problem:
        samples, place, copies = (
            self._samples,
            {name: k for k, name in enumerate(self.names)},
            defaultdict(list),
        )
        for copy, name in samples.exogenous.items():
            if name in place:
                copies[place[name]].append(place[copy])
        comparable = np.array(
            [name not in samples.fixed and samples.exogenous.get(name, name) is not None for name in place]
        )
        penalties = penalties_of(self.moments, free_gains=is_standardised(samples))
        precedes = np.zeros((len(place), len(place)), dtype=np.bool_)
        return Problem(
            self.moments.covariances,
            degrees_of(self.moments),
            penalties,
            precedes,
            comparable,
            dict(copies),
            Work(len(place)),
        )
