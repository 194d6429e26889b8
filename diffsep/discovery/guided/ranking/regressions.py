"""Changes in each variable's regression on its parents: of its coefficients, its noise or its intercept."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import special

from diffsep.arrays import Floats
from diffsep.constants.guided import GUIDED
from diffsep.discovery.guided.confirmation.edges import Change
from diffsep.discovery.guided.confirmation.slopes import SlopeTests, effective_degrees
from diffsep.discovery.guided.explanation import Explanation
from diffsep.discovery.guided.order.structure import Arrow
from diffsep.discovery.guided.ranking.findings import Finding, figure, spread_size, times
from diffsep.errors import listing
from diffsep.regression.least_squares import Fits, Moments, regress
from diffsep.samples.samples import Samples

Parents = Sequence[Sequence[int]]
_TIE = 1e-10  # residuals that differ by less, in pooled standard deviations, differ by rounding


class Regressions:
    """Each variable on its parents in both tables, allowing for the nuisances that were found.

    `drift` gives, by name, how far a variable may move without a change, in its standard deviations.
    """

    def __init__(
        self,
        samples: Samples,
        explanation: Explanation,
        changes: Mapping[Arrow, Change],
        drift: Mapping[str, float],
        alpha: float,
    ) -> None:
        self._samples, self._explanation, self._parents = samples, explanation, explanation.parents
        self._changes, self._rewired = changes, {child for _, child in changes}
        self._moments, responses = _corrected(samples)
        self._fits = regress(
            self._moments, [(responses[child], *own) for child, own in enumerate(self._parents)]
        )
        self._variances = np.diagonal(self._moments.covariances, axis1=1, axis2=2)
        names = samples.variables
        self._drift = (
            np.array([drift.get(name, 0.0) for name in names]) ** 2 * self._variances[0, : len(names)]
        )
        self._yardstick = np.sqrt(self._fits.noise[0] + self._drift)
        self._shifts = self._fits.intercepts[1] - self._fits.intercepts[0]
        self._statistics, self._p_values = self._tests(alpha)
        self.position = {
            name: k
            for k, name in enumerate(names)
            if name not in samples.fixed and name not in samples.exogenous
        }

    def noise_ratio(self, name: str) -> float:
        return math.sqrt(self._fits.noise[1, self.position[name]] / self._fits.noise[0, self.position[name]])

    def intercept_shift(self, name: str) -> float | None:
        k = self.position[name]
        return None if self._samples.rows is None else float(self._shifts[k] * self._samples.moments.scale[k])

    def scale_factor(self, name: str) -> float | None:
        k = self.position[name]
        return _common_factor(k, self._fits, self._parents, self._statistics[0, k])

    def of_coefficients(self) -> Iterator[tuple[Finding, float]]:
        """A finding for each variable on which confirmed changes act, with their least adjusted p-value."""
        names, changes, sources = self._samples.variables, self._changes, defaultdict(list)
        for parent, child in changes:
            is_memory = self._samples.exogenous.get(names[parent]) == names[child]
            kind = "unsettled" if (parent, child) in self._explanation.ties else "coefficients"
            sources[child, "memory" if is_memory else kind].append(parent)
        for (child, kind), own in sources.items():
            parents = list(self._parents[child])
            change = np.diff(self._fits.slopes[:, child, : len(parents)], axis=0)[0] * np.isin(parents, own)
            # The narrower of the two ranges, since a slope is known only where both tables have rows.
            variance = min(
                change @ each[np.ix_(parents, parents)] @ change for each in self._moments.covariances
            )
            causes = listing(sorted(names[parent] for parent in own), 3)
            words = "responds differently to " + ("its own past" if kind == "memory" else causes)
            words = f"may respond differently to {causes} (a tie)" if kind == "unsettled" else words
            finding = Finding(names[child], kind, words, math.sqrt(max(variance, 0)) / self._yardstick[child])
            yield finding, min(changes[parent, child].adjusted_p_value for parent in own)

    def of_nuisances(self) -> Iterator[Finding]:
        for nuisance in self._explanation.nuisances:
            for name in nuisance.variables if nuisance.changed in ("gain", "sensor-noise") else ():
                if nuisance.changed == "gain":
                    words = f"reads {figure(nuisance.size)} times as high"
                    yield Finding(name, "gain", words, spread_size((1, nuisance.size**2)))
                elif name in self.position:
                    size = spread_size(self._fits.noise[:, self.position[name]])
                    least = spread_size((max(1 - nuisance.size**2, GUIDED.rank.least_spread), 1))
                    yield Finding(name, "sensor noise", "its sensor's noise changed", max(size, least))

    def of_noises_and_intercepts(self) -> Iterator[Finding]:
        changed = [nuisance for nuisance in self._explanation.nuisances if nuisance.changed]
        hidden = {name for each in changed if each.kind == "hidden-cause" for name in each.variables}
        noisy = {name for each in changed if each.kind == "sensor-noise" for name in each.variables}
        names = self._samples.variables
        for name, k in self.position.items():
            size = spread_size(self._fits.noise[:, k], self._drift[k])
            finding = Finding(
                name, "noise", f"noise {times(self.noise_ratio(name))}", size, self._p_values[0, k]
            )
            if name in hidden:
                yield _passed_on(finding, "hidden cause", "a hidden cause changed")
            elif noisy and (causes := sorted(noisy.intersection(names[j] for j in self._parents[k]))):
                yield _passed_on(finding, "noisy cause", f"the sensor noise of {listing(causes, 3)} changed")
            elif name not in noisy and name not in self._samples.binary:
                yield finding
            if (shift := self.intercept_shift(name)) is not None:
                # A parent that left its range can make any intercept large. The variable itself must move.
                means, spreads = self._moments.means[:, k], np.sqrt(self._variances[:, k])
                size = (
                    min(abs(self._shifts[k]), abs(means[1] - means[0]) + spreads.sum()) / self._yardstick[k]
                )
                scale = self._samples.transforms.get(name)
                words = f"shifted {'up' if shift > 0 else 'down'} by {figure(abs(shift))}"
                has_memory = any(self._samples.exogenous.get(names[j]) == name for j in self._parents[k])
                words += " a step" * has_memory + (f" ({scale} scale)" if scale else "")
                yield Finding(name, "intercept", words, size, self._p_values[1, k])

    def _tests(self, alpha: float) -> tuple[Floats, Floats]:
        """The t statistics and their p-values: a row for noises and one for intercepts."""
        fits, tests = self._fits, SlopeTests(self._samples)
        # The log of an estimated variance is too low by about one over its degrees of freedom.
        logs = np.log(fits.noise) + 1 / fits.degrees
        changes = np.array([logs[1] - logs[0], self._shifts])
        variances = np.array([2 / fits.degrees, fits.intercept_variances])
        degrees, by_ranks = np.array([fits.degrees, fits.degrees]), np.zeros(changes.shape)
        for side, table in enumerate(self._samples.environments):
            if table.errors is not None:
                variances[1, side], degrees[1, side] = self._counted_intercepts(side), table.n
        variances[1] += self._predicted_noise() / self._moments.sizes[:, None]
        variances[1, 1] += self._gain_errors()
        # Heavy tails and dependence can only weaken the evidence, so rows are read only if there is some.
        is_suspect = abs(changes) > -special.ndtri(alpha * GUIDED.rank.alpha_share / 2) * np.sqrt(
            variances.sum(axis=1)
        )
        for child in np.flatnonzero(is_suspect.any(axis=0)).tolist():
            kurtosis, parents = 3.0, self._parents[child]
            slopes = fits.slopes[:, child, : len(parents)]
            # Where no slope changed, a slope fitted to one table's far rows would spread its others.
            both = tests.residuals(
                child, parents, slopes if child in self._rewired else (slopes + slopes[::-1]) / 2
            )
            if both:
                by_ranks[:, child] = _by_ranks(both[0], both[1] + self._shifts[child], alpha)
            for side, residuals in enumerate(both):
                squares = residuals * residuals
                kurtosis = max(kurtosis, float(np.mean(squares * squares) / (squares.mean() ** 2 or 1)))
                own = effective_degrees(np.array([squares - squares.mean(), residuals]))
                degrees[:, side, child] = np.minimum(own, degrees[:, side, child])
            variances[0, :, child] *= (kurtosis - 1) / 2
            variances[:, :, child] *= tests.inflation(child, parents)
        shares = variances / variances.sum(axis=1, keepdims=True)
        statistics = changes / np.sqrt(variances.sum(axis=1))
        p_values = 2 * special.stdtr(1 / np.sum(shares**2 / degrees, axis=1), -abs(statistics))
        return statistics, np.maximum(p_values, by_ranks)

    def _predicted_noise(self) -> Floats:
        """The variance that the correction takes out of each noise. A table's mean still varies with it."""
        predicted = np.zeros(self._fits.noise.shape)
        for child in self._samples.correction.offsets:
            columns = [child, *self._parents[child]]
            weights = np.hstack([np.ones((2, 1)), -self._fits.slopes[:, child, : len(columns) - 1]])
            block = self._moments.covariances[:, np.array(columns)[:, None], columns]
            predicted[:, child] = (
                np.einsum("ej,ejk,ek->e", weights, block, weights) - self._fits.noise[:, child]
            )
        return np.maximum(predicted, 0)

    def _counted_intercepts(self, side: int) -> Floats:
        """The intercepts' variances for log rates, each from the counting errors of its own variables.

        The table's one effective size would suit its rarest counts, and hide every change of the others.
        """
        table, moments, fits = self._samples.environments[side], self._samples.moments, self._fits
        assert table.errors is not None
        errors, signals = table.errors.diagonal() / moments.scale**2, moments.covariances[side].diagonal()
        # The mean of a log rate also errs by half the error of its variance.
        own = errors + (moments.scale * (signals + errors)) ** 2 / 2 * (errors > 0)
        from_slopes = np.maximum(
            fits.intercept_variances[side] * moments.sizes[side] / fits.noise[side] - 1, 0
        )
        variances = fits.noise[side] + own
        for v, parents in enumerate(map(list, self._parents)):
            variances[v] += fits.slopes[side, v, : len(parents)] ** 2 @ own[parents]
            variances[v] *= (
                1 + from_slopes[v] * np.max(1 + errors[parents] / signals[parents], initial=1) ** 2
            )
        return np.asarray(variances / table.n)

    def _gain_errors(self) -> Floats:
        """What the error of a gain adds to the variance of an intercept: it multiplies the whole level."""
        gains, moments = self._samples.correction.gains, self._moments
        errors = np.zeros(len(self._parents))
        if gains:
            levels = np.zeros(len(errors))
            levels[list(gains)] = (moments.means[1] + moments.centre)[list(gains)] ** 2
            for child, own in enumerate(self._parents):
                errors[child] = (
                    levels[child] + self._fits.slopes[1, child, : len(own)] ** 2 @ levels[list(own)]
                )
        return errors * np.sum(1 / moments.sizes)


def _by_ranks(first: Floats, second: Floats, alpha: float) -> tuple[float, float]:
    """The p-values of Klotz's test of spread and van der Waerden's of level.

    They have full power for normal noise, yet a few far rows cannot sway them.
    """
    n = len(first) + len(second)
    normal = _normal_scores(n)

    def test(values: Floats, shift: float) -> float:
        both, scores = np.concatenate([first, second - shift]), np.empty(n)
        order = np.argsort(both)
        ties = np.cumsum(np.diff(both[order], prepend=-np.inf) > _TIE) - 1
        scores[order] = (np.bincount(ties, values) / np.bincount(ties))[ties]
        difference = scores[: len(first)].mean() - scores[len(first) :].mean()
        error = scores.std() * math.sqrt(1 / len(first) + 1 / len(second))
        return float(2 * special.ndtr(-abs(difference) / error))

    # A shift is taken out only if there is one, since a false one would part the rows that share a value.
    level = test(normal, 0)
    return test(normal**2, float(np.median(second) - np.median(first)) if level < alpha**2 else 0), level


@functools.lru_cache(4)
def _normal_scores(n: int) -> Floats:
    return np.asarray(special.ndtri(np.arange(1, n + 1) / (n + 1)))


def _passed_on(finding: Finding, kind: str, cause: str) -> Finding:
    return finding._replace(
        kind=kind, words=f"{finding.words}, as {cause}", size=GUIDED.rank.passed_on * finding.size
    )


def _corrected(samples: Samples) -> tuple[Moments, list[int]]:
    """The moments with the gains undone and each corrected response appended, and where each response is."""
    moments, correction = samples.moments, samples.correction
    p = len(moments.scale)
    responses = list(range(p))
    if not correction.gains and not correction.offsets:
        return moments, responses
    gains = np.ones((2, p))
    gains[1, list(correction.gains)] = list(correction.gains.values())
    covariances = moments.covariances / gains[:, :, None] / gains[:, None, :]
    means = (moments.means + moments.centre) / gains - moments.centre
    corrected = list(correction.offsets)
    weights = np.zeros((2, len(corrected), p))
    for k, (child, offset) in enumerate(correction.offsets.items()):
        weights[:, k] = -offset
        weights[:, k, child] += 1
        responses[child] = p + k
    across = weights @ covariances
    covariances = np.block([[covariances, across.mT], [across, across @ weights.mT]])
    # The prediction of a noise is centred in each table, so it moves no mean.
    means, centre = (
        np.hstack([means, means[:, corrected]]),
        np.append(moments.centre, moments.centre[corrected]),
    )
    return moments._replace(covariances=covariances, means=means, centre=centre), responses


def _common_factor(variable: int, fits: Fits, parents: Parents, noise_z: float) -> float | None:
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
