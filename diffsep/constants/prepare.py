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

    # Whole numbers that never repeat are row numbers, if measurements would have tied so many times.
    telling_coincidences: Conventional[float] = 12.0
    # A row is a copy if fewer rows than this would equal it by chance, judged by so many of its rarest
    # values.
    coincidence: Conventional[float] = 0.05
    telling_columns: Conventional[int] = 3
    # A category is adjusted for if it has few levels, or up to the most with so many rows for each.
    few_levels: Conventional[int] = 12
    most_levels: Conventional[int] = 50
    rows_per_level: Conventional[int] = 50
    # The largest correlation within clusters that the weights assume.
    most_shared: Conventional[float] = 0.95
    # A series has a break where it waits so many times longer than this quantile of its waits.
    break_waits: Conventional[float] = 1.5
    usual_wait: Conventional[float] = 0.9
    # Memory is sought in so many rows, at so many lags, with this chance of finding some where there is none.
    memory_rows: Conventional[int] = 4000
    tested_lags: Conventional[int] = 2
    memory_level: Conventional[float] = 1e-5
    # A column is a setting of a design if this share of its cells repeat those at one distance.
    design_repeats: Conventional[float] = 0.85
    # The most columns that may run in blocks.
    most_blocks: Conventional[int] = 3
    # The most bends of the trend that sorting may have caused.
    trend_knots: Conventional[int] = 7
    # In a series, the level at which a column's first lag is kept.
    first_lag_level: Conventional[float] = 0.2
    # The longest lag that is chosen, and the rows that each lagged column needs before a longer one is tried.
    most_lags: Conventional[int] = 3
    rows_per_lag: Conventional[int] = 4
    # The most earlier rows in the shared filter, and the rows that each of its weights needs.
    filter_length: Conventional[int] = 24
    rows_per_weight: Conventional[int] = 20
    # The filter is used if it leaves this share less variance than the last row does.
    filter_gain: Fitted[float] = 0.03
    # The rows from which scales are chosen.
    scale_rows: Conventional[int] = 4000
    # Another scale is tried if the upper tail exceeds the lower by this share of both, and by so much over
    # √n.
    least_skew: Conventional[float] = 0.1
    skew_errors: Conventional[float] = 2.5
    # The standard errors by which a scale must fit one column better than that of the rest.
    scale_errors: Conventional[float] = 3.0
    # The part that a scale must deliver of the gain that it would bring if it were the linear one.
    owed_gain: Fitted[float] = 0.75
    # A scale that fits the whole table better by this share has delivered enough.
    ample_gain: Fitted[float] = 0.25
    # The share of a column's skewness that a scale may leave.
    skew_left: Conventional[float] = 0.5
    # A column leaves the scale of the rest only if another fits it better by this share.
    own_scale_gain: Fitted[float] = 1.0
    # A column is of counts if its variance and skewness reach this share of a Poisson's.
    count_slack: Conventional[float] = 0.75
    # The fewest columns of counts from which a depth can be told.
    fewest_counts: Conventional[int] = 3
    # A table is one of counts if they are this share of its columns, those of two values aside.
    count_share: Fitted[float] = 0.8
    # Unless there are so many, each must also reach down to this count.
    many_counts: Fitted[int] = 15
    scarce_count: Fitted[int] = 2
    # The least variance of a log rate, and the most of any direction's variance that counting may explain.
    least_rate_variance: Conventional[float] = 0.01
    most_error_share: Fitted[float] = 0.85
    # More pairs of columns than this must be unrelated once the depth is out.
    depth_pairs: Conventional[float] = 2.0
