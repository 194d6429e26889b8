"""One search, from its start to the changes that it would report and the rivals that tie with them."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from diffsep.discovery.guided.alternation import Alternation, Candidate
from diffsep.discovery.guided.order.kernels import ABSENT
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.rivals.hypothesis import IS_CHANGE, NOISE, SENSOR
from diffsep.discovery.guided.rivals.rescaling import rescaled_mechanisms
from diffsep.discovery.guided.rivals.search import Rival
from diffsep.discovery.guided.rivals.wide import may_have_factor


class Verdict:
    """Variables are given by their place among the `Columns`.

    Attributes
    ----------
    first, best
        The best explanation without nuisances, and with them.
    rescaled
        The columns whose whole mechanism was multiplied by one factor, each with its causes.
    is_parent, was_parent
        [v, u] in the best explanation, and in the one without nuisances.
    changes, apparent
        The changed edges of those two explanations, the largest of the apparent ones first.
    """

    def __init__(self, alternation: Alternation, plain: Candidate, *, has_changes: bool = True) -> None:
        """From a `plain` explanation. Unless it `has_changes`, only changed noises are challenged."""
        moments, self.problem, self.first = alternation.moments, alternation.problem, plain
        # A column that causes nothing can be left out, so that its change disturbs no other mechanism.
        self.rescaled = rescaled_mechanisms(plain.hypothesis, moments, self.problem) if has_changes else {}
        if self.rescaled:
            alternation = alternation.without(list(self.rescaled))
            plain = alternation.reordered(plain.hypothesis)
        self.apparent = sorted(plain.hypothesis.changes(), key=plain.search.strength, reverse=True)
        self.was_parent = plain.hypothesis.states[:, : plain.hypothesis.size] != ABSENT

        if not has_changes:
            plain.search.challenge_noises()
            has_changes = plain.hypothesis.has_nuisances
        self.best = alternation.best(plain) if has_changes else plain
        if self.best.hypothesis.has_nuisances:
            found_late = rescaled_mechanisms(self.best.hypothesis, moments, self.problem)
            self.best = alternation.conclusive(self.best, found_late)
            self.rescaled |= found_late
        hypothesis = self.best.hypothesis
        self.is_parent = hypothesis.states[:, : hypothesis.size] != ABSENT
        self._add_apparent_changes_of_sensors()
        changes = hypothesis.changes() if has_changes else []
        self.changes = [edge for edge in changes if self.rescaled.keys().isdisjoint(edge)]
        for v, causes in self.rescaled.items():
            self.is_parent[v] = self.is_parent[:, v] = False
            self.is_parent[v, causes] = True
            self.changes += [(u, v) for u in causes]

    def _add_apparent_changes_of_sensors(self) -> None:
        """A changed sensor noise moves the slopes of its children, even where another order hid that."""
        for u in np.flatnonzero(IS_CHANGE[self.best.hypothesis.own_states[SENSOR]]).tolist():
            for v in set(np.flatnonzero(self.is_parent[:, u]).tolist()).difference(*self.apparent):
                self.apparent.append((u, v))
                self.was_parent[v], self.was_parent[u, v] = self.is_parent[v], False

    @property
    def is_rugged(self) -> bool:
        """Dense relations, and a hidden cause with many changed effects, both give many local optima."""
        hypothesis = self.best.hypothesis
        changed = np.count_nonzero(IS_CHANGE[hypothesis.states[:, hypothesis.size :]], axis=0)
        return may_have_factor(hypothesis) or bool(np.any(changed > 2))

    def explained(self) -> list[Arrow]:
        """The apparent changes that the nuisances account for."""
        kept = set(map(frozenset, self.changes))
        return [
            edge for edge in self.apparent if set(edge) not in kept and self.rescaled.keys().isdisjoint(edge)
        ]

    @cached_property
    def ties(self) -> dict[Arrow, Rival]:
        """The closest rival of each change that has a close one."""
        found, clashes = {}, self.first.structure.clashes  # in a clash, the knowledge wins
        fitted = [(u, v) for u, v in self.changes if v not in self.rescaled and (v, u) not in clashes]
        # Another order needs changed noises. Like a nuisance, the first of those costs more.
        margin, noises = self.problem.penalties.margin, self.best.hypothesis.own_states[NOISE]
        surprise = 0 if IS_CHANGE[noises].any() else margin
        for edge, (rise, turned) in self.best.structure.other_orders(fitted).items():
            rivals = filter(None, (self.best.search.closest(edge), Rival(rise, "order", turned)))
            closest = min(
                rival._replace(margin=rival.margin + surprise * (rival.kind == "order")) for rival in rivals
            )
            if closest.margin < margin:
                found[edge] = closest
        for v, causes in self.rescaled.items():
            # Without a collider, the column could as well be its one cause's parent, and have other units.
            if len(causes) == 1 and not self.first.structure.identified([(causes[0], v)]):
                found[causes[0], v] = Rival(0.0, "gain", (v,))
        return found

    def identified(self, edges: Collection[Arrow]) -> list[Arrow]:
        """Those of the untied changes whose direction the data settle."""
        sure = [edge for edge in edges if edge[1] in self.rescaled]
        return sure + self.best.structure.identified([edge for edge in edges if edge not in sure])

    def clashes(self) -> list[Arrow]:
        moved = set(map(frozenset, (*self.changes, *self.apparent)))
        return [edge for edge in self.first.structure.clashes if set(edge) in moved]
