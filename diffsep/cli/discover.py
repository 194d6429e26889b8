"""`diffsep discover`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from diffsep.cli.options import MODEL_HELP, Jobs, Json, Outputs, ReadingName, Scheduler, Seed, names
from diffsep.errors import OptionError

# The other options are keywords of `diffsep.discover`, under the same names.
_HANDLED_HERE = ("tables", "model", "as_json", "outputs", "stability", "jobs", "scheduler", "truth", "pair")
_LISTS = ("groups", "columns", "exclude", "categorical", "sheet", "missing", "adjust", "header", "covariance")


def _option(metavar: str, description: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=description, show_default=False)


def _flag(flag: str, description: str) -> Any:
    return typer.Option(flag, help=description, show_default=False)


def discover(
    context: typer.Context,
    tables: Annotated[
        list[Path] | None, typer.Argument(metavar="[A [B]]", help="Two tables, or one with --by.")
    ] = None,
    model: Annotated[
        str | None, _option("MODEL", f"Ask an oracle instead of data. {MODEL_HELP}", "--model")
    ] = None,
    method: Annotated[str | None, _option("NAME", "guided (default), ldiffpc, brute-force or idi.")] = None,
    alpha: Annotated[float | None, _option("LEVEL", "Level of the tests (default 0.05).")] = None,
    knowledge: Annotated[Path | None, _option("FILE", "Tiers and known arrows, in TOML.")] = None,
    as_json: Json = False,
    outputs: Outputs = None,
    pair: Annotated[
        str | None, _option("A,B", "Also show this pair, changed or not. Pictures plot it.")
    ] = None,
    seed: Seed = 0,
    by: Annotated[str | None, _option("COLUMN", "Split one table by this column.")] = None,
    groups: Annotated[list[str] | None, _option("U,V", "The two values of --by to compare.")] = None,
    columns: Annotated[list[str] | None, _option("a,b,c", "Use only these columns.")] = None,
    exclude: Annotated[list[str] | None, _option("a,b,c", "Leave these columns out.")] = None,
    top: Annotated[int | None, _option("N", "Use the N most variable columns.")] = None,
    transform: Annotated[str | None, _option("NAME", "log, log1p, or none for raw units.")] = None,
    adjust: Annotated[list[str] | None, _option("a,b,c", "Adjust for these covariates.")] = None,
    cluster: Annotated[str | None, _option("COLUMN", "Its groups are the units of evidence.")] = None,
    lags: Annotated[int | None, _option("K", "Regress on so many earlier rows; 0 for none.")] = None,
    missing: Annotated[list[str] | None, _option("CODE,CODE", "These stand for a missing cell.")] = None,
    transpose: Annotated[bool, _flag("--transpose", "The variables are in rows.")] = False,
    sheet: Annotated[
        list[str] | None, _option("NAME[,NAME]", "The sheet of both workbooks, or of each.")
    ] = None,
    header: Annotated[
        list[str] | None, _option("ROW[,ROW]", "The rows that name the columns, from 0; or none.")
    ] = None,
    layer: Annotated[str | None, _option("NAME", "Of an .h5ad file: X, raw, or a layer.")] = None,
    covariance: Annotated[
        list[str] | None, _option("N[,N]", "The tables are covariance matrices of so many rows.")
    ] = None,
    separator: Annotated[str | None, _option("CHAR", "Between cells, where that is ambiguous.")] = None,
    decimal: Annotated[str | None, _option("CHAR", "Decimal mark, where that is ambiguous.")] = None,
    encoding: Annotated[str | None, _option("NAME", "Text encoding, where that is ambiguous.")] = None,
    keep_outliers: Annotated[bool, _flag("--keep-outliers", "guided: do not set wild rows aside.")] = False,
    test: Annotated[str | None, _option("NAME", "ldiffpc: robust (default), f or permutation.")] = None,
    search: Annotated[str | None, _option("NAME", "ldiffpc: growing (default) or neighbours.")] = None,
    oracle: Annotated[str | None, _option("NAME", "ldiffpc: algebra (default) or diff-separation.")] = None,
    reading: ReadingName = None,
    max_set_size: Annotated[int | None, _option("K", "ldiffpc, idi: cap the conditioning sets.")] = None,
    colliders: Annotated[
        str | None, _option("RULE", "ldiffpc, idi: conservative (default), first, lemma-2.")
    ] = None,
    time_limit: Annotated[
        float | None, _option("SECONDS", "ldiffpc, idi: refuse a longer search (3600).")
    ] = None,
    estimator: Annotated[
        str | None, _option("NAME", "idi: gaussian, discrete, knn, mixed or correlation.")
    ] = None,
    categorical: Annotated[
        list[str] | None, _option("a,b,c", "idi: numeric columns that are categories.")
    ] = None,
    stability: Annotated[int | None, _option("N", "Count each edge over N subsamples.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    truth: Annotated[str | None, _option("MODEL", "Score the result against this model.")] = None,
) -> None:
    """Find the direct effects that differ between two tables."""
    import diffsep
    from diffsep.report.drawing.picture import PICTURE_FORMATS
    from diffsep.report.graph.terminal import graph_view, notices_view
    from diffsep.report.saving import check_output, save
    from diffsep.report.terminal import show

    tables = tables or []
    if len(tables) > 2 or bool(tables) == (model is not None):
        raise OptionError(
            "Give two tables, or one table with --by COLUMN, or --model MODEL. Join lists with commas."
        )
    if stability is None and (jobs is not None or scheduler is not None):
        raise OptionError("--jobs and --scheduler share out the subsamples of --stability N, so add that.")
    asked = names(pair)
    if asked is not None and len(asked) != 2:
        raise OptionError("--pair takes two variables, as in --pair a,b.")
    inputs = [path for path in (*tables, model, knowledge, truth) if path is not None]
    kinds = {path: check_output("graph", path, inputs) for path in outputs or ()}
    true_model = None if truth is None else diffsep.Model.load(truth)

    options = _method_options(context.params)
    subjects = tables if model is None else [diffsep.Model.load(model)]
    if stability is None:
        graph = diffsep.discover(*subjects, **options)
    else:
        graph = diffsep.stability(*subjects, subsamples=stability, jobs=jobs, scheduler=scheduler, **options)

    for path, kind in kinds.items():  # first, so that a closed or full standard output loses nothing
        if asked and kind in PICTURE_FORMATS:
            graph.plot_edge(*asked).save(path)
        else:
            save("graph", graph, path, inputs)
    evidence = graph.compare(*asked) if asked else None
    show(notices_view(graph), file=sys.stderr)
    if as_json:
        print(graph.to_json())
    else:
        show(graph_view(graph, evidence))
    if true_model is not None:
        print(
            f"Against the truth: {diffsep.score(graph, true_model)}",
            file=sys.stderr if as_json else sys.stdout,
        )


def _method_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Only the options that were given, so that each default is stated once, by the method."""
    return {
        name: names(value) if name in _LISTS else value
        for name, value in parameters.items()
        if name not in _HANDLED_HERE and value is not None and value is not False and value != ()
    }
