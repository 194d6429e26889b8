"""`diffsep identify`."""

from typing import Annotated

import typer

from diffsep.cli.options import MODEL_HELP, Json, Outputs
from diffsep.errors import require_whole


def identify(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    limit: Annotated[int, typer.Option(metavar="N", help="The most equivalent models to show.")] = 20,
    as_json: Json = False,
    outputs: Outputs = None,
) -> None:
    """Say what a model's two covariance matrices identify.

    Lists the edges of the difference graph. For each whose direction is open, gives an equivalent model that
    reverses it.
    """
    import diffsep
    from diffsep.report.explanation.identification import Identification
    from diffsep.report.saving import check_output, save
    from diffsep.report.terminal import printable

    require_whole("--limit", limit)
    kinds = {path: check_output("identification", path, [model]) for path in outputs or ()}
    loaded = diffsep.Model.load(model)
    result = Identification(loaded, diffsep.identify(loaded), limit)
    for path, kind in kinds.items():
        if kind in ("json", "txt", "tex", "svg", "png", "pdf"):
            save("identification", result, path, [model])
        else:
            save("graph", result.graph, path, [model])
    print(result.to_json() if as_json else printable(result))
