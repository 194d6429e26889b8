"""Namings, single models, algorithms, and questions across structures."""

import json
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

import diffsep as ds
from diffsep.claims.statements.catalog import CLAIMS


def one_regression(oracle):
    """Regresses the later name on the earlier."""
    pairs = combinations(oracle.variables, 2)
    return [
        {x, y}
        for x, y in pairs
        if not any(oracle.coefficients_equal(y, on=x, given=z) for z in oracle.sets(x, y))
    ]


def finds_the_pair(case, x, y):
    regressor, response = sorted((x, y))
    equal = any(case.coefficients_equal(response, on=regressor, given=z) for z in case.sets(x, y))
    return equal != case.pair_differs(x, y)


BY_NAME = ds.Claim(id="by-name", over="pairs", conclusion=finds_the_pair)


def about(conclusion, **options):
    return ds.Claim(id="mine", over="structures", conclusion=conclusion, **options)


@pytest.mark.parametrize(
    "options", [{}, {"search": "random", "samples": 300}, {"nodes": 3, "search": "coefficients"}]
)
def test_a_claim_that_leans_on_the_names_is_refuted(options):
    outcome = ds.check(BY_NAME, **options)["by-name"]
    assert outcome.verdict == "refuted"
    assert not BY_NAME.holds_in(outcome.witness.model)
    assert len(outcome.witness.model.nodes) <= 3


def test_namings_are_counted_once_for_each_structure():
    def renamings(model):
        for names in permutations("ABC"):
            yield model.notation.replace("X1", names[0]).replace("X2", names[1]).replace("X3", names[2])

    expected = sum(not all(map(BY_NAME.holds_in, renamings(model))) for model in ds.structures(nodes=3))
    assert ds.check(BY_NAME, nodes=3)["by-name"].violations == expected > 0
    assert ds.check(BY_NAME, namings="causal")["by-name"].verdict == "holds-in-scope"


@pytest.mark.parametrize("answer", [iter([False]), [False], 1, "no", np.array([True]), None])
def test_only_a_boolean_is_an_answer(answer):
    with pytest.raises(ds.DiffsepError, match="not True or False"):
        ds.check(about(lambda case: answer), nodes=2)


def test_numpys_and_sympys_booleans_are_answers():
    for conclusion in (lambda case: np.True_, lambda case: ds.parameter("A [noise=2]", "A") > 1):
        assert ds.check(about(conclusion), nodes=2)["mine"].verdict == "holds-in-scope"


def test_satisfies_takes_an_id():
    claim = about(lambda case: case.satisfies("diff-faithfulness"))
    assert ds.check(claim, nodes=3)["mine"].violations == 38
    with pytest.raises(ds.DiffsepError, match="Did you mean 'diff-faithfulness'"):
        about(lambda case: case.satisfies("faithfulness")).holds_in("X -> Y")


def test_one_model_gives_the_place_and_tells_a_vacuous_claim():
    claim = CLAIMS["proposition-2"]
    assert claim.holds_in("X -> Y") is True
    assert claim.outcome_in("X -> Y").verdict == "holds-in-scope"
    assert claim.outcome_in("X -> Y [changed]").verdict == "vacuous"
    witness = claim.outcome_in("witness-a").witness
    assert (witness.variables, witness.given) == (("Y", "X"), ())
    with pytest.raises(ds.DiffsepError, match="no scope to search"):
        ds.check(claim, model="witness-a", nodes=3)


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("lemma-1-unconditional", {"hidden": 1}),
        ("lemma-1-unconditional", {"two_orders": True, "nodes": 3}),
        ("proposition-2", {"model": "X -> Y [beta=a]; W -> Y [changed]; W <-> C [beta=0.3]"}),
        (
            about(lambda case: case.total_effect_equal("X2", of="X1") or case.precision_equal("X1", "X2")),
            {"nodes": 2},
        ),
    ],
)
def test_the_script_of_a_wider_witness_runs(claim, options, capsys):
    (outcome,) = ds.check(claim, **options)
    exec(outcome.witness.script, {})
    printed = capsys.readouterr().out
    assert all(str(fact).replace("²", "^2") in printed for fact in outcome.witness.facts)


def test_public_functions_follow_the_trials_reading_and_appear_in_the_witness():
    def separable(case, x, y):
        return case.pair_differs(x, y) or ds.find_diff_separator(case.model, x, y) is not None

    claim = ds.Claim(id="mine", over="pairs", conclusion=separable, namings="causal")
    assert ds.check(claim, nodes=3)["mine"].violations == 0
    outcome = ds.check(claim, nodes=3, reading="endpoints")["mine"]
    assert (
        outcome.violations
        == ds.check("proposition-1", nodes=3, reading="endpoints")["proposition-1"].violations
    )
    assert str(outcome.witness.facts[0]) == "find_diff_separator(model, 'X1', 'X3') gives None"
    assert ds.Reading.parse(None) == ds.Reading()


def test_an_algorithm_gets_a_witness_for_each_failure():
    trial = ds.check_algorithm(one_regression, nodes=3)
    assert [outcome.verdict for outcome in trial][:3] == ["refuted", "holds-in-scope", "vacuous"]
    witness = trial["skeleton-sound"].witness
    assert (len(witness.model.edges), len(witness.model.difference)) == (3, 1)
    assert str(witness.facts[0]).startswith("The algorithm finds")
    assert trial["identified-complete"].share == 0
    assert json.loads(trial.to_json())["claims"][1]["places"] == 225 * 6


@pytest.mark.parametrize(
    "algorithm",
    [ds.ldiffpc, lambda oracle: ds.ldiffpc(oracle).to_networkx(), "conservative"],
    ids=["graph", "nx", "name"],
)
def test_ldiffpc_draws_the_same_arrows_however_it_is_given(algorithm):
    drawn = sum(len(ds.ldiffpc(model).directed) for model in ds.structures(nodes=3))
    outcome = ds.check_algorithm(algorithm, nodes=3, namings="causal")["identified-complete"]
    assert (outcome.places, outcome.places - outcome.failed_places) == (225, drawn)


def test_an_arrow_may_be_true_and_yet_unknowable():
    def by_name(oracle):
        return sorted(ds.ldiffpc(oracle).undirected)

    trial = ds.check_algorithm(by_name, nodes=2, changed_noise=True, namings="causal")
    assert (trial["arrows-sound"].verdict, trial["identified-sound"].verdict) == ("holds-in-scope", "refuted")


def test_the_oracles_matrices_are_the_models():
    seen = []

    def algorithm(oracle):
        seen.append([covariance.matrix for covariance in oracle.covariances()])
        return nx.Graph()

    ds.check_algorithm(algorithm, model="X -> Y [beta=1, beta2=2]; {X Y} [noise=1]")
    assert seen[0] == [[[1, 1], [1, 2]], [[1, 2], [2, 5]]]


@pytest.mark.parametrize("graph", [None, [("X1", "Q")], ["X1 -> X2"], [("X1", "X1")]])
def test_an_algorithm_must_return_a_graph(graph):
    with pytest.raises(ds.DiffsepError, match="must return a DifferenceGraph"):
        ds.check_algorithm(lambda oracle: graph, nodes=2)


@pytest.mark.parametrize("options", [{}, {"two_orders": True}, {"hidden": 1, "kinds": "changed"}])
def test_always_ranges_over_every_named_structure_with_the_same_d(options):
    def among_observed(model):
        return frozenset(arrow for arrow in model.difference if arrow[0] in model.variables)

    models, adjusts = list(ds.structures(nodes=3, **options)), {}
    for model in models:
        for x, y, z in permutations(model.variables):
            new = {x: "X1", y: "X2", z: "X3"}
            key = frozenset((new[u], new[v]) for u, v in among_observed(model))
            valid = all(ds.is_adjustment_set(model, y, of=x, given=z, env=env) for env in (1, 2))
            adjusts.setdefault(key, set()).add(valid)

    def valid(other):
        return other.is_adjustment_set("X2", of="X1", given="X3")

    for name, summary in (("always", all), ("sometimes", any)):
        found = ds.structures(nodes=3, where=lambda case, name=name: getattr(case, name)(valid), **options)
        assert list(found) == [model for model in models if summary(adjusts[among_observed(model)])]


@pytest.mark.parametrize(
    ("nodes", "changed_noise", "row"),
    [
        (3, True, (1_000, 1_800, 1_548, 198)),
        (4, False, (15_625, 56_250, 56_250, 0)),
        (4, True, (250_000, 900_000, 826_753, 53_904)),
    ],
)
def test_the_census_ties_the_criterion_to_the_definition(nodes, changed_noise, row):
    arrows = ds.Claim(
        id="arrows",
        over="pairs",
        premise=ds.Case.edge_differs,
        conclusion=ds.Case.is_identified,
        counted=True,
    )
    theorems = ["identified-arrows", "identified-skeleton", "covered-reversals", "identification-criterion"]
    found, *others = ds.check([arrows, *theorems], nodes=nodes, changed_noise=changed_noise, namings="causal")
    assert (found.structures, found.places, found.places - found.failed_places, found.violations) == row
    assert [outcome.verdict for outcome in others] == ["holds-in-scope"] * 4


@pytest.mark.parametrize("nodes", [4, pytest.param(5, marks=pytest.mark.slow)])
def test_a_set_that_succeeds_still_does_when_cut_down_to_the_ancestors(nodes):
    def claim(name, succeeds):
        def cut(case, x, y, given):
            return succeeds(
                case, x, y, [z for z in given if case.is_ancestor(z, x) or case.is_ancestor(z, y)]
            )

        return ds.Claim(id=name, premise=succeeds, conclusion=cut, namings="causal")

    invariant = claim("invariant", lambda case, x, y, given: case.is_invariant(y, on=x, given=given))
    trials = [ds.check([invariant, claim("separated", ds.Case.is_diff_separated)], nodes=nodes)]
    if nodes == 4:
        trials += [
            ds.check(claim("separated", ds.Case.is_diff_separated), reading=r) for r in ds.Reading.all()
        ]
        trials += [ds.check(invariant, changed_noise=True)]
    assert {outcome.verdict for trial in trials for outcome in trial} == {"holds-in-scope"}


@pytest.mark.parametrize(
    "forge",
    [
        lambda state: state.update(done=126),
        lambda state: state["tallies"][0].__setitem__(2, None),
        lambda state: state["tallies"][0].__setitem__(0, 126),
        lambda state: state["tallies"][0][2].__setitem__(3, [0] * 6),
        lambda state: state["tallies"][0][2].__setitem__(3, [9] * 6),
    ],
)
def test_a_checkpoint_that_claims_too_much_is_refused(forge, tmp_path):
    path = tmp_path / "totals.json"
    first = ds.check("proposition-2", nodes=3, checkpoint=path)
    assert ds.check("proposition-2", nodes=3, checkpoint=path) == first
    forge(state := json.loads(path.read_text()))
    path.write_text(json.dumps(state))
    with pytest.raises(ds.DiffsepError, match="no trial of this scope can have"):
        ds.check("proposition-2", nodes=3, checkpoint=path)
