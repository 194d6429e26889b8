"""The diamond of Bystrova et al. (2024). Its routes from X to W cancel in environment 1, defeating PC."""

import diffsep as ds

diamond = ds.Model.example("diamond")
truth = ds.idi(diamond)
assert truth.directed == {("Y", "W"), ("Z", "W")}
assert truth.undirected == {("X", "Y"), ("X", "Z")}
print(truth, end="\n\n")

datasets = [diamond.sample(1000, seed=seed) for seed in range(100)]
for estimator in ("gaussian", "knn"):
    graphs = [ds.idi(first, second, estimator=estimator) for first, second in datasets]
    found = sum((graph.directed, graph.undirected) == (truth.directed, truth.undirected) for graph in graphs)
    print(f"{estimator}: the CPDAG in {found} of 100 datasets")
    assert found >= 90
