"""Rows as they come: each nuisance against the true graph, or against the same rows without it."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, sparse, special

import diffsep as ds
from diffsep.discovery.guided.confirmation.slopes import SlopeTests
from diffsep.discovery.guided.preparation import prepare
from diffsep.discovery.stability import _subsample
from diffsep.samples.loading import read_samples
from tests.tables.reference import noticed

N = 1000
TRUTH = {frozenset("XY")}


def system(noise=None, seed=0, slopes=(0.3, 0.9)):
    """X -> Y changes. W -> Y and Y -> Z do not. `noise(rng, side)` has a row for each of W, X, Y, Z and V."""
    rng, tables = np.random.default_rng(seed), []
    for side, slope in enumerate(slopes):
        w, x, y, z, v = noise(rng, side) if noise else rng.normal(size=(5, N))
        y = y + slope * x - 0.6 * w
        tables.append(pd.DataFrame({"W": w, "X": x, "Y": y, "Z": z + 0.7 * y, "V": v}))
    return tables


def remembering(rng, _):
    return np.array(
        [signal.lfilter([1], [1, -kept], rng.normal(size=N)) for kept in (0.95, 0.9, 0.8, 0.5, 0.9)]
    )


def in_runs(size):
    return lambda rng, _: rng.normal(size=(5, N)) + rng.normal(size=(5, N // size)).repeat(size, axis=1)


def discover(*tables, **options):
    return ds.guided(read_samples(*tables, **options))


def prepared(*tables, **options):
    return prepare(read_samples(*tables, **options), keep_outliers=False)[1]


def skeleton(graph):
    return {frozenset((edge.source, edge.target)) for edge in graph.evidence}


def kinds(result):
    return {notice.kind for notice in result.notices}


def test_clean_tables_are_untouched_even_if_positive():
    tables = [table + 50 for table in system()]
    samples = prepared(*tables)
    assert not samples.notices
    assert samples.moments.sizes.tolist() == [N, N]
    np.testing.assert_array_equal(samples.rows[1], tables[1][list(samples.variables)])


@pytest.mark.parametrize("noise", [remembering, in_runs(20)])
def test_dependent_rows_give_the_changed_edge_and_no_mirror_of_it(noise):
    graph = discover(*system(noise))
    assert (skeleton(graph), kinds(graph)) == (TRUTH, {"series"})
    assert sum(bool(discover(*system(noise, seed, (0.5, 0.5))).evidence) for seed in range(10)) <= 1
    assert not prepared(*system(noise), lags=0).notices


@pytest.mark.parametrize("lag", [1, 2])
def test_a_changed_lagged_effect_is_an_edge_from_the_past(lag):
    first, second = system(slopes=(0.5, 0.5))
    second["V"] += 0.6 * second.X.shift(lag, fill_value=0)
    graph = discover(first, second)
    assert graph.directed == {(f"X[t-{lag}]", "V")}
    assert graph.evidence[0].difference == pytest.approx(0.6, abs=0.15)


def test_a_changed_memory_is_no_edge():
    def noise(rng, side):
        noises = rng.normal(size=(5, N))
        noises[2] = signal.lfilter([1], [1, -(0.1, 0.8)[side]], noises[2])
        return noises

    assert not discover(*system(noise, slopes=(0.8, 0.8))).evidence


def test_lags_can_be_asked_for():
    assert len(prepared(*system(), lags=2).exogenous) == 10


@pytest.mark.parametrize("keys", [["Y"], ["kind", "Z"], ["hidden"]])
def test_a_sorted_table_gives_what_it_gives_shuffled(keys):
    tables = [table.assign(kind=list("ab") * (N // 2), hidden=table.X + table.Z) for table in system()]
    ordered = discover(*(table.sort_values(keys) for table in tables), exclude="hidden")
    shuffled = discover(*tables, exclude="hidden")
    assert ordered.notices == shuffled.notices
    assert [edge.low for edge in ordered.evidence] == pytest.approx([edge.low for edge in shuffled.evidence])


@pytest.mark.parametrize("run", [1, 3, 50])
def test_the_order_of_a_design_is_no_memory(run):
    def noise(rng, _):
        return [rng.normal(size=N), np.arange(N) // run % 4, *rng.normal(size=(3, N))]

    graph = discover(*system(noise))
    assert (skeleton(graph), kinds(graph)) == (TRUTH, set())


@pytest.mark.parametrize(
    "form", [lambda t: t, lambda t: t.strftime("%d/%m/%Y %H:%M"), lambda t: t.astype("int64")]
)
def test_a_timestamp_gives_the_order_and_the_breaks(form):
    hours = np.arange(N) + 100 * (np.arange(N) >= 400)
    stamps = form(pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"))
    tables = system(remembering)
    samples = prepared(
        *(table.assign(timestamp=stamps).sample(frac=1, random_state=0) for table in tables), lags=1
    )
    columns = [samples.variables.index(name) for name in ("X", "X[t-1]")]
    expected = np.delete(np.column_stack([tables[0].X, tables[0].X.shift()]), [0, 400], axis=0)
    np.testing.assert_array_equal(samples.rows[0][:, columns], expected)


def test_no_lag_reaches_across_a_row_that_was_set_aside():
    first, second = system(remembering)
    first.loc[500, "X"] = 1e4
    assert sorted(set(range(N)) - set(prepared(first, second, lags=1).environments[0].row_ids)) == [
        0,
        500,
        501,
    ]


def with_subjects(tables, size, name="subject"):
    return [table.assign(**{name: np.arange(N) // size + side * N}) for side, table in enumerate(tables)]


def test_a_repeated_id_is_found_or_named():
    tables = system(in_runs(5))
    found = discover(*with_subjects(tables, 5))
    named = discover(*with_subjects(tables, 5, "litter"), cluster="litter")
    assert (skeleton(found), noticed(found, "clusters")) == (TRUTH, {"subject"})
    assert named.evidence == found.evidence


def test_slopes_that_vary_by_subject_widen_the_errors_as_their_means_do():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 2, N))
    slopes = rng.normal(1, 1, (2, 20))
    tables = [pd.DataFrame({"X": x[k], "Y": slopes[k].repeat(50) * x[k] + noise[k]}) for k in (0, 1)]
    (contrast,) = SlopeTests(samples := prepared(*with_subjects(tables, 50))).contrasts(1, [0])
    unit = samples.moments.scale[1] / samples.moments.scale[0]
    assert contrast.error * unit == pytest.approx(np.sqrt(slopes.var(axis=1, ddof=1).sum() / 20), rel=0.15)
    assert contrast.degrees <= 38


def test_subsamples_keep_clusters_and_stretches_whole():
    rng = np.random.default_rng(0)
    groups = _subsample(prepared(*with_subjects(system(in_runs(5)), 5)), 0.5, rng).environments[0].groups
    assert set(np.bincount(groups)) == {0, 5}
    steps = _subsample(prepared(*system(remembering)), 0.5, rng).environments[0].steps
    assert np.mean(np.diff(steps) == 1) > 0.95


def test_copied_rows_count_once_but_rows_that_agree_by_chance_stay():
    tables = system()
    assert discover(*(pd.concat([table] * 4) for table in tables)).evidence == discover(*tables).evidence
    ratings = [(table.clip(-1, 1)).round() for table in tables]
    assert prepared(*ratings).sizes == (N, N)
    assert prepared(*(pd.concat([table] * 4) for table in ratings), lags=0).sizes == (N, N)


def confounded(levels):
    rng, tables = np.random.default_rng(1), system()
    for table, share in zip(tables, (0.5, 0.95), strict=True):
        codes = rng.binomial(len(levels) - 1, share, N)
        table[["V", "Z"]] += 3 * codes[:, None]
        table["kind"] = np.array(levels)[codes]
    return tables


@pytest.mark.parametrize("levels", [["F", "M"], ["a", "b", "c"]])
def test_text_is_adjusted_for_as_by_least_squares_with_dummies(levels):
    tables = confounded(levels)
    graph = discover(*tables)
    assert (skeleton(graph), noticed(graph, "covariates")) == (TRUTH, {"kind"})
    (edge,) = graph.evidence
    design = pd.get_dummies(tables[1][[edge.source, *edge.given, "kind"]], dtype=float)
    assert edge.second == pytest.approx(np.linalg.lstsq(design, tables[1][edge.target])[0][0])


def test_a_named_covariate_survives_top_and_gets_no_edge():
    tables = [table.assign(W=table.W / 1000) for table in system()]
    tables[1]["Z"] += 1000 * tables[1].W
    graph = discover(*tables, adjust="W", top=3)
    assert (noticed(graph, "covariates"), "W" in graph.variables) == ({"W"}, False)
    assert skeleton(discover(*tables, adjust="W")) == TRUTH


def test_two_levels_are_a_variable_when_asked_for():
    first, second = (table.assign(sex=np.where(table.V > 0, "M", "F")) for table in system(slopes=(1, 1)))
    second["Z"] += second.V > 0
    graph = discover(first, second, columns=["W", "X", "Y", "Z", "sex"])
    assert skeleton(graph) == {frozenset(["sex", "Z"])}


def test_penguins_by_island_show_no_edge_that_species_explains(real_data):
    for islands in ["Biscoe", "Dream"], ["Biscoe", "Torgersen"], ["Dream", "Torgersen"]:
        graph = discover(real_data / "penguins/penguins.csv", by="island", groups=islands)
        assert all("year" in pair for pair in skeleton(graph))


def test_exponentials_give_the_slopes_of_their_logs_whatever_the_gain():
    tables = system()
    expected = discover(*(table.drop(columns="V") for table in tables))
    first, second = (np.exp(table.drop(columns="V")) for table in tables)
    graph = discover(first, second.assign(Z=second.Z * 3))
    assert graph.transforms == dict.fromkeys("WXYZ", "log")
    assert [edge.difference for edge in graph.evidence] == pytest.approx(
        [e.difference for e in expected.evidence]
    )
    assert not prepared(first, second, transform="none").transforms


def test_linear_effects_with_skewed_noise_keep_their_units():
    tables = system(lambda rng, _: rng.lognormal(size=(5, N)))
    assert not prepared(*(table.assign(W=table.W.max() - table.W) + 30 for table in tables)).transforms


def test_counts_give_the_slopes_of_their_log_rates_despite_the_depth():
    rng, tables = np.random.default_rng(0), []
    for table, depth in zip(system(), (8, 4), strict=True):
        logs = 0.7 * np.hstack([table, rng.normal(size=(N, 5))]) + 0.4 * rng.normal(size=(N, 1))
        tables.append(rng.poisson(depth * np.exp(logs)))
    graph = discover(*tables)
    assert skeleton(graph) == {frozenset(["X1", "X2"])}
    assert set(graph.transforms.values()) == {"log rate"}
    (contrast,) = SlopeTests(graph.samples).contrasts(3, [2])
    scale = graph.samples.moments.scale
    assert np.array(contrast[:2]) * scale[3] / scale[2] == pytest.approx(0.7, abs=0.08)
    assert discover(*map(sparse.csr_array, tables)).evidence == graph.evidence


def test_a_knocked_down_count_is_ranked_among_many_rare_ones():
    rng, means = np.random.default_rng(0), np.array([3.0] * 5 + [0.1] * 15)
    first, second = (
        pd.DataFrame(rng.poisson(means * factors * rng.lognormal(0, 0.5, (n, 20)))).add_prefix("G")
        for n, factors in ((1000, 1), (300, np.where(np.arange(20) == 2, 0.5, 1)))
    )
    (found,) = ds.guided(first, second).mechanisms
    assert (found.variable, found.intercept_shift) == ("G2", pytest.approx(np.log(0.5), abs=0.2))


@pytest.mark.parametrize(("exceptions", "is_change"), [(4, False), (100, True)])
def test_a_relation_is_one_sided_only_past_chance(exceptions, is_change):
    first, second = (table.assign(U=table.V) for table in system())
    second.loc[: exceptions - 1, "U"] += np.random.default_rng(1).normal(size=exceptions)
    assert ("related-in-one" in kinds(prepared(first, second))) == is_change


def test_ratings_are_not_counts():
    assert not prepared(*((table + 3).clip(1, 5).round() for table in system())).transforms


@pytest.mark.parametrize(("slope", "intercept", "changed"), [(1.5, 3, False), (0.5, 0, True)])
def test_an_outcome_of_two_values_is_judged_by_its_log_odds(slope, intercept, changed):
    rng, tables = np.random.default_rng(0), system(slopes=(1, 1))
    for table, (b, a) in zip(tables, [(1.5, 0), (slope, intercept)], strict=True):
        table["event"] = rng.random(N) < special.expit(a + b * table.X + table.W)
    graph = discover(*tables)
    assert skeleton(graph) == ({frozenset(["X", "event"])} if changed else set())
    assert all(edge.low < slope - 1.5 < edge.high for edge in graph.evidence)


def test_a_hinge_seen_over_two_ranges_is_no_change():
    x, noise = np.random.default_rng(0).normal(size=(2, 2, N))
    x[1] += 1
    tables = [pd.DataFrame({"X": x[k], "Y": 2 * np.maximum(x[k], 0) + noise[k] / 2}) for k in (0, 1)]
    assert not discover(*tables).evidence


def test_gaps_in_every_row_cost_no_row():
    rng = np.random.default_rng(0)
    graph = discover(*(table.mask(np.eye(5, dtype=bool)[rng.integers(5, size=N)]) for table in system()))
    assert (skeleton(graph), graph.samples.sizes, kinds(graph)) == (TRUTH, (N, N), {"gaps"})


def test_the_moments_with_gaps_are_the_closed_form_for_one_incomplete_column():
    first, second = (table[["X", "Y"]] for table in system())
    seen = second[second.X < 0.8]
    slope = seen.cov().X.Y / seen.X.var()
    variance = seen.Y.var() + slope**2 * (second.X.var() - seen.X.var())
    covariance = prepared(first, second.assign(Y=seen.Y)).environments[1].covariance
    assert covariance[1] == pytest.approx([slope * second.X.var(), variance], rel=0.01)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (lambda: system(remembering), "before it"),
        (lambda: with_subjects(system(), 5), "groups of subject"),
        (lambda: [pd.concat([table] * 2) for table in system()], "copies"),
        (lambda: confounded(["F", "M"]), "hidden cause: kind"),
        (lambda: map(np.exp, system()), "another scale"),
    ],
)
@pytest.mark.parametrize("options", [{"method": "ldiffpc"}, {"method": "idi", "estimator": "gaussian"}])
def test_the_published_methods_say_what_breaks_their_assumptions(tables, cause, options):
    graph = ds.discover(*tables(), **options)
    assert any(cause in notice.message for notice in graph.notices if notice.kind == "assumptions")


@pytest.mark.parametrize("options", [{"adjust": "W"}, {"cluster": "W"}, {"lags": 1}])
def test_what_cannot_honour_an_option_refuses_it(options):
    tables = system()
    assert "assumptions" not in kinds(ds.ldiffpc(*tables, lags=0))
    with pytest.raises(ds.DiffsepError, match="use the guided method"):
        ds.ldiffpc(*tables, **options)
    with pytest.raises(ds.DiffsepError, match="has no rows"):
        discover(*(ds.Covariance(table.cov(), N) for table in tables), **options)
