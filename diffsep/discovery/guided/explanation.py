"""The second step: the moments explained by a causal order, and by the nuisances that rival its changes."""

from typing import NamedTuple

from diffsep.discovery.guided.order.score import joint_score
from diffsep.discovery.guided.order.structure import Arrow, Structure
from diffsep.discovery.knowledge import Knowledge
from diffsep.discovery.result import Nuisance
from diffsep.samples.correction import Correction
from diffsep.samples.samples import Samples


class Explanation(NamedTuple):
    """The best explanation found. Variables are given by position.

    Attributes
    ----------
    parents
        Each variable's observed parents, sorted.
    suspects
        The edges (parent, child) that it needs to have changed, and that no rival does without.
    correction
        What regressions on the rows must allow for.
    structure
        The search over orders, which can say how sure an arrow is.
    """

    parents: tuple[tuple[int, ...], ...]
    suspects: list[Arrow]
    nuisances: tuple[Nuisance, ...]
    correction: Correction
    structure: Structure


def explain(samples: Samples, knowledge: Knowledge, seed: int) -> Explanation:
    structure = Structure(joint_score(samples.moments), samples.variables, knowledge, seed, samples.exogenous)
    return Explanation(structure.parents, structure.suspects, (), Correction(), structure)
