"""When does D alone give one adjustment set that is valid in every compatible pair of graphs?

C. K. Assaad asks this in "Causal reasoning in difference graphs" (2025). `case.always` ranges over all the
structures that share a D, so the question and a candidate answer each take a few lines.
"""

import diffsep as ds


def descends(case, ancestor, node):
    """Along the edges of D."""
    steps = (step for step in case.variables if step != ancestor and case.edge_differs(ancestor, step))
    return ancestor == node or any(descends(case, step, node) for step in steps)


def has_common_set(case, x, y):
    return any(
        case.always(lambda other, z=z: other.is_adjustment_set(y, of=x, given=z)) for z in case.sets(x, y)
    )


def is_ordered_around(case, x, y):
    return descends(case, x, y) and all(descends(case, x, w) or descends(case, w, x) for w in case.variables)


naive = ds.Claim(
    id="naive",
    statement="If D has a directed path from X to Y, then one set serves every compatible pair of graphs.",
    over="pairs",
    premise=descends,
    conclusion=has_common_set,
)
exact = ds.Claim(
    id="exact",
    statement="One does if and only if D also makes every variable an ancestor or a descendant of X.",
    over="pairs",
    conclusion=lambda case, x, y: has_common_set(case, x, y) == is_ordered_around(case, x, y),
)

if __name__ == "__main__":
    trial = ds.check([naive, exact], namings="causal")  # neither claim compares names
    print(trial)
    assert [outcome.verdict for outcome in trial] == ["refuted", "holds-in-scope"]
