"""The variables whose own mechanism changed: its coefficients, its noise or its intercept."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from diffsep.discovery.guided.edges import Change
from diffsep.discovery.guided.regression import Fits, Summary, regress
from diffsep.discovery.guided.slopes import SlopeTests
from diffsep.discovery.guided.structure import Arrow
from diffsep.discovery.result import Mechanism
from diffsep.equality.multiplicity import benjamini_hochberg
from diffsep.tables.samples import Floats, Samples

Parents = Sequence[Sequence[int]]

# A change fits a scale factor if it is within this many standard errors, plus this share of the change.
_SCALE_ERRORS, _SCALE_SLACK = 3.0, 0.1


def changed_mechanisms(
    samples: Samples,
    summary: Summary,
    tests: SlopeTests,
    parents: Parents,
    changes: Mapping[Arrow, Change],
    alpha: float,
) -> tuple[Mechanism, ...]:
    """Strongest first, by the sum of the squared z statistics of what changed."""
    fits = regress(summary, [(child, *own) for child, own in enumerate(parents)])
    noise_z = _noise_z(fits, tests, parents, alpha)
    shifts = fits.intercepts[1] - fits.intercepts[0]
    statistics = np.array([noise_z, shifts / np.sqrt(fits.intercept_variances.sum(axis=0))])
    statistics[:, [samples.variables.index(name) for name in samples.fixed]] = 0
    p_values = 2 * special.stdtr(fits.degrees.min(axis=0), -abs(statistics))
    adjusted = benjamini_hochberg(p_values.ravel(), p_values.size).reshape(2, -1)

    findings = defaultdict(list)
    for (_, child), change in changes.items():
        findings[child].append(("coefficients", change.contrast.z, change.adjusted_p_value))
    for kind, child in np.argwhere(adjusted <= alpha).tolist():
        findings[child].append((("noise", "intercept")[kind], statistics[kind, child], adjusted[kind, child]))
    joined = {variable for arrow in changes for variable in arrow}
    mechanisms = []
    for child, found in findings.items():
        kinds, z_values, adjusted_p_values = zip(*found, strict=True)
        may_be_rescaled = child in joined and "noise" in kinds
        mechanisms.append(
            Mechanism(
                samples.variables[child],
                tuple(dict.fromkeys(kinds)),
                score=float(sum(z * z for z in z_values)),
                adjusted_p_value=float(min(adjusted_p_values)),
                noise_ratio=math.sqrt(fits.noise[1, child] / fits.noise[0, child]),
                intercept_shift=None if samples.rows is None else float(shifts[child] * summary.scale[child]),
                scale_factor=_scale_factor(child, fits, parents, noise_z[child]) if may_be_rescaled else None,
            )
        )
    return tuple(sorted(mechanisms, key=lambda mechanism: (-mechanism.score, mechanism.variable)))


def _noise_z(fits: Fits, tests: SlopeTests, parents: Parents, alpha: float) -> Floats:
    """The log ratio of the residual variances over its error, which heavy tails widen."""
    # The log of an estimated variance is too low by about one over its degrees of freedom.
    logs = np.log(fits.noise) + 1 / fits.degrees
    z: Floats = (logs[1] - logs[0]) / np.sqrt(np.sum(2 / fits.degrees, axis=0))
    for child in np.flatnonzero(abs(z) > -special.ndtri(alpha / 2)).tolist():
        kurtosis = tests.kurtosis(child, parents[child], fits.slopes[:, child, : len(parents[child])])
        z[child] /= math.sqrt((max(3, *kurtosis) - 1) / 2)
    return z


def _scale_factor(variable: int, fits: Fits, parents: Parents, noise_z: float) -> float | None:
    """The factor c, if the noise and every effect on the variable grew by c, and every effect of it by 1/c."""
    deviations = np.sqrt(fits.noise[:, variable])
    error = math.log(deviations[1] / deviations[0]) / noise_z
    # Each is (before, after, their variances), with after = c * before under a change of units.
    pairs = [(*deviations, *(deviations * error) ** 2 / 2)]
    for index in range(len(parents[variable])):
        pairs.append((*fits.slopes[:, variable, index], *fits.variances[:, variable, index]))
    for child, own in enumerate(parents):
        if variable in own:
            index = own.index(variable)
            pairs.append((*fits.slopes[::-1, child, index], *fits.variances[::-1, child, index]))
    before, after, variance_before, variance_after = np.array(pairs).T
    factor = deviations[1] / deviations[0]
    for _ in range(2):
        variances = variance_after + factor**2 * variance_before
        factor = np.sum(before * after / variances) / np.sum(before * before / variances)
    allowed = _SCALE_ERRORS * np.sqrt(variances) + _SCALE_SLACK * abs((factor - 1) * before)
    return float(factor) if np.all(abs(after - factor * before) <= allowed) else None
