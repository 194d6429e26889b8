"""The questions behind a violation, and their answers in words."""

import inspect
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice

from diffsep.claims.facts.facts import Asked
from diffsep.claims.facts.single import ModelFacts
from diffsep.claims.result import Fact
from diffsep.claims.statements.case import ALGORITHMS, subsets
from diffsep.claims.statements.claim import Place
from diffsep.discovery.result import DifferenceGraph
from diffsep.model.questions import Call
from diffsep.separation.reading import Reading

_GRAPHS = ("G1 ∪ G2", "G1", "G2")
_LONGEST_RESULT = 200


def supporting_questions(facts: ModelFacts, place: Place, calls: list[Call]) -> list[Asked]:
    """What the predicates asked, and the comparisons on which an algorithm's output rests."""
    questions = list(facts.answers)
    for algorithm in dict.fromkeys(
        question[1] for question in questions if question[0] in ("keeps", "draws")
    ):
        questions += (
            facts.asked_by[algorithm] if callable(algorithm) else _comparisons_behind(facts, algorithm)
        )
    for call in calls:
        if call.function.__name__ == "coefficients_equal" and call.model == facts.model():
            stated = inspect.signature(call.function).bind(call.model, *call.args, **call.kwargs).arguments
            *pair, given = call.model.query(stated["response"], stated["on"], stated.get("given"))
            questions.append(("equal", "coefficient", *map(facts.variables.index, pair), _bits(facts, given)))
    if place.given is not None and not any(question[0] == "equal" for question in questions):
        x, y = map(facts.variables.index, place.variables)
        questions.append(("equal", "coefficient", y, x, _bits(facts, place.given)))
    return questions


def other_facts(facts: ModelFacts, calls: list[Call]) -> Iterator[Fact]:
    """What the predicates learned from `case.model`, and from other structures with the same D."""
    for function, model, args, kwargs, result in calls:
        subject = "model" if model == facts.model() else repr(model.notation)
        arguments = [
            subject,
            *map(repr, args),
            *(f"{key}={_argument(value)}" for key, value in kwargs.items()),
        ]
        yield Fact(f"{function.__name__}({', '.join(arguments)}) gives {_result(result)}")
    if facts.read_model and not calls:
        yield Fact("The conclusion is false of this model, which the predicates read through case.model")
    for other in facts.exceptions:
        yield Fact(f"Among the structures with this D, a deciding one is {other.notation}")


def _argument(value: object) -> str:
    return repr(str(value) if isinstance(value, Reading) else value)


def _result(result: object) -> str:
    if isinstance(result, DifferenceGraph):
        return _edges(result.directed, result.undirected)
    if isinstance(result, Iterator):
        return "an iterator"
    return textwrap.shorten(str(result).strip().partition("\n")[0], _LONGEST_RESULT)


def describe(facts: ModelFacts, questions: Iterable[Asked]) -> dict[Fact, Asked]:
    """Each answer as a true sentence, with a comparison's two values if the model has numbers."""
    described = {}
    for question in questions:
        has_values = question[0] == "equal" and not facts.model().unknowns
        described[Fact(_sentence(facts, question), *(facts.values(*question[1:]) if has_values else ()))] = (
            question
        )
    return described


def _comparisons_behind(facts: ModelFacts, algorithm: str) -> Iterator[Asked]:
    """For a removed pair, the equalities that its rule looks at; for one wrongly kept, every comparison."""
    measure, rule = ALGORITHMS[algorithm]
    for x, y in combinations(range(len(facts.variables)), 2):
        directions = [(y, x), (x, y)] if measure == "coefficient" else [(x, y)]
        sets = subsets(facts.variables, (facts.variables[x], facts.variables[y]))
        by_set = [[("equal", measure, *pair, _bits(facts, given)) for pair in directions] for given in sets]
        if not facts.keeps(algorithm, x, y):
            equalities = filter(None, (next(filter(facts.answer, both), None) for both in by_set))
            yield from islice(equalities, 1 if rule == "first" else None)
        elif not (facts.differs(x, y) or facts.differs(y, x)):
            yield from chain.from_iterable(by_set)


def _sentence(facts: ModelFacts, question: Asked) -> str:
    names, yes = facts.variables, facts.answer(question)
    is_, does = ("is", "") if yes else ("is not", "does not ")

    def braced(given: int) -> str:
        return f"{{{', '.join(facts.names(given))}}}"

    def bar(given: int) -> str:
        return f" | {', '.join(facts.names(given))}" if given else ""

    match question:
        case "equal", measure, x, y, given:
            quantity = {
                "effect": f"The total effect of {names[y]} on {names[x]}",
                "precision": f"The precision entry ({names[x]}, {names[y]})",
                "coefficient": f"r({names[x]} ~ {names[y]}{bar(given)})",
                "information": f"Corr({names[x]}, {names[y]}{bar(given)})², and with it the information,",
                "covariance": f"Var({names[x]}{bar(given)})"
                if x == y
                else f"Cov({names[x]}, {names[y]}{bar(given)})",
            }[measure]
            return f"{quantity} {'is equal' if yes else 'differs'}"
        case "diff_separated", x, y, given:
            return f"{braced(given)} {does}diff-separate{'s' * yes} {names[x]} and {names[y]}"
        case "d_separated", x, y, given, graph:
            return (
                f"{braced(given)} {does}d-separate{'s' * yes} {names[x]} and {names[y]} in {_GRAPHS[graph]}"
            )
        case "adjusts", x, y, given, graph:
            effect = f"the effect of {names[y]} on {names[x]}"
            return f"{braced(given)} {is_} an adjustment set for {effect} in {_GRAPHS[graph]}"
        case "identified", *_:
            return f"identify finds {_result(facts.identification)}"
        case "identified_by_definition", x, y:
            return f"{names[x]} -> {names[y]} {is_} in the D of every smallest structure"
        case "pair_identified", x, y:
            return (
                f"The smallest structures {'all' if yes else 'do not all'} agree on {names[x]} - {names[y]}"
            )
        case ("equivalents_connected",):
            return f"Single reversals {'join' if yes else 'do not join'} the smallest structures"
        case "invariant", x, y, given:
            return f"r({names[x]} ~ {names[y]}{bar(given)}) {is_} invariant by the criterion"
        case "edge", x, y, graph:
            return f"{names[x]} -> {names[y]} {is_} in {_GRAPHS[graph]}"
        case "target", x:
            return f"{names[x]} {is_} a target"
        case "noise", x:
            return f"The noise of {names[x]} {is_} changed"
        case "ancestor", x, y:
            return f"{names[x]} {is_} an ancestor of {names[y]}"
        case "satisfies", claim:
            return f"{claim.id} {does}hold{'s' * yes} throughout"
        case "differs", *_:
            return f"D has {_edges(facts.model().difference, ())}"
        case "compelled", *_:
            arrows = {(names[x], names[y]) for (x, y), bits in facts.cpdag.arrows.items() if bits}
            return f"D's CPDAG has {_edges(arrows, (sorted(e) for e in facts.model().difference - arrows))}"
    algorithm, output = question[1], facts.output(question[1])
    name = "IDI" if algorithm == "idi" else f'LDiffPC with the collider rule "{algorithm}"'
    drawn = [pair for pair, bits in output.arrows.items() if bits]
    lines = [
        pair for pair, bits in output.joined.items() if bits and pair not in drawn and pair[::-1] not in drawn
    ]
    found = _edges(*([(names[x], names[y]) for x, y in pairs] for pairs in (drawn, lines)))
    return f"{'The algorithm' if callable(algorithm) else name} finds {found}"


def _edges(directed: Iterable[Iterable[str]], undirected: Iterable[Iterable[str]]) -> str:
    return ", ".join(sorted([*map(" -> ".join, directed), *map(" - ".join, undirected)])) or "no edge"


def _bits(facts: ModelFacts, given: Iterable[str]) -> int:
    return sum(1 << facts.variables.index(name) for name in given)
