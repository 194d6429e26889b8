"""Constant columns, and stand-ins for those that are so in one environment. `Samples.fixed` says why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Flags, Floats
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.regression.least_squares import inverse
from diffsep.samples.samples import Environment, Samples


def ranges(environments: Sequence[Environment]) -> tuple[Floats, Floats]:
    """Each column's least and greatest value, shape (2, p); NaN where it has none."""
    low, high = np.array(
        [
            (np.zeros(len(e.covariance)), np.sqrt(np.diag(e.covariance)))
            if e.rows is None
            else (np.fmin.reduce(e.rows, axis=0), np.fmax.reduce(e.rows, axis=0))
            for e in environments
        ]
    ).swapaxes(0, 1)
    return low, high


def is_constant(low: Floats, high: Floats) -> Flags:
    """Values that differ only in their last bits are one value."""
    return np.asarray(high / 2 - low / 2 <= 4e-16 * np.maximum(-low, high))


def without_constants(samples: Samples, fewest_rows: int) -> Samples:
    """Leave out the columns that vary in neither table, and mark those that vary in one as fixed.

    A table of fewer than `fewest_rows` does not show that a column is fixed.
    """
    low, high = ranges(samples.environments)
    constant, empty = is_constant(low, high), np.isnan(low).all(axis=0)
    both = constant.all(axis=0)
    moved = both & ~np.isclose(low[0] / 2, low[1] / 2, rtol=1e-15, atol=0) & (samples.rows is not None)
    notices = [
        Notice(kind, f"{reason}: {listing(names)}.", names)
        for kind, reason, marked in (
            ("empty", "Left out, as empty", empty),
            ("constant", "Left out, as constant in both tables", both & ~moved),
            (
                "settings",
                "Not fitted, being constant in each table at a value that differs between them",
                moved,
            ),
        )
        if (names := samples.named(marked))
    ]
    fixed = dict(samples.fixed)
    for side, environment in enumerate(samples.environments):
        held = tuple(name for name in samples.named(constant[side] & ~both) if name not in fixed)
        if held and environment.n >= fewest_rows:
            message = (
                f"Fixed at one value in {environment.label}, as by an intervention: {listing(held)}. The "
                "edges of a fixed variable cannot be compared, so none is reported."
            )
            notices.append(Notice("fixed", message, held))
            fixed |= dict.fromkeys(held, side + 1)
    if not notices:
        return samples
    return replace(samples, fixed=fixed).without(samples.named(empty | both), *notices)


def with_stand_ins(samples: Samples) -> Samples:
    """Replace each fixed numeric variable by noise in the environment where it is fixed."""
    if not samples.fixed:
        return samples
    sides = [0 if name in samples.categories else samples.fixed.get(name) for name in samples.variables]
    return samples.having(
        _with_noise(own, [k for k, at in enumerate(sides) if at == side + 1], samples.environments[1 - side])
        for side, own in enumerate(samples.environments)
    )


def _with_noise(environment: Environment, columns: Sequence[int], other: Environment) -> Environment:
    """Put noise in the place of these columns, as wide as they are in the `other` environment.

    The noise is exactly uncorrelated with every other column, where there are rows enough. Its seed is fixed
    and the columns are in the order of their names, so neither the user's order nor units change it.
    """
    if not columns:
        return environment
    if other.rows is None:
        spread = np.sqrt(np.diag(other.covariance)[list(columns)])
    else:
        spread = other.rows[:, columns].std(axis=0, ddof=1)
        spread[spread == 0] = 1
    free = np.ones(len(environment.covariance) if environment.rows is None else environment.rows.shape[1])
    free[list(columns)] = 0
    if environment.rows is None:
        summary = environment.covariance * np.outer(free, free)
        summary[columns, columns] = spread**2
        return replace(environment, summary=summary)
    if environment.shortfall is not None:
        environment = replace(environment, shortfall=environment.shortfall * np.outer(free, free))
    if environment.gaps is not None:
        environment = replace(environment, gaps=environment.gaps & (free > 0))

    from diffsep.compiled import serial_blas

    rows = environment.cells.copy(order="F")
    held = rows[:, columns].mean(axis=0)
    noise = np.random.default_rng(0).standard_normal((len(columns), len(rows))).T
    noise -= noise.mean(axis=0)
    if len(rows) > rows.shape[1] + 1:
        with serial_blas():
            noise = _orthogonal(noise, np.delete(rows, columns, axis=1))
    # Centred on zero: a constant far larger than the spread would round the noise away.
    centre = np.where(abs(held) < 1e6 * spread, held, 0)
    rows[:, columns] = centre + noise * spread / noise.std(axis=0, ddof=1)
    return replace(environment, rows=rows)


def _orthogonal(noise: Floats, others: Floats) -> Floats:
    others -= others.mean(axis=0)
    others -= others.mean(axis=0)  # again, for what a large offset left
    basis, triangle = np.linalg.qr(noise - others @ (inverse(others.T @ others) @ (others.T @ noise)))
    orthogonal: Floats = basis * np.sign(np.diag(triangle))
    return orthogonal
