"""Rows drawn from a numeric model."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from diffsep.errors import LimitError, ModelError, require_whole
from diffsep.model.covariances import noise_factors

if TYPE_CHECKING:
    from diffsep.model.model import Model

MAX_CELLS = 500_000_000

# Each law has mean 0 and variance 1.
_DRAW: dict[str, Callable[[np.random.Generator, int], NDArray[np.float64]]] = {
    "gaussian": lambda rng, n: rng.standard_normal(n),
    "laplace": lambda rng, n: rng.laplace(0, 0.5**0.5, n),
    "uniform": lambda rng, n: rng.uniform(-(3**0.5), 3**0.5, n),
    "exponential": lambda rng, n: rng.standard_exponential(n) - 1,
    "t3": lambda rng, n: rng.standard_t(3, n) * (1 / 3) ** 0.5,
    "t5": lambda rng, n: rng.standard_t(5, n) * (3 / 5) ** 0.5,
}


def sample_environment(
    model: "Model", env: int, rows: int, seed: int, standardise: bool = False
) -> pd.DataFrame:
    require_whole("The number of rows", rows, 2 if standardise else 1)
    if rows * len(model.nodes) > MAX_CELLS:
        raise LimitError(
            f"{rows:,} rows of {len(model.nodes):,} nodes are past the limit of {MAX_CELLS:,} cells."
        )
    rng = np.random.default_rng([seed, env])
    try:
        with np.errstate(over="raise"):
            values = _true_values(model, env, rows, rng)
            for name, node in sorted(model.nodes.items()):
                if variance := node.sensor[env - 1]:
                    values[name] += rng.standard_normal(rows) * float(variance) ** 0.5
                values[name] *= float(node.gain[env - 1])
    except (OverflowError, FloatingPointError):
        raise ModelError("The model's numbers are too large to sample in floating point.") from None
    table = pd.DataFrame({name: values[name] for name in model.variables})
    return (table - table.mean()) / table.std() if standardise else table


def _true_values(
    model: "Model", env: int, rows: int, rng: np.random.Generator
) -> dict[str, NDArray[np.float64]]:
    values = {name: _DRAW[node.law](rng, rows) for name, node in sorted(model.nodes.items())}
    for names, factor in noise_factors(model.nodes, model.covariances, env):
        values.update(zip(names, factor @ np.array([values[name] for name in names]), strict=True))
    for name in model.order_in(env):
        node = model.nodes[name]
        values[name] = values[name] * float(node.variances[env - 1] or 0) ** 0.5 + float(
            node.intercept[env - 1]
        )
        for edge in sorted(model.incoming[name], key=lambda edge: edge.source):
            values[name] += float(edge.betas[env - 1] or 0) * values[edge.source]
    return values
