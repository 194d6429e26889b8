"""Named parameters, total effects and precision entries, and a listing of the structures of a scope."""

import diffsep as ds

print("Two edges swap their coefficients, so the total effect stays while the precision matrix moves.")
model = ds.Model.parse("X -> M [beta=a, beta2=b]; M -> Y [beta=b, beta2=a]; {X M Y} [noise=1]")
effects = [ds.total_effect(model, "Y", of="X", env=env) for env in (1, 2)]
entries = [ds.precision(model, "X", "M", env=env) for env in (1, 2)]
print(effects, entries)
assert effects[0] == effects[1]
assert entries[0] != entries[1]
assert ds.is_d_separated(model, "X", "Y", given="M")

print("The first structure in which a precision entry changes though the pair's edge does not:")
found = ds.structures(
    nodes=3, where=lambda case: not (case.precision_equal("X1", "X2") or case.pair_differs("X1", "X2"))
)
print(next(found).notation)
