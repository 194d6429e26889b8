"""Stand-ins for variables that are constant in one environment. `Samples.fixed` says why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diffsep.arrays import Floats
from diffsep.regression.least_squares import inverse
from diffsep.samples.samples import Environment


def with_stand_ins(environment: Environment, columns: Sequence[int], other: Environment) -> Environment:
    """Add noise to these constant columns, as wide as they are in the `other` environment.

    The noise is exactly uncorrelated with every other column, where there are rows enough. Its seed is fixed
    and the columns are in the order of their names, so neither the user's order nor units change it.
    """
    if not columns:
        return environment
    if other.rows is None:
        spread = np.sqrt(np.diag(other.covariance)[list(columns)])
    else:
        spread = other.rows[:, columns].std(axis=0, ddof=1)
    if environment.rows is None:
        summary = environment.covariance.copy()
        summary[columns, columns] = spread**2
        return replace(environment, summary=summary)

    from diffsep.compiled import serial_blas

    rows = environment.rows
    noise = np.random.default_rng(0).standard_normal((len(columns), len(rows))).T
    noise -= noise.mean(axis=0)
    if len(rows) > rows.shape[1] + 1:
        with serial_blas():
            noise = _orthogonal(noise, np.delete(rows, columns, axis=1))
    # Centred on zero: a constant far larger than the spread would round the noise away.
    centre = np.where(abs(rows[0, columns]) < 1e6 * spread, rows[0, columns], 0)
    rows[:, columns] = centre + noise * spread / noise.std(axis=0, ddof=1)
    return replace(environment, rows=rows)


def _orthogonal(noise: Floats, others: Floats) -> Floats:
    others -= others.mean(axis=0)
    others -= others.mean(axis=0)  # again, for what a large offset left
    basis, triangle = np.linalg.qr(noise - others @ (inverse(others.T @ others) @ (others.T @ noise)))
    orthogonal: Floats = basis * np.sign(np.diag(triangle))
    return orthogonal
