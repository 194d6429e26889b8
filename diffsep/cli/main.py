"""The `diffsep` command."""

import gc
import io
import sys
from typing import Annotated

import typer

import diffsep
from diffsep.cli import check, discover, explain, simulate
from diffsep.errors import DiffsepError

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000

app = typer.Typer(
    help="Difference graphs: which direct effects changed between two environments?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (discover.discover, explain.explain, check.check, simulate.simulate):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"diffsep {diffsep.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The libraries' objects live as long as the process. Scanning them for garbage, while they load and
    # again at exit, would take a third of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()


def run(arguments: list[str]) -> None:
    """Exit with 0 for an answer, 2 for input to mend, and 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(arguments, prog_name="diffsep")
    except (DiffsepError, MemoryError) as error:
        from diffsep.report.terminal import text

        cause = error if isinstance(error, DiffsepError) else "The input does not fit in memory."
        print(text(f"Error: {cause}").plain, file=sys.stderr)
        sys.exit(2)
