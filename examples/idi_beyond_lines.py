"""Two changes that leave every regression slope as it was, and that IDI finds."""

import numpy as np
import pandas as pd

import diffsep as ds

rng = np.random.default_rng(1)


def curved(strength):
    """Stress rises on both sides of the best temperature."""
    temperature, noise, light = rng.standard_normal((3, 1000))
    return pd.DataFrame(
        {"temperature": temperature, "stress": strength * temperature**2 + noise, "light": light}
    )


def counted(risk):
    """Only the middle one of three machines may be at fault."""
    machine, shift = rng.integers(3, size=(2, 1000))
    fault = rng.random(1000) < np.where(machine == 1, risk, 0.1)
    return pd.DataFrame({"machine": machine, "fault": fault.astype(int), "shift": shift})


for tables, categorical, edge in [
    ((curved(0), curved(1)), [], ("stress", "temperature")),
    ((counted(0.1), counted(0.7)), ["machine", "fault", "shift"], ("fault", "machine")),
]:
    for linear_method in (ds.ldiffpc, ds.guided):
        assert linear_method(*tables).edges.empty
    graph = ds.idi(*tables, categorical=categorical)
    assert graph.undirected == {edge}
    print(graph, end="\n\n")
