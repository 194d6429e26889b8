"""Each kind of result as a LaTeX document, whose figures, tables and formulas can be copied into a paper."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import MOST_LABELLED_LINKS, Box, Link, Panel
from diffsep.report.explanation.model_picture import model_panels
from diffsep.report.section import Section
from diffsep.report.terminal import number
from diffsep.report.tex.text import escaped, sentence
from diffsep.report.tex.tikz import tikz

if TYPE_CHECKING:
    from diffsep.claims.result import Trial, Witness
    from diffsep.diagnosis.audit import Audit
    from diffsep.diagnosis.explanation import Explanation
    from diffsep.discovery.result import DifferenceGraph
    from diffsep.model.model import Model
    from diffsep.model.parts import Unknown
    from diffsep.report.explanation.identification import Identification

_PREAMBLE = r"""% Written by diffsep. To use a part in a paper, copy it, and load the packages below.
\documentclass{article}
\usepackage[margin=2.4cm]{geometry}
\ifdefined\Umathcode\else\usepackage[T1]{fontenc}\fi
\usepackage{amsmath, booktabs, longtable, tikz}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\setcounter{LTchunksize}{200}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}"""
_ROWS_OF_AN_AUDIT = 100
_LONGEST_FORMULA = 2_500  # characters


def document(report: str, result: Any) -> str:
    return "\n\n".join([_PREAMBLE, *filter(None, _PARTS[report](result)), r"\end{document}"]) + "\n"


def _figure(panels: list[Panel]) -> str:
    return "\n".join([r"\begin{center}", tikz(panels), r"\end{center}"])


def _table(section: Section) -> Iterator[str]:
    if section.columns:
        alignment = "".join("r" if header in section.numeric else "l" for header in section.columns)
        header, *rows = (" & ".join(map(sentence, row)) + r" \\" for row in [section.columns, *section.rows])
        top = [rf"\begin{{longtable}}{{{alignment}}}", r"\toprule", header, r"\midrule"]
        yield "\n".join([*top, *rows, r"\bottomrule", r"\end{longtable}"])
    yield from map(sentence, section.notes)


def _model(model: Model) -> Iterator[str]:
    yield _figure(model_panels(model))
    variances = {
        name: " → ".join(dict.fromkeys("?" if value is None else str(value) for value in node.variances))
        for name, node in model.nodes.items()
        if node.variances != (None, None)
    }
    if len(variances) == len(model.nodes) and len(set(variances.values())) == 1:
        yield escaped(f"Every noise variance is {variances.popitem()[1]}.")
    elif variances:
        yield escaped(f"Noise variances: {'; '.join(f'{name}: {text}' for name, text in variances.items())}.")
    yield "A shaded node's noise variance changes." * any(node.noise_changed for node in model.nodes.values())
    yield "A dashed node is latent." * any(node.latent for node in model.nodes.values())
    yield escaped(f"Recorded with a gain or sensor noise: {', '.join(model.misread)}.") * bool(model.misread)


def _witness(witness: Witness) -> Iterator[str]:
    from diffsep.report.trial.summary import place_text

    yield from _model(witness.numeric_model or witness.model)
    if witness.variables:
        yield escaped(f"It fails at {place_text(witness)}.")
    items = [
        rf"\item {sentence(fact.text)}" + f": ${fact.comparison_latex}$" * (fact.first is not None)
        for fact in witness.facts
    ]
    yield "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]) * bool(items)


def _trial(trial: Trial) -> Iterator[str]:
    from diffsep.report.trial.summary import verdict_section

    yield sentence(trial.scope)
    yield from _table(verdict_section(trial))
    for outcome in trial:
        if outcome.witness:
            yield rf"\subsection*{{{escaped(outcome.id)}}}"
            yield sentence(f"{outcome.statement} ({outcome.source})")
            yield from _witness(outcome.witness)


def _explanation(result: Explanation | Audit) -> Iterator[str]:
    from diffsep.diagnosis.audit import Audit
    from diffsep.report.explanation import summary

    yield from _model(result.model)
    if isinstance(result, Audit):
        yield from map(sentence, result.summary)
        for section in summary.audit_sections(result, _ROWS_OF_AN_AUDIT):
            yield from _table(section)
        return
    import sympy

    yield sentence(f"{summary.headline(result)}.")
    labels, verdicts = zip(*result.verdicts, strict=True)
    yield from _table(Section("", {"Criterion": labels, "Verdict": verdicts}, result.notes))
    names = {symbol: _symbol(unknown) for symbol, unknown in result.symbols.items()}
    for label, expression in result.expressions:
        yield f"{escaped(label)}:\n{_displayed(sympy.latex(expression, symbol_names=names))}"
    yield escaped(result.legend.replace("₁ and ₂", "(1) and (2)"))


def _displayed(formula: str) -> str:
    """A formula is shrunk to the line's width. One that would be unreadable stays in the source alone."""
    if len(formula) > _LONGEST_FORMULA:
        return f"too long to set on one line. It is in the source, as a comment.\n% {formula}"
    width = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
    return f"\\[ \\resizebox{{{width}}}{{!}}{{$\\displaystyle\n{formula}\n$}} \\]"


def _symbol(unknown: Unknown) -> str:
    if unknown.role == "named":
        return rf"\mathit{{{unknown.target}}}"
    ends = (rf"\text{{{escaped(name)}}}" for name in (unknown.source, unknown.target) if name is not None)
    letter, arrow = (
        ("omega", r"\leftrightarrow") if unknown.role or unknown.source is None else ("beta", r"\to")
    )
    return rf"\{letter}{f'^{{({unknown.env})}}' * bool(unknown.env)}_{{{arrow.join(ends)}}}"


def _graph(graph: DifferenceGraph) -> Iterator[str]:
    if not graph.evidence:
        yield "The difference graph has no edge."
        return
    values = [[number(edge.first), number(edge.second)] for edge in graph.evidence]
    labelled = len(values) <= MOST_LABELLED_LINKS
    links = {
        (edge.source, edge.target): Link(
            palette.change_colour(edge.difference),
            2.0,
            edge.directed,
            " → ".join(pair).replace("-", "−") * (labelled and all(pair)),
        )
        for edge, pair in zip(graph.evidence, values, strict=True)
    }
    yield _figure(
        [Panel("", {name: Box() for name in sorted({end for ends in links for end in ends})}, links)]
    )
    first, second = (source.label for source in graph.environments)
    if any(link.label for link in links.values()):
        yield escaped(f"Each label gives the {graph.measure} in {first}, and then in {second}.")
    yield "A line with no arrowhead has no identified direction." * bool(graph.undirected)
    yield from (escaped(f"{name} is on the scale: {scale}.") for name, scale in graph.transforms.items())


def _identification(result: Identification) -> Iterator[str]:
    yield _figure(result.panels())
    yield "A line with no arrowhead points the other way in some equivalent model." * bool(result.reversals)
    yield "A shaded node's noise variance changes." * any(
        n.noise_changed for n in result.model.nodes.values()
    )


_PARTS: dict[str, Callable[[Any], Iterable[str]]] = {
    "model": _model,
    "witness": _witness,
    "trial": _trial,
    "explanation": _explanation,
    "graph": _graph,
    "identification": _identification,
}
