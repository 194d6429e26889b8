"""LDiffPC, Proposition 2: if Z diff-separates X and Y, their regression coefficient given Z is equal.

It can be read for each Z or for some Z, and for one regression or for either. Only the weakest form holds.
"""

import pytest
from hypothesis import find, given, settings

import diffsep as ds
from diffsep.claims.strategies import models, readings, structures
from proofs_check.verdicts import holds, replayed, search_refutes


@pytest.mark.parametrize("form", ["proposition-2", "proposition-2-either", "proposition-2-exists"])
def test_the_search_refutes_three_forms(form):
    assert search_refutes(form)


def test_hypothesis_refutes_it_too():
    model = find(structures(), lambda m: not holds("proposition-2", m), settings=settings(max_examples=1000))
    assert len(model.difference) >= 1
    assert replayed("proposition-2", model.notation)


@pytest.mark.parametrize("reading", ds.Reading.all(), ids=str)
def test_a_change_in_another_cause_refutes_it_under_every_reading(reading):
    assert replayed("proposition-2", "X -> Y; W -> Y [changed]", reading) == [
        "{} diff-separates Y and X",
        "r(X ~ Y) differs: 1/3 against 1/6",
    ]


def test_both_regressions_can_change():
    assert replayed("proposition-2-either", "X -> Y; W -> Y [changed]; Y -> C") == [
        "{C} diff-separates X and Y",
        "r(Y ~ X | C) differs: 1/3 against 1/6",
        "r(X ~ Y | C) differs: 1/3 against 1/6",
    ]


def test_one_regression_can_change_under_every_set():
    assert replayed("proposition-2-exists", "X -> M [changed]; M -> Y; X -> Y")[-3:] == [
        "{M} diff-separates Y and X",
        "r(X ~ Y) differs: 1/3 against 3/11",
        "r(X ~ Y | M) differs: 1/3 against 1/6",
    ]


@given(structures(max_nodes=6, changed_noise=True) | models(), readings())
def test_some_set_makes_one_of_the_two_regressions_equal(model, reading):
    assert holds("proposition-2-exists-either", model, reading)
