"""Two linear structural causal models on the same variables: making, sampling and writing them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from diffsep.errors import ModelError, require_choice, require_whole, suggestion
from diffsep.files import FilePath, is_file, located, read_text
from diffsep.model import departures, generation, numbering, printing
from diffsep.model.examples import EXAMPLES
from diffsep.model.network import Network, check_environment
from diffsep.model.parts import check_size

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from numpy.typing import ArrayLike

    from diffsep.report.drawing.picture import Picture

_PILOT_ROWS = 500  # enough to size sensor noise against a column's spread


class Model(Network):
    """Two environments of one linear system. Immutable; what has no number is a symbol.

    Attributes
    ----------
    nodes : mapping from name to Node, latent ones included
    edges : the edges of G1 ∪ G2
    covariances : the bidirected edges, each a covariance of two noises
    variables : the names of the observed nodes
    shares_order : whether one causal order suits both environments, as the papers assume
    inputs : the file that it was loaded from, which no result is saved over

    Examples
    --------
    >>> model = Model.parse("X -> Y; W -> Y [changed]")
    >>> sorted(model.difference)
    [('W', 'Y')]
    """

    inputs: tuple[FilePath, ...] = ()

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
        """A model from a file, from an example's name, or from the notation itself.

        A file that names no version of the notation is in version 1, where `A <-> B` is a latent node.
        """
        from diffsep.model.notation import parse_parts

        if isinstance(source, Model):
            return source
        if not isinstance(source, str | os.PathLike):
            raise ModelError(f"Expected a Model, its notation or its file, not {type(source).__name__}.")
        if is_file(source) or not isinstance(source, str):
            model = cls(*parse_parts(read_text(source), version=1))
            model.inputs = (located(source),)
            return model
        text = source
        if text in EXAMPLES:
            return cls.example(text)
        if not any(sign in text for sign in ("->", "<-", "--", "[", "{", ";", "\n", "\r")):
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
        hidden: int | Sequence[int] = (),
        hidden_change: Literal["variance", "effect"] | None = None,
        shifts: int = 0,
        gains: int = 0,
        sensors: int = 0,
        sensor_changes: int = 0,
        symbolic: bool = False,
        seed: int = 0,
    ) -> Model:
        """A random model on X0, X1, ..., whose names say nothing about its causal order.

        Parameters
        ----------
        nodes, degree
            The number of observed variables, and their mean number of neighbours.
        changes, kinds
            How many edges differ (a fifth by default), each in a way drawn from `kinds`.
        noise_changes, law
            How many noise variances change, and the law of every noise.
        hidden, hidden_change
            The number of children of each hidden cause, or a number of causes with two children each. Each
            may double its standard deviation ("variance") or change its "effect" on one child.
        shifts, gains
            How many intercepts shift, and how many variables with children are rescaled in table 2.
        sensors, sensor_changes
            How many variables are read with error in both tables, and with more error in table 2.
        symbolic, seed
            Whether to leave symbols in the place of the numbers of `with_numbers`; the seed of every draw.

        Returns
        -------
        Model
        """
        kinds = [kinds] if isinstance(kinds, str) else kinds
        parts = generation.random_parts(nodes, degree, changes, kinds, noise_changes, law, seed)
        if not isinstance(hidden, Iterable):
            require_whole("hidden", hidden)
            check_size(hidden, 0)
            hidden = [2] * hidden
        parts = departures.with_hidden_causes(parts, list(hidden), hidden_change, seed)
        numeric = parts if symbolic else numbering.with_numbers(*parts, seed)

        def variances() -> dict[Any, float]:
            return dict(cls(*numeric).sample(_PILOT_ROWS, seed=seed)[0].var().items())

        return cls(
            *departures.with_settings(numeric, variances, shifts, gains, sensors, sensor_changes, seed)
        )

    def with_numbers(self, seed: int = 0) -> Model:
        """This model with a seeded number for each symbol.

        Coefficients lie in ±[0.3, 1], and the two values of a changed one at least 0.5 apart. Noise
        variances lie in [0.5, 1.5], and a changed one grows or shrinks two- to fourfold. Where noises are
        correlated, the draws are adjusted so that their covariance matrix is positive definite.
        """
        return Model(*numbering.with_numbers(list(self.nodes.values()), self.edges + self.covariances, seed))

    def without_numbers(self) -> Model:
        """The structure: this model with a symbol of its own for every coefficient and noise variance."""
        return Model(
            [replace(node, variances=(None, None)) for node in self.nodes.values()],
            [replace(edge, betas=(None, None)) for edge in self.edges + self.covariances],
        )

    def sample(
        self, n: int | tuple[int, int], *, seed: int = 0, standardise: bool = False
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Draw `n` rows from each environment, or `(n1, n2)`. Symbols get the values of `with_numbers`.

        With `standardise`, each table's columns get mean 0 and standard deviation 1.
        """
        from diffsep.model.sampling import sample_environment

        first, second = n if isinstance(n, tuple | list) else (n, n)
        numeric = self.with_numbers(seed)
        return (
            sample_environment(numeric, 1, first, seed, standardise),
            sample_environment(numeric, 2, second, seed, standardise),
        )

    def to_networkx(self, env: int) -> nx.DiGraph[str]:
        """G1 or G2, with the attributes that `from_networkx` reads."""
        from diffsep.model.conversion import to_networkx

        check_environment(env)
        return to_networkx(self, env)

    def save(self, path: FilePath) -> None:
        """Write the notation (txt, dagitty), TikZ (tex) or a picture (svg, png, pdf), by the extension."""
        from diffsep.report.saving import save

        save("model", self, path, self.inputs)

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

    def _statements(self) -> Iterable[str]:
        return printing.statements(list(self.nodes.values()), self.covariances + self.edges)


ModelLike = Model | FilePath
