"""The records that a result is made of: one for each edge, tie, nuisance, changed variable and so on."""

from dataclasses import dataclass

from diffsep.discovery.knowledge import Pair


@dataclass(frozen=True)
class Evidence:
    """One edge, and why it is there. None marks what the method does not measure.

    Attributes
    ----------
    p_value, adjusted_p_value
        Of the deciding test, and after Benjamini-Hochberg adjustment across pairs. In a subset search that
        test is the one that came closest to removing the edge.
    given
        The conditioning set of that test.
    first, second
        The measure in each environment given that set. A coefficient is that of `source` in the regression
        of `target`, in the user's units.
    difference, low, high
        `second - first`, and its 95% interval.
    equalised_by
        A nearby set under which the coefficient is equal, as a changing hidden cause would make it.
    """

    source: str
    target: str
    directed: bool
    first: float | None = None
    second: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    given: tuple[str, ...] = ()
    equalised_by: tuple[str, ...] | None = None

    @property
    def effect(self) -> str | None:
        """Whether the effect "appeared", "vanished", "reversed", "grew" or "shrank"; None if not measured.

        A slope counts as absent if it is within the margin of error of zero, and small beside the other.
        A subset search on data tests no direct effect, and gives no such margin.
        """
        if self.first is None or self.second is None or self.first == self.second:
            return None
        if self.low is None and self.p_value is not None:
            return None
        small, large = sorted((abs(self.first), abs(self.second)))
        margin = 1e-12 * large if self.low is None or self.high is None else (self.high - self.low) / 2
        has_grown = abs(self.second) > abs(self.first)
        if small <= min(margin, large / 3):
            return "appeared" if has_grown else "vanished"
        return "reversed" if self.first * self.second < 0 else "grew" if has_grown else "shrank"


@dataclass(frozen=True)
class Unsettled:
    """A change of slope that is no edge, since an explanation without it fits nearly as well.

    Attributes
    ----------
    source, target
        The pair, in the direction in which it was tested.
    rival
        The kind of that explanation: "hidden-cause", "gain", "sensor-noise", another "order", another
        changed "edge", what another "search" found, or "untried" ones.
    message
        The tie in a sentence, such as "A - B changed, or a hidden cause of both did."
    margin
        How much worse the rival is, as -2 log likelihood plus penalties. It is negative for a better one.
    evidence
        The slopes and the test, should the change be real.
    """

    source: str
    target: str
    rival: str
    message: str
    margin: float
    evidence: Evidence


@dataclass(frozen=True)
class Nuisance:
    """Something other than a direct effect that moves slopes.

    Attributes
    ----------
    kind
        "hidden-cause", "gain" or "sensor-noise".
    variables
        The columns that it acts on.
    changed
        What differs between the tables: "variance", "effect", "gain" or "sensor-noise"; None if nothing does.
    size
        For a hidden cause, its standard deviation in the second table over that in the first. For a gain, the
        factor by which the second table reads higher. For sensor noise, its standard deviation as a share of
        the column's, in the table that has more.
    explains
        The pairs whose slope differs between the tables only because of it.
    message
        All this in a sentence, such as "Z reads 2.54 times higher in table 2."
    """

    kind: str
    variables: tuple[str, ...]
    changed: str | None
    size: float
    explains: tuple[Pair, ...]
    message: str


@dataclass(frozen=True)
class Separation:
    """A removed pair, and the set under which its measure is equal."""

    x: str
    y: str
    given: tuple[str, ...]
    p_value: float | None = None


@dataclass(frozen=True)
class Conflict:
    """A pair on which arrows disagree ("arrows", "cycle"), or the data and the knowledge do ("knowledge")."""

    kind: str
    x: str
    y: str
    message: str


@dataclass(frozen=True)
class Mechanism:
    """A variable whose own mechanism changed.

    Attributes
    ----------
    changes
        The kinds of change, such as "coefficients", "noise", "intercept", "stuck" or "burst".
    score
        How large the change is, in standard deviations of the variable's noise in the baseline, beyond what
        its causes and the baseline's drift explain. It ranks the variables, higher first.
    noise_ratio, intercept_shift
        The second residual standard deviation over the first, and the second intercept less the first.
    scale_factor
        Set where one factor fits every change, as a change of units would.
    message
        The changes in plain words, largest first, such as "shifted up by 2.1".
    """

    variable: str
    changes: tuple[str, ...]
    score: float
    adjusted_p_value: float | None = None
    noise_ratio: float | None = None
    intercept_shift: float | None = None
    scale_factor: float | None = None
    message: str = ""


@dataclass(frozen=True)
class Frequency:
    """The share of subsamples with the edge x - y, with the arrow x -> y, and with the arrow y -> x."""

    x: str
    y: str
    edge: float
    forward: float
    backward: float


@dataclass(frozen=True)
class Source:
    """One environment's name, the rows that were used, and its file."""

    label: str
    n: int | None = None
    path: str | None = None
