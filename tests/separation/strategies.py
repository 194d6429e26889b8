"""Models and queries for the property tests, with changed noise and latent nodes."""

from dataclasses import replace
from itertools import combinations

from hypothesis import strategies as st

from diffsep.claims.strategies import structures
from diffsep.model.model import Model


@st.composite
def with_latents(draw, max_nodes=6):
    model = draw(structures(3, max_nodes, changed_noise=draw(st.booleans())))
    hidden = draw(st.sets(st.sampled_from(model.variables), max_size=min(2, len(model.variables) - 2)))
    return Model([replace(node, latent=node.name in hidden) for node in model.nodes.values()], model.edges)


@st.composite
def sparse(draw, max_nodes=8):
    """Few edges and fewer changes, so that verdicts turn on single clauses."""
    size = draw(st.integers(4, max_nodes))
    degree, changes = draw(st.sampled_from([1.8, 2.2, 2.6])), draw(st.integers(1, 2))
    return Model.random(size, degree=degree, changes=changes, symbolic=True, seed=draw(st.integers(0, 10**6)))


def complete(size, label=""):
    return Model.parse("; ".join(f"X{a} -> X{b} {label}" for a, b in combinations(range(size), 2)))


def chain(size, label=""):
    return Model.parse("; ".join(f"X{a} -> X{a + 1} {label}" for a in range(size - 1)))
