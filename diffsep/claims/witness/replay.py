"""Turning a violation that a search found into a witness that can be checked by hand."""

import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from diffsep.claims.facts.facts import Asked
from diffsep.claims.facts.single import ModelFacts
from diffsep.claims.facts.space import Space
from diffsep.claims.result import Fact, Witness
from diffsep.claims.statements.claim import Claim, Place
from diffsep.claims.witness.evidence import describe, other_facts, supporting_questions
from diffsep.claims.witness.script import witness_script
from diffsep.errors import DiffsepError
from diffsep.model.model import Model
from diffsep.model.parts import Edge
from diffsep.model.questions import Call, recording
from diffsep.separation.reading import Reading

_ATTEMPTS, _SEEDS = 200, 5
_MOST_SYMBOLIC = 5


class ReplayError(DiffsepError):
    """A violation that a search found does not stand up to the public functions."""


def replay(claim: Claim, model: Model, reading: Reading, space: Space | None = None) -> Witness:
    """Confirm the violation with symbolic algebra, and find small numbers that show it."""

    def facts_of(some: Model, symbolic: bool = False) -> ModelFacts:
        return ModelFacts(some, reading, symbolic=symbolic, space=space)

    # A model that the user gave may be too large for expressions. The exact oracle then stands alone.
    quick, symbolic = (
        facts_of(model),
        facts_of(model, space is not None or len(model.nodes) <= _MOST_SYMBOLIC),
    )
    place = next((place for place in claim.places(quick.variables) if _fails(claim, place, quick)), None)
    calls: list[Call] = []
    with recording(calls):
        is_confirmed = place is not None and _fails(claim, place, symbolic)
    if place is None or not is_confirmed:
        raise ReplayError(
            f"The search found that {claim.id!r} fails in {model.notation!r}, but symbolic algebra does not "
            "confirm it. Unless its predicates keep state or draw random numbers, this is a bug in diffsep."
        )
    answers = {
        question: symbolic.answer(question) for question in supporting_questions(symbolic, place, calls)
    }
    candidates = map(facts_of, _numberings(model))
    numeric = next((facts for facts in candidates if _agrees(claim, place, facts, answers)), None)
    facts: dict[Fact, Asked | None] = dict.fromkeys(other_facts(symbolic, calls))
    facts |= describe(numeric or symbolic, answers)
    numbers = None if numeric is None else numeric.model()
    script = witness_script(claim, numeric or symbolic, facts)
    return Witness(model, numbers, place.variables, place.given, tuple(facts), script)


def _fails(claim: Claim, place: Place, facts: ModelFacts) -> bool:
    return bool(claim.judge_at(place, facts, facts.everyone)[1])


def _agrees(claim: Claim, place: Place, facts: ModelFacts, answers: dict[Asked, int]) -> bool:
    return all(facts.answer(question) == answer for question, answer in answers.items()) and _fails(
        claim, place, facts
    )


def _numberings(model: Model) -> Iterator[Model]:
    """The model with whole numbers: first all ones, a change being from 1 to 2, and then ever larger ones."""
    if not model.unknowns:
        yield model
        return
    if model.states_values:  # what the model states must stay
        yield from map(model.with_numbers, range(_SEEDS))
        return
    rng = random.Random(0)
    for attempt in range(_ATTEMPTS):

        def two_numbers(most: int = 2 + attempt // 20, plain: bool = attempt == 0) -> list[Fraction]:
            return [Fraction(number) for number in ((1, 2) if plain else rng.sample(range(1, most + 1), 2))]

        nodes = []
        for node in model.nodes.values():
            first, second = two_numbers(plain=attempt < _ATTEMPTS // 2)
            nodes.append(replace(node, variances=(first, second if node.noise_changed else first)))
        edges = [_numbered(edge, *two_numbers()) for edge in model.edges]
        for edge in model.covariances:  # small enough for the noises' matrix to be positive definite
            first, second = two_numbers()
            scale = (first + second) * len(model.covariances)
            edges.append(_numbered(edge, first / scale, second / scale))
        yield Model(nodes, edges)


def _numbered(edge: Edge, first: Fraction, other: Fraction) -> Edge:
    second = other if edge.differs and edge.is_in(1) else first
    return replace(edge, betas=(first if edge.is_in(1) else None, second if edge.is_in(2) else None))
