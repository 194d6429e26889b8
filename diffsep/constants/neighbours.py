"""The numbers of IDI's nearest-neighbour test."""

from dataclasses import dataclass

from diffsep.constants import Conventional, Derived, Fitted


@dataclass(frozen=True)
class Neighbours:
    # The fewest rows of a table.
    fewest_rows: Conventional[int] = 20
    # The most rows among which neighbours are looked for at once.
    largest_block: Conventional[int] = 20_000
    # A number with no more values is counted as a category, which is exact.
    few_values: Conventional[int] = 7
    # The rows that each cell of a conditioning set needs.
    rows_per_cell: Fitted[int] = 4
    # Many neighbours lower the variance. Past this many nats of information, bias matters more.
    strong: Fitted[float] = 0.5
    # The neighbours that are used for a strong dependence.
    fewest: Fitted[int] = 2
    # The most that are used for a weak one.
    most: Fitted[int] = 8
    # How far to go on towards no neighbours, as a share of the step from many to few.
    extrapolation: Fitted[float] = 0.5
    # A row is a centre and also a neighbour, so the mean of the terms varies up to this much more.
    overlap: Fitted[float] = 2.0
    # Small blocks add this over their size to the variance.
    small_blocks: Fitted[float] = 6.0
    # Keeps nearly equal functions of the conditioning set apart.
    ridge: Conventional[float] = 1e-7
    # The most basis functions for each conditioning variable.
    most_waves: Fitted[int] = 12
    # The rows that each of those needs.
    rows_per_wave: Fitted[int] = 20
    # The standard errors that a fitted term needs. One that is only noise would blur a curve.
    significant: Conventional[float] = 3.0
    # The floor under one minus a row's leverage.
    least_freedom: Conventional[float] = 0.1
    # The share of the mean residual that is added before its logarithm is taken.
    small_residual: Fitted[float] = 0.05
    # The quantiles from which an entropy is estimated.
    quantiles: Conventional[int] = 24
    # Nats in favour of the values, which are free of the sampling noise that ranks add.
    leaning: Fitted[float] = 0.1
    # So many rows on a line are still told apart by 16-bit coordinates.
    rows_per_stretch: Derived[int] = 512
    # An arrow rests on every set of one side being dependent, so that must be clearer than alpha asks.
    strictness: Fitted[int] = 5


NEIGHBOURS = Neighbours()
