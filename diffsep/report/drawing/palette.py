"""Colours that stay apart under the common kinds of colour blindness. Most are Okabe and Ito's."""

INK = "#1f2328"
MUTED = "#6e7781"
FAINT = "#b6bcc4"
PAPER = "#ffffff"
SHADE = "#d9dde2"
MARK = "#f8e373"
PALE_MARK = "#fdf8dc"
SHADED_MARK = "#d9cf8f"
INCREASE = "#d55e00"
DECREASE = "#0072b2"
GLOWS = ("#f7cf87", "#c3e2f6", "#d5c9ec")
ENVIRONMENTS = ("#5d3a9b", "#e69f00")


def change_colour(change: float | None) -> str:
    if not change:
        return INK
    return INCREASE if change > 0 else DECREASE
