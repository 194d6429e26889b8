"""The three questions that the text of Definitions 2 to 4 leaves open."""

from __future__ import annotations

import re
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import product

from diffsep.errors import OptionError, require_choice

_WORDS = ("strict-ancestors", "endpoints", "per-environment")
_SYNONYMS = {
    "strict": "strict-ancestors",
    "strict-ancestor": "strict-ancestors",
    "endpoint": "endpoints",
    "end-points": "endpoints",
    "per-env": "per-environment",
    "per-environments": "per-environment",
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One of the eight ways to read diff-separation. `Reading()` is the default.

    Attributes
    ----------
    strict_ancestors
        In Definition 2, a node is not its own ancestor.
    endpoints
        In clause 2 of Definition 3, a path's endpoints count as non-colliders.
    per_environment
        A path must be active within G1 or within G2, not merely in their union.

    Examples
    --------
    >>> str(Reading.parse("Endpoints, strict_ancestors"))
    'strict-ancestors,endpoints'
    """

    strict_ancestors: bool = False
    endpoints: bool = False
    per_environment: bool = False

    @classmethod
    def parse(cls, reading: Reading | str | None) -> Reading:
        """Read "default", or any of "strict-ancestors", "endpoints", "per-environment" joined by commas."""
        if isinstance(reading, Reading):
            return reading
        if reading is None:
            return default_reading.get()
        if not isinstance(reading, str):
            raise OptionError(f"reading must be a Reading or text such as 'endpoints', not {reading!r}.")
        text = re.sub(r"\b(strict|per)\s+(?=anc|env)", r"\1-", reading.lower().replace("_", "-"))
        words = [_SYNONYMS.get(word, word) for word in re.findall(r"[^\s,;+]+", text)]
        for word in words:
            require_choice("reading", word, ("default", *_WORDS))
        strict, endpoints, per_environment = (word in words for word in _WORDS)
        return cls(strict_ancestors=strict, endpoints=endpoints, per_environment=per_environment)

    @classmethod
    def all(cls) -> tuple[Reading, ...]:
        """The eight readings, the default first."""
        return tuple(
            cls(strict_ancestors=strict, endpoints=endpoints, per_environment=per_environment)
            for per_environment, endpoints, strict in product((False, True), repeat=3)
        )

    @property
    def graphs(self) -> tuple[int, ...]:
        """Where a path may be active: 0 is G1 ∪ G2, 1 is G1 and 2 is G2."""
        return (1, 2) if self.per_environment else (0,)

    def __str__(self) -> str:
        chosen = (self.strict_ancestors, self.endpoints, self.per_environment)
        return ",".join(word for word, on in zip(_WORDS, chosen, strict=True) if on) or "default"


ReadingLike = Reading | str | None
# What `reading=None` means. A trial sets its own while its predicates run.
default_reading = ContextVar("default_reading", default=Reading())  # noqa: B039 (a Reading is immutable)
