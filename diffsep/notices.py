"""What a result says about how its tables were treated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """Something left out, set aside or worth knowing. `message` is a sentence; `kind` is for programs."""

    kind: str
    message: str
    variables: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()
