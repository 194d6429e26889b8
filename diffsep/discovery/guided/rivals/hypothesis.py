"""One explanation of both covariance matrices: direct effects, noises, and any nuisances."""

import graphlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from diffsep.arrays import Floats, Indices, Integers
from diffsep.discovery.guided.order.kernels import ABSENT, CHANGED, FIRST, SECOND, SHARED
from diffsep.regression.least_squares import RIDGE, inverse

States = NDArray[np.int8]
NOISE, SENSOR, GAIN = range(3)
IS_CHANGE = np.isin(np.arange(5), (FIRST, SECOND, CHANGED))


class Residuals(NamedTuple):
    """One environment's residuals r = `mixing` x of the variables that some nuisance ties to others.

    x is without its gains. The sources are the hidden causes, then the sensor noises of the `noisy` columns.
    """

    rows: Indices
    noisy: Indices
    mixing: Floats
    sources: Floats
    variances: Floats
    omega: Floats


@dataclass
class Hypothesis:
    """The nodes are the p columns, then the hidden causes. Every value has a first axis for the environment.

    Attributes
    ----------
    exogenous
        The number of first columns that are only conditioned on.
    effects, states
        Of node u on column v, at [v, u].
    own, own_states
        Each node's NOISE variance, SENSOR noise variance and log GAIN. A hidden cause has the variance one
        plus its NOISE, which is zero in the first environment.
    """

    exogenous: int
    effects: Floats
    states: States
    own: Floats
    own_states: States

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def hidden(self) -> int:
        return len(self.states[0]) - self.size

    @property
    def has_nuisances(self) -> bool:
        return bool(self.hidden or self.own_states[SENSOR:].any())

    def changes(self) -> list[tuple[int, int]]:
        """The edges (parent, child) among the columns whose coefficient differs."""
        return [(u, v) for u, v, state in self.edges() if state != SHARED and u < len(self.states)]

    def edges(self) -> list[tuple[int, int, int]]:
        """Each (parent, child, state)."""
        found = np.flatnonzero(self.states != ABSENT)
        children, parents = np.divmod(found, self.size + self.hidden)
        return list(
            zip(parents.tolist(), children.tolist(), self.states[children, parents].tolist(), strict=True)
        )

    def with_hidden(self, count: int) -> "Hypothesis":
        """A copy with so many more hidden causes, which have no effects yet."""

        def padded(array: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([array, np.zeros((*array.shape[:-1], count), array.dtype)], axis=-1)

        parts = padded(self.effects), padded(self.states), padded(self.own), padded(self.own_states)
        return Hypothesis(self.exogenous, *parts)

    def forget_idle_hidden(self) -> None:
        """Remove the hidden causes with under two children. What they added goes to the child's noise."""
        is_idle = np.pad(np.count_nonzero(self.states[:, self.size :], axis=0) < 2, (self.size, 0))
        if is_idle.any():
            added = self.effects[:, :, is_idle] ** 2 @ (1 + self.own[:, NOISE, is_idle, None])
            self.own[:, NOISE, : self.size] += added[..., 0]
            self.own_states[NOISE, : self.size][added[0, :, 0] != added[1, :, 0]] = CHANGED
            self.effects, self.states = self.effects[..., ~is_idle], self.states[:, ~is_idle]
            self.own, self.own_states = self.own[..., ~is_idle], self.own_states[:, ~is_idle]

    def order(self) -> list[int]:
        parents: list[list[int]] = [[] for _ in range(self.size)]
        for u, v, _ in self.edges():
            parents[v] += [u] * (u < len(parents))
        return list(graphlib.TopologicalSorter(dict(enumerate(parents))).static_order())

    def shrinkage(self, env: int) -> Floats:
        """The factors that take the gains out of the columns."""
        return np.exp(-self.own[env, GAIN, : self.size])

    def residuals(self, env: int) -> Residuals:
        size, noisy = self.size, np.flatnonzero(self.own_states[SENSOR])
        is_tied = np.count_nonzero(self.states[:, np.r_[noisy, size : size + self.hidden]], axis=1) > 0
        is_tied[noisy] = True
        rows = np.flatnonzero(is_tied)
        mixing = -self.effects[env, rows, :size]
        mixing[np.arange(len(rows)), rows] = 1
        sources = np.hstack([self.effects[env, rows, size:], mixing[:, noisy]])
        variances = np.concatenate([1 + self.own[env, NOISE, size:], self.own[env, SENSOR, noisy]])
        omega = np.diag(self.own[env, NOISE, rows]) + sources * variances @ sources.T
        return Residuals(rows, noisy, mixing, sources, variances, omega)

    def completed(self, covariances: Floats, *, as_read: bool = False) -> Floats:
        """The covariances that all the nodes are expected to have, given those of the columns.

        These are of the columns' true values, or with `as_read` of the columns with their gains and errors.
        """
        size, hidden, both = self.size, self.hidden, []
        for env, covariance in enumerate(covariances):
            part, shrink = self.residuals(env), self.shrinkage(env)
            cross = (part.sources * part.variances).T
            weights = cross @ inverse(part.omega)
            unknown = np.diag(part.variances) - weights @ cross.T
            # Each source adds to a hidden cause's node, or is taken off a noisy column.
            kept = hidden if as_read else len(cross)
            nodes = np.concatenate([size + np.arange(hidden), part.noisy])[:kept]
            signs = np.where(nodes < size, -1, 1)
            estimates = (weights @ part.mixing)[:kept] * signs[:, None]
            whole = np.zeros((size + hidden, size + hidden))
            whole[:size, :size] = covariance * np.outer(shrink, shrink)
            whole[nodes] += estimates @ whole[:size]
            whole[:, nodes] += whole[:, :size] @ estimates.T
            whole[np.ix_(nodes, nodes)] += unknown[:kept, :kept] * np.outer(signs, signs)
            if as_read:
                shrink = np.pad(shrink, (0, hidden), constant_values=1)
                whole /= np.outer(shrink, shrink)
            both.append(whole)
        return np.array(both)

    def misfit(self, covariances: Floats, sizes: Floats) -> float:
        """-2 log likelihood of the columns that are not exogenous, up to a constant."""
        total, late = 0.0, slice(self.exogenous, self.size)
        for env, covariance in enumerate(covariances):
            part, shrink = self.residuals(env), self.shrinkage(env)
            mixing = (np.eye(self.size) - self.effects[env, :, : self.size]) * shrink
            cross, noises = mixing @ covariance, self.own[env, NOISE, : self.size]
            alone = np.setdiff1d(np.arange(self.size)[late], part.rows)
            misfit = np.sum(np.log(noises[alone]) + np.sum(cross * mixing, axis=1)[alone] / noises[alone])
            misfit += np.linalg.slogdet(part.omega)[1] - 2 * np.log(shrink[late]).sum()
            misfit += np.vdot(inverse(part.omega), cross[part.rows] @ mixing[part.rows].T)
            total += sizes[env] * misfit
        return float(total)

    def refitted(
        self, edges: Integers, completed: Floats, sizes: Floats, noise_penalty: float
    ) -> "Hypothesis":
        """This one with other edges (parent, child, state), fitted to the `completed` covariances."""
        new = self.with_hidden(0)
        new.effects[:], new.states[:] = 0, ABSENT
        new.states[edges[:, 1], edges[:, 0]] = edges[:, 2]
        for v in range(self.exogenous, self.size):
            new._refit_family(v, completed, sizes, noise_penalty)
        variances = completed.diagonal(axis1=1, axis2=2)[:, self.size :]
        pooled = sizes @ variances / sizes.sum()
        has_changed = sizes @ np.log(pooled / variances) > noise_penalty
        new.effects[:, :, self.size :] *= np.sqrt(np.where(has_changed, variances[0], pooled))
        new.own[1, NOISE, self.size :] = has_changed * (variances[1] / variances[0] - 1)
        new.own_states[NOISE, self.size :] = has_changed * SECOND
        new.forget_idle_hidden()
        return new

    def _refit_family(self, v: int, completed: Floats, sizes: Floats, noise_penalty: float) -> None:
        parents = np.flatnonzero(self.states[v])
        states = self.states[v, parents]
        terms = np.concatenate([parents, parents[states == CHANGED], [v]])
        masks = np.concatenate(
            [np.where(states == CHANGED, FIRST, states), np.full(len(terms) - len(parents), SECOND)]
        )
        masks[-1] = SHARED
        applies = np.array([masks & 1, masks >> 1])
        blocks = completed[:, terms[:, None], terms] * applies[:, :, None] * applies[:, None]
        noises = np.ones(2)
        for _ in range(2):  # the weights of the environments and the shared coefficients depend on each other
            gram = np.tensordot(sizes / noises, blocks, 1)
            weights = np.append(-inverse(gram[:-1, :-1]) @ gram[:-1, -1], 1)
            noises = np.maximum(blocks @ weights @ weights, RIDGE * blocks[:, -1, -1])
        for env in (0, 1):
            np.add.at(self.effects[env, v], terms[:-1], -weights[:-1] * applies[env, :-1])
        pooled = sizes @ noises / sizes.sum()
        has_changed = sizes @ np.log(pooled / noises) > noise_penalty
        self.own[:, NOISE, v], self.own_states[NOISE, v] = (
            (noises, CHANGED) if has_changed else (pooled, SHARED)
        )


def empty_hypothesis(size: int, exogenous: int) -> Hypothesis:
    return Hypothesis(
        exogenous,
        np.zeros((2, size, size)),
        np.zeros((size, size), np.int8),
        np.zeros((2, 3, size)),
        np.zeros((3, size), np.int8),
    )
