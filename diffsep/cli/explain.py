"""`diffsep explain`."""

from typing import Annotated

import typer

from diffsep.cli.options import MODEL_HELP, Json, Outputs, ReadingName, names
from diffsep.errors import OptionError, require_whole


def explain(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    response: Annotated[
        str | None, typer.Argument(metavar="RESPONSE", help="The variable that is regressed.")
    ] = None,
    regressor: Annotated[
        str | None, typer.Argument(metavar="REGRESSOR", help="The variable whose coefficient is asked about.")
    ] = None,
    given: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The other regressors. May be repeated.")
    ] = None,
    reading: ReadingName = None,
    max_set_size: Annotated[
        int | None, typer.Option(metavar="K", help="The largest conditioning set of an audit.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The most rows in each listing.")] = 20,
    as_json: Json = False,
    outputs: Outputs = None,
) -> None:
    """Say whether a coefficient changes, and why.

    Shows the algebra, diff-separation with its paths, and the invariance criterion. With MODEL alone, audits
    the model's diff-faithfulness.
    """
    import diffsep
    from diffsep.report.explanation.terminal import explanation_view
    from diffsep.report.saving import check_output, save
    from diffsep.report.terminal import show

    require_whole("--limit", limit, 1)
    if response is not None and regressor is None:
        raise OptionError(f"Name a REGRESSOR after the response {response}, or neither for an audit.")
    if response is None and given:
        raise OptionError("--given needs a RESPONSE and a REGRESSOR. An audit tries every set.")
    if response is not None and max_set_size is not None:
        raise OptionError("--max-set-size bounds an audit. Leave it out when you name a coefficient.")
    for path in outputs or ():
        check_output("explanation", path, [model])

    loaded = diffsep.Model.load(model)
    conditioned = names(given)
    result = (
        diffsep.audit(loaded, max_set_size=max_set_size, reading=reading)
        if response is None or regressor is None
        else diffsep.explain(loaded, response, on=regressor, given=conditioned, reading=reading, limit=limit)
    )
    for path in outputs or ():
        save("explanation", result, path, inputs=[model])
    if as_json:
        print(result.to_json())
    else:
        show(explanation_view(result, limit))
