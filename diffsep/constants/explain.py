"""The numbers of the default method's second step, which explains the moments."""

from dataclasses import dataclass

from diffsep.constants import Conventional, Derived, Fitted


@dataclass(frozen=True)
class Explain:
    # The most parents of one variable.
    most_parents: Conventional[int] = 64
    # The rows of the smaller table that each parent needs.
    rows_per_parent: Conventional[int] = 4
    # Past this many rows, rounding in a covariance matrix would count as evidence.
    most_rows: Derived[float] = 1e10
    # The prior number of parents, which sets the extended BIC's penalty for choosing one.
    expected_parents: Conventional[int] = 4
    # What a changed coefficient costs beyond its parameters.
    surprise_of_change: Fitted[float] = 2.0
    # A variable is moved no further once the cost has risen by the penalty of so many parents.
    reach_in_parents: Fitted[int] = 3
    # The most times that every edge is tried the other way round.
    most_rounds: Conventional[int] = 8
    # A round or a restart must lower the cost by this much.
    least_gain: Conventional[float] = 1.0
    # The search restarts from this many random orders, divided by the number of variables.
    variables_in_restarts: Fitted[int] = 16
    # The search's limit of work, in rough multiplications. Only dense relations use it up.
    budget_per_variable: Conventional[int] = 2 * 10**8
    # The part of that limit which does not grow with the variables.
    budget: Conventional[int] = 4 * 10**10
    # An arrow needs so many times log N: more than one coincidence of variances or means can give.
    arrow_margin: Fitted[float] = 1.25
    # The most times that the order is learned again to turn forbidden arrows.
    most_turns: Conventional[int] = 5
