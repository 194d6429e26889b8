"""The three things that these files assert about a claim."""

import diffsep as ds
from diffsep.claims.statements.catalog import CLAIMS, DIFF_FAITHFULNESS
from diffsep.claims.strategies import structures
from diffsep.claims.witness.replay import replay

# Structures that meet Assumption 3, so that no example is spent on a false premise.
diff_faithful = structures().filter(DIFF_FAITHFULNESS.holds_in)


def holds(claim, model, reading=None):
    return CLAIMS[claim].holds_in(model, reading=reading)


def search_refutes(claim, **options):
    """Whether a search that knows no witness finds one."""
    options = {"search": "random", "nodes": 5, "samples": 3000} | options
    return ds.check(claim, **options)[claim].verdict == "refuted"


def replayed(claim, notation, reading=None):
    """The facts of a pinned witness, confirmed by symbolic algebra."""
    witness = replay(CLAIMS[claim], ds.Model.parse(notation), ds.Reading.parse(reading))
    return [str(fact) for fact in witness.facts]
