"""Every kind of change gets a rank, by its size, and a source ranks above what it drives."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import diffsep as ds
from diffsep.discovery.guided.method import explained
from diffsep.discovery.guided.preparation import prepare
from diffsep.discovery.guided.ranking import rank
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import Nuisance
from diffsep.samples.correction import Correction
from diffsep.samples.loading import read_samples


def table(seed, n=1000, **disturbances):
    """A -> B -> C, and D and E apart. A disturbance changes a variable before it acts on the next."""
    random, columns = np.random.default_rng(seed), {}
    for name, parent in {"A": None, "B": "A", "C": "B", "D": None, "E": None}.items():
        value = random.normal(size=n) + 0.8 * columns.get(parent, 0)
        columns[name] = disturbances.get(name, lambda x: x)(value)
    return pd.DataFrame(columns)


def prepared(first, second):
    return prepare(read_samples(first, second), keep_outliers=False)[1]


def ranked(first, second):
    """The ranking, with no changed slopes."""
    samples = prepared(first, second)
    return rank(samples, explained(samples, Knowledge(), 0.05) if samples.can_fit else None, {}, 0.05)


def last_rows(count, change):
    return lambda x: np.r_[x[:-count], change(x[-count:])]


KINDS = {
    "switched off": lambda x: np.where(np.arange(len(x)) == 7, 2.0, 0.0),
    "stuck": lambda x: np.full(len(x), 0.3),
    "burst": last_rows(25, lambda x: x + 30),
    "noise": lambda x: 2 * x,
    "intercept": lambda x: x + 1,
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_change_is_ranked_and_named(kind):
    (mechanism,) = ranked(table(0), table(1, D=KINDS[kind]))
    assert (mechanism.variable, mechanism.changes) == ("D", (kind,))
    assert mechanism.message


def test_a_sensor_that_sticks_half_way():
    first = ranked(table(0), table(1, D=last_rows(400, lambda x: 0 * x + x[0])))[0]
    assert first.variable == "D"
    assert "stuck" in first.changes
    assert "in 40% of rows" in first.message


def test_a_setting_is_ranked_and_a_constant_is_not():
    (mechanism,) = ranked(table(0).assign(gain=2, mode=1), table(1).assign(gain=3, mode=1))
    assert (mechanism.variable, mechanism.message) == ("gain", "a setting, changed from 2 to 3")


def test_the_source_of_a_burst_ranks_above_its_effects():
    assert ranked(table(0), table(1, A=KINDS["burst"]))[0].variable == "A"


def test_one_wild_cell_is_no_change():
    assert not ranked(table(0), table(1, D=last_rows(1, lambda x: x + 1000)))


@pytest.mark.parametrize("n", [500, 20_000])
def test_the_score_is_the_size_of_the_change_however_many_rows_show_it(n):
    scores = {
        m.variable: m.score for m in ranked(table(0, n), table(1, n, B=lambda x: x + 3, D=KINDS["noise"]))
    }
    assert scores == pytest.approx({"B": 3, "D": np.sqrt(4 - 1 - np.log(4))}, rel=0.2)


def test_a_copy_shares_the_rank_of_its_source():
    first, second = (
        t.assign(F=2 * t.D, G=-t.C) for t in (table(0), table(1, A=lambda x: x + 1, D=lambda x: x + 3))
    )
    mechanisms = ranked(first, second)
    assert {m.variable for m in mechanisms[:2]} == {"D", "F"}
    assert [m.variable for m in mechanisms[2:]] == ["A"]


@pytest.mark.parametrize("rows", [1, 2, 5, 11])
def test_a_few_rows_rank_the_source_above_what_it_drives(rows):
    for seed in range(5):
        baseline, incident = table(seed), table(seed + 9, rows, B=lambda x: x + 12)
        assert ranked(baseline, incident)[0].variable == ranked(incident, baseline)[0].variable == "B"


def test_one_row_that_is_only_out_of_step():
    first = table(0).assign(F=lambda t: t.D + 0.05 * t.E.to_numpy()[::-1])
    incident = pd.DataFrame({"A": 0, "B": 0, "C": 0, "D": 1.5, "E": 0, "F": -1.5}, index=[0])
    assert {(m.variable, m.changes) for m in ranked(first, incident)} == {(x, ("relation",)) for x in "DF"}


def test_a_few_ordinary_rows_seldom_rank_anything():
    baseline = table(0, 300)
    assert sum(bool(ranked(baseline, table(seed, 3))) for seed in range(1, 61)) <= 7


def test_a_column_that_wanders_ranks_below_one_that_jumps():
    memory = 1e6 + np.cumsum(np.random.default_rng(0).normal(size=300))
    first, second = table(0, 300).assign(memory=memory), table(1, 5, D=lambda x: x + 8).assign(memory=1.1e6)
    assert [m.variable for m in ranked(first, second)] == ["D", "memory"]


def with_nuisance(second, nuisance, correction):
    samples = prepared(table(0), second)
    explanation = explained(prepared(table(0), table(1)), Knowledge(), 0.05)._replace(nuisances=(nuisance,))
    return rank(replace(samples, correction=correction), explanation, {}, 0.05)


def test_a_gain_ranks_its_variable_and_not_its_neighbours():
    gain = Nuisance("gain", ("B",), "gain", 2.5, (), "")
    (mechanism,) = with_nuisance(table(1).assign(B=lambda t: 2.5 * t.B), gain, Correction({1: 2.5}))
    assert (mechanism.variable, mechanism.changes, mechanism.scale_factor) == ("B", ("gain",), 2.5)


def test_noise_from_a_hidden_cause_is_called_so():
    hidden = 2 * np.random.default_rng(5).normal(size=1000)
    second = table(1, D=lambda x: x + hidden, E=lambda x: x + hidden)
    cause = Nuisance("hidden-cause", ("D", "E"), "variance", 2, (), "")
    assert {m.changes for m in with_nuisance(second, cause, Correction())} == {("hidden cause",)}


def test_units_and_names_do_not_change_the_scores():
    first, second = table(0), table(1, B=lambda x: x + 2, D=KINDS["stuck"])
    plain = ds.discover(first, second).mechanisms
    other = ds.discover(
        *((1000 * t).rename(columns=str.lower).iloc[:, ::-1] for t in (first, second))
    ).mechanisms
    assert [m.variable.lower() for m in plain] == [m.variable for m in other]
    assert [m.score for m in plain] == pytest.approx([m.score for m in other], rel=1e-6)


def test_a_burst_that_is_not_set_aside():
    (mechanism,) = ranked(table(0), table(1, D=last_rows(25, lambda x: x / 10 + 5.5)))
    assert (mechanism.variable, mechanism.changes) == ("D", ("burst",))


def test_a_tie_is_ranked_as_one():
    samples = prepared(*ds.Model.parse("A -> B [beta=0.5, beta2=1.5]").sample(1000, seed=0))
    explanation = explained(prepared(table(0)[["A", "B"]], table(1)[["A", "B"]]), Knowledge(), 0.05)
    explanation = explanation._replace(parents=((), (0,)), ties={(0, 1): None})
    (mechanism,) = rank(samples, explanation, {(0, 1): SimpleNamespace(adjusted_p_value=1e-9)}, 0.05)
    assert (mechanism.variable, mechanism.changes) == ("B", ("unsettled",))


def test_the_mean_of_a_hidden_cause_is_no_shift():
    # E shares nearly all of D's noise, so that predicts it. D's mean is no surer for that.
    def shared(seed):
        return table(seed).assign(E=lambda t: t.D + 0.01 * t.E)

    explanation = explained(prepared(table(0), table(1)), Knowledge(), 0.05)
    for seed in range(3):
        samples = prepared(shared(seed), shared(seed + 5))
        offset = np.zeros((2, 5))
        offset[:, 4] = 1
        assert not rank(replace(samples, correction=Correction(offsets={3: offset})), explanation, {}, 0.05)
