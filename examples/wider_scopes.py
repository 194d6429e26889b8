"""Which statements survive a hidden cause, or a second causal order? And does one hold in my model?"""

import diffsep as ds

claims = ["lemma-1-unconditional", "invariance-criterion"]
for scope in ({"hidden": 1}, {"two_orders": True}):
    skeleton, criterion = ds.check(claims, nodes=3, **scope)
    print(f"{scope}: testing coefficients finds a wrong skeleton in {skeleton.witness.model.notation}")
    assert criterion.verdict == "holds-in-scope"

print(ds.check(claims, model="A <-> B [changed]; B -> C"))
