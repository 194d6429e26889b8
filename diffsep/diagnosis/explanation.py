"""Does this coefficient change, and why? The algebra and both graphical verdicts, side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import sympy

from diffsep.algebra.expressions import coefficient_within, difference_within
from diffsep.algebra.oracle import coefficients_equal
from diffsep.algebra.symbols import Expression, readable, symbol
from diffsep.diagnosis.result import Diagnosis, coefficient_name, outside_assumptions
from diffsep.errors import LimitError, listing, require_whole
from diffsep.model.model import Model
from diffsep.model.network import Given
from diffsep.model.parts import Unknown
from diffsep.model.questions import on_any_model
from diffsep.separation.diff_separation import is_diff_separated
from diffsep.separation.invariance import Dependency, first_dependencies
from diffsep.separation.paths import Judge, Path
from diffsep.separation.reading import Reading, ReadingLike

if TYPE_CHECKING:
    from diffsep.report.drawing.picture import Picture

MAX_TERMS_SHOWN = 200
_LONGEST_FRACTION = 40
_LABELS = ("Environment 1", "Environment 2", "Difference (2 - 1)")


class Formula(NamedTuple):
    """An expression ready to print, as Unicode text and as LaTeX."""

    label: str
    text: str
    latex: str

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex}$"


@dataclass(frozen=True, repr=False)
class Explanation(Diagnosis):
    """Whether the coefficient of `regressor` changes when `response` is regressed on it and `given`.

    Attributes
    ----------
    equal
        By exact algebra.
    diff_separated
        By the paper's Definition 4, under `reading`.
    invariant
        By the invariance criterion, which reads the graphs and not the numbers.
    first, second, difference
        The coefficient in each environment, and `second - first`. None where too large to show.
    paths
        Those that connect come first. `paths_capped` says whether there are more.
    dependencies
        The changes on which the coefficient depends. `dependency_count` counts the unlisted ones too.
    notes
        Plain sentences on any disagreement between the verdicts, and on what is left out.
    """

    model: Model
    response: str
    regressor: str
    given: tuple[str, ...]
    reading: Reading
    equal: bool
    diff_separated: bool
    invariant: bool
    first: Expression | None
    second: Expression | None
    difference: Expression | None
    paths: tuple[Path, ...]
    paths_capped: bool
    dependencies: tuple[Dependency, ...]
    dependency_count: int
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return coefficient_name(self.response, self.regressor, self.given)

    @property
    def verdicts(self) -> tuple[tuple[str, str], ...]:
        """The three verdicts in words, each after its label."""
        separation = "Diff-separation" + ("" if self.reading == Reading() else f" ({self.reading})")
        return (
            ("Exact algebra", "equal" if self.equal else "changes"),
            (separation, "separated" if self.diff_separated else "not separated"),
            ("Invariance criterion", "invariant" if self.invariant else "not invariant"),
        )

    @cached_property
    def symbols(self) -> dict[Expression, Unknown]:
        """The parameter that each symbol of the expressions stands for."""
        used = set().union(*(expression.free_symbols for _, expression in self.expressions))
        candidates = ((symbol(unknown), unknown) for unknown in (self.model.unknowns if used else ()))
        return {name: unknown for name, unknown in candidates if name in used}

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        """The expressions that are small enough to show."""
        return tuple(
            Formula(label, _text(expression, self.symbols), sympy.latex(expression))
            for label, expression in self.expressions
        )

    @property
    def legend(self) -> str:
        """A sentence that says what the symbols of `formulas` mean; empty if they have none."""
        if not self.symbols:
            return ""
        changes = any(unknown.env for unknown in self.symbols.values())
        marks = "; ₁ and ₂ mark the environment" if changes else ""
        shared = " or the covariance of two noises" if self.model.covariances else ""
        return f"β is an edge's coefficient and ω a node's noise variance{shared}{marks}."

    def plot(self) -> Picture:
        """The model, with the query and what connects it. Needs the `plot` extra."""
        from diffsep.report.explanation.picture import explanation_picture

        return explanation_picture(self)

    @property
    def expressions(self) -> list[tuple[str, Expression]]:
        """Those that are small enough to show, each after its label."""
        if self.equal and self.first is not None:
            return [("Both environments", self.first)]
        labelled = zip(_LABELS, (self.first, self.second, self.difference), strict=True)
        return [(label, expression) for label, expression in labelled if expression is not None]


@on_any_model
def explain(
    model: Model, response: str, *, on: str, given: Given = (), reading: ReadingLike = None, limit: int = 20
) -> Explanation:
    """Say whether the coefficient of `on` changes when `response` is regressed on it and `given`, and why.

    Parameters
    ----------
    model
        A `Model`, or its notation, its file or an example's name.
    response
        The variable that is regressed.
    on
        The regressor whose coefficient is asked about.
    given
        The variables that are conditioned on: one name or several.
    reading
        How Definitions 2 to 4 are read: a `Reading`, or text such as "endpoints".
    limit
        The most paths, and the most dependencies, that are listed. No verdict depends on it.

    Returns
    -------
    Explanation
        The three verdicts, with the formulas, paths and dependencies behind them.

    Raises
    ------
    ModelError
        If a name is unknown, latent or used twice.

    Examples
    --------
    >>> result = explain(Model.parse("X -> Y; W -> Y [changed]"), "X", on="Y")
    >>> result.equal, result.diff_separated, result.invariant
    (False, True, False)
    """
    query, reading = model.query(response, on, given), Reading.parse(reading)
    require_whole("limit", limit, 1)
    equal = coefficients_equal(model, response, on=on, given=query.given)
    paths, capped = Judge(model, query, reading).listing(limit)
    dependencies, count = first_dependencies(model, query, limit)
    result = Explanation(
        model,
        *query,
        reading,
        equal=equal,
        diff_separated=is_diff_separated(model, *query, reading=reading),
        invariant=count == 0,
        first=_if_small(lambda: coefficient_within(model, query, 1, MAX_TERMS_SHOWN)),
        second=_if_small(lambda: coefficient_within(model, query, 2, MAX_TERMS_SHOWN)),
        difference=sympy.S.Zero
        if equal
        else _if_small(lambda: difference_within(model, query, MAX_TERMS_SHOWN)),
        paths=paths,
        paths_capped=capped,
        dependencies=dependencies,
        dependency_count=count,
    )
    return replace(result, notes=tuple(_notes(result)))


def _if_small(compute: Callable[[], Expression]) -> Expression | None:
    try:
        return compute()
    except LimitError:
        return None


def _text(expression: Expression, symbols: dict[Expression, Unknown]) -> str:
    text = readable(expression, symbols)
    if not expression.is_Rational or (expression.is_Integer and len(text) <= _LONGEST_FRACTION):
        return text
    mantissa, separator, exponent = str(expression.evalf(6)).partition("e")
    rounded = f"{mantissa.rstrip('0').rstrip('.')}{separator}{exponent}"
    if len(text) > _LONGEST_FRACTION:
        return f"≈ {rounded}"
    is_exact = Fraction(rounded) == Fraction(expression.p, expression.q)
    return f"{text} {'=' if is_exact else '≈'} {rounded}"


def _notes(result: Explanation) -> Iterator[str]:
    conditioned = f"{{{listing(result.given)}}}" if result.given else "The empty set"
    pair = f"{result.response} and {result.regressor}"
    if result.diff_separated and not result.equal:
        yield (
            f"{conditioned} diff-separates {pair}, so the paper's Proposition 2 predicts an equal "
            f"coefficient. Yet it changes, because it depends on {_causes(result)}."
        )
    if result.equal and not result.diff_separated:
        always = ", whatever the numbers" if result.invariant else ""
        yield (
            f"{conditioned} does not diff-separate {pair}, yet the coefficient is equal. So "
            f"diff-faithfulness (the paper's Assumption 3) fails{always}."
        )
    if result.equal != result.diff_separated:
        yield from outside_assumptions(result.model)
    if result.equal and not result.invariant:
        yield (
            "The equality is an accident of these numbers. For almost all others the coefficient "
            f"changes, because it depends on {_causes(result)}."
        )
    if any(expression is None for expression in (result.first, result.second, result.difference)):
        yield "An expression is too large to show. The verdicts do not need it."


def _causes(result: Explanation) -> str:
    shown = result.dependencies[:3]
    more = result.dependency_count - len(shown)
    return listing(shown) + f" and {more:,} more" * bool(more)
