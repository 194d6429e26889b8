"""`diffsep survey`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from diffsep.cli import discover
from diffsep.cli.options import Jobs, Json, Outputs, Scheduler, names

# These mean what they mean to `diffsep discover`, which declares them.
_BORROWED = (
    *("knowledge", "seed", "columns", "exclude", "top", "transform", "adjust", "cluster", "lags", "missing"),
    *("transpose", "sheet", "header", "layer", "covariance", "separator", "decimal", "encoding"),
    "keep_outliers",
)


def _borrowing(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the borrowed options in the place of `**options`."""
    offered, own = inspect.signature(discover.discover).parameters, inspect.signature(command)
    parameters = [*list(own.parameters.values())[:-1], *(offered[name] for name in _BORROWED)]
    vars(command)["__signature__"] = own.replace(parameters=parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


@_borrowing
def survey(
    tables: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLES...",
            help="The baseline and then the conditions or their folder; a folder with --baseline; or one "
            "table with --by and --baseline.",
        ),
    ],
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="The baseline's file, or its value of --by.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Split one table by this column.")] = None,
    groups: Annotated[
        list[str] | None, typer.Option(metavar="U,V,W", help="Use only these values of --by.")
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="LEVEL", help="False discovery rate of the survey (default 0.05).")
    ] = None,
    as_json: Json = False,
    outputs: Outputs = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Compare one baseline with many conditions."""
    import diffsep
    from diffsep.report.saving import check_output, save
    from diffsep.report.survey.terminal import survey_view
    from diffsep.report.terminal import show

    inputs = [path for path in (*tables, options["knowledge"]) if path is not None]
    for path in outputs or ():
        check_output("survey", path, inputs)
    options |= {"baseline": baseline, "by": by, "groups": groups, "alpha": alpha}
    given: dict[str, Any] = {
        name: names(value) if isinstance(value, list) else value
        for name, value in options.items()
        if value is not None and value is not False and value != []
    }
    result = diffsep.survey(tables if len(tables) > 1 else tables[0], jobs=jobs, scheduler=scheduler, **given)
    for path in outputs or ():  # first, so that a closed or full standard output loses nothing
        save("survey", result, path, [*inputs, *result.inputs])
    if as_json:
        print(result.to_json())
    else:
        show(survey_view(result))
