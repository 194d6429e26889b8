"""The command, or the Python call, that repeats a run."""

import csv
import io
import shlex
from collections.abc import Mapping
from typing import Any

from diffsep.discovery.result import DifferenceGraph

_INFORMATIONAL = ("version", "largest_set_size")
_LISTS = ("groups", "columns", "exclude", "sheet", "categorical")
_SINGLES = (
    *("model", "method", "alpha", "seed", "by", "top", "transform", "transpose", "separator", "decimal"),
    *("encoding", "keep_outliers", "test", "search", "oracle", "reading", "max_set_size", "colliders"),
    *("time_limit", "estimator"),
)
FLAGS = {key: f"--{key.replace('_', '-')}" for key in _LISTS + _SINGLES} | {"subsamples": "--stability"}


def command(graph: DifferenceGraph) -> str | None:
    """None if the tables were not files, or if an option has no flag."""
    options, paths = _options(graph), _paths(graph)
    if not options.keys() <= FLAGS.keys() or (None in paths and "model" not in options):
        return None
    words = ["diffsep", "discover", *("./" * path.startswith("-") + path for path in paths if path)]
    for key, value in options.items():
        words += [FLAGS[key]] if value is True else [FLAGS[key], _row(value) if key in _LISTS else str(value)]
    return shlex.join(words)


def call(graph: DifferenceGraph) -> str:
    """Tables that were not files appear as `first` and `second`, or as `table`."""
    options, paths = _options(graph), _paths(graph)
    if "model" in options:
        subjects = [f"ds.Model.parse({options.pop('model')!r})"]
    else:
        names = ["first", "second"] if len(paths) == 2 else ["table"]
        subjects = [repr(path) if path else name for path, name in zip(paths, names, strict=True)]
    arguments = [*subjects, *(f"{key}={_literal(value)!r}" for key, value in options.items())]
    return f"ds.{'stability' if 'subsamples' in options else 'discover'}({', '.join(arguments)})"


def _options(graph: DifferenceGraph) -> dict[str, Any]:
    return {
        key: value
        for key, value in graph.settings.items()
        if key not in _INFORMATIONAL and value is not None and value is not False and value != ()
    }


def _paths(graph: DifferenceGraph) -> list[str | None]:
    return [source.path for source in graph.environments[: 1 if graph.settings.get("by") else 2]]


def _row(value: object) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow(value if isinstance(value, tuple) else [value])
    return buffer.getvalue()


def _literal(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _literal(item) for key, item in value.items() if item}
    return [_literal(item) for item in value] if isinstance(value, tuple) else value
