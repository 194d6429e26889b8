import dataclasses
import json
from itertools import combinations

import pytest

import diffsep as ds
from tests.separation.strategies import chain, complete


@pytest.mark.parametrize(
    ("notation", "verdicts", "phrases"),
    [
        ("X -> Y [changed]", (False, False, False), []),
        ("X -> Y", (True, True, True), []),
        ("witness-a", (False, True, False), ["Proposition 2 predicts an equal coefficient"]),
        ("figure-2b", (True, False, True), ["fails, whatever the numbers"]),
        ("X -> Y; Y [changed]", (False, True, False), ["depends on the noise of Y", "has changed noise"]),
        ("Y -> X; X <-> Y [changed]", (False, False, False), []),
        ("diamond", (True, False, False), ["Assumption 3) fails.", "accident of these numbers"]),
        ("X -> Y; W -> Y [beta=1, beta2=-1]", (True, True, False), ["accident of these numbers"]),
    ],
)
def test_verdicts_and_what_is_said_of_them(notation, verdicts, phrases):
    result = ds.explain(ds.Model.load(notation), "X", on="Y")
    assert (result.equal, result.diff_separated, result.invariant) == verdicts
    assert all(phrase in note for phrase, note in zip(phrases, result.notes, strict=True))
    assert (result.second - result.first - result.difference).cancel() == 0


def test_an_equal_coefficient_is_shown_once():
    (formula,) = ds.explain(ds.Model.example("witness-a"), "Y", on="X").formulas
    assert formula == ("Both environments", "β[X→Y]", r"\beta_{X Y}")


def test_a_result_is_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        ds.explain(ds.Model.example("witness-a"), "X", on="Y").equal = True


@pytest.mark.slow
def test_the_verdicts_stand_when_nothing_else_fits():
    result = ds.explain(complete(30, "[changed]"), "X0", on="X29", limit=5)
    assert (result.equal, result.diff_separated, result.invariant) == (False, False, False)
    assert (result.first, result.second, result.difference, result.formulas) == (None, None, None, ())
    assert [len(path.nodes) for path in result.paths] == [2, 3, 3, 3, 3]
    assert (len(result.dependencies), result.dependency_count) == (5, 435)
    for phrase in ("too large to show", "capped at 5 paths", "capped at 5 of 435"):
        assert phrase in repr(result)
    assert json.loads(result.to_json())["first"] is None


def test_a_capped_listing_begins_with_the_path_that_decides():
    model = ds.Model.parse(f"{complete(8).notation}; X0 -> A -> B -> C; C -> D [changed]; D -> X7")
    result = ds.explain(model, "X7", on="X0", limit=3)
    assert [str(path) for path in result.paths if path.connects] == ["X7 <- D <- C <- B <- A <- X0"]
    assert result.paths[0].connects
    assert result.paths_capped


def test_a_very_long_path_is_shortened_only_for_display():
    result = ds.explain(chain(3000, "[changed]"), "X2999", on="X0", limit=1)
    assert "(2,980 more nodes)" in repr(result)
    assert len(json.loads(result.to_json())["paths"][0]["nodes"]) == 3000


@pytest.mark.parametrize(
    ("beta", "text"),
    [("10", "10"), ("0.25", "1/4 = 0.25"), ('"-1/3"', "-1/3 ≈ -0.333333"), ("1.5e-400", "≈ 1.5e-400")],
)
def test_numbers_are_shown_exactly_and_as_decimals(beta, text):
    result = ds.explain(ds.Model.parse(f"X -> Y [beta={beta}]"), "Y", on="X")
    assert result.formulas[0].text == text


def test_names_stay_text():
    result = ds.explain(ds.Model.parse('"[red]a b" -> "<b>基因\x1b" [changed]'), "<b>基因\x1b", on="[red]a b")
    assert "β₁[[red]a b→<b>基因\\x1b]" in repr(result)
    assert "\x1b" not in repr(result)
    assert {entry["target"] for entry in json.loads(result.to_json())["symbols"].values()} == {"<b>基因\x1b"}


@pytest.mark.parametrize("name", ["M-bias", "Shrier_2008", "Thoemmes_2013"])
def test_published_dagitty_graphs_can_be_queried(real_data, name):
    loaded = ds.Model.load(real_data / "dagitty" / f"{name}.txt")
    first, *others = loaded.edges
    model = ds.Model(
        loaded.nodes.values(), [dataclasses.replace(first, kind=type(first.kind).CHANGED), *others]
    )
    for x, y in list(combinations(model.variables, 2))[:6]:
        result = ds.explain(model, y, on=x)
        assert result.equal == result.invariant
        assert result.diff_separated != any(path.connects for path in result.paths)
    assert ds.audit(loaded, max_set_size=1).diff_faithful
