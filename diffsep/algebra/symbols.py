"""Parameters as sympy symbols, and polynomials as sympy expressions. No text is ever evaluated."""

import functools
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any

import sympy
from sympy.printing.latex import translate

from diffsep.algebra.polynomials import Factors, Polynomial
from diffsep.model.parts import Parameter, Unknown

Expression = Any  # sympy has no type annotations to speak of

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*|[0-9]+")
_LATEX = {" ": r"\ ", ",": "{,}", "\\": r"\backslash{}", "^": r"\wedge{}", "~": r"\sim{}", "'": r"\prime{}"}
_LATEX |= {sign: f"\\{sign}" for sign in "_{}%#&$"}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = ("", "₁", "₂")


class Symbol(sympy.Symbol):  # type: ignore[misc]
    """A parameter of one environment, which typesets with (1) or (2) so that it looks like no power.

    It equals sympy's own symbol of the same name, and has its hash because the classes share their name.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sympy.Symbol) and bool(self._hashable_content() == other._hashable_content())

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = sympy.Symbol.__hash__

    def _latex(self, printer: Any) -> str:
        return re.sub(r"\^\{([12])\}", r"^{(\1)}", printer._print_Symbol(self))


def symbol(unknown: Unknown) -> Expression:
    """`beta_U_V` for U -> V, `omega_V` for V's noise and `omega_U_V` for U <-> V.

    `__1` or `__2` follows where the parameter changes. A name that sympy would misprint or confuse, such as
    `ir_1`, is spelt out in LaTeX instead.
    """
    if unknown.role == "named":
        return sympy.Symbol(unknown.target)
    letter = "omega" if unknown.source is None or unknown.role else "beta"
    names = [unknown.target] if unknown.source is None else [unknown.source, unknown.target]
    # sympy reads some endings as accents: "clinical" would print as a calligraphic "clini".
    if all(_PLAIN_NAME.fullmatch(name) and translate(name) in (name, f"\\{name}") for name in names):
        text, mark = "_".join([letter, *names]), f"__{unknown.env}"
    else:
        subscript = ",".join("".join(map(_latex_character, name)) for name in names)
        text, mark = f"\\{letter}_{{{subscript}}}", f"^{{{unknown.env}}}"
    return Symbol(text + mark) if unknown.env else sympy.Symbol(text)


def value(parameter: Parameter) -> Expression:
    return rational(parameter) if isinstance(parameter, Fraction) else symbol(parameter)


def _latex_character(character: str) -> str:
    return _LATEX.get(character, character if character.isprintable() else f"{{U+{ord(character):04X}}}")


def rational(value: Fraction) -> Expression:
    return sympy.Rational(value.numerator, value.denominator)


def product(number: Fraction, factors: Factors, unknowns: Sequence[Unknown]) -> Expression:
    """A number times powers of polynomials, whose generators stand for `unknowns`."""
    symbols = [symbol(unknown) for unknown in unknowns]
    return sympy.Mul(rational(number), *(_sum(factor, symbols) ** power for factor, power in factors))


def _sum(polynomial: Polynomial, symbols: Sequence[Expression]) -> Expression:
    """The polynomial just as sympy would build it.

    Evaluating each term costs sympy far more than the algebra costs FLINT. The terms are distinct already, so
    this only puts them in sympy's canonical order, by ranking their few distinct factors once.
    """
    positions = range(len(symbols))
    terms = [
        [(index, powers[index]) for index in compress(positions, powers)] for powers in polynomial.monoms()
    ]
    keys = list({key for term in terms for key in term})
    atoms = [symbols[index] ** int(power) for index, power in keys]
    numbers = [sympy.Rational(int(value.p), int(value.q)) for value in polynomial.coeffs()]
    ranked = sorted({*atoms, *numbers}, key=functools.cmp_to_key(sympy.Basic.compare))
    rank = {atom: place for place, atom in enumerate(ranked)}
    rank_of_key = {key: rank[atom] for key, atom in zip(keys, atoms, strict=True)}

    constant, rows = [], []
    for number, term in zip(numbers, terms, strict=True):
        if term:
            rows.append(
                [rank[number]] * (number is not sympy.S.One) + sorted(map(rank_of_key.__getitem__, term))
            )
        else:
            constant.append(number)
    rows.sort(key=lambda row: (len(row), row))
    products = [sympy.Mul(*[ranked[place] for place in row], evaluate=False) for row in rows]
    return sympy.Add(*constant, *products, evaluate=False)


def readable(expression: Expression, unknowns: Mapping[Expression, Unknown]) -> str:
    """A ratio of polynomials for people to read, such as `β[X→Y] ω[X] / (β₁[W→Y]² ω[W] + ω[Y])`."""
    if expression.is_Add:
        terms = sorted((readable(term, unknowns) for term in expression.args), key=_place_in_sum)
        return terms[0] + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in terms[1:])
    number, factors = expression.as_coeff_mul()
    above: list[str] = []
    below: list[str] = []
    for base, power in (factor.as_base_exp() for factor in factors):
        text = f"({readable(base, unknowns)})" if base.is_Add else _label(unknowns[base])
        if abs(power) != 1:
            text += str(abs(power)).translate(_SUPERSCRIPTS)
        (above if power > 0 else below).append(text)
    for texts in (above, below):
        texts.sort(key=lambda text: (text[0] == "(", text[0], text[1:].lstrip("₁₂")))
    if abs(number.p) != 1 or not above:
        above.insert(0, str(abs(number.p)))
    if number.q != 1:
        below.insert(0, str(number.q))
    text = ("-" if number < 0 else "") + " ".join(above)
    if not below:
        return text
    return f"{text}{' / ' if factors else '/'}{below[0] if len(below) == 1 else '(' + ' '.join(below) + ')'}"


def _place_in_sum(term: str) -> tuple[bool, bool, str]:
    return term[0] == "-", term.lstrip("-").isdigit(), term.lstrip("-0123456789 ")


def _label(unknown: Unknown) -> str:
    if unknown.role == "named":
        return unknown.target
    if unknown.role:
        return f"ω{_SUBSCRIPTS[unknown.env]}[{unknown.source}↔{unknown.target}]"
    if unknown.source is None:
        return f"ω{_SUBSCRIPTS[unknown.env]}[{unknown.target}]"
    return f"β{_SUBSCRIPTS[unknown.env]}[{unknown.source}→{unknown.target}]"
