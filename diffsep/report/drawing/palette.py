"""Colours that stay apart under the common kinds of colour blindness. Most are Okabe and Ito's."""

INK = "#1f2328"
MUTED = "#6e7781"
FAINT = "#b6bcc4"
PAPER = "#ffffff"
SHADE = "#d9dde2"
MARK = "#f8e373"
STRONG_MARK = "#f9c23c"
PALE_MARK = "#fdf8dc"
SHADED_MARK = "#d9cf8f"
INCREASE = "#d55e00"
DECREASE = "#0072b2"
REVERSAL = "#a8478c"
EFFECTS = {"appeared or grew": INCREASE, "vanished or shrank": DECREASE, "reversed": REVERSAL}
GLOWS = ("#f7cf87", "#c3e2f6", "#d5c9ec")
ENVIRONMENTS = ("#5d3a9b", "#e69f00")


def change_colour(change: float | None) -> str:
    if not change:
        return INK
    return INCREASE if change > 0 else DECREASE


def effect_colour(effect: str | None, change: float | None) -> str:
    """By what became of the effect, or by the sign of its change where that is all that is known."""
    return next(
        (colour for words, colour in EFFECTS.items() if effect in words.split()), change_colour(change)
    )


def blend(start: str, end: str, share: float) -> str:
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + share * (b - a)) for a, b in channels).hex()
