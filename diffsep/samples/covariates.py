"""Taking the covariates' effects out of every column."""

from dataclasses import replace

import numpy as np

from diffsep.arrays import Floats
from diffsep.errors import listing
from diffsep.notices import Notice
from diffsep.samples.probing import standardised
from diffsep.samples.samples import Samples

_NEGLIGIBLE = 1e-9


def with_covariates_removed(samples: Samples) -> Samples:
    """Regress each table on its covariates by itself, so that their effects and shares may both differ.

    A regression among the residuals has the slopes of one that includes the covariates. Each table's means
    become those that it would have if the covariates were equally distributed in both.
    """
    found = [own.covariates for own in samples.environments if own.covariates is not None]
    if not found:
        return samples
    designs = np.split(standardised(np.vstack(found)), [samples.sizes[0]])
    centred = [design - design.mean(axis=0) for design in designs]
    grams = [design.T @ design for design in centred]
    across = [
        design.T @ (own.cells - own.cells.mean(axis=0))
        for design, own in zip(centred, samples.environments, strict=True)
    ]
    shared = _solve(grams[0] + grams[1], across[0] + across[1])[0]
    environments = []
    for side, own in enumerate(samples.environments):
        slopes, rank = _solve(grams[side], across[side])
        rows = own.cells - centred[side] @ slopes - designs[side].mean(axis=0) @ shared
        environments.append(replace(own.mixed(rows), worth=own.worth * (1 - rank / own.n)))
    message = f"Adjusted for {listing(samples.adjusted)}. Covariates get no edges."
    samples = samples.having(environments, Notice("covariates", message, samples.adjusted))
    return _without_determined(samples)


def _solve(gram: Floats, across: Floats) -> tuple[Floats, int]:
    """Least squares where levels may be absent or nested, and the number of effects that it fitted."""
    values, directions = np.linalg.eigh(gram)
    real = values > _NEGLIGIBLE * max(1, values.max(initial=0))
    return (directions[:, real] / values[real]) @ (directions[:, real].T @ across), int(real.sum())


def _without_determined(samples: Samples) -> Samples:
    """A column that only restates a covariate has nothing left to compare."""
    spent = np.array(
        [own.cells.var(axis=0) < _NEGLIGIBLE * own.unmixed.var(axis=0) for own in samples.environments]
    )
    names = samples.named(spent.any(axis=0))
    if not names:
        return samples
    message = f"Not fitted, as the covariates determine them in a table: {listing(names)}."
    gone = [*names, *(name for name, source in samples.exogenous.items() if source in names)]
    return samples.without(gone, Notice("related", message, names))
