"""Writing a difference graph, its ranking or the plot of one pair, by a file's name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from diffsep.discovery.result import DifferenceGraph
from diffsep.files import FilePath, write_whole
from diffsep.report.drawing.picture import PICTURE_FORMATS
from diffsep.report.saving import check_output, save


def save_graph(
    graph: DifferenceGraph, path: FilePath, inputs: Iterable[FilePath], pair: Sequence[str] | None = None
) -> None:
    """A name that ends in mechanisms.csv gets the ranking. Given a `pair`, a picture shows that pair."""
    kind = check_output("graph", path, inputs)
    if Path(path).name.lower().endswith("mechanisms.csv"):
        content = graph.to_text("mechanisms")
        write_whole(path, content.encode("ascii" if content.isascii() else "utf-8-sig"))  # a mark, for Excel
    elif pair and kind in PICTURE_FORMATS:
        graph.plot_edge(*pair).save(path)
    else:
        save("graph", graph, path, inputs)
