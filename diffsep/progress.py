"""Notices and progress bars. Both go to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

# With no handler configured, Python prints warnings of this logger to standard error.
log = logging.getLogger("diffsep")

_QUIET_SECONDS = 1.0
_inside_bar = ContextVar("inside_bar", default=False)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`. A bar appears on a terminal once the outermost job has run for a second."""
    if _inside_bar.get() or not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    started, done = time.monotonic(), 0.0
    show: Callable[[float], None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, show
        done += amount
        if show is None and time.monotonic() - started > _QUIET_SECONDS:
            show = stack.enter_context(_bar(description, total))
        if show is not None:
            show(done)

    with ExitStack() as stack:
        stack.callback(_inside_bar.reset, _inside_bar.set(True))
        yield advance


@contextmanager
def _bar(description: str, total: float) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)


def duration(seconds: float) -> str:
    """A rough length of time in words."""
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            count = seconds / length
            return f"{count:,.0f} {unit}" if count < 1e6 else f"{count:.0e} {unit}"
    return f"{seconds:.0f} seconds"
