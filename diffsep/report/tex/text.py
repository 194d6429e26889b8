"""Users' text and exact numbers in LaTeX. No character of a name is ever obeyed."""

import unicodedata
from fractions import Fraction

from diffsep.report.terminal import printable

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # they would be read as options after a line break
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "-": "-{}",  # two would become a dash
    **dict.fromkeys("\n\t", " "),
}
_MATHEMATICS = {
    "→": r"\to",
    "↔": r"\leftrightarrow",
    "∪": r"\cup",
    "−": "-",
    "≈": r"\approx",
    "≠": r"\neq",
    "²": "{}^2",
    "₁": "{}_1",
    "₂": "{}_2",
    "≤": r"\leq",
    "≥": r"\geq",
    "∼": r"\sim",
}
_ARROWS = {" <-> ": " ↔ ", " -> ": " → ", " ~ ": " ∼ "}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_LAST_LATIN = 0xFF  # T1 fonts have every letter up to here, and those of _CENTRAL_EUROPEAN
_CENTRAL_EUROPEAN = "ĂăĄąĆćČčĎďĘęĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŸŹźŻżŽž"


def escaped(text: object) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", printable(text))))


def sentence(text: object) -> str:
    """Text of ours, whose arrows are set as arrows."""
    words = str(text)
    for typed, arrow in _ARROWS.items():
        words = words.replace(typed, arrow)
    return escaped(words)


def fraction(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return rf"{'-' * (value < 0)}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character in _MATHEMATICS:
        return rf"\ensuremath{{{_MATHEMATICS[character]}}}"
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return rf"\ensuremath{{\{name.title() if character.isupper() else name}}}"
    if ord(character) <= _LAST_LATIN or character in _CENTRAL_EUROPEAN:
        return character
    # XeLaTeX and LuaLaTeX set the character. pdfLaTeX would stop at it, so it gets the code point.
    return rf"{{\ifdefined\Umathcode {character}\else [U+{ord(character):04X}]\fi}}"
