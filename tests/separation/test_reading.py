import pytest

import diffsep as ds


def test_there_are_eight_and_each_parses_back():
    assert len(set(ds.Reading.all())) == 8
    assert ds.Reading.all()[0] == ds.Reading() == ds.Reading.parse(None) == ds.Reading.parse("default")
    assert [ds.Reading.parse(str(reading)) for reading in ds.Reading.all()] == list(ds.Reading.all())


@pytest.mark.parametrize(
    "text", ["strict-ancestors,per-environment", "Per environment, strict ancestors", "per_env+strict"]
)
def test_spellings(text):
    assert ds.Reading.parse(text) == ds.Reading(strict_ancestors=True, per_environment=True)


@pytest.mark.parametrize(("reading", "message"), [("endpionts", "Did you mean 'endpoints'"), (3, "not 3")])
def test_a_wrong_reading_is_named(reading, message):
    with pytest.raises(ds.DiffsepError, match=message):
        ds.Reading.parse(reading)
