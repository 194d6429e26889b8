"""From files, a folder, a mapping or one table with groups, to a baseline and named conditions."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from diffsep.errors import DiffsepError, OptionError, TableError, listing, option, suggestion
from diffsep.files import FilePath, located
from diffsep.notices import Notice
from diffsep.progress import progress
from diffsep.tables.names import name_of
from diffsep.tables.options import TableOptions
from diffsep.tables.reshaping import split_all
from diffsep.tables.sources import read_table
from diffsep.tables.table import Table

_NO_TABLE = re.compile(
    r"[.~].*|(readme|licen[sc]e).*|.*\.(html|md|pdf|png|svg|json|toml|py|r)", re.IGNORECASE
)
_EXTENSION = re.compile(r"(?<=.)\.[a-z]\w*(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)


class Sources(NamedTuple):
    """What was read. `failed` gives the cause for each condition that could not be."""

    name: str
    baseline: Table
    conditions: dict[str, Table]
    failed: dict[str, str]
    notices: tuple[Notice, ...]
    paths: list[str]


def read_sources(
    tables: Any, conditions: Any, baseline: Any, groups: Sequence[str] | None, options: TableOptions
) -> Sources:
    """The arguments are those of `survey`."""
    if (by := options.get("by")) is not None:
        if conditions is not None or (isinstance(tables, list | tuple) and all(map(_is_path, tables))):
            raise OptionError(f"{option('by')} splits one table, but several were given.")
        return _groups(tables, by, baseline, groups, options)
    if groups is not None:
        raise OptionError(f"{option('groups')} names values of the column given as {option('by')}.")
    name, named, skipped = _named(tables, conditions, baseline)
    first, read, failed = _read(name, named.pop(name), options), {}, {}
    with progress("Reading", len(named)) as advance:
        for label, source in named.items():
            try:
                read[label] = _read(label, source, options)
            except DiffsepError as error:
                failed[label] = str(error)
            advance(1)
    notices = (Notice("skipped", f"Not read as tables: {listing(skipped)}."),) if skipped else ()
    paths = [os.fsdecode(source) for source in (first.path, *named.values()) if _is_path(source)]
    return Sources(name, first, read, failed, notices, paths)


def _groups(
    source: Any, by: str, baseline: Any, groups: Sequence[str] | None, options: TableOptions
) -> Sources:
    if baseline is None:
        raise OptionError(f"Say which value of {by} is the baseline, with {option('baseline')}.")
    table = _read("the table", source, options)
    (name, first), *others = split_all(table, by, name_of(baseline), groups).items()
    return Sources(name, first, dict(others), {}, (), [table.path] if table.path else [])


def _read(name: str, source: Any, options: TableOptions) -> Table:
    title = os.fsdecode(source) if _is_path(source) else name
    return replace(read_table(source, name, title, options), label=name)


def _named(tables: Any, conditions: Any, baseline: Any) -> tuple[str, dict[str, Any], list[str]]:
    """The baseline's name, every table under its name, and the files of a folder that are no tables."""
    if tables is None:
        tables, baseline = baseline, None
    if conditions is not None:
        if baseline is not None:
            raise OptionError(f"The first table is the baseline, so {option('baseline')} is not needed.")
        listed, skipped = _listed(conditions)
        if _is_path(tables):  # it may lie in the folder of the conditions
            listed = [entry for entry in listed if entry[0] or not _is_file(entry[1], tables)]
        named = _distinct([(None if _is_path(tables) else "baseline", tables), *listed])
        return next(iter(named)), named, skipped
    if not (isinstance(tables, Mapping | list | tuple) or _is_folder(tables)):
        raise OptionError(
            f"Give a baseline and its conditions, a folder with {option('baseline')}, or one table with "
            f"{option('by')} and {option('baseline')}."
        )
    listed, skipped = _listed(tables)
    first = listed[0][1]  # a list may give the baseline, and then the folder in which it lies
    named = _distinct([listed[0], *(each for each in listed[1:] if each[0] or not _is_file(each[1], first))])
    if baseline is None:
        if isinstance(tables, list | tuple) and not any(map(_is_folder, tables[:1])):
            return next(iter(named)), named, skipped
        raise OptionError(f"Name the baseline with {option('baseline')}. Choose from: {listing(named, 12)}.")
    wanted = os.fsdecode(baseline) if _is_path(baseline) else name_of(baseline)
    for name, source in named.items():
        if wanted == name or (_is_path(source) and (Path(source).name == wanted or _is_file(source, wanted))):
            return name, named, skipped
    raise OptionError(f"There is no table {wanted!r} to be the baseline. {suggestion(wanted, named)}")


def _listed(sources: Any) -> tuple[list[tuple[str | None, Any]], list[str]]:
    """Each table with the name that it was given, if any. A folder stands for its files."""
    listed: list[tuple[str | None, Any]] = []
    skipped = []
    if isinstance(sources, Mapping):
        listed = [(name_of(name), source) for name, source in sources.items()]
    else:
        for source in sources if isinstance(sources, list | tuple) else [sources]:
            if not _is_folder(source):
                listed.append((None, source))
                continue
            for name in sorted((entry.name for entry in located(source).iterdir()), key=_natural):
                path = Path(source, name)
                if not (_NO_TABLE.fullmatch(name) or _is_folder(path)):
                    listed.append((None, path))
                elif not name.startswith("."):
                    skipped.append(name)
    if not listed:
        raise TableError(f"There are no tables in {sources if _is_path(sources) else 'the conditions'}.")
    return listed, skipped


def _distinct(listed: Sequence[tuple[str | None, Any]]) -> dict[str, Any]:
    """A file is named without its extension, or by its whole path where another has the same name."""
    short = [
        name if name is not None else _EXTENSION.sub("", Path(source).name) if _is_path(source) else None
        for name, source in listed
    ]
    counts, named = Counter(short), {}
    for place, (name, (given, source)) in enumerate(zip(short, listed, strict=True)):
        if name is None:
            name = f"condition {place}" if place else "baseline"
        elif counts[name] > 1 and given is None:
            name = os.fsdecode(source)
        elif counts[name] > 1 and not place:
            name = f"{name} (the first table)"
        if name in named:
            raise OptionError(f"The condition {name!r} is given twice.")
        named[name] = source
    return named


def _natural(name: str) -> list[str | int]:
    """Puts dose2 before dose10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))]


def _is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def _is_file(source: Any, path: Any) -> bool:
    return _is_path(source) and _is_path(path) and located(source) == located(path)


def _is_folder(source: Any) -> bool:
    """A folder whose name ends in .parquet is one table."""
    return _is_path(source) and located(source).is_dir() and Path(source).suffix != ".parquet"
