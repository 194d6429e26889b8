"""Three models in which a set diff-separates X and Y, and yet a regression coefficient changes.

They refute Proposition 2 of Bystrova and Devijver (2026, v1) in three of its forms. Every number is 1, but
the changed coefficient goes from 1 to 2.
"""

from sympy import Rational

import diffsep as ds


def values(model, response, regressor, given=()):
    pair = [ds.coefficient(model, response, on=regressor, given=given, env=env) for env in (1, 2)]
    print(f"  {ds.explain(model, response, on=regressor, given=given).title}: {pair[0]} against {pair[1]}")
    assert not ds.is_invariant(model, response, on=regressor, given=given)
    return pair


third_and_sixth = [Rational(1, 3), Rational(1, 6)]

print("A. The empty set diff-separates X and Y under all eight readings.")
a = ds.Model.parse("X -> Y [beta=1]; W -> Y [beta=1, beta2=2]; {X Y W} [noise=1]")
assert all(ds.is_diff_separated(a, "X", "Y", reading=reading) for reading in ds.Reading.all())
assert values(a, "X", "Y") == third_and_sixth

print("B. {C} diff-separates X and Y, and both regressions change.")
b = ds.Model.parse("X -> Y [beta=1]; W -> Y [beta=1, beta2=2]; Y -> C [beta=1]; {X Y W C} [noise=1]")
assert ds.is_diff_separated(b, "X", "Y", given="C")
assert values(b, "X", "Y", "C") == third_and_sixth
assert values(b, "Y", "X", "C") == third_and_sixth

print("C. {M} diff-separates X and Y, and no set makes the coefficient of Y equal.")
c = ds.Model.parse("X -> M [beta=1, beta2=2]; M -> Y [beta=1]; X -> Y [beta=1]; {X M Y} [noise=1]")
assert ds.all_diff_separators(c, "X", "Y") == [("M",)]
assert values(c, "X", "Y", "M") == third_and_sixth
assert values(c, "X", "Y") == [Rational(1, 3), Rational(3, 11)]
assert ds.find_invariant_set(c, "X", on="Y") is None

print("If endpoints count as non-colliders, nothing separates them in C, which refutes Proposition 1.")
assert ds.find_diff_separator(c, "X", "Y", reading="endpoints") is None
