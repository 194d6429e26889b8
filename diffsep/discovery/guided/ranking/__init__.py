"""The last step: the variables whose own mechanism changed, ranked by how large the change is."""

from diffsep.discovery.guided.ranking.mechanisms import rank

__all__ = ["rank"]
