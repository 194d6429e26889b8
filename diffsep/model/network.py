"""The graphs of a model: its adjacency, its causal orders, and the checks of a query about its nodes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from frozendict import frozendict

from diffsep.errors import ModelError, OptionError, listing, suggestion
from diffsep.graphs.reachability import Dag, closure
from diffsep.model.covariances import noise_factors, with_stand_ins
from diffsep.model.ordering import causal_orders
from diffsep.model.parts import ABSENT, ONES, ZEROS, Edge, Node, Unknown, check_size

Given = str | Iterable[str] | None


class Query(NamedTuple):
    """Two variables and a conditioning set, checked against a model. `given` is sorted."""

    x: str
    y: str
    given: tuple[str, ...]


class Network:
    """Nodes and edges that are checked to make two acyclic graphs. `Model` adds the ways in and out."""

    def __init__(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        listed, links = list(nodes), list(edges)
        self.nodes: Mapping[str, Node] = frozendict((node.name, node) for node in listed)
        self.edges = tuple(edge for edge in links if not edge.bidirected)
        self.covariances = tuple(edge for edge in links if edge.bidirected)
        self.variables = tuple(node.name for node in listed if not node.latent)
        check_size(len(listed), len(links))
        if not listed:
            raise ModelError("The model is empty. Write at least one node or edge, such as X -> Y.")
        if "" in self.nodes:
            raise ModelError("A node's name must not be empty.")
        if len(self.nodes) < len(listed):
            repeated = [name for name, count in Counter(node.name for node in listed).items() if count > 1]
            raise ModelError(f"Two nodes have the same name: {listing(repeated)}.")
        self._graphs: dict[int, Dag] = {}
        self._orders = causal_orders(self.graph, self.edges)
        self.shares_order = self._orders[0] is self._orders[1]
        for env in (1, 2) * bool(self.covariances):
            list(noise_factors(self.nodes, self.covariances, env))  # refuses what no noises can have

    @property
    def order(self) -> tuple[str, ...]:
        """Every name, in a causal order of both environments."""
        if not self.shares_order:
            raise ModelError("This needs one causal order for both environments, and the model has none.")
        return self._orders[0]

    def order_in(self, env: int) -> tuple[str, ...]:
        """Every name, in a causal order of one environment."""
        return self._orders[env - 1]

    @property
    def graphical(self) -> Self:
        """The model that graphical criteria read, in which a latent node stands for each covariance."""
        return self._with_stand_ins if self.covariances else self

    @property
    def hidden_count(self) -> int:
        """The number of latent nodes, counting one for each covariance."""
        return len(self.nodes) - len(self.variables) + len(self.covariances)

    @cached_property
    def misread(self) -> tuple[str, ...]:
        """The variables that are recorded with a gain or with sensor noise."""
        return tuple(name for name, node in self.nodes.items() if (node.gain, node.sensor) != (ONES, ZEROS))

    @cached_property
    def incoming(self) -> Mapping[str, tuple[Edge, ...]]:
        """Each node's incoming edges in G1 ∪ G2."""
        return self._grouped("target")

    @cached_property
    def outgoing(self) -> Mapping[str, tuple[Edge, ...]]:
        """Each node's outgoing edges in G1 ∪ G2."""
        return self._grouped("source")

    @cached_property
    def difference(self) -> frozenset[tuple[str, str]]:
        """The edges of the difference graph D, as (source, target)."""
        return frozenset((edge.source, edge.target) for edge in self.edges if edge.differs)

    @cached_property
    def targets(self) -> frozenset[str]:
        """The nodes with an incoming edge in D."""
        return frozenset(target for _, target in self.difference)

    @property
    def states_values(self) -> bool:
        """Whether any coefficient or noise variance has a number or a name."""
        values = [node.variances for node in self.nodes.values()] + [
            e.betas for e in self.edges + self.covariances
        ]
        return any(pair != (None, None) for pair in values)

    @cached_property
    def unknowns(self) -> tuple[Unknown, ...]:
        """The parameters that have no number; none in a numeric model."""
        parameters = [edge.coefficient(env) for edge in self.edges + self.covariances for env in (1, 2)]
        parameters += [node.noise(env) for node in self.nodes.values() for env in (1, 2)]
        return tuple(dict.fromkeys(value for value in parameters if isinstance(value, Unknown)))

    def graph(self, env: int = 0) -> Dag:
        """The plain adjacency of G1 or G2, or by default of G1 ∪ G2."""
        if env not in self._graphs:
            arrows = ((edge.source, edge.target) for edge in self.edges if edge.kind is not ABSENT[env])
            self._graphs[env] = Dag.of(self.nodes, arrows)
        return self._graphs[env]

    def ancestors(self, names: Iterable[str], env: int = 0) -> Mapping[str, str]:
        """The named nodes and their ancestors in `graph(env)`, each with the nearest named node."""
        return closure(self.graph(env).parents, names)

    def observed(self, names: Given) -> tuple[str, ...]:
        """Check that these are observed nodes, and sort them. A bare string is one name."""
        if names is None:
            return ()
        listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        for name in listed:
            if not isinstance(name, str) or name not in self.nodes:
                raise ModelError(f"The model has no node {name!r}. {suggestion(name, self.variables)}")
            if self.nodes[name].latent:
                raise ModelError(f"{name} is latent, so it cannot be queried or conditioned on.")
        return tuple(sorted(set(map(str, listed))))

    def query(self, x: str, y: str, given: Given = ()) -> Query:
        """Check a question about two variables given others."""
        if len(self.observed([x, y])) == 1:
            raise ModelError(f"A query needs two different variables, but both are {x}.")
        conditioned = self.observed(given)
        for name in (x, y):
            if name in conditioned:
                raise ModelError(f"{name} is queried, so it cannot also be in `given`.")
        return Query(x, y, conditioned)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and (self is other or self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> frozenset[Node | Edge]:
        return frozenset([*self.nodes.values(), *self.edges, *self.covariances])

    @cached_property
    def _with_stand_ins(self) -> Self:
        return type(self)(*with_stand_ins(self.nodes, self.edges, self.covariances))

    def _grouped(self, end: str) -> Mapping[str, tuple[Edge, ...]]:
        groups: dict[str, list[Edge]] = {name: [] for name in self.nodes}
        for edge in self.edges:
            groups[getattr(edge, end)].append(edge)
        return frozendict((name, tuple(group)) for name, group in groups.items())


def check_environment(env: object) -> None:
    if env not in (1, 2):
        raise OptionError(f"env must be 1 or 2, not {env!r}.")
