"""Level and power, on the cases of the calibration study."""

from collections import defaultdict

import pytest
from scipy import stats

from benchmarks.calibration import STUDIES, TOLERATED, rejection_rates

# docs/calibration.md reports these as misses. A strict mark fails once one of them is mended.
MISSED = {"the same, too few rows to resolve it", "a line against a thin V", "a line against a fast wave"}
KNOWN_MISS = pytest.mark.xfail(reason="knn rejects too often on a thin curve and few rows", strict=True)


def null_cases(about):
    return [
        pytest.param(case, covered, id=f"{title}: {case.title}", marks=[KNOWN_MISS] * (case.title in MISSED))
        for title, (cases, tests) in STUDIES.items()
        for case in cases()
        if about in title and case.is_null
        if (covered := {name: tests[name] for name in tests if case.covered is None or name in case.covered})
    ]


@pytest.mark.slow
@pytest.mark.parametrize("study", [title for title in STUDIES if "information" in title])
def test_the_level_holds_over_all_the_null_cases(study):
    """One case has too few runs to show a doubled level. Together they have enough."""
    runs, rates = 30, defaultdict(list)
    for parameter in (each for each in null_cases(study) if not each.marks):
        for name, rate in rejection_rates(*parameter.values, runs, seed=0).items():
            rates[name].append(rate)
    for name, found in rates.items():
        total = runs * len(found)
        assert round(runs * sum(found)) <= stats.binom.isf(0.05, total, 0.05), name
        assert round(runs * max(found)) <= stats.binom.isf(0.05 / len(found), runs, 0.05), name


@pytest.mark.slow
@pytest.mark.parametrize(("case", "tests"), null_cases("information"))
def test_every_test_holds_its_level(case, tests):
    assert max(rejection_rates(case, tests, 1000, seed=0).values()) <= TOLERATED


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("ρ 0 to 0.6, 3 confounders", "knn"),
        ("nothing to a parabola", "knn"),
        ("ρ 0.6 to 0.8", "gaussian"),
        ("ρ 0.6 to -0.6", "correlation"),
        ("sparse cells, 0 to 0.7 copied", "discrete"),
        ("ρ 0 to 0.6 in 8 groups", "mixed"),
    ],
)
def test_a_clear_change_is_found(title, name):
    [(case, test)] = [
        (case, tests[name]) for cases, tests in STUDIES.values() for case in cases() if case.title == title
    ]
    assert rejection_rates(case, {name: test}, 30, seed=0)[name] >= 0.85
