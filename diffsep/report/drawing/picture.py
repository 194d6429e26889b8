"""A picture that displays in notebooks and saves as SVG, PNG or PDF."""

from __future__ import annotations

import functools
import io
import warnings
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diffsep.errors import DiffsepError, OptionError, import_extra, listing, require_choice
from diffsep.files import FilePath, write_whole
from diffsep.report.drawing import palette
from diffsep.report.terminal import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Without dates and version numbers, a picture has the same bytes on every run.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "png": dict.fromkeys(["Software"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
}
PICTURE_FORMATS = tuple(_METADATA)
PLACED = "placed"  # the label of a figure that needs no layout engine
_FONT = "DejaVu Sans"  # comes with matplotlib
_DOTS_PER_INCH = 300
_MOST_PIXELS = 6000  # along one side
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a name such as $x$ is text
    "svg.fonttype": "none",  # text stays text, which an editor can change
    "svg.hashsalt": "diffsep",
    "font.sans-serif": [_FONT, "Helvetica", "Arial"],
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], palette.INK
    ),
}


class Picture:
    """A figure. It displays inline in a notebook, and `save` writes it."""

    def __init__(
        self, draw: Callable[[], Figure], texts: Iterable[str], inputs: Iterable[FilePath] = ()
    ) -> None:
        require_plot_extra()
        self._draw = draw
        self._characters = frozenset(printable("".join(texts)))
        self._inputs = tuple(inputs)

    def save(self, path: FilePath) -> None:
        """Write SVG, PNG (at 300 dpi) or PDF, by the file's extension."""
        write_whole(path, self.render(file_format(path, PICTURE_FORMATS)), self._inputs)

    def render(self, kind: str) -> bytes:
        """The bytes of an "svg", "png" or "pdf" file."""
        import matplotlib.style

        require_choice("picture format", kind, PICTURE_FORMATS)
        fonts, missing = _fonts_for(self._characters)
        if missing and kind != "svg":
            raise DiffsepError(
                f"No font on this machine can draw {listing(sorted(missing))}. "
                "Install one, such as Noto Sans, or save as .svg, which leaves fonts to the viewer."
            )
        style: dict[str, Any] = {
            **_STYLE,
            "font.family": [*fonts, "sans-serif"] if kind == "svg" else fonts,
            # Journals ask for TrueType, but not every font can be embedded that way.
            "pdf.fonttype": 42 if fonts == [_FONT] else 3,
        }
        buffer = io.BytesIO()
        with matplotlib.style.context(["default", style]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = self._draw()
            dpi = min(_DOTS_PER_INCH, _MOST_PIXELS / max(figure.get_size_inches()))
            figure.set_dpi(dpi)  # text is measured in whole pixels
            # "tight" draws the figure twice, which one that is laid out already does not need.
            bounds = figure.get_tightbbox().padded(0.1) if figure.get_label() == PLACED else "tight"
            figure.savefig(buffer, format=kind, dpi=dpi, metadata=_METADATA[kind], bbox_inches=bounds)
        return buffer.getvalue()

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        return "<Picture: .save(path) writes .svg, .png or .pdf>"


def file_format(path: FilePath, formats: Collection[str]) -> str:
    """The format that a file's extension names."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in formats:
        endings = ", ".join(f".{known}" for known in formats)
        raise OptionError(f"Cannot tell what to write to {path}. End its name with one of {endings}.")
    return kind


def require_plot_extra() -> None:
    import_extra("matplotlib", "plot")
    import_extra("pygraphviz", "plot")


@functools.lru_cache(maxsize=16)
def _fonts_for(characters: frozenset[str]) -> tuple[list[str], set[str]]:
    """Font families that between them hold these characters, and the characters that none holds."""
    from matplotlib import font_manager

    fonts = font_manager.fontManager.ttflist
    installed = {
        font.name for font in fonts if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
    }
    others = sorted(installed - {_FONT}, key=lambda name: ("Sans" not in name, name))
    families, missing = [], {character for character in characters if not character.isspace()}
    for family in [_FONT, *(name for name in others if "Last Resort" not in name)]:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        held = missing.intersection(map(chr, font.get_charmap()))
        if held or family == _FONT:
            families.append(family)
        missing -= held
        if not missing:
            break
    return families, missing
