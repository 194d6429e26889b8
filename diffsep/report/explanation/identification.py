"""What a model's covariance matrices identify, with an equivalent model for each open arrow."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from diffsep.discovery.result import DifferenceGraph
from diffsep.errors import counted
from diffsep.identification.equivalents import reordered
from diffsep.identification.orders import Orders
from diffsep.model.model import Model
from diffsep.report.drawing import palette
from diffsep.report.drawing.diagram import Link, Panel, diagram
from diffsep.report.drawing.picture import Picture
from diffsep.report.explanation.model_picture import change_label, model_legend, model_panel

_MOST_DRAWN = 2


@dataclass(frozen=True)
class Identification:
    """The answer of `diffsep identify`. Only the first `limit` open arrows get their equivalent model."""

    model: Model
    graph: DifferenceGraph
    limit: int

    @cached_property
    def reversals(self) -> dict[tuple[str, str], Model]:
        opened = sorted(self.model.difference - self.graph.directed)[: self.limit]
        orders = Orders(self.model)
        return {
            arrow: reordered(self.model, turned) for arrow in opened if (turned := orders.reversing(*arrow))
        }

    def panels(self) -> list[Panel]:
        """The model, what is identified, and the first equivalents."""
        models = [self.model, *list(dict.fromkeys(self.reversals.values()))[:_MOST_DRAWN]]
        given, *others = (
            model_panel(title, model, {edge: change_label(edge) * edge.differs for edge in model.edges})
            for title, model in zip(["Model", *["Equivalent"] * _MOST_DRAWN], models, strict=False)
        )
        links = {
            (edge.source, edge.target): Link(palette.INK, 2.0, edge.directed) for edge in self.graph.evidence
        }
        return [given, Panel("Identified", given.boxes, links), *others]

    def plot(self) -> Picture:
        caption = ["A line with no arrowhead points the other way in some equivalent model."] * bool(
            self.reversals
        )
        legend = model_legend(self.model.nodes.values(), self.model.edges)
        return diagram(self.panels(), legend, caption, self.model.inputs)

    def to_json(self) -> str:
        """The graph as `load` reads it, with the equivalents under one more key."""
        document: dict[str, Any] = json.loads(self.graph.to_json())
        document["equivalents"] = [
            {"reverses": arrow, "model": model.notation} for arrow, model in self.reversals.items()
        ]
        return json.dumps(document, indent=2, ensure_ascii=False)

    def __str__(self) -> str:
        arrows, opened = len(self.model.difference), len(self.graph.undirected)
        lines = [
            f"The covariances identify D's skeleton, and {arrows - opened:,} of {counted(arrows, 'arrow')}."
        ]
        lines += [""] * bool(arrows)
        lines += [f"{e.source} {'->' if e.directed else '--'} {e.target}" for e in self.graph.evidence]
        for (source, target), model in self.reversals.items():
            lines += ["", f"An equivalent model with {target} -> {source}:", f"  {model.notation}"]
        if opened > len(self.reversals):
            lines += [
                "",
                f"Raise --limit to see {counted(opened - len(self.reversals), 'more model')}.",
            ]
        lines += [
            line for notice in self.graph.notices if notice.kind == "generic" for line in ("", notice.message)
        ]
        return "\n".join(lines)
