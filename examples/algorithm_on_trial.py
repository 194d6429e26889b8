"""Put an algorithm of your own on trial: a wrong skeleton search, and then one that orients by variances.

Run this file, or `diffsep check --algorithm examples/algorithm_on_trial.py:one_regression`.
"""

from itertools import combinations

import diffsep as ds


def one_regression(oracle):
    """Tests only the regression of the later name on the earlier."""
    return [
        {x, y}
        for x, y in combinations(oracle.variables, 2)
        if not any(oracle.coefficients_equal(y, on=x, given=z) for z in oracle.sets(x, y))
    ]


def by_variances(oracle):
    """Tests both regressions. A changed edge points to the end whose residual variance the other can fix."""

    def is_fixed_by(node, other):
        return any(oracle.variance_equal(node, (other, *z)) for z in oracle.sets(node, other))

    return [
        (x, y) if is_fixed_by(y, x) else (y, x) if is_fixed_by(x, y) else {x, y}
        for x, y in combinations(oracle.variables, 2)
        if not any(oracle.either_equal(x, y, z) for z in oracle.sets(x, y))
    ]


if __name__ == "__main__":
    wrong = ds.check_algorithm(one_regression, nodes=3)["skeleton-sound"]
    print(f"one_regression keeps an unchanged edge in: {wrong.witness.model.notation}")

    trial = ds.check_algorithm(by_variances, nodes=3)
    print(trial)
    assert all(outcome.verdict == "holds-in-scope" for outcome in trial)
