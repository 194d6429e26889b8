"""The numbers of the default method's last step, which ranks the variables."""

from dataclasses import dataclass

from diffsep.constants import Conventional, Fitted


@dataclass(frozen=True)
class Rank:
    # A change fits a scale factor if it is within so many standard errors of it.
    scale_errors: Conventional[float] = 3.0
    # This share of the change is allowed on top.
    scale_slack: Fitted[float] = 0.1
    # The edges put variables in the ranking too, so its own tests get only this share of alpha.
    alpha_share: Fitted[float] = 0.1
    # The share for a series, whose slow swings the errors allow for only roughly.
    series_alpha_share: Fitted[float] = 0.025
    # A column that merely wanders may drift by this share of its level between two recordings.
    drift: Fitted[float] = 0.3
    # A baseline that is worth so many independent rows shows half of that drift to be absent.
    wandering_rows: Fitted[float] = 10
    # How fast more rows than that rule the drift out.
    wandering_power: Fitted[float] = 4
    # The spread, as a share of its level, that is granted to a column that the baseline holds constant.
    constant_spread: Fitted[float] = 0.005
    # The confidence of the upper bound on a spread, which matters for a column with few values.
    spread_confidence: Conventional[float] = 0.84
    # A spread that shrinks further than to this share counts as if it had shrunk to it.
    least_spread: Conventional[float] = 0.01
    # Autocorrelations are summed up to the first that is smaller than this.
    least_autocorrelation: Conventional[float] = 0.05
    # A change that is passed on from elsewhere keeps this share of its size.
    passed_on: Fitted[float] = 0.25
    # The share of each column's variance that no other column may explain, which keeps near copies apart.
    ridge: Conventional[float] = 0.05
    # A departure is explained by one other column for so many rows of the baseline, and by at most these.
    rows_per_cause: Conventional[int] = 5
    most_causes: Conventional[int] = 200
    # In standard deviations: the rows of a burst lie so far from the rest, and a series that leaves its
    # baseline by so much is ranked even where its own past explains each step.
    far: Conventional[float] = 4.0
    # A column is at rest in a table where no more than this share of its rows leave one value.
    resting_share: Conventional[float] = 0.05
    # Columns whose correlation is this close to 1 in both tables are copies.
    copy_slack: Conventional[float] = 1e-4
    # The rows of a long table from which each column's own distribution is judged.
    probe_rows: Conventional[int] = 5_000
