"""Simulated worlds, each of which departs in one way from textbook data.

The plain world has 20 variables of mean degree 3, 1,000 rows a table, coefficients of size 0.3 to 1, four
changed edges, three changed noise variances, three shifted intercepts and shuffled columns. Larger ones keep
these shares. A world's null form has no changed edge.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.problems import Setting


class Draw(NamedTuple):
    """Two tables, the changed edges, and the nuisances as (kind, names, whether it changed)."""

    first: pd.DataFrame
    second: pd.DataFrame
    truth: set[tuple[str, str]]
    nuisances: list[tuple[str, frozenset[str], bool]]


@dataclass
class System:
    """Variables are numbered in causal order. `effects[k, v, u]` is the coefficient of u -> v in table k."""

    rng: np.random.Generator
    rows: int
    effects: np.ndarray
    deviations: np.ndarray
    intercepts: np.ndarray
    nuisances: list = field(default_factory=list)

    @property
    def size(self):
        return self.effects.shape[1]

    def some(self, count, among=None):
        """`count` in every 20 variables."""
        among = np.arange(self.size) if among is None else among
        return self.rng.permutation(among)[: max(1, round(count * self.size / 20))]

    def noises(self):
        """Shape (2, rows, variables)."""
        return self.rng.normal(size=(2, self.rows, self.size)) * self.deviations[:, None]

    def tables(self, noises=None):
        noises = self.noises() if noises is None else noises
        return (noises + self.intercepts[:, None]) @ np.linalg.inv(np.eye(self.size) - self.effects).mT


def draw(world: Callable[[System], np.ndarray], seed, *, null=False, variables=20, rows=1000):
    rng, setting = np.random.default_rng(seed), Setting(variables)
    effects = np.zeros((2, variables, variables))
    edges = setting.edges(rng)
    for target, source in edges:
        effects[:, target, source] = setting.coefficient(rng)
    for target, source in edges[: 0 if null else max(1, variables // 5)]:
        # Half of the changes move the coefficient; the rest remove it from one table.
        moved = setting.moved(effects[0, target, source], rng) if rng.random() < 1 / 2 else 0
        effects[rng.integers(2), target, source] = moved
    deviations = np.tile(np.sqrt(rng.uniform(*setting.variances, variables)), (2, 1))
    system = System(rng, rows, effects, deviations, np.zeros((2, variables)))
    for variable in system.some(3):
        deviations[1, variable] *= rng.uniform(2, 4) ** rng.choice([-0.5, 0.5])
    for variable in system.some(3):
        system.intercepts[1, variable] = rng.uniform(0.5, 1.5) * rng.choice([-1, 1])
    tables = world(system)
    names = np.array([f"X{position}" for position in rng.permutation(variables)], dtype=object)
    first, second = (
        pd.DataFrame(table, columns=names)[[f"X{position}" for position in range(variables)]]
        for table in tables
    )
    truth = {(names[u], names[v]) for v, u in np.argwhere(effects[0] != effects[1])}
    nuisances = [(kind, frozenset(names[members]), changed) for kind, members, changed in system.nuisances]
    return Draw(first, second, truth, nuisances)


def plain(system):
    return system.tables()


def all_noises(system):
    ratios = np.exp(system.rng.uniform(np.log(0.3), np.log(3.5), system.size))
    system.deviations[1] = system.deviations[0] * np.sqrt(ratios)
    return system.tables()


def hidden_inputs(system, sizes, changes):
    """What hidden causes add to the noises. Each has so many children, and this change or none."""
    rng, inputs = system.rng, np.zeros((2, system.rows, system.size))
    for size, change in zip(sizes, changes, strict=True):
        children = rng.permutation(system.size)[:size]
        loadings = np.tile(rng.uniform(0.5, 1, size) * rng.choice([-1, 1], size), (2, 1))
        if change == "variance":
            loadings[1] *= 2
        elif change == "effect":
            loadings[1, 0] = Setting().moved(loadings[0, 0], rng)
        inputs[:, :, children] += rng.normal(size=(2, system.rows, 1)) * loadings[:, None]
        system.nuisances.append(("hidden-cause", children, change is not None))
    return inputs


def hidden(change, counts):
    def world(system):
        inputs = system.noises()
        for _ in system.some(1):
            count = system.rng.choice(counts)
            inputs += hidden_inputs(
                system, system.rng.permutation([2, 3, 4]), [change] * count + [None] * (3 - count)
            )
        return system.tables(inputs)

    return world


def factor(system):
    return system.tables(system.noises() + hidden_inputs(system, [system.size], ["variance"]))


def with_gains(system, tables):
    for column in system.some(3, np.flatnonzero(system.effects.all(axis=0).any(axis=0))):
        tables[1, :, column] *= system.rng.uniform(1.5, 3) ** system.rng.choice([-1, 1])
        system.nuisances.append(("gain", [column], True))
    return tables


def standardised(system):
    tables = system.tables()
    system.nuisances.append(("gain", np.arange(system.size), True))
    return (tables - tables.mean(axis=1, keepdims=True)) / tables.std(axis=1, keepdims=True)


def sensor_noise(system):
    tables = system.tables()
    system.nuisances += [("sensor-noise", [column], False) for column in range(system.size)]
    errors = system.rng.uniform(0.2, 0.5, system.size) * tables[0].std(axis=0)
    return tables + errors * system.rng.normal(size=tables.shape)


def sensor_noise_changed(system):
    tables = system.tables()
    for column in system.some(3):
        tables[1, :, column] += 0.6 * tables[1, :, column].std() * system.rng.normal(size=system.rows)
        system.nuisances.append(("sensor-noise", [column], True))
    return tables


RIVAL_WORLDS = {
    "none": plain,
    "all-noises": all_noises,
    "hidden-fixed": hidden(None, [0]),
    "hidden-variance": hidden("variance", [2, 3]),
    "hidden-effect": hidden("effect", [2]),
    "factor": factor,
    "gain": lambda system: with_gains(system, system.tables()),
    "standardised": standardised,
    "sensor-noise": sensor_noise,
    "sensor-noise-changed": sensor_noise_changed,
}
