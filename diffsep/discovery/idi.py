"""IDI (Bystrova et al., 2024): remove a pair when some set makes its mutual information equal."""

from typing import Any

from diffsep.discovery.assembly import search_graph
from diffsep.discovery.knowledge import Knowledge, KnowledgeSource
from diffsep.discovery.result import DifferenceGraph
from diffsep.discovery.search import SearchOptions


def idi(
    first: Any,
    second: Any = None,
    *,
    alpha: float = 0.05,
    max_set_size: int | None = None,
    colliders: str = "conservative",
    knowledge: KnowledgeSource = None,
    time_limit: float = SearchOptions.time_limit,
    seed: int = 0,
) -> DifferenceGraph:
    """Find the difference graph of a model by comparing exact Gaussian information."""
    from diffsep.equality.information.oracle import InformationOracle

    options = SearchOptions(alpha, max_set_size, colliders, time_limit=time_limit)
    settings = {"method": "idi", "seed": int(seed), "estimator": "gaussian"}
    return search_graph(first, InformationOracle(first, seed), options, Knowledge.load(knowledge), settings)
