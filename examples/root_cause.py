"""Find what changed among 100 variables, and trace a shift that spreads to the variable where it began."""

import diffsep as ds

model = ds.Model.random(100, degree=3, changes=10, seed=0)
graph = ds.discover(*model.sample(1000, seed=0))
print(graph, end="\n\n")
print(ds.score(graph, model), end="\n\n")
assert ds.score(graph, model).f1 >= 0.9
assert graph.mechanisms[0].variable in model.targets

service = ds.Model.parse("load -> database [beta=0.8]; database -> api [beta=1.5]; api -> page [beta=1.2]")
before, after = service.sample(1000, seed=0)
after[["database", "api", "page"]] += [1, 1.5, 1.8]  # the database slows down, and the page most of all
graph = ds.discover(before, after)
print(graph)
assert not graph.evidence
assert [(each.variable, each.changes) for each in graph.mechanisms] == [("database", ("intercept",))]
