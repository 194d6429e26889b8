"""Options that several commands share."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

MODEL_HELP = "A file, the notation itself, or an example's name."

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(metavar="S", help="Seed of everything random.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option("--output", "-o", metavar="FILE", help="Also write a file, by extension. May be repeated."),
]
ReadingName = Annotated[
    str | None,
    typer.Option(
        "--reading",
        metavar="WORDS",
        help="Reading of Definitions 2-4: default, or any of strict-ancestors, endpoints, per-environment, "
        "joined by commas.",
    ),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Workers; -1 is one per core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def names(option: str | Sequence[str] | None) -> list[str] | None:
    """Split `a,b,"c, d"` into names. Those of a repeated option add up."""
    if option is None:
        return None
    texts = [option] if isinstance(option, str) else option
    rows = (next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), []) for text in texts)
    return [cell.strip() for cells in rows for cell in cells if cell.strip()]
