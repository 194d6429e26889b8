"""Simulated pairs of tables with a known difference graph.

Columns are shuffled and divided by their pooled standard deviation, so that neither position nor variance
gives the causal order away.
"""

import graphlib
import itertools
import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd


class Problem(NamedTuple):
    first: pd.DataFrame
    second: pd.DataFrame
    truth: set[tuple[str, str]]


@dataclass(frozen=True)
class Setting:
    """`changed` is a share of the edges and `noisy` a share of the variables. `step` is the least change."""

    variables: int = 20
    sizes: tuple[int, int] = (1000, 1000)
    degree: float = 3
    changed: float = 0.2
    noisy: float = 0.0
    heavy_tails: bool = False
    hubs: bool = False
    cancelling: bool = False
    strengths: tuple[float, float] = (0.3, 1.0)
    step: float = 0.5
    variances: tuple[float, float] = (0.5, 1.5)

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        effects = np.zeros((self.variables, self.variables))
        for target, source in self.edges(rng):
            effects[target, source] = self.coefficient(rng)
        if self.cancelling:
            _cancel_paths(effects, rng)
        both = np.stack([effects, effects])
        edges = rng.permutation(np.argwhere(effects))
        for target, source in edges[: int(np.ceil(self.changed * len(edges)))]:
            # A third of the changes move the coefficient; the rest remove it from one environment.
            moved = self.moved(effects[target, source], rng) if rng.random() < 1 / 3 else 0
            both[rng.integers(2), target, source] = moved
        variances = np.tile(rng.uniform(*self.variances, self.variables), (2, 1))
        for variable in rng.permutation(self.variables)[: round(self.noisy * self.variables)]:
            variances[1, variable] *= rng.uniform(2, 4) ** rng.choice([-1, 1])
        return sample(both, variances, self.sizes, rng, heavy_tails=self.heavy_tails)

    def edges(self, rng):
        pairs = np.argwhere(np.tri(self.variables, k=-1))
        pull = 1 / (1 + rng.permutation(self.variables)) if self.hubs else np.ones(self.variables)
        chances = pull[pairs].prod(axis=1)
        count = min(len(pairs), round(self.variables * self.degree / 2))
        return rng.choice(pairs, count, replace=False, p=chances / chances.sum())

    def coefficient(self, rng):
        return rng.uniform(*self.strengths) * rng.choice([-1, 1])

    def moved(self, old, rng):
        while abs((new := self.coefficient(rng)) - old) < self.step:
            pass
        return new


def _cancel_paths(effects, rng):
    """Give a quarter as many paths a -> b -> c as there are variables an edge a -> c that undoes them."""
    paths = np.argwhere((effects @ effects != 0) & (effects == 0))
    for target, source in sorted(rng.permutation(paths)[: len(effects) // 4].tolist()):
        effects[target, source] = -np.linalg.inv(np.eye(len(effects)) - effects)[target, source]


def published_network(path, seed, *, changes=8, sizes=(1000, 1000)):
    """A linear Gaussian network in pgmpy's JSON, with some coefficients moved by 0.5 to 1."""
    laws = json.loads(path.read_text())["cpds"]
    names = list(
        graphlib.TopologicalSorter({name: law["parents"] for name, law in laws.items()}).static_order()
    )
    effects = np.array([[laws[v]["coefficients"].get(u, [0])[0] for u in names] for v in names])
    rng = np.random.default_rng(seed)
    both = np.stack([effects, effects])
    for target, source in rng.permutation(np.argwhere(effects))[:changes]:
        both[1, target, source] += rng.uniform(0.5, 1) * rng.choice([-1, 1])
    return sample(both, np.tile([laws[name]["variance"][0] for name in names], (2, 1)), sizes, rng)


def sample(effects, variances, sizes, rng, *, heavy_tails=False):
    """Draw both tables. `effects[k, v, u]` is the coefficient of u -> v in environment k."""
    count = effects.shape[1]
    tables = []
    for matrix, variance, size in zip(effects, variances, sizes, strict=True):
        noise = rng.standard_t(3, (count, size)) / 3**0.5 if heavy_tails else rng.normal(size=(count, size))
        tables.append(np.linalg.solve(np.eye(count) - matrix, noise * np.sqrt(variance)[:, None]).T)
    scale = np.vstack(tables).std(axis=0)
    shuffled = rng.permutation(count)
    names = [f"X{position}" for position in np.argsort(shuffled)]
    columns = [f"X{position}" for position in range(count)]
    first, second = (pd.DataFrame((table / scale)[:, shuffled], columns=columns) for table in tables)
    return Problem(first, second, {(names[u], names[v]) for v, u in np.argwhere(effects[0] != effects[1])})


def four_node_structures(seed, *, every=1, noisy=0.0):
    """Exact covariances for each of the 5^6 structures on four nodes, in a random causal order."""
    rng = np.random.default_rng(seed)
    setting = Setting(step=0.2)
    for kinds in list(itertools.product(range(5), repeat=6))[::every]:
        effects, order = np.zeros((2, 4, 4)), rng.permutation(4)
        for (source, target), kind in zip(itertools.combinations(order, 2), kinds, strict=True):
            first = setting.coefficient(rng)
            second = setting.moved(first, rng)
            effects[:, target, source] = [(0, 0), (first, 0), (0, second), (first, first), (first, second)][
                kind
            ]
        variances = np.tile(rng.uniform(*setting.variances, 4), (2, 1))
        variances[1] *= np.where(rng.random(4) < noisy, rng.uniform(2, 4, 4), 1)
        mixing = np.linalg.inv(np.eye(4) - effects)
        first, second = mixing * variances[:, None] @ mixing.transpose(0, 2, 1)
        yield first, second, {(f"X{u}", f"X{v}") for v, u in np.argwhere(effects[0] != effects[1])}


def skeleton_f1(found, truth):
    found, truth = ({frozenset(pair) for pair in pairs} for pairs in (found, truth))
    return 2 * len(found & truth) / (len(found) + len(truth)) if found or truth else 1.0
