"""Rows that come in groups, such as a subject's visits."""

from dataclasses import replace

import numpy as np

from diffsep.arrays import Floats, Indices
from diffsep.constants.guided import GUIDED
from diffsep.notices import Notice
from diffsep.regression.dependence import group_sums
from diffsep.regression.least_squares import inverse
from diffsep.samples.probing import standardised
from diffsep.samples.samples import Environment, Samples


def with_clusters_weighed(samples: Samples) -> Samples:
    """Take from each row a part of its group's mean, as generalised least squares does.

    The same weights apply to every column, so every linear relation stays as it was. What dependence is left
    lowers the worth of a row, and the groups stay the units of the confirming tests.
    """
    numbered = [
        np.unique(own.groups, return_inverse=True)[1]
        for own in samples.environments
        if own.groups is not None
    ]
    if not numbered:
        return samples
    pairs = list(zip(samples.environments, numbered, strict=True))
    if all(groups.max() + 1 == own.n for own, groups in pairs):
        return samples.having(replace(own, groups=None) for own in samples.environments)
    shares = [np.median(_shared(_noises(own.cells, groups), groups)) for own, groups in pairs]
    share = float(np.clip(np.mean(shares), 0, GUIDED.prepare.most_shared))
    centre = np.mean([own.cells.mean(axis=0) for own in samples.environments], axis=0)
    counts = [int(groups.max()) + 1 for groups in numbered]
    message = (
        f"The units of evidence are the groups of {samples.cluster}: {counts[0]:,} in "
        f"{samples.environments[0].label} and {counts[1]:,} in {samples.environments[1].label}."
    )
    if min(counts) < GUIDED.prepare.few_levels:
        message += " With so few, all but large changes will be missed."
    kept = [np.sqrt((1 - share) / (1 - share + share * np.bincount(groups)))[groups] for groups in numbered]
    level = float(np.concatenate(kept).mean())
    return samples.having(
        (_weighed(own, groups, part, centre, level) for (own, groups), part in zip(pairs, kept, strict=True)),
        Notice("clusters", message, (samples.cluster or "",)),
    )


def within_groups(rows: Floats, groups: Indices) -> Floats:
    """Each row less its group's mean."""
    groups = np.unique(groups, return_inverse=True)[1]
    return np.asarray(rows - (group_sums(rows.T, groups) / np.bincount(groups)).T[groups])


def _weighed(own: Environment, groups: Indices, kept: Floats, centre: Floats, level: float) -> Environment:
    """Each row keeps the part `kept` of its group's mean, and each table the part `level` of its own."""
    mean, within, sizes = (
        own.cells.mean(axis=0),
        within_groups(own.cells, groups),
        np.bincount(groups)[groups],
    )
    rows = within + kept[:, None] * (own.cells - mean - within)
    rows += centre + level * (mean - centre) - rows.mean(axis=0)
    # Kish's design effect, for a slope between two columns that share so much within groups.
    effect = 1 + (sizes.mean() - 1) * np.mean(_shared(rows, groups) ** 2)
    mixed = own.mixed(rows, float(np.mean(1 - (1 - kept**2) / sizes)))
    return replace(mixed, groups=groups, worth=own.worth / effect)


def _noises(rows: Floats, groups: Indices) -> Floats:
    """What the other columns leave of each one that varies within groups.

    The weights should suit the noises. A trait of the groups, such as a subject's age, would pull them
    towards the comparisons within groups, which say nothing of its effects.
    """
    noises = standardised(rows)
    varies = within_groups(noises, groups).std(axis=0) > 1e-9
    if len(rows) > GUIDED.explain.rows_per_parent * rows.shape[1]:
        noises = noises @ inverse(noises.T @ noises)
    return noises[:, varies] if varies.any() else noises


def _shared(rows: Floats, groups: Indices) -> Floats:
    """Each column's correlation between two rows of one group."""
    standard, sizes = standardised(rows), np.bincount(groups)
    products = np.sum(group_sums(standard.T, groups) ** 2, axis=1) - np.sum(standard**2, axis=0)
    return np.asarray(np.clip(products / max(1, sizes @ (sizes - 1)), -1, 1))
