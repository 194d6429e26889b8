"""The order and the nuisances, learned in turn.

Given the nuisances, the covariances that the true values and the hidden causes are expected to have can be
handed to the order search as if they had been observed. This is Friedman's (1997) structural EM. Given the
order, the nuisances are fitted by their exact likelihood.
"""

import copy
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.columns import Columns
from diffsep.discovery.guided.order.kernels import CHANGED
from diffsep.discovery.guided.order.structure import Structure
from diffsep.discovery.guided.rivals import wide
from diffsep.discovery.guided.rivals.hypothesis import GAIN, NOISE, Hypothesis
from diffsep.discovery.guided.rivals.search import RivalSearch
from diffsep.discovery.knowledge import Knowledge
from diffsep.regression.least_squares import Moments


class Candidate(NamedTuple):
    cost: float
    search: RivalSearch
    structure: Structure

    @property
    def hypothesis(self) -> Hypothesis:
        return self.search.hypothesis


class Alternation:
    def __init__(self, columns: Columns, knowledge: Knowledge, seed: int) -> None:
        self.moments, self.problem = columns.moments, columns.problem()
        self._columns, self._names, self._knowledge, self._seed = columns, columns.names, knowledge, seed
        self._briefly = True

    def plain(self, start: Sequence[str]) -> Candidate:
        """The best explanation without nuisances. `start` may give the variables in a likely order."""
        return self.reordered(self._columns.empty(), self._columns.in_order(start))

    def without(self, columns: list[int]) -> "Alternation":
        """With unrelated, unchanged noise in the place of these columns."""
        covariances, means, new = self.moments.covariances.copy(), self.moments.means.copy(), copy.copy(self)
        covariances[:, columns] = covariances[:, :, columns] = means[:, columns] = 0
        covariances[:, columns, columns] = 1
        new.moments = self.moments._replace(covariances=covariances, means=means)
        new.problem = self.problem._replace(covariances=covariances)
        return new

    def best(self, plain: Candidate) -> Candidate:
        """From the best explanation without nuisances to the best one with them."""
        best = self._with_gains(plain)
        for _ in range(GUIDED.explain.most_factors):
            if not wide.may_have_factor(best.hypothesis):
                break
            completed = best.hypothesis.completed(self.problem.covariances)
            rival = self._converged(
                self.reordered(wide.with_factor(best.hypothesis, completed, self.problem.sizes))
            )
            reach = np.count_nonzero(rival.hypothesis.states[:, best.hypothesis.states.shape[1] :])
            if rival.cost > best.cost or 2 * reach <= len(self._names) - rival.hypothesis.exogenous:
                break
            best = self._with_gains(rival)
        if best.structure.ran_out:  # no factor has made the relations sparse
            self._briefly = False
            best = self.reordered(best.hypothesis)
        best.search.challenge_noises()
        for turn in range(GUIDED.explain.most_alternations, 0, -1):
            best.search.challenge_changes()
            if not best.hypothesis.has_nuisances or self.problem.work.is_short:
                break
            best.search.move_sensors()
            best.search.widen_nuisances()
            best.search.challenge_nuisances(strictly=False)
            best = best._replace(cost=self.problem.cost(best.hypothesis))
            rival = self.reordered(best.hypothesis)
            if turn == 1 or rival.cost > best.cost - GUIDED.explain.least_gain:
                best = best._replace(structure=rival.structure)
                break
            best = rival
        best.search.challenge_changes()
        return best

    def conclusive(self, best: Candidate, spared: Container[int]) -> Candidate:
        """Without the nuisances that the data do not insist on, but for those of the `spared` columns."""
        before = best.hypothesis.states.copy()
        best.search.challenge_nuisances(strictly=True, spared=spared)
        if np.array_equal(before, best.hypothesis.states):
            return best
        return best._replace(structure=self.structure(best.hypothesis, self.completed(best.hypothesis)))

    def reordered(self, hypothesis: Hypothesis, start: Sequence[int] = ()) -> Candidate:
        """The best order for the hypothesis's nuisances, which are then refitted."""
        moments, problem = self.completed(hypothesis), self.problem
        structure = self.structure(hypothesis, moments, start)
        refitted = hypothesis.refitted(
            structure.edges(), moments.covariances, problem.sizes, problem.penalties.own[NOISE, CHANGED]
        )
        precedes = structure.precedes[: hypothesis.size, : hypothesis.size]
        search = RivalSearch(refitted, problem._replace(precedes=precedes))
        search.polish()
        return Candidate(problem.cost(search.hypothesis), search, structure)

    def structure(self, hypothesis: Hypothesis, completed: Moments, start: Sequence[int] = ()) -> Structure:
        start = start or [v for v in hypothesis.order() if v >= hypothesis.exogenous]
        return Structure(completed, self._names, start, self._knowledge, self._seed, briefly=self._briefly)

    def completed(self, hypothesis: Hypothesis) -> Moments:
        moments, more = self.moments, (0, hypothesis.hidden)
        if not hypothesis.has_nuisances:
            return moments
        levels = (moments.means + moments.centre) * [hypothesis.shrinkage(0), hypothesis.shrinkage(1)]
        means = np.where(
            hypothesis.own_states[GAIN, : hypothesis.size], levels - levels.mean(axis=0), moments.means
        )
        covariances = hypothesis.completed(moments.covariances)
        return moments._replace(
            covariances=covariances,
            means=np.pad(means, ((0, 0), more)),
            centre=np.pad(moments.centre, more),
            scale=np.pad(moments.scale, more),
        )

    def _converged(self, best: Candidate) -> Candidate:
        for _ in range(2 * GUIDED.explain.most_alternations):
            rival = self.reordered(best.hypothesis)
            gain, best = best.cost - rival.cost, min(best, rival, key=lambda each: each.cost)
            if gain < self.problem.penalties.margin * max(
                1, best.hypothesis.size / GUIDED.explain.neighbourhood
            ):
                break
        return best

    def _with_gains(self, best: Candidate) -> Candidate:
        """Try gains on many columns at once, if they are free or some column is at many changes."""
        are_free = self.problem.penalties.has_free_gains
        for _ in range(GUIDED.explain.most_alternations):
            changes = np.array(best.hypothesis.changes(), dtype=int)
            if not (
                are_free or np.bincount(changes.ravel()).max(initial=0) > GUIDED.explain.neighbourhood // 2
            ):
                break
            proposed = wide.with_gains(best.hypothesis, self.completed(best.hypothesis), self.problem)
            if not proposed.own_states[GAIN].any():
                break
            rival = self.reordered(proposed)
            if rival.cost > best.cost - self.problem.penalties.margin:
                break
            best = rival
        return best
