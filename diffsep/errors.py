"""Errors that the user can mend, and the checks of arguments that raise them."""

import difflib
import importlib
import numbers
from collections.abc import Collection, Iterable
from types import ModuleType


class DiffsepError(Exception):
    """Base of every error that the user can mend. The message names the cause."""


class ModelError(DiffsepError, ValueError):
    """A model, or a query about one, is not well formed."""


class TableError(DiffsepError, ValueError):
    """A table cannot be read, or cannot be analysed as it is."""


class OptionError(DiffsepError, ValueError):
    """An option has a value that makes no sense."""


class LimitError(DiffsepError):
    """The request is past a stated limit of size or time."""


class MissingExtraError(DiffsepError, ImportError):
    """An optional dependency is not installed."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in names]
    if len(shown) > most:
        return f"{', '.join(shown[:most])} and {len(shown) - most} more"
    return ", ".join(shown)


def counted(things: int | Iterable[object], noun: str) -> str:
    """'1 row', '2,000 rows'."""
    count = things if isinstance(things, int) else len(list(things))
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: object, known: Collection[str]) -> str:
    """A sentence that offers the closest known name, or else lists them."""
    folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(str(name).casefold()[:100], folded, n=1)
    return f"Did you mean {folded[close[0]]!r}?" if close else f"Choose from: {listing(known, 12)}."


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"Unknown {what} {value!r}. {suggestion(value, choices)}")


def require_whole(what: str, value: object, least: int = 0) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise OptionError(f"{what} must be a whole number of at least {least}, not {value!r}.")


def require_share(what: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise OptionError(f"{what} must lie strictly between 0 and 1, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module.partition(".")[0]}. In your diffsep checkout, run: pip install ".[{extra}]"'
        ) from error


def option(name: str) -> str:
    """An option as a message names it."""
    return f"--{name} ({name}= in Python)"
