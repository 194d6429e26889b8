"""The statements of the two papers, and diffsep's own, each stated once.

[LDiffPC] Bystrova and Devijver, Constraint-based difference graph discovery in a linear setting,
arXiv:2606.13947v1.
[IDI] Bystrova, Devijver, Manucharian, Mondet and Mossuz, Difference graph over two populations, 2024.

The paper's r_{XY.Z} is the coefficient of X when Y is regressed on X and Z. It is written r(Y ~ X | Z) here.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from frozendict import frozendict

from diffsep.claims.statements.case import Case, Names
from diffsep.claims.statements.claim import Claim, Predicate
from diffsep.errors import require_choice


def _equal(case: Case, x: str, y: str, given: Names) -> bool:
    return case.coefficients_equal(y, on=x, given=given)


def _separable(case: Case, x: str, y: str) -> bool:
    return any(case.is_diff_separated(x, y, given) for given in case.sets(x, y))


def _sometimes_equal(case: Case, x: str, y: str) -> bool:
    return any(_equal(case, x, y, given) for given in case.sets(x, y))


def _sometimes_either_equal(case: Case, x: str, y: str) -> bool:
    return any(case.either_equal(x, y, given) for given in case.sets(x, y))


def _unshielded(case: Case, x: str, middle: str, y: str) -> bool:
    return case.pair_differs(x, middle) and case.pair_differs(middle, y) and not case.pair_differs(x, y)


def _is_collider(case: Case, x: str, middle: str, y: str) -> bool:
    return case.edge_differs(x, middle) and case.edge_differs(y, middle)


def _collider_rule(case: Case, x: str, middle: str, y: str) -> bool:
    never_equal = not any(case.either_equal(x, y, given) for given in case.sets(x, y) if middle in given)
    return never_equal == _is_collider(case, x, middle, y)


def _every_set_is_right(case: Case, x: str, middle: str, y: str) -> bool:
    collider = _is_collider(case, x, middle, y)
    return not any(case.either_equal(x, y, z) for z in case.sets(x, y) if (middle in z) == collider)


def _right_arrow(algorithm: str, case: Case, x: str, y: str) -> bool:
    return not case.draws(algorithm, x, y) or case.edge_differs(x, y)


def _right_pair(algorithm: str, case: Case, x: str, y: str) -> bool:
    return case.keeps(algorithm, x, y) == case.pair_differs(x, y)


def _sound(algorithm: str, case: Case, x: str, y: str) -> bool:
    return _right_pair(algorithm, case, x, y) and _right_arrow(algorithm, case, x, y)


def _complete(algorithm: str, case: Case, x: str, y: str) -> bool:
    return _right_pair(algorithm, case, x, y) and case.draws(algorithm, x, y) == case.is_compelled(x, y)


def _with_and_without(assumption: Claim, name: str, claim: Claim) -> Iterator[Claim]:
    """A claim under an assumption, as it is printed, and the same claim without it."""
    premise: Predicate = claim.premise or (lambda *_: True)
    yield replace(
        claim,
        statement=f"Under {name}: {claim.statement}",
        premise=lambda case, *place: case.satisfies(assumption) and premise(case, *place),
    )
    yield replace(claim, id=f"{claim.id}-unconditional", statement=f"Without {name}: {claim.statement}")


DIFF_FAITHFULNESS = Claim(
    id="diff-faithfulness",
    source="LDiffPC, Assumption 3",
    is_assumption=True,
    statement="r(Y ~ X | Z) is equal if and only if Z diff-separates X and Y.",
    conclusion=lambda case, x, y, given: case.is_diff_separated(x, y, given) == _equal(case, x, y, given),
)
INTERVENTIONAL_FAITHFULNESS = Claim(
    id="interventional-faithfulness",
    source="IDI, section 2.2",
    is_assumption=True,
    statement="The mutual information of a target and each of its ancestors changes.",
    over="pairs",
    premise=lambda case, x, y: case.is_target(y) and case.is_ancestor(x, y),
    conclusion=lambda case, x, y: not case.information_equal(x, y),
)
_assumption_3 = partial(_with_and_without, DIFF_FAITHFULNESS, "diff-faithfulness")

_CLAIMS = [
    Claim(
        id="proposition-1",
        source="LDiffPC, Proposition 1",
        statement="Some set diff-separates X and Y if and only if they are not adjacent in D.",
        over="pairs",
        conclusion=lambda case, x, y: _separable(case, x, y) != case.pair_differs(x, y),
    ),
    Claim(
        id="proposition-2",
        source="LDiffPC, Proposition 2",
        statement="If Z diff-separates X and Y, then r(Y ~ X | Z) is equal.",
        premise=Case.is_diff_separated,
        conclusion=_equal,
    ),
    Claim(
        id="proposition-2-either",
        source="LDiffPC, Proposition 2",
        statement="If Z diff-separates X and Y, then r(Y ~ X | Z) or r(X ~ Y | Z) is equal.",
        premise=Case.is_diff_separated,
        conclusion=Case.either_equal,
    ),
    Claim(
        id="proposition-2-exists",
        source="LDiffPC, Proposition 2",
        statement="If some set diff-separates X and Y, then some Z makes r(Y ~ X | Z) equal.",
        over="pairs",
        premise=_separable,
        conclusion=_sometimes_equal,
    ),
    Claim(
        id="proposition-2-exists-either",
        source="LDiffPC, Proposition 2",
        statement="If some set diff-separates X and Y, then some Z makes r(Y ~ X | Z) or r(X ~ Y | Z) equal.",
        over="pairs",
        premise=_separable,
        conclusion=_sometimes_either_equal,
    ),
    Claim(
        id="proposition-3",
        source="LDiffPC, Proposition 3",
        statement="Some set diff-separates X from Y if and only if some set diff-separates Y from X.",
        over="pairs",
        conclusion=lambda case, x, y: _separable(case, x, y) == _separable(case, y, x),
    ),
    DIFF_FAITHFULNESS,
    Claim(
        id="diff-faithfulness-if",
        source="LDiffPC, Assumption 3",
        is_assumption=True,
        statement="r(Y ~ X | Z) is equal if Z diff-separates X and Y.",
        premise=Case.is_diff_separated,
        conclusion=_equal,
    ),
    Claim(
        id="diff-faithfulness-only-if",
        source="LDiffPC, Assumption 3",
        is_assumption=True,
        statement="r(Y ~ X | Z) is equal only if Z diff-separates X and Y.",
        premise=_equal,
        conclusion=Case.is_diff_separated,
    ),
    *_assumption_3(
        Claim(
            id="lemma-1",
            source="LDiffPC, Lemma 1",
            statement="X and Y are adjacent in D if and only if no set makes either regression equal.",
            over="pairs",
            conclusion=lambda case, x, y: case.pair_differs(x, y) != _sometimes_either_equal(case, x, y),
        )
    ),
    Claim(
        id="lemma-1-one-regression",
        source="LDiffPC, Lemma 1",
        statement="Without diff-faithfulness: X and Y are adjacent in D if and only if no Z makes "
        "r(Y ~ X | Z) equal.",
        over="pairs",
        conclusion=lambda case, x, y: case.pair_differs(x, y) != _sometimes_equal(case, x, y),
    ),
    *_assumption_3(
        Claim(
            id="lemma-2",
            source="LDiffPC, Lemma 2",
            statement="An unshielded triple X - K - Y of D is a collider if and only if no set that holds K "
            "makes either regression of X and Y equal.",
            over="triples",
            premise=_unshielded,
            conclusion=_collider_rule,
        )
    ),
    *_assumption_3(
        Claim(
            id="lemma-3",
            source="LDiffPC, Lemma 3",
            statement="Lemma 2's colliders, followed by Meek's rules, give only arrows of D.",
            over="pairs",
            conclusion=partial(_right_arrow, "lemma-2"),
        )
    ),
    Claim(
        id="lemma-3-true-pattern",
        source="LDiffPC, Lemma 3",
        statement="D's own skeleton and colliders, followed by Meek's rules, give only arrows of D.",
        over="pairs",
        premise=Case.is_compelled,
        conclusion=Case.edge_differs,
    ),
    Claim(
        id="lemma-4",
        source="LDiffPC, Lemma 4",
        statement="If Z diff-separates X and Y, then the residual variance of X and the residual "
        "covariance of X and Y, given Z, are equal.",
        premise=Case.is_diff_separated,
        conclusion=lambda case, x, y, given: (
            case.variance_equal(x, given) and case.covariance_equal(x, y, given)
        ),
    ),
    Claim(
        id="lemma-4-covariance",
        source="LDiffPC, Lemma 4",
        statement="If Z diff-separates X and Y, then their residual covariance given Z is equal.",
        premise=Case.is_diff_separated,
        conclusion=Case.covariance_equal,
    ),
    *_assumption_3(
        Claim(
            id="theorem-1",
            source="LDiffPC, Theorem 1",
            statement="Algorithm 1 finds D's skeleton, and draws only arrows of D.",
            over="pairs",
            conclusion=partial(_sound, "first"),
        )
    ),
    Claim(
        id="theorem-1-any-order",
        source="LDiffPC, Theorem 1",
        statement="Under diff-faithfulness: Algorithm 1 judges an unshielded triple of D rightly, whichever "
        "separating set it meets first.",
        over="triples",
        premise=lambda case, *triple: case.satisfies(DIFF_FAITHFULNESS) and _unshielded(case, *triple),
        conclusion=_every_set_is_right,
    ),
    *_assumption_3(
        Claim(
            id="sound-and-complete",
            source="LDiffPC, section 7",
            statement="Algorithm 1 finds D's CPDAG.",
            over="pairs",
            conclusion=partial(_complete, "first"),
        )
    ),
    INTERVENTIONAL_FAITHFULNESS,
    *_with_and_without(
        INTERVENTIONAL_FAITHFULNESS,
        "interventional faithfulness",
        Claim(
            id="idi-recovery",
            source="IDI, section 2.2",
            statement="IDI with Gaussian information finds D's CPDAG.",
            over="pairs",
            conclusion=partial(_complete, "idi"),
        ),
    ),
    Claim(
        id="idi-skeleton",
        source="IDI, section 2.2",
        statement="Without interventional faithfulness: IDI with Gaussian information finds D's skeleton.",
        over="pairs",
        conclusion=partial(_right_pair, "idi"),
    ),
    Claim(
        id="invariance-criterion",
        source="diffsep",
        statement="r(Y ~ X | Z) is equal if and only if the criterion calls it invariant.",
        conclusion=lambda case, x, y, given: (
            case.is_invariant(y, on=x, given=given) == _equal(case, x, y, given)
        ),
    ),
    Claim(
        id="invariance-criterion-if",
        source="diffsep",
        statement="r(Y ~ X | Z) is equal if the criterion calls it invariant.",
        premise=lambda case, x, y, given: case.is_invariant(y, on=x, given=given),
        conclusion=_equal,
    ),
    Claim(
        id="conservative-colliders",
        source="diffsep",
        statement="LDiffPC with the conservative collider rule finds D's skeleton, and draws only "
        "arrows of D.",
        over="pairs",
        conclusion=partial(_sound, "conservative"),
    ),
]

# These compare every order of the variables, so they are tried only when they are named.
_ON_IDENTIFICATION = [
    Claim(
        id="identified-arrows",
        source="diffsep",
        statement="An arrow of D is identified unless the noises of both its ends change.",
        over="pairs",
        premise=lambda case, x, y: (
            case.edge_differs(x, y) and not (case.noise_changed(x) and case.noise_changed(y))
        ),
        conclusion=lambda case, x, y: case.is_identified(x, y, by_definition=True),
    ),
    Claim(
        id="identified-skeleton",
        source="diffsep",
        statement="Every equivalent structure has D's skeleton.",
        over="pairs",
        conclusion=Case.is_pair_identified,
    ),
    Claim(
        id="covered-reversals",
        source="diffsep",
        statement="Equivalent structures are joined by reversals of covered edges that keep the size.",
        over="structures",
        conclusion=Case.equivalents_connected,
    ),
    Claim(
        id="identification-criterion",
        source="diffsep",
        statement="The polynomial criterion calls an arrow identified if and only if the definition does.",
        over="pairs",
        conclusion=lambda case, x, y: (
            case.is_identified(x, y) == case.is_identified(x, y, by_definition=True)
        ),
    ),
]

# Built-in claims are counted with names in the causal order. A trial tries `CLAIMS` by default.
CLAIMS = frozendict((claim.id, replace(claim, namings="causal")) for claim in _CLAIMS)
BUILT_IN = CLAIMS | {claim.id: replace(claim, namings="causal") for claim in _ON_IDENTIFICATION}


def built_in(name: object) -> Claim:
    require_choice("claim", name, BUILT_IN)
    return BUILT_IN[str(name)]
