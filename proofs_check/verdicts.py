"""The things that these files assert about a claim."""

import diffsep as ds
from diffsep.claims.statements.catalog import BUILT_IN
from diffsep.claims.witness.replay import replay


def holds(claim, model, reading=None):
    return BUILT_IN[claim].holds_in(model, reading=reading)


def holds_with_its_premise(claim, model):
    return BUILT_IN[claim].outcome_in(model).verdict == "holds-in-scope"


def search_refutes(claim, **options):
    """Whether a search that knows no witness finds one."""
    options = {"search": "random", "nodes": 5, "samples": 3000} | options
    return ds.check(claim, **options)[claim].verdict == "refuted"


def replayed(claim, notation, reading=None):
    """The facts of a pinned witness, confirmed by symbolic algebra."""
    witness = replay(BUILT_IN[claim], ds.Model.parse(notation), ds.Reading.parse(reading))
    return [str(fact) for fact in witness.facts]
