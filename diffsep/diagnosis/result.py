"""What an explanation and an audit share."""

from typing import Any

from diffsep.files import FilePath
from diffsep.model.model import Model


class Diagnosis:
    """The ways to show and save a result. Each hands over to the report package."""

    def to_json(self: Any) -> str:
        """The whole result as JSON text."""
        from diffsep.report.explanation.json import explanation_json

        return explanation_json(self)

    def save(self: Any, path: FilePath) -> None:
        """Write JSON, text, LaTeX, a picture or a page, by the file's extension."""
        from diffsep.report.saving import save

        save("explanation", self, path, self.model.inputs)

    def __repr__(self: Any) -> str:
        from diffsep.report.explanation.terminal import explanation_view
        from diffsep.report.terminal import plain_text

        return plain_text(explanation_view(self))

    def _repr_html_(self: Any) -> str:
        from diffsep.report.explanation.page import html

        return html(self, whole=False)


def coefficient_name(response: str, regressor: str, given: tuple[str, ...]) -> str:
    return f"r({response} ~ {regressor}{' | ' * bool(given)}{', '.join(given)})"


def outside_assumptions(model: Model) -> tuple[str, ...]:
    """Sentences on what the paper excludes, so that a disagreement is not taken for its fault."""
    nodes, sentences = model.nodes.values(), []
    breaches = ["latent nodes"] * any(node.latent for node in nodes)
    breaches += ["correlated noises"] * bool(model.covariances)
    breaches += ["two causal orders"] * (not model.shares_order)
    if breaches:
        sentences.append(f"The model has {' and '.join(breaches)}, which the paper's assumptions exclude.")
    if any(node.noise_changed for node in nodes):
        sentences.append("The model has changed noise, which the paper's Proposition 2 excludes.")
    return tuple(sentences)
