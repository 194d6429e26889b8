"""Two linear structural causal models on the same variables and the same causal order."""

from __future__ import annotations

import graphlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, wraps
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from frozendict import frozendict

from diffsep.errors import ModelError, OptionError, listing, require_choice, suggestion
from diffsep.files import FilePath, is_file, located, read_text
from diffsep.graphs.reachability import Dag, closure
from diffsep.model import generation, printing
from diffsep.model.examples import EXAMPLES
from diffsep.model.parts import ABSENT, Edge, Node, Unknown, check_size

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from numpy.typing import ArrayLike

    from diffsep.report.drawing.picture import Picture

Given = str | Iterable[str] | None


class Query(NamedTuple):
    """Two variables and a conditioning set, checked against a model. `given` is sorted."""

    x: str
    y: str
    given: tuple[str, ...]


class Model:
    """Two environments of one linear system. Immutable; what has no number is a symbol.

    Attributes
    ----------
    nodes : mapping from name to Node, latent ones included
    edges : the edges of G1 ∪ G2
    variables : the names of the observed nodes
    order : every name, in a causal order
    inputs : the file that it was loaded from, which no result is saved over

    Examples
    --------
    >>> model = Model.parse("X -> Y; W -> Y [changed]")
    >>> sorted(model.difference)
    [('W', 'Y')]
    """

    def __init__(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        listed = list(nodes)
        self.nodes: Mapping[str, Node] = frozendict((node.name, node) for node in listed)
        self.edges = tuple(edges)
        self.inputs: tuple[FilePath, ...] = ()
        self.variables = tuple(node.name for node in listed if not node.latent)
        check_size(len(listed), len(self.edges))
        if not listed:
            raise ModelError("The model is empty. Write at least one node or edge, such as X -> Y.")
        if "" in self.nodes:
            raise ModelError("A node's name must not be empty.")
        if len(self.nodes) < len(listed):
            repeated = [name for name, count in Counter(node.name for node in listed).items() if count > 1]
            raise ModelError(f"Two nodes have the same name: {listing(repeated)}.")
        self._graphs: dict[int, Dag] = {}
        self.order = self._causal_order()

    @classmethod
    def parse(cls, text: str) -> Model:
        """Read the notation: dagitty's syntax, with attributes for the second environment."""
        from diffsep.model.notation import parse_parts

        if not isinstance(text, str):
            raise ModelError(f"Expected notation, not {type(text).__name__}. For a file, use Model.load.")
        return cls(*parse_parts(text))

    @classmethod
    def example(cls, name: str) -> Model:
        """A figure or example of the papers, such as "figure-2b", "example-2" or "diamond"."""
        require_choice("example", name, EXAMPLES)
        return cls.parse(EXAMPLES[name])

    @classmethod
    def load(cls, source: ModelLike) -> Model:
        """A model from a file, from an example's name, or from the notation itself."""
        if isinstance(source, Model):
            return source
        if not isinstance(source, str | os.PathLike):
            raise ModelError(f"Expected a Model, its notation or its file, not {type(source).__name__}.")
        if is_file(source) or not isinstance(source, str):
            model = cls.parse(read_text(source))
            model.inputs = (located(source),)
            return model
        text = source
        if text in EXAMPLES:
            return cls.example(text)
        if not any(sign in text for sign in ("->", "<-", "--", "[", "{", ";", "\n")):
            raise ModelError(f"{text!r} is not a file, a model or an example. {suggestion(text, EXAMPLES)}")
        return cls.parse(text)

    @classmethod
    def from_networkx(cls, first: nx.DiGraph[Any], second: nx.DiGraph[Any]) -> Model:
        """From G1 and G2. Edges may have `weight` and `changed`; nodes `noise`, `changed` and `latent`."""
        from diffsep.model.conversion import parts_from_networkx

        return cls(*parts_from_networkx(first, second))

    @classmethod
    def from_matrices(
        cls,
        first: ArrayLike,
        second: ArrayLike,
        *,
        noise: ArrayLike = 1,
        noise2: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> Model:
        """From the matrices B of X = BX + e: `B[v, u]` is the coefficient of u -> v.

        Data frames are aligned by their labels, and the noises follow the first one's columns.
        """
        from diffsep.model.conversion import parts_from_matrices

        return cls(*parts_from_matrices(first, second, noise, noise if noise2 is None else noise2, names))

    @classmethod
    def random(
        cls,
        nodes: int,
        *,
        degree: float = 2,
        changes: int | None = None,
        kinds: Sequence[str] = generation.KINDS_OF_CHANGE,
        noise_changes: int = 0,
        law: str = "gaussian",
        symbolic: bool = False,
        seed: int = 0,
    ) -> Model:
        """A random model on X0, X1, ..., whose names say nothing about its causal order.

        `degree` is the mean number of neighbours. `changes` edges differ (a fifth by default), each in a
        way drawn from `kinds`. The numbers are those of `with_numbers`, unless `symbolic` is set.
        """
        kinds = [kinds] if isinstance(kinds, str) else kinds
        parts = generation.random_parts(nodes, degree, changes, kinds, noise_changes, law, seed)
        return cls(*(parts if symbolic else generation.with_numbers(*parts, seed)))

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

    @cached_property
    def unknowns(self) -> tuple[Unknown, ...]:
        """The parameters that have no number; none in a numeric model."""
        parameters = [edge.coefficient(env) for edge in self.edges for env in (1, 2)]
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

    def with_numbers(self, seed: int = 0) -> Model:
        """This model with a seeded number for each symbol.

        Coefficients lie in ±[0.3, 1], and the two values of a changed one at least 0.5 apart. Noise
        variances lie in [0.5, 1.5], and a changed one grows or shrinks two- to fourfold.
        """
        return Model(*generation.with_numbers(list(self.nodes.values()), self.edges, seed))

    def sample(self, n: int | tuple[int, int], *, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Draw `n` rows from each environment, or `(n1, n2)`. Symbols get the values of `with_numbers`."""
        from diffsep.model.sampling import sample_environment

        first, second = n if isinstance(n, tuple | list) else (n, n)
        numeric = self.with_numbers(seed)
        return sample_environment(numeric, 1, first, seed), sample_environment(numeric, 2, second, seed)

    def to_networkx(self, env: int) -> nx.DiGraph[str]:
        """G1 or G2, with the attributes that `from_networkx` reads."""
        import networkx as nx

        check_environment(env)
        graph: nx.DiGraph[str] = nx.DiGraph()
        for name, node in self.nodes.items():
            graph.add_node(name, latent=node.latent, changed=node.noise_changed)
            if (variance := node.variances[env - 1]) is not None:
                graph.nodes[name]["noise"] = variance
        for edge in self.edges:
            if edge.is_in(env):
                graph.add_edge(edge.source, edge.target, changed=edge.differs)
                if (beta := edge.betas[env - 1]) is not None:
                    graph.edges[edge.source, edge.target]["weight"] = beta
        return graph

    def plot(self) -> Picture:
        """G1, G2 and D side by side. Needs the `plot` extra."""
        from diffsep.report.explanation.model_picture import model_picture

        return model_picture(self)

    def __str__(self) -> str:
        return "\n".join(self._statements())

    def __repr__(self) -> str:
        return f"Model.parse({self.notation!r})"

    @property
    def notation(self) -> str:
        """The model on one line."""
        return "; ".join(self._statements())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and (self is other or self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> frozenset[Node | Edge]:
        return frozenset([*self.nodes.values(), *self.edges])

    def _statements(self) -> Iterable[str]:
        return printing.statements(list(self.nodes.values()), self.edges)

    def _grouped(self, end: str) -> Mapping[str, tuple[Edge, ...]]:
        groups: dict[str, list[Edge]] = {name: [] for name in self.nodes}
        for edge in self.edges:
            groups[getattr(edge, end)].append(edge)
        return frozendict((name, tuple(group)) for name, group in groups.items())

    def _causal_order(self) -> tuple[str, ...]:
        try:
            return tuple(graphlib.TopologicalSorter(self.graph().parents).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1]
            steps = set(pairwise(cycle))
            line = max(edge.line or 0 for edge in self.edges if (edge.source, edge.target) in steps)
            raise ModelError(
                f"{f'Line {line}: ' if line else ''}{' -> '.join(cycle[:20])} is a cycle. "
                "Both environments must share one causal order."
            ) from None


ModelLike = Model | FilePath
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_any_model(
    function: Callable[Concatenate[Model, Arguments], Result],
) -> Callable[Concatenate[ModelLike, Arguments], Result]:
    """Let a public function take, as its model, whatever `Model.load` does."""

    @wraps(function)
    def loading(model: ModelLike, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return function(Model.load(model), *args, **kwargs)

    return loading  # type: ignore[return-value]


def check_environment(env: object) -> None:
    if env not in (1, 2):
        raise OptionError(f"env must be 1 or 2, not {env!r}.")
