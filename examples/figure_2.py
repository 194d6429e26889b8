"""Figure 2 of Bystrova and Devijver (2026): why d-separation does not carry over to difference graphs."""

import diffsep as ds

# (a) X and Y are not joined in the difference graph, yet their coefficient changes until Z is given.
a = ds.Model.example("figure-2a")
assert a.difference == {("Z", "Y")}
assert ds.coefficient(a, "Y", on="X", env=1) == 0
assert ds.coefficient(a, "Y", on="X", env=2) != 0
assert ds.coefficients_equal(a, "Y", on="X", given="Z")
assert ds.all_diff_separators(a, "X", "Y") == [("Z",)]
print(ds.explain(a, "Y", on="X"), end="\n\n")

# (b) Each environment lacks one edge of the path, so the coefficient is zero in both.
b = ds.Model.example("figure-2b")
assert [ds.coefficient(b, "Y", on="X", env=env) for env in (1, 2)] == [0, 0]
assert ds.is_invariant(b, "Y", on="X")

# The path is open in the union graph, so diff-faithfulness fails whatever the numbers.
assert not ds.is_diff_separated(b, "X", "Y")
assert {violation.cause for violation in ds.audit(b).violations} == {"structural"}
assert ds.audit(b, reading="per-environment").diff_faithful
print(ds.audit(b))
