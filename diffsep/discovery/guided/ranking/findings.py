"""One way in which one variable changed, and the scale on which all changes are compared.

A change's size is the root of twice the Kullback-Leibler divergence of the new mechanism from the old, for
normal noise. A shift by three of the noise's standard deviations has size 3, however many rows show it.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from diffsep.constants.guided import GUIDED


class Finding(NamedTuple):
    """`words` say it plainly. The p-value is None for a finding that an earlier step has settled."""

    variable: str
    kind: str
    words: str
    size: float
    p_value: float | None = None


def spread_size(variances: Iterable[float], drift: float = 0.0) -> float:
    """The size of a change from one variance to another, where the variance `drift` is common to both."""
    before, after = variances
    if before + drift <= 0:
        return 0.0
    ratio = max((after + drift) / (before + drift), GUIDED.rank.least_spread**2)
    return math.sqrt(max(0.0, ratio - 1 - math.log(ratio)))


def times(ratio: float) -> str:
    return f"grew {figure(ratio)}-fold" if ratio > 1 else f"shrank to {figure(100 * ratio)}%"


def figure(value: float, other: float | None = None) -> str:
    """Three significant digits, or as many as tell the value from the other."""
    digits = next((d for d in range(3, 12) if other is None or f"{value:.{d}g}" != f"{other:.{d}g}"), 12)
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def from_to(before: float, after: float) -> str:
    return f"from {figure(before, after)} to {figure(after, before)}"
