"""What can be known at all: which arrows of D two covariance matrices determine."""

import diffsep as ds

print("With unchanged noise even a lone changed edge has a direction, though D's CPDAG leaves it open.")
assert ds.identify("X -> Y [changed]").directed == {("X", "Y")}
assert not ds.ldiffpc(ds.Model.parse("X -> Y [changed]")).directed

print("If both noises change too, another model has the same covariances, and the edge the other way.")
model = ds.Model.parse(
    "X -> Y [beta=1, beta2=2]; Y -> Z [beta=1, beta2=3]; {X Y} [noise=1, noise2=4]; Z [noise=1]"
)
graph = ds.identify(model)
assert (graph.undirected, graph.directed) == ({("X", "Y")}, {("Y", "Z")})

(other,) = ds.equivalents(model, reversing=("X", "Y"))
print(other)
for x in model.variables:
    for y in model.variables:
        assert all(
            ds.covariance(other, x, y, env=env) == ds.covariance(model, x, y, env=env) for env in (1, 2)
        )
