"""The options that say how tables are read, which every method takes."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast, get_args

from diffsep.errors import OptionError, option, require_choice, require_whole
from diffsep.tables.names import name_of

Transform = Literal["log", "log1p", "none"]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


class TableOptions(TypedDict, total=False):
    """How to read the tables. Every method takes these as keywords.

    Attributes
    ----------
    columns, exclude
        The columns to use, or to leave out.
    by, groups
        The column that splits one table in two, and the two values to compare where it has more.
    sheet
        The sheet of both workbooks, or of each, or the two sheets of one.
    header
        The row or rows of a file that name the columns, counted from 0 without blank rows. None or "none"
        says that there is no header. It is found from the file unless given.
    layer
        The matrix of AnnData to use: "X", which is the default, "raw", or the name of a layer.
    covariance
        The tables are covariance or correlation matrices, computed from so many rows: one number, or two.
    transpose
        The variables are in rows.
    transform
        "log" or "log1p" for every numeric column, or "none" to keep the recorded units. By default the guided
        method chooses each column's scale.
    top
        Keep this many numeric columns, those with the largest variance after the transform.
    separator, decimal, encoding
        Of a text file. They are found from the file unless given.
    missing
        Codes that stand for a missing cell, such as -999 or "*".
    adjust
        Covariates of any type. They are adjusted for, and get no edges.
    cluster
        The column whose groups of rows, such as a subject's visits, are the units of evidence.
    lags
        How many earlier rows to regress on. By default that is found from the rows; 0 says that they are
        independent.
    """

    columns: Sequence[str] | None
    exclude: Sequence[str] | None
    by: str | None
    groups: Sequence[str] | None
    sheet: str | Sequence[str] | None
    header: int | Sequence[int] | Literal["none"] | None
    layer: str | None
    covariance: int | Sequence[int] | None
    transpose: bool
    transform: Transform | None
    top: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    missing: Sequence[float | str] | None
    adjust: Sequence[str] | None
    cluster: str | None
    lags: int | None


def checked_options(given: Mapping[str, Any]) -> TableOptions:
    """The options that were given, as plain lists, strings and numbers."""
    for key in given:
        require_choice("option", key, TableOptions.__annotations__)
    options = {key: given[key] for key in TableOptions.__annotations__ if given.get(key) is not None}
    for key in options.keys() & {"columns", "exclude", "groups", "sheet", "missing", "adjust"}:
        options[key] = listed_names(key, options[key])
    for key in options.keys() & {"by", "cluster", "layer"}:
        options[key] = name_of(options[key])
    if "header" in given:  # None means what it means to pandas
        rows = (
            ["none"]
            if given["header"] is None
            else list(map(str.lower, listed_names("header", given["header"])))
        )
        options["header"] = (
            "none" if rows in (["none"], ["false"]) else sorted(set(_whole("header", rows, 0)))
        )
    if "covariance" in options:
        options["covariance"] = _whole("covariance", listed_names("covariance", options["covariance"]), 2)
    if "groups" in options and (len(options["groups"]) != 2 or "by" not in options):
        raise OptionError(f"{option('groups')} must name two values of the column given as {option('by')}.")
    if "transpose" in options:
        if options["transpose"] not in (True, False):
            raise OptionError(f"transpose must be True or False, not {options['transpose']!r}.")
        options["transpose"] = bool(options["transpose"])
    if "transform" in options:
        require_choice("transform", options["transform"], get_args(Transform))
    for key, least in (("top", 2), ("lags", 0)):
        if key in options:
            require_whole(key, options[key], least)
            options[key] = int(options[key])
    if "separator" in options:
        separator = options["separator"] = _SEPARATOR_NAMES.get(
            str(options["separator"]), options["separator"]
        )
        if not (isinstance(separator, str) and len(separator) == 1 and separator in "\t ,;|:^~!/&*#@"):
            raise OptionError(f"The separator must be one punctuation mark, tab or space, not {separator!r}.")
    if options.get("decimal", ".") not in (".", ","):
        raise OptionError(f"The decimal mark must be '.' or ',', not {options['decimal']!r}.")
    try:
        "a".encode(options.get("encoding", "utf-8"))
    except (LookupError, TypeError, ValueError):
        raise OptionError(f"Unknown encoding {options['encoding']!r}. Try utf-8, cp1250 or gbk.") from None
    return cast(
        TableOptions,
        {key: value for key, value in options.items() if value or key in ("columns", "lags", "adjust")},
    )


def _whole(key: str, texts: Sequence[str], least: int) -> list[int]:
    values = [int(text) if text.isdecimal() else text for text in texts]
    for value in values:
        require_whole(key, value, least)
    return list(map(int, values))


def listed_names(key: str, value: object) -> list[str]:
    if isinstance(value, str | numbers.Real):
        value = [value]
    if not isinstance(value, Iterable):
        raise OptionError(f"{key} must be a name or a list of names, not {value!r}.")
    names = list(map(name_of, value))
    return sorted(names) if isinstance(value, set | frozenset) else names
