"""The numbers of the default method's first step, which prepares the rows into moments."""

import math
from dataclasses import dataclass

from diffsep.constants import Conventional, Fitted


@dataclass(frozen=True)
class Prepare:
    # The fewest rows of a table from which edges are sought.
    fewest_rows: Conventional[int] = 12
    # In robust standard deviations. A later limit applies if too many rows are past the earlier ones.
    outlier_limits: Fitted[tuple[float, ...]] = (6, 18, 54, math.inf)
    # More rows than this share are a heavy tail, and not outliers.
    most_outlier_share: Fitted[float] = 0.03
    # So many rows may be outliers even in a small table.
    few_outliers: Conventional[int] = 5
    # The share at each end of a column that its robust standard deviation ignores.
    tail_share: Conventional[float] = 0.025
    # Two tables whose spreads differ by less than this factor are cut at the same distance.
    alike_spreads: Fitted[float] = 1.5
    # A column needs so many values off its median for its slopes to be compared.
    fewest_varying: Conventional[int] = 10
    # The rows of a long table from which the shape of its distribution is judged.
    probe_rows: Conventional[int] = 20_000
    # The most codes for a missing cell that are sought at each end of a column.
    most_codes: Conventional[int] = 2
    # A repeated value is such a code if it lies so many times the range of the others away from them.
    code_distance: Conventional[float] = 3.0
    # The same for a value written with nines alone, such as -999.
    nines_distance: Conventional[float] = 0.5
    # The ridge with which gaps are predicted, for as many columns as rows. It falls with their squared ratio.
    gap_ridge: Fitted[float] = 0.1
    # An iteration ends after so many rounds, or once its squared step is this share of the sampling variance.
    most_rounds: Conventional[int] = 25
    settled: Conventional[float] = 0.02
