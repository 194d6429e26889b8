"""The command and the Python call that repeat a run."""

from __future__ import annotations

import csv
import inspect
import io
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import diffsep

if TYPE_CHECKING:
    from diffsep.discovery.result import DifferenceGraph

_INFORMATIONAL = ("version", "largest_set_size")
_PYTHON_ONLY = {"knowledge", "fraction"}  # the other settings are flags of `diffsep discover`

Options = Mapping[str, object]


class Repetition(NamedTuple):
    """`command` is None where the command line cannot do it."""

    command: str | None
    call: str


def graph_repetition(graph: DifferenceGraph) -> Repetition | None:
    """Tables that were not files appear in the call as `first` and `second`, or as `table`.

    A survey's condition depends on all the others, so it cannot be repeated by itself.
    """
    if any(notice.kind == "survey" for notice in graph.notices):
        return None
    if graph.settings.get("method") == "identify":
        model = graph.settings["model"]
        return Repetition(command_text("identify", [model], {}), call_text("identify", [repr(model)], {}))
    options = {key: value for key, value in _stated(graph.settings).items() if key not in _INFORMATIONAL}
    flags = _discover_flags(options)
    if "model" in options:
        paths, subjects = [], [f"ds.Model.parse({options.pop('model')!r})"]
    else:
        names = ["table"] if "by" in options else ["first", "second"]
        paths = [source.path for source in graph.environments[: len(names)]]
        subjects = [repr(path) if path else name for path, name in zip(paths, names, strict=True)]
    files = [path for path in paths if path]
    return Repetition(
        command_text("discover", files, flags) if files == paths and _PYTHON_ONLY.isdisjoint(flags) else None,
        call_text("stability" if "subsamples" in options else "discover", subjects, options),
    )


def _discover_flags(options: Options) -> dict[str, object]:
    flags = dict(options)
    if "subsamples" in flags:
        flags["stability"] = flags.pop("subsamples")
        if flags.get("fraction") == inspect.signature(diffsep.stability).parameters["fraction"].default:
            del flags["fraction"]
    return flags


def command_text(verb: str, arguments: Sequence[str], options: Options) -> str:
    flags = []
    for key, value in _stated(options).items():
        flags.append(f"--{key.replace('_', '-')}")
        if value is not True:
            flags.append(_row(value) if isinstance(value, tuple) else str(value))
    like_flags = any(argument.startswith("-") for argument in arguments)
    return shlex.join(
        ["diffsep", verb, *([*flags, "--", *arguments] if like_flags else [*arguments, *flags])]
    )


def call_text(function: str, arguments: Sequence[str], options: Options) -> str:
    """`arguments` are Python expressions already."""
    keywords = (f"{key}={_literal(value)!r}" for key, value in _stated(options).items())
    return f"import diffsep as ds\nresult = ds.{function}({', '.join([*arguments, *keywords])})"


def _stated(options: Options) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None and value is not False}


def _row(names: Sequence[object]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow(names)
    return buffer.getvalue()


def _literal(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _literal(item) for key, item in value.items() if item}
    return [_literal(item) for item in value] if isinstance(value, tuple) else value
