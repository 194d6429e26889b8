"""The variables whose own mechanism changed: its coefficients, its noise or its intercept."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.edges import Change
from diffsep.discovery.guided.confirmation.slopes import SlopeTests, effective_degrees
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.result import Mechanism
from diffsep.regression.least_squares import Fits, regress
from diffsep.regression.multiplicity import benjamini_hochberg
from diffsep.samples.samples import Samples

Parents = Sequence[Sequence[int]]


def rank(
    samples: Samples, explanation: Explanation | None, changes: Mapping[Arrow, Change], alpha: float
) -> tuple[Mechanism, ...]:
    """Strongest first, by the sum of the squared z statistics of what changed."""
    if explanation is None:
        return ()
    parents = explanation.parents
    fits = regress(samples.moments, [(child, *own) for child, own in enumerate(parents)])
    shifts = fits.intercepts[1] - fits.intercepts[0]
    statistics, degrees = _noise_and_intercept_tests(fits, SlopeTests(samples), parents, alpha)
    statistics[:, [samples.variables.index(name) for name in samples.fixed]] = 0
    p_values = 2 * special.stdtr(degrees, -abs(statistics))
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
        factor = _scale_factor(child, fits, parents, statistics[0, child]) if may_be_rescaled else None
        mechanisms.append(
            Mechanism(
                samples.variables[child],
                tuple(dict.fromkeys(kinds)),
                score=float(sum(z * z for z in z_values)),
                adjusted_p_value=float(min(adjusted_p_values)),
                noise_ratio=math.sqrt(fits.noise[1, child] / fits.noise[0, child]),
                intercept_shift=None
                if samples.rows is None
                else float(shifts[child] * samples.moments.scale[child]),
                scale_factor=factor,
            )
        )
    return tuple(sorted(mechanisms, key=lambda mechanism: (-mechanism.score, mechanism.variable)))


def _noise_and_intercept_tests(
    fits: Fits, tests: SlopeTests, parents: Parents, alpha: float
) -> tuple[Floats, Floats]:
    """The t statistics and their degrees of freedom, a row for the noises and a row for the intercepts."""
    # The log of an estimated variance is too low by about one over its degrees of freedom.
    logs = np.log(fits.noise) + 1 / fits.degrees
    estimates = np.array([logs, fits.intercepts])
    variances = np.array([2 / fits.degrees, fits.intercept_variances])
    statistics = (estimates[:, 1] - estimates[:, 0]) / np.sqrt(variances.sum(axis=1))
    degrees = np.array([fits.degrees, fits.degrees])
    # Heavy tails can only weaken the evidence, so the rows are read only where there is some.
    for child in np.flatnonzero(abs(statistics).max(axis=0) > -special.ndtri(alpha / 2)).tolist():
        kurtosis = 3.0
        slopes = fits.slopes[:, child, : len(parents[child])]
        for side, residuals in enumerate(tests.residuals(child, parents[child], slopes)):
            squares = residuals * residuals
            kurtosis = max(kurtosis, float(np.mean(squares * squares) / (squares.mean() ** 2 or 1)))
            own = effective_degrees(np.array([squares - squares.mean(), residuals]))
            degrees[:, side, child] = np.minimum(own, fits.degrees[side, child])
        statistics[0, child] /= math.sqrt((kurtosis - 1) / 2)
    shares = variances / variances.sum(axis=1, keepdims=True)
    return statistics, 1 / np.sum(shares**2 / degrees, axis=1)


def _scale_factor(variable: int, fits: Fits, parents: Parents, noise_z: float) -> float | None:
    """The factor c, if the noise and each effect on the variable grew by c, and each effect of it by 1/c."""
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
    allowed = GUIDED.rank.scale_errors * np.sqrt(variances) + GUIDED.rank.scale_slack * abs(
        (factor - 1) * before
    )
    return float(factor) if np.all(abs(after - factor * before) <= allowed) else None
