"""The points and lines of an edge's partial-regression plot."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from diffsep.arrays import Floats
from diffsep.regression.least_squares import partial_out
from diffsep.report.section import short_list
from diffsep.samples.samples import Environment, Samples

_MOST_NAMES = 3
_JITTER = 0.15
_MARGIN = 0.04


class Cloud(NamedTuple):
    """One environment's points, shape (k, 2), and its line: the slope and both ends, shape (2, 2)."""

    points: Floats
    slope: float | None
    ends: Floats


class Scatter(NamedTuple):
    """Both environments. `levels` holds each axis's categories, and `limits` its range."""

    names: tuple[str, str]
    adjustment: str
    clouds: list[Cloud]
    levels: list[Sequence[str]]
    limits: list[tuple[float, float]]


class PartialRegressions:
    """Plots of pairs in the same samples. Lines use every row; the points are a seeded draw of the rows."""

    def __init__(self, samples: Samples, most_points: int) -> None:
        self._samples = samples
        self._most_points = most_points

    def scatter(self, x: str, y: str, given: Sequence[str], *, centred: bool) -> Scatter:
        """`y` against `x`, both freed of `given` by least squares. Categories are shown as they are."""
        levels: list[Sequence[str]] = [self._samples.categories.get(name, ()) for name in (x, y)]
        given = [] if any(levels) else [name for name in given if name not in self._samples.categories]
        columns = [self._samples.variables.index(name) for name in (x, y, *given)]
        clouds = [self._cloud(env, columns, centred and not any(levels)) for env in (0, 1)]
        if any(levels):
            clouds = [_dodged(cloud, env, levels) for env, cloud in enumerate(clouds)]
        points = np.concatenate([part for cloud in clouds for part in (cloud.points, cloud.ends)])
        low, high = points.min(axis=0), points.max(axis=0)
        margin = _MARGIN * np.where(high > low, high - low, np.abs(high) + 1)
        limits = list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True))
        correction = self._samples.correction
        is_corrected = columns[1] in correction.offsets or not correction.gains.keys().isdisjoint(columns)
        causes = [short_list(given, _MOST_NAMES)] * bool(given) + ["the nuisances"] * is_corrected
        adjustment = f"adjusted for {' and for '.join(causes)}" if causes else ""
        return Scatter((x, y), adjustment, clouds, levels, limits)

    def _cloud(self, env: int, columns: list[int], centred: bool) -> Cloud:
        moments, (rows, means) = self._samples.moments, self._drawn[env]
        # The correction gives the response first, and a plot has the regressor first.
        used, matrices = self._samples.correction.mixing(columns[1], [columns[0], *columns[2:]])
        mixing, scale = matrices[env][[1, 0, *range(2, len(columns))]], moments.scale[columns]
        covariance = mixing @ moments.covariances[env][np.ix_(used, used)] @ mixing.T
        weights, partial = partial_out(covariance, range(2, len(columns)))
        slope = float(partial[0, 1] / partial[0, 0] * scale[1] / scale[0]) if partial[0, 0] > 0 else 0.0
        standard = (rows[:, used] - means[used]) / moments.scale[used] @ mixing.T
        residuals = (standard[:, :2] - standard[:, 2:] @ weights[:, :2]) * scale[:2]
        ends = np.outer([residuals[:, 0].min(), residuals[:, 0].max()], [1, slope])
        gains = [self._samples.correction.gains.get(column, 1.0) ** env for column in columns[:2]]
        centre = 0 if centred else means[columns[:2]] / gains
        return Cloud(residuals + centre, slope, ends + centre)

    @cached_property
    def _drawn(self) -> list[tuple[Floats, Floats]]:
        return [self._draw(environment) for environment in self._samples.environments]

    def _draw(self, environment: Environment) -> tuple[Floats, Floats]:
        assert environment.rows is not None
        count = min(environment.n, self._most_points)
        chosen = np.random.default_rng(0).choice(environment.n, count, replace=False)
        return environment.rows[np.sort(chosen)], environment.rows.mean(axis=0)


def _dodged(cloud: Cloud, env: int, levels: Sequence[Sequence[str]]) -> Cloud:
    """Spread the points of each category, with the environments side by side. No line fits categories."""
    points = cloud.points.copy()
    random = np.random.default_rng(env)
    for axis in (0, 1):
        if levels[axis]:
            points[:, axis] += random.uniform(-_JITTER, _JITTER, len(points))
    points[:, 0 if levels[0] else 1] += (2.4 * env - 1.2) * _JITTER
    return Cloud(points, None, np.empty((0, 2)))
