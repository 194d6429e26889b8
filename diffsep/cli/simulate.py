"""`diffsep simulate`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from diffsep.cli.options import MODEL_HELP, Seed
from diffsep.errors import DiffsepError


def simulate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Folder to write into.")],
    rows: Annotated[int, typer.Option("-n", metavar="N", help="Rows in each environment.")] = 1000,
    second_rows: Annotated[
        int | None, typer.Option("--n2", metavar="N", help="Rows in the second, if different.")
    ] = None,
    seed: Seed = 0,
    standardise: Annotated[
        bool, typer.Option("--standardise", help="Give each table's columns mean 0 and deviation 1.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
) -> None:
    """Draw two tables from a model.

    Writes env1.csv, env2.csv, and truth.txt with the numbers that were used.
    """
    from diffsep.files import write_whole
    from diffsep.model.model import Model

    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 (Path raises on an unknown user)
    truth = Model.load(model).with_numbers(seed)
    tables = truth.sample(
        (rows, rows if second_rows is None else second_rows), seed=seed, standardise=standardise
    )
    contents = {
        folder / f"env{env}.csv": table.to_csv(
            index=False, float_format="%.10g", lineterminator="\n"
        ).encode()
        for env, table in enumerate(tables, start=1)
    }
    contents[folder / "truth.txt"] = (
        "# Each table was then standardised.\n" * standardise + f"{truth}\n"
    ).encode()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stale = [
            path for path, content in contents.items() if not path.exists() or path.read_bytes() != content
        ]
    except OSError as error:
        raise DiffsepError(f"Cannot write into {folder}: {error.strerror}.") from error
    for path in stale:
        if path.exists() and not overwrite:
            raise DiffsepError(
                f"{path} exists and holds something else. Choose another folder, or pass --overwrite."
            )
    for path in stale:
        write_whole(path, contents[path], inputs=[model])
    print(*contents, sep="\n")
