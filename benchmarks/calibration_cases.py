"""The pairs of laws on which the calibration study runs each test."""

from typing import NamedTuple

import numpy as np

from benchmarks.calibration_laws import (
    additive,
    bits_following,
    bowl,
    copying,
    copying_like,
    in_groups,
    mapped,
    product,
    shares,
    shifting,
    shifting_like,
    skewed,
    slope_like,
    student,
    total,
    uniform,
    varying_with_z,
    wave,
    with_copies,
)


class Case(NamedTuple):
    """`covered` names the tests whose assumptions hold, `categories` the positions of categorical columns."""

    title: str
    first: object
    second: object
    sizes: tuple = (500, 500)
    covered: tuple | None = None
    is_null: bool = True
    categories: tuple = ()


def regression_cases():
    plain, equal = additive(1), (300, 300)
    growing = additive(1, spread=np.abs)
    robust = ("guided", "robust", "permutation")
    offered = (*robust, "F")
    return [
        Case("identical laws", plain, plain, equal),
        Case("X three times wider", plain, additive(1, width=3), equal, offered),
        Case("noise tripled", plain, additive(1, noise=3), (500, 100), offered),
        Case("noise tripled, few rows", plain, additive(1, noise=3), (200, 15), offered),
        Case(
            "t(5) against skewed laws", additive(1, law=student), additive(1, law=skewed), (300, 60), offered
        ),
        Case(
            "3 confounders, noise tripled",
            additive(1, given=3, confounding=total),
            additive(1, noise=3, given=3),
            (300, 60),
            offered,
        ),
        Case("noise grows with X in both", growing, growing, equal, robust),
        Case("noise grows with X in one", plain, growing, (500, 100), robust),
        Case("slope 1 to 1.25", plain, additive(1.25), equal, is_null=False),
        Case("slope 1 to 2", plain, additive(2), equal, is_null=False),
        Case("slope 2 to 1", additive(2), plain, equal, is_null=False),
    ]


def numeric_cases():
    knn, large = ("knn",), (1000, 1000)
    none, some, strong = additive(0), additive(0.75), additive(4)
    square, thin, sine = slope_like(np.square, 0.5), slope_like(np.square, 0.1), slope_like(wave, 0.3)
    return [
        Case("both zero", none, none),
        Case("both zero, other marginals", additive(0, law=uniform), additive(0, law=skewed), (2000, 100)),
        Case(
            "both zero, 3 confounders in one",
            additive(0, given=3),
            additive(0, given=3, confounding=total),
            large,
        ),
        Case(
            "both zero, 2 curved confounders in one",
            additive(0, given=2),
            additive(0, noise=0.5, width=0.5, given=2, confounding=bowl),
            large,
            knn,
        ),
        Case("both zero, spread follows Z in one", additive(0, given=2), varying_with_z, (3000, 3000)),
        Case(
            "both zero, a product confounds in one",
            additive(0, given=2),
            additive(0, given=2, confounding=product),
            large,
            knn,
        ),
        Case("ρ = 0.6, few rows", some, some, (30, 30)),
        Case("ρ = 0.6, other scales", some, additive(0.75, width=3, noise=3), (2000, 200)),
        Case("ρ = 0.6, t(5) laws", additive(0.75, law=student), additive(0.75, law=student)),
        Case("ρ = 0.6, exp(X) and Y³ in one", some, mapped(some, np.exp, lambda y: y**3), large, knn),
        Case(
            "ρ = 0.6, 3 confounders in one",
            additive(0.75, given=3),
            additive(0.75, given=3, confounding=total),
            (1500, 300),
        ),
        Case("ρ = 0.6, rows resampled in one", some, with_copies(some), large, knn),
        Case(
            "ρ = 0.6, rounded to halves", *[mapped(some, *[lambda v: np.round(2 * v)] * 2)] * 2, (2000, 200)
        ),
        Case("ρ = 0.97", strong, strong, (3000, 100)),
        Case(
            "ρ = 0.97, 2 confounders in one",
            additive(4, given=2),
            additive(4, given=2, confounding=total),
            (1500, 300),
        ),
        Case("a line against a parabola", additive(square), additive(np.square, noise=0.5), large, knn),
        Case("a line against a wave", additive(sine), additive(wave, noise=0.3), (3000, 3000), knn),
        Case(
            "a line against a parabola, given 2",
            additive(square, given=2),
            additive(np.square, noise=0.5, given=2),
            large,
            knn,
        ),
        Case("a line against a thin parabola", additive(thin), additive(np.square, noise=0.1), large, knn),
        Case(
            "the same, too few rows to resolve it",
            additive(thin),
            additive(np.square, noise=0.1),
            (300, 300),
            knn,
        ),
        Case("ρ 0 to 0.3", none, additive(0.3145), large, is_null=False),
        Case("ρ 0 to 0.6", none, some, (300, 300), is_null=False),
        Case("ρ 0.6 to 0.8", some, additive(4 / 3), is_null=False),
        Case(
            "ρ 0 to 0.6, 3 confounders",
            additive(0, given=3, confounding=total),
            additive(0.75, given=3, confounding=total),
            is_null=False,
        ),
        Case("ρ 0.6 to -0.6", some, additive(-0.75), is_null=False),
        Case("nothing to a parabola", none, additive(np.square), (300, 300), is_null=False),
    ]


def fresh_cases():
    """Laws that played no part in fitting the nearest-neighbour test's constants."""
    plain = additive(1.2)

    def against_a_line(title, curve, noise, sizes, given=0):
        line = additive(slope_like(curve, noise), given=given)
        return Case(f"a line against {title}", line, additive(curve, noise=noise, given=given), sizes)

    return [
        Case(
            "both zero, t(5) against uniform laws, given 1",
            *(additive(0, given=1, law=law) for law in (student, uniform)),
            (700, 150),
        ),
        Case("both zero, 4 confounders in both", *[additive(0, given=4, confounding=total)] * 2, (400, 400)),
        Case("one skewed law", *[additive(1.2, law=skewed)] * 2, (1200, 120)),
        Case("ρ = 0.77, tanh(X) and sinh(Y) in one", plain, mapped(plain, np.tanh, np.sinh), (600, 600)),
        against_a_line("a V", np.abs, 0.3, (600, 600)),
        against_a_line("a V, given 1", np.abs, 0.3, (800, 400), given=1),
        against_a_line("a saturating curve", lambda x: np.tanh(2 * x), 0.2, (400, 400)),
        against_a_line("a hinge", lambda x: np.maximum(x, 0), 0.15, (1500, 300)),
        against_a_line("a thin V", np.abs, 0.05, (200, 200)),
        against_a_line("a fast wave", lambda x: np.sin(5 * x), 0.2, (300, 300)),
    ]


def discrete_cases():
    bit, rare, four, ten = shares(2), np.array([0.9, 0.1]), shares(4), shares(10)
    even, uneven = [four, four], [shares(4, 4), shares(4, 4)]
    cases = [
        Case("both zero, bits", copying(bit, 0), copying(bit, 0)),
        Case("both zero, fair and rare bits", copying(bit, 0), copying(rare, 0), (2000, 100)),
        Case("both zero, 10 and 4 levels", copying(ten, 0), copying(four, 0), (100, 1000)),
        Case(
            "both zero, sparse cells",
            copying(four, 0, even),
            copying(shares(4, 3), 0, uneven, turned=True),
            (200, 200),
        ),
        Case("fair and rare bits", copying(bit, 0.4), copying_like(rare, bit, 0.4), (1000, 200)),
        Case("nearly copied bits", copying(bit, 0.95), copying(bit, 0.95), (1000, 60)),
        Case("10 and 4 levels", copying(four, 0.6), copying_like(ten, four, 0.6), (200, 200)),
        Case("sparse cells, one law", copying(four, 0.5, even), copying(four, 0.5, even), (2000, 150)),
        Case(
            "sparse cells, other marginals",
            copying(four, 0.5, even),
            copying_like(shares(4, 2), four, 0.5, given=uneven),
            (200, 200),
        ),
        Case("bits, 0 to 0.3 copied", copying(bit, 0), copying(bit, 0.3), is_null=False),
        Case(
            "4 levels, 0.3 to 0.6 copied, given 4",
            copying(four, 0.3, [four]),
            copying(four, 0.6, [four]),
            is_null=False,
        ),
        Case(
            "sparse cells, 0 to 0.7 copied",
            copying(four, 0, even),
            copying(four, 0.7, even),
            (200, 200),
            is_null=False,
        ),
    ]
    return [case._replace(categories=(0, 1, 2, 3)) for case in cases]


def mixed_cases():
    bit, bit_and_z, both, z = (0,), (0, 2), (0, 1), (2,)
    return [
        Case(
            "both zero, fair and rare bit", shifting(0.5, 0), shifting(0.05, 0), (2000, 200), categories=bit
        ),
        Case(
            "both zero, bits that follow a number in one",
            bits_following(0),
            bits_following(2),
            categories=both,
        ),
        Case(
            "both zero, numbers in 8 groups",
            in_groups(0, shares(8)),
            in_groups(0, shares(8, 4), 3),
            (200, 200),
            categories=z,
        ),
        Case(
            "a bit shifts a number, other shares",
            shifting(0.5, 1.5),
            shifting_like(0.15, 0.5, 1.5),
            (1000, 300),
            categories=bit,
        ),
        Case(
            "a bit shifts a number, 3 confounders in one",
            shifting(0.5, 2, given=3),
            shifting(0.5, 2, given=3, confounding=2),
            (1500, 300),
            categories=bit_and_z,
        ),
        Case(
            "ρ = 0.9 in 20 groups, other shares",
            in_groups(2, shares(20)),
            in_groups(2, shares(20, 12), 3),
            (300, 300),
            categories=z,
        ),
        Case(
            "a bit shifts a number, many rows",
            shifting(0.5, 1.5),
            shifting_like(0.15, 0.5, 1.5),
            (5000, 5000),
            categories=bit,
        ),
        Case("shift 0 to 1.5", shifting(0.5, 0), shifting(0.5, 1.5), is_null=False, categories=bit),
        Case(
            "ρ 0 to 0.6 in 8 groups",
            in_groups(0, shares(8)),
            in_groups(0.75, shares(8)),
            is_null=False,
            categories=z,
        ),
    ]
