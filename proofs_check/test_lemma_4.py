"""LDiffPC, Lemma 4, as the proof of Proposition 2 uses it: if Z diff-separates X and Y, then the residual
variance of X and the residual covariance of X and Y are equal.
"""

from proofs_check.verdicts import replayed, search_refutes


def test_is_false_for_the_variance():
    assert search_refutes("lemma-4")
    assert replayed("lemma-4", "W -> X [changed]; Y") == [
        "{} diff-separates X and Y",
        "Var(X) differs: 2 against 5",
    ]


def test_is_false_for_the_covariance():
    assert search_refutes("lemma-4-covariance")
    assert replayed("lemma-4-covariance", "X -> Y; X -> Z [changed]") == [
        "{Z} diff-separates X and Y",
        "Cov(X, Y | Z) differs: 1/2 against 1/5",
    ]
