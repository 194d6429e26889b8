"""The numbers of the default method, by the step that uses them."""

from dataclasses import dataclass, field

from diffsep.constants.confirm import Confirm
from diffsep.constants.explain import Explain
from diffsep.constants.prepare import Prepare
from diffsep.constants.rank import Rank


@dataclass(frozen=True)
class Guided:
    prepare: Prepare = field(default_factory=Prepare)
    explain: Explain = field(default_factory=Explain)
    confirm: Confirm = field(default_factory=Confirm)
    rank: Rank = field(default_factory=Rank)


GUIDED = Guided()
