"""The tables of docs/findings.md say what the code finds."""

import re
from pathlib import Path

import pytest

import diffsep as ds
from diffsep.claims.statements.catalog import CLAIMS

PAGE = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")


def table(first_header):
    """The rows of a table, as mappings from header to cell, by their first cell."""
    lines = re.search(rf"^\| {first_header} \|.*\n(\|.*\n)+", PAGE, re.MULTILINE)[0].splitlines()
    headers, _, *rows = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines)
    return {row[0]: dict(zip(headers, row, strict=True)) for row in rows}


@pytest.mark.parametrize("nodes", [3, 4, pytest.param(5, marks=pytest.mark.slow)])
def test_verdicts(nodes):
    rows = table("Claim")
    assert list(rows) == list(CLAIMS)
    for outcome in ds.check(nodes=nodes):
        row = rows[outcome.id]
        assert row[f"Violations, {nodes} nodes"] == f"{outcome.violations:,}"
        assert row["Assumption"] == {"Under": "kept", "Without": "dropped"}.get(
            outcome.statement.split()[0], ""
        )
        if nodes > 3:
            assert outcome.wording.removeprefix("fails in ") in row["Verdict"].split()
            assert row["Smallest witness"] == (outcome.witness.model.notation if outcome.witness else "")
            assert row[f"Premise held, {nodes} nodes"] == f"{outcome.premise_held:,}"


@pytest.mark.parametrize("reading", ds.Reading.all()[1:], ids=str)
def test_other_readings(reading):
    _, *cells = table("Reading")[str(reading)].items()
    trial = ds.check(dict(cells), reading=reading)
    assert [(outcome.id, f"{outcome.violations:,}") for outcome in trial] == cells


@pytest.mark.parametrize(
    ("column", "scope"),
    [
        ("Changed noise", {"changed_noise": True}),
        ("One hidden cause", {"nodes": 4, "hidden": 1}),
        ("Two orders", {"two_orders": True}),
    ],
)
@pytest.mark.slow
def test_wider_scopes(column, scope):
    stated = {claim: row[column] for claim, row in table("Statement").items()}
    assert stated == {outcome.id: f"{outcome.violations:,}" for outcome in ds.check(**scope)}
