"""IDI, section 2.2: under interventional faithfulness, IDI finds D's CPDAG. The information is Gaussian."""

import pytest

import diffsep as ds
from proofs_check.verdicts import holds, replayed, search_refutes


@pytest.mark.parametrize(
    "claim", ["idi-recovery", "idi-recovery-unconditional", "idi-skeleton", "interventional-faithfulness"]
)
def test_the_search_refutes_it(claim):
    assert search_refutes(claim)


def test_a_fork_becomes_a_collider():
    facts = replayed("idi-recovery", "K -> X [only=1]; K -> Y [only=2]")
    assert facts[:2] == ["interventional-faithfulness holds throughout", "IDI finds X -> K, Y -> K"]


def test_an_unchanged_edge_is_kept_though_the_assumption_holds():
    witness = "X -> M [changed]; M -> Y; X -> Y"
    assert holds("interventional-faithfulness", ds.Model.parse(witness))
    facts = replayed("idi-skeleton", witness)
    assert "X - Y" in facts[0]
    assert facts[1] == "D has X -> M"


def test_the_assumption_fails_where_an_ancestor_reaches_a_target_in_neither_environment():
    facts = replayed("interventional-faithfulness", ds.Model.example("figure-2b").notation)
    assert facts[-1] == "Corr(X, Y)², and with it the information, is equal: 0 and 0"
