import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from diffsep.claims.strategies import queries
from diffsep.graphs.reachability import Reach
from tests.separation.strategies import sparse, with_latents


@given(queries(sparse(10) | with_latents()), st.sampled_from([0, 1, 2]))
def test_against_networkx_with_the_noises_drawn_as_nodes(drawn, env):
    model, x, _, z = drawn
    graph = model.to_networkx(env) if env else nx.compose(model.to_networkx(1), model.to_networkx(2))
    graph.add_edges_from((("noise", name), name) for name in model.nodes)

    def is_connected(node):
        return node == x or (node not in z and not nx.is_d_separator(graph, {x}, {node}, set(z)))

    reach = Reach(model.graph(env), [x], set(z))
    assert set(reach.variables) == set(filter(is_connected, model.nodes))
    assert set(reach.noises) == {name for name in model.nodes if is_connected(("noise", name))}
