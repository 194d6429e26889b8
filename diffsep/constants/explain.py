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
    # The limit of a brief search is this times the square of 100 more than the variables.
    brief_budget: Fitted[int] = 10_000
    # Dense relations have many local optima, so they are searched so many times.
    dense_searches: Conventional[int] = 3
    # With more columns than this, they are searched once.
    most_searched_again: Conventional[int] = 100
    # The limit on fitting rivals is this times 20 more than the variables, in squared numbers of parameters.
    rival_budget: Conventional[int] = 150_000
    # An arrow needs so many times log N: more than one coincidence of variances or means can give.
    arrow_margin: Fitted[float] = 1.25
    # A change is an edge only if every rival costs so many times log N more.
    edge_margin: Fitted[float] = 0.65
    # The variables around a suspected change whose mechanisms are refitted with each rival.
    neighbourhood: Fitted[int] = 8
    # The most variables that are refitted together. A hidden cause of more is imputed instead.
    largest_neighbourhood: Conventional[int] = 32
    # The most children of a nuisance that is proposed, or challenged, by itself.
    most_children: Conventional[int] = 8
    # A fit stops when another step would lower the cost by less.
    tolerance: Conventional[float] = 0.05
    # An edge is tested for adding only if it would earn this part of its penalty with no other term refitted.
    least_promise: Conventional[float] = 0.15
    # A rival that stays so many edges' penalties behind is not pursued.
    hopeless_in_parents: Fitted[float] = 3
    # So many of a change's best rivals are also tried in other orders, and with the change allowed again.
    rivals_pursued: Fitted[int] = 2
    # So many of the changes that a nuisance explains, the largest, are tested on the rows.
    changes_confirmed: Conventional[int] = 5
    # The most times, on average, that the rivals of one change are tried.
    most_challenges: Conventional[int] = 8
    # A factor behind most columns is tried if the edges form so many triangles for each column.
    triangles_for_factor: Fitted[float] = 0.5
    # A slope fits a common factor within so many standard errors, plus this share of its change.
    factor_errors: Conventional[float] = 3.0
    factor_slack: Fitted[float] = 0.1
    # Two columns are siblings if one's parents account for this share of what the other's do.
    share_of_sibling: Conventional[float] = 0.5
    # The most factors behind most columns.
    most_factors: Conventional[int] = 3
    # Each table was standardised by itself if no two variances are more standard errors apart than this.
    standardised_z: Conventional[float] = 0.1
    # The most times that the nuisances and the order are learned in turn.
    most_alternations: Conventional[int] = 4
    # The most times that the order is learned again to turn forbidden arrows.
    most_turns: Conventional[int] = 5
