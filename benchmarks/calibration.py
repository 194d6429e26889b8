"""How often each test of equality rejects at 0.05: its level under the null, and otherwise its power."""

import zlib

import numpy as np

from benchmarks import calibration_cases as cases
from benchmarks.harness import parse_options, print_table
from diffsep.compiled import serial_blas
from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.equality.information.gaussian import GaussianTest
from diffsep.equality.information.nonparametric import NonparametricTest
from diffsep.equality.permutation import PermutationTest
from diffsep.equality.protocol import Comparison, EqualityTest
from diffsep.equality.robust import RobustTest
from diffsep.equality.slopes import FTest
from diffsep.parallel import distribute
from diffsep.samples.copies import without_copies
from diffsep.samples.samples import Environment, Samples

ALPHA, TOLERATED = 0.05, 0.075


class PrintedPermutationTest(EqualityTest):
    """As the LDiffPC paper prints it: the share of relabellings whose raw difference b1 - b2 is as large."""

    def __init__(self, samples, draws=199):
        self.variables, self.draws = samples.variables, draws
        self.rows, self.first_size = np.concatenate(samples.rows), samples.sizes[0]

    def compare(self, response, regressor, given):
        design = np.column_stack([self.rows[:, [regressor, *given]], np.ones(len(self.rows))])
        extended = np.column_stack([design, self.rows[:, response]])
        products = (design[:, :, None] * extended[:, None]).reshape(len(design), -1)
        labels = np.tile(np.arange(len(design)) < self.first_size, (1 + self.draws, 1))
        labels[1:] = np.random.default_rng(0).permuted(labels[1:], axis=1)
        sums = (np.stack([labels, ~labels]) @ products).reshape(2, len(labels), design.shape[1], -1)
        first, second = np.linalg.solve(sums[..., :-1], sums[..., -1:])[..., 0, 0]
        differences = first - second
        return Comparison(np.mean(differences[1:] >= differences[0]))


class GuidedTest:
    """The test with which the guided method confirms an edge."""

    def __init__(self, samples):
        self.tests = SlopeTests(samples)

    def compare(self, response, regressor, given):
        return self.tests.contrasts(response, [regressor, *given])[0]


def nonparametric(samples):
    return NonparametricTest(without_copies(samples))


STUDIES = {
    "Equal coefficients": (
        cases.regression_cases,
        {
            "guided": GuidedTest,
            "robust": RobustTest,
            "F": FTest,
            "permutation": PermutationTest,
            "as printed": PrintedPermutationTest,
        },
    ),
    "Equal information: numbers": (
        cases.numeric_cases,
        {
            "knn": nonparametric,
            "gaussian": GaussianTest,
            "correlation": lambda samples: GaussianTest(samples, signed=True),
        },
    ),
    "Equal information: fresh cases": (cases.fresh_cases, {"knn": nonparametric}),
    "Equal information: categories": (cases.discrete_cases, {"discrete": nonparametric}),
    "Equal information: both kinds": (cases.mixed_cases, {"mixed": nonparametric}),
}


def draw_samples(case, rng):
    tables = [
        np.column_stack(law(rng, n)).astype(float)
        for law, n in zip((case.first, case.second), case.sizes, strict=True)
    ]
    names = tuple(f"X{k}" for k in range(tables[0].shape[1]))
    environments = tuple(Environment(f"table {k}", len(rows), rows) for k, rows in enumerate(tables, 1))
    return Samples(
        names, names, environments, {name: () for k, name in enumerate(names) if k in case.categories}
    )


def rejection_rates(case, tests, runs, seed):
    rng = np.random.default_rng([seed, zlib.crc32(case.title.encode())])
    rejections = dict.fromkeys(tests, 0)
    with serial_blas():
        for _ in range(runs):
            samples = draw_samples(case, rng)
            given = tuple(range(2, len(samples.variables)))
            for name, build in tests.items():
                rejections[name] += build(samples).compare(1, 0, given).p_value <= ALPHA
    return {name: count / runs for name, count in rejections.items()}


def cell(case, test, rate):
    if not case.is_null:
        return f"{rate:.1%}"
    if case.covered is not None and test not in case.covered:
        return f"({rate:.1%})"
    return f"**{rate:.1%}**" if rate > TOLERATED else f"{rate:.1%}"


def run(options):
    runs = 100 if options.quick else 2000
    print(f"Share of {runs:,} runs that reject at {ALPHA}. Brackets: outside the test's assumptions.")
    for title, (make_cases, tests) in STUDIES.items():
        studied = make_cases()
        rates = distribute(
            lambda case, tests=tests: rejection_rates(case, tests, runs, options.seed), studied, jobs=-1
        )
        rows = [
            [
                "level" if case.is_null else "power",
                case.title,
                "{:,} / {:,}".format(*case.sizes),
                *(cell(case, test, rate) for test, rate in measured.items()),
            ]
            for case, measured in zip(studied, rates, strict=True)
        ]
        print_table(title, ["", "Case", "Rows", *tests], rows)


if __name__ == "__main__":
    run(parse_options())
