"""LDiffPC, Assumption 3 (diff-faithfulness): r(Y ~ X | Z) is equal if and only if Z diff-separates X and Y.

Each direction fails in some structures for almost all parameter values.
"""

import pytest

import diffsep as ds
from proofs_check.verdicts import replayed, search_refutes


@pytest.mark.parametrize("claim", ["diff-faithfulness", "diff-faithfulness-if", "diff-faithfulness-only-if"])
def test_the_search_finds_structures_that_break_it(claim):
    assert search_refutes(claim)


def test_separated_but_different():
    assert (
        replayed("diff-faithfulness-if", "X -> Y; W -> Y [changed]")[-1]
        == "r(X ~ Y) differs: 1/3 against 1/6"
    )


def test_equal_but_not_separated_in_the_papers_figure_2b():
    assert replayed("diff-faithfulness-only-if", ds.Model.example("figure-2b").notation) == [
        "r(Y ~ X) is equal: 0 and 0",
        "{} does not diff-separate X and Y",
    ]
