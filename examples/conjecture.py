"""Try a conjecture of your own: a wrong one, and then its repair.

Run this file, or pass it to `diffsep check --from`.
"""

import diffsep as ds


def untouched(case, x, y, given):
    return not case.is_target(y)


def equal(case, x, y, given):
    return case.coefficients_equal(y, on=x, given=given)


def untouched_given_parents(case, x, y, given):
    regressors = {x, *given}
    has_parents = all(node in regressors for node in case.variables if node != y and case.has_edge(node, y))
    return (
        untouched(case, x, y, given) and has_parents and not any(case.is_ancestor(y, z) for z in regressors)
    )


naive = ds.Claim(
    id="naive",
    statement="If no edge into Y changed, then r(Y ~ X | Z) is equal.",
    premise=untouched,
    conclusion=equal,
)
repaired = ds.Claim(
    id="repaired",
    statement="That is so if the regressors hold all of Y's parents and none of its descendants.",
    premise=untouched_given_parents,
    conclusion=equal,
)

if __name__ == "__main__":
    trial = ds.check([naive, repaired])
    print(trial)
    assert trial["naive"].verdict == "refuted"
    assert len(trial["naive"].witness.model.nodes) == 2
    assert trial["repaired"].verdict == "holds-in-scope"
    assert (
        ds.check(repaired, search="random", nodes=7, samples=500, namings="causal")["repaired"].violations
        == 0
    )
    assert ds.check(repaired, search="coefficients", changed_noise=True)["repaired"].violations == 0
