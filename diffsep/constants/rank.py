"""The numbers of the default method's last step, which ranks the variables."""

from dataclasses import dataclass

from diffsep.constants import Conventional, Fitted


@dataclass(frozen=True)
class Rank:
    # A change fits a scale factor if it is within so many standard errors of it.
    scale_errors: Conventional[float] = 3.0
    # This share of the change is allowed on top.
    scale_slack: Fitted[float] = 0.1
