"""Simulated worlds whose rows are not independent, complete and Gaussian. See `benchmarks.worlds`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.problems import Setting
from benchmarks.worlds import Draw, draw, factor, with_gains

_BURN_IN = 100


def autocorrelated(system):
    kept, noises = system.rng.uniform(0.7, 0.95, system.size), system.noises()
    for row in range(1, system.rows):
        noises[:, row] = kept * noises[:, row - 1] + np.sqrt(1 - kept**2) * noises[:, row]
    return system.tables(noises)


def clustered(system, size=20):
    shared = system.noises()[:, np.arange(system.rows) // size]
    return system.tables((shared + system.noises()) / np.sqrt(2))


def sorted_rows(system):
    column = system.rng.integers(system.size)
    return np.array([table[np.argsort(table[:, column])] for table in system.tables()])


def _in_order(system, outcome, effect):
    """`outcome(v, signal, noise)` is a variable's value, and `effect(v, value)` what it passes on."""
    noises, tables, passed = system.noises(), *np.zeros((2, 2, system.rows, system.size))
    for v in range(system.size):
        signal = (passed @ system.effects[:, v, :, None])[..., 0] + system.intercepts[:, [v]]
        tables[..., v] = outcome(v, signal, noises[..., v])
        passed[..., v] = effect(v, tables[..., v])
    return tables


def curved(system):
    kinds = system.rng.integers(3, size=system.size)
    curves = (lambda x: x, lambda x: 1.5 * np.tanh(x), lambda x: np.logaddexp(0, 3 * x) / 2)
    return _in_order(system, lambda _, signal, noise: signal + noise, lambda v, x: curves[kinds[v]](x))


def binary(system):
    """A 0/1 variable has the logistic noise's scale, and passes on an effect like that of the others."""
    chosen = set(system.some(20 / 3).tolist())

    def outcome(v, signal, noise):
        return (
            system.rng.random(signal.shape) < special.expit(1.8 * signal) if v in chosen else signal + noise
        )

    return _in_order(system, outcome, lambda v, x: 2 * x - 1 if v in chosen else x)


def lognormal(system):
    return np.exp(system.tables())


def skewed(system):
    noises = np.exp(0.8 * system.rng.normal(size=(2, system.rows, system.size)))
    tables = system.tables(noises / 1.3 * system.deviations[:, None])
    return tables - tables.min(axis=(0, 1)) + 0.5


def as_counts(system, tables):
    rng = system.rng
    logs = (tables - tables[0].mean(axis=0)) / tables[0].std(axis=0)
    rates = np.exp(logs - 0.5) * np.exp(rng.uniform(np.log(2), np.log(20), system.size))
    depths = np.exp(0.3 * rng.normal(size=(2, system.rows, 1))) * np.array([1, 0.5])[:, None, None]
    return rng.poisson(rates * depths)


def with_gaps(system, tables):
    return np.where(system.rng.random(tables.shape) < 0.08, np.nan, tables)


ROW_WORLDS = {
    "autocorrelated": autocorrelated,
    "clustered": clustered,
    "sorted": sorted_rows,
    "curved": curved,
    "lognormal": lognormal,
    "skewed": skewed,
    "binary": binary,
    "counts": lambda system: as_counts(system, system.tables()),
    "missing": lambda system: with_gaps(system, system.tables()),
    "counts with a factor": lambda system: as_counts(system, factor(system)),
    "memory with a gain": lambda system: with_gains(system, autocorrelated(system)),
    "lognormal with gaps": lambda system: with_gaps(system, lognormal(system)),
    "skewed with gaps": lambda system: with_gaps(system, skewed(system)),
}


def series(seed, *, null=False, variables=10, rows=1000):
    """Stationary series with their own memory, and same-time and lag-one effects, of which three change."""
    rng, setting = np.random.default_rng(seed), Setting(variables)
    names = [f"X{position}" for position in rng.permutation(variables)]
    while True:
        effects = np.zeros((2, 2, variables, variables))  # by table, lag, target and source
        effects[:, 1] = np.diag(rng.uniform(0.2, 0.7, variables))
        edges = [(0, *edge) for edge in setting.edges(rng)[:variables]]
        edges += [(1, *rng.permutation(variables)[:2]) for _ in range(variables)]
        for lag, target, source in edges:
            effects[:, lag, target, source] = rng.uniform(0.3, 0.7 - 0.2 * lag) * rng.choice([-1, 1])
        for index in rng.permutation(len(edges))[: 0 if null else 3]:
            effects[rng.integers(2), *edges[index]] *= rng.choice([0, -1])
        mixing = np.linalg.inv(np.eye(variables) - effects[:, 0])
        if abs(np.linalg.eigvals(mixing @ effects[:, 1])).max() < 0.97:
            break
    tables = rng.normal(size=(2, rows + _BURN_IN, variables)) * rng.uniform(0.7, 1.3, variables) @ mixing.mT
    for row in range(1, rows + _BURN_IN):
        tables[:, row] += (mixing @ effects[:, 1] @ tables[:, row - 1, :, None])[..., 0]
    truth = {
        (names[u] + "[t-1]" * lag, names[v]) for lag, v, u in np.argwhere(effects[0] != effects[1]).tolist()
    }
    return Draw(*(pd.DataFrame(table[_BURN_IN:], columns=names) for table in tables), truth, [])


def text_confounder(seed, *, null=False, levels="ABC", **size):
    """A category that moves a third of the variables, and whose levels have other shares in each table."""
    labels = []

    def world(system):
        rng, count = system.rng, len(levels)
        shares = [np.full(count, 1 / count), np.append(0.85, np.full(count - 1, 0.15 / (count - 1)))]
        codes = np.array([rng.choice(count, system.rows, p=each) for each in shares])
        labels.extend(np.array(list(levels))[codes])
        effects = rng.normal(0, 1.5, (count, system.size)) * (rng.random(system.size) < 1 / 3)
        return system.tables(system.noises() + effects[codes])

    found = draw(world, seed, null=null, **size)
    return found._replace(
        first=found.first.assign(kind=labels[0]), second=found.second.assign(kind=labels[1])
    )


def visits(seed, *, null=False, **size):
    """Five visits of each subject, in no order."""
    found = draw(lambda system: clustered(system, 5), seed, null=null, **size)
    first, second = (
        table.assign(subject=np.arange(len(table)) // 5 + start).sample(frac=1, random_state=seed)
        for table, start in ((found.first, 0), (found.second, 10**6))
    )
    return found._replace(first=first, second=second)


def copies(seed, *, null=False, **size):
    """Every row four times, in no order."""
    found = draw(lambda system: system.tables(), seed, null=null, **size)
    first, second = (pd.concat([table] * 4).sample(frac=1, random_state=seed) for table in found[:2])
    return found._replace(first=first, second=second)


# Each takes a seed, `null`, `variables` and `rows`, and gives a `Draw`.
ROW_CASES = {
    **{name: partial(draw, world) for name, world in ROW_WORLDS.items()},
    "series": series,
    "text confounder": text_confounder,
    "two-level confounder": partial(text_confounder, levels="MF"),
    "five visits": visits,
    "four copies": copies,
}
