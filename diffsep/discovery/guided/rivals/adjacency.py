"""Which columns of a hypothesis are near each other, and which must be refitted together."""

from collections.abc import Sequence

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.rivals.hypothesis import SENSOR, Hypothesis


class Adjacency:
    """A hypothesis as lists.

    Attributes
    ----------
    follows
        [v, u] says that u is an ancestor of v, or v itself.
    imputed
        The hidden causes with more than `most_children`, which are not refitted.
    district
        For each column, all those to whose residuals the other nuisances tie its own.
    """

    def __init__(self, hypothesis: Hypothesis, most_children: int) -> None:
        size, self._exogenous = hypothesis.size, hypothesis.exogenous
        self.parents: list[list[int]] = [[] for _ in range(size)]
        self.children: list[list[int]] = [[] for _ in range(size + hypothesis.hidden)]
        for u, v, _ in hypothesis.edges():
            self.children[u].append(v)
            if u < size:
                self.parents[v].append(u)
        self.follows = np.eye(size, dtype=np.bool_)
        for v in hypothesis.order():
            for u in self.parents[v]:
                self.follows[v] |= self.follows[u]
        self.imputed = np.array(
            [u >= size and len(own) > most_children for u, own in enumerate(self.children)]
        )
        ties = [
            own for own, imputed in zip(self.children[size:], self.imputed[size:], strict=True) if not imputed
        ]
        self._noisy = np.flatnonzero(hypothesis.own_states[SENSOR]).tolist()
        ties += [[u, *self.children[u]] for u in self._noisy]
        self.district = [[v] for v in range(size)]
        for tie in ties:
            joined = sorted({w for v in tie for w in self.district[v]})
            for v in joined:
                self.district[v] = joined

    def around(self, focus: Sequence[int], wanted: Sequence[int] | None = None) -> list[int]:
        """The focus and the `wanted` columns, then the nearest others, each with its district.

        By default the focus's children are wanted, as for its gain or sensor noise. The list is empty if the
        focus has no room.
        """
        usual, largest = GUIDED.explain.neighbourhood, GUIDED.explain.largest_neighbourhood
        focus = [v for v in focus if v >= self._exogenous]
        below = [c for v in focus for c in self.children[v]]
        # The reading error of a noisy column may turn out to be its child's.
        below += [w for v in focus if v in self._noisy for c in self.children[v] for w in self.children[c]]
        needed = [*focus, *(below if wanted is None else wanted)]
        waiting = [*needed, *(u for v in focus for u in self.parents[v]), *below]
        waiting += [c for u in self.parents[focus[0]] for c in self.children[u]]
        seen, rows = set(waiting), dict[int, None]()
        for index, v in enumerate(waiting):
            if index >= len(needed) and len(rows) >= usual:
                break
            room = largest if index < len(needed) else usual
            if v >= self._exogenous and len(rows.keys() | self.district[v]) <= room:
                rows |= dict.fromkeys(self.district[v])
                fresh = [w for w in (*self.children[v], *self.parents[v]) if w not in seen]
                seen.update(fresh)
                waiting += fresh
        return list(rows) if rows.keys() >= set(focus) else []
