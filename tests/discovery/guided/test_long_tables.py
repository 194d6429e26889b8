import numpy as np
import pandas as pd
import pytest

import diffsep as ds


@pytest.mark.parametrize("cycles", [10_000, 20_000])
def test_a_cyclic_design_is_probed_at_every_level(cycles):
    rng = np.random.default_rng(0)
    doses = (np.tile(np.arange(4.0) + start, cycles) for start in (1, 3))
    graph = ds.guided(
        *(pd.DataFrame({"x": x, "y": x + 0.3 * x * x + rng.normal(size=len(x))}) for x in doses)
    )
    assert (graph.evidence, graph.notices) == ((), ())
    assert [{edge.source, edge.target} for edge in graph.curved] == [{"x", "y"}]
