"""The `diffsep` command."""

import errno
import gc
import io
import os
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

import diffsep
from diffsep.cli import check, discover, explain, identify, simulate, survey
from diffsep.errors import DiffsepError

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_OUTPUT_ERRORS = (errno.ENOSPC, errno.EPIPE, errno.EFBIG, errno.EDQUOT, errno.EBADF)

app = typer.Typer(
    help="Difference graphs: which direct effects changed between two environments?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    discover.discover,
    survey.survey,
    explain.explain,
    identify.identify,
    check.check,
    simulate.simulate,
):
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
    """Exit with 0 for an answer, 2 for something to mend, 130 after Ctrl-C and 141 if the reader has left."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _answer(arguments)
    except (DiffsepError, MemoryError) as error:
        _fail(error if isinstance(error, DiffsepError) else "The input does not fit in memory.")
    except OSError as error:
        if error.errno not in _OUTPUT_ERRORS or error.filename:
            raise
        # Python flushes once more at exit, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            sys.exit(141)
        _fail(f"Cannot write to standard output: {error.strerror}.")


def _answer(arguments: list[str]) -> None:
    """Run a command, and let any failure of standard output surface as an OSError."""
    with open(os.devnull, "w") as nowhere, redirect_stdout(sys.stdout or nowhere):  # noqa: PTH123
        try:
            app(arguments, prog_name="diffsep")
        except SystemExit as stop:
            if isinstance(stop.__context__, BrokenPipeError):  # typer's 1 would mean an unmet --expect
                raise stop.__context__ from None
            sys.stdout.flush()
            raise


def _fail(cause: object) -> None:
    from diffsep.report.terminal import text

    print(text(f"Error: {cause}").plain, file=sys.stderr)
    sys.exit(2)
