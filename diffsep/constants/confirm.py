"""The numbers of the default method's third step, which confirms each change on the rows."""

from dataclasses import dataclass

from diffsep.constants import Conventional, Fitted


@dataclass(frozen=True)
class Confirm:
    # His formula has 2, which is too many when the rarest rows of a heavy tail are not in the sample.
    satterthwaite: Fitted[float] = 1.5
    # The search is repeated with dearer changes if robust variances are so many times the classical ones.
    least_dispersion: Conventional[float] = 1.5
    # That ratio is no more than it is for the changes that pass at this level.
    clear_level: Fitted[float] = 0.001
    # A curve is straightened only if its parents' means moved by fewer standard deviations than this.
    farthest_shift: Conventional[float] = 2.0
    # The most neighbours that are tried as a further conditioning variable.
    most_neighbours: Conventional[int] = 12
    # The level at which a relation counts as curved.
    curvature_level: Conventional[float] = 0.001
    # In a curved relation, a change must keep so many standard errors.
    least_z: Conventional[float] = 3.0
    # Or it must keep this share of its size.
    shrunk: Fitted[float] = 0.75
    # It must also be worth so many residual standard deviations.
    least_effect: Fitted[float] = 0.2
    # The most parents whose products enter a curve.
    most_multiplied: Conventional[int] = 10
    # The rows that each product needs.
    rows_per_product: Conventional[int] = 50
    # The quantiles of a parent at which its curve may bend, and the rows that each such term needs.
    knots: Conventional[tuple[float, ...]] = (0.25, 0.5, 0.75)
    rows_per_knot: Conventional[int] = 15
    # A series is cut into so many stretches. Their jackknife is believed if its variance is so many times
    # larger.
    stretches: Conventional[int] = 10
    unstable: Conventional[float] = 2.5
