"""The numbers of a survey, which compares one baseline with many conditions."""

from dataclasses import dataclass

from diffsep.constants import Conventional


@dataclass(frozen=True)
class Sharing:
    # So many conditions vote on the columns' scales.
    scale_voters: Conventional[int] = 9
    # A mechanism is suspect if a test of it passes so many times alpha, divided by the number of variables.
    # That is more lenient than the false discovery rate will be.
    suspicion: Conventional[float] = 2.0
    # The level at which the agreeing conditions, taken together, are found to differ from the baseline.
    leak_level: Conventional[float] = 0.005
    # Every nuisance moves some noise. Rivals are tried if one near a changed slope moved by so many errors.
    noise_errors: Conventional[float] = 2.0
    # The times that the reference, and who agrees with it, are found in turn.
    rounds: Conventional[int] = 3
    # A reference stops growing at so many times the condition's rows, where it adds 5% to a standard error.
    reference_ratio: Conventional[int] = 10
    # The parts of the false discovery rate for the shared edges into a variable that has surely changed in
    # another edge, for the other shared edges, and for the pairs that the shared graph does not join.
    shares: Conventional[tuple[float, float, float]] = (0.25, 0.5, 0.25)
    # A condition whose variances exceed the baseline's by more than this factor gets less weight in the pool.
    widest_variance: Conventional[float] = 4.0
    # The most orientations of one group of reversible edges that are compared.
    most_orientations: Conventional[int] = 64


SURVEY = Sharing()
