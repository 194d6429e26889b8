"""Any input gives sound samples or a DiffsepError, and nothing else: no other error, and no warning."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffsep.errors import DiffsepError
from diffsep.samples.loading import load_samples
from tests.tables.reference import assert_holds, clean

ODD = [
    "",
    " ",
    "NA",
    "inf",
    "1e999",
    "1,234",
    "1.234",
    "1,5",
    "x",
    "a",
    "true",
    '"',
    "Total",
    "(1)",
    "5%",
    "²",
]
NUMBERS = st.integers(-5, 5) | st.floats(-100, 100)
CELLS = NUMBERS | st.floats() | st.integers() | st.sampled_from(ODD) | st.text(max_size=3)
OBJECTS = CELLS | st.none() | st.booleans() | st.dates() | st.decimals() | st.lists(NUMBERS, max_size=2)
NAMES = st.sampled_from(["a", "b", "c", "A", "id", "date", "", "0"])
OPTIONS = st.just({}) | st.lists(
    st.one_of(
        st.tuples(st.just(key), values)
        for key, values in {
            "categorical": st.lists(NAMES, max_size=1),
            "columns": st.lists(NAMES, max_size=3),
            "exclude": NAMES,
            "by": NAMES,
            "transpose": st.just(True),
            "transform": st.sampled_from(["log", "log1p"]),
            "top": st.just(2),
            "separator": st.sampled_from(",; \t"),
            "decimal": st.sampled_from(".,"),
            "encoding": st.sampled_from(["latin-1", "utf-16"]),
        }.items()
    ),
    max_size=2,
).map(dict)


@st.composite
def grids(draw, cells):
    """A header and rows of numbers, some of them spoilt."""
    names = draw(st.lists(NAMES, min_size=1, max_size=4, unique=draw(st.booleans())))
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    rows = rng.normal(3, size=(draw(st.integers(0, 12)), len(names))).round(draw(st.integers(0, 3))).tolist()
    for _ in range(draw(st.integers(0, 4)) if rows else 0):
        column, cell = draw(st.integers(0, len(names) - 1)), draw(cells)
        for row in rows[draw(st.integers(0, len(rows) - 1)) :: draw(st.sampled_from([1, 2, 99]))]:
            row[column] = cell
    return [names, *rows]


@st.composite
def damaged(draw, content):
    data = bytearray(draw(content))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(data)))
        patch = st.binary(max_size=3) | st.sampled_from([b"\n", b"\r", b'"', b",", b";", b" ", b"sep=;\n"])
        data[start : start + draw(st.integers(0, 3))] = draw(patch)
    return bytes(data)


@st.composite
def texts(draw):
    separator = draw(st.sampled_from(",;\t "))
    return "\n".join(separator.join(map(str, row)) for row in draw(grids(CELLS))).encode()


def workbook_bytes():
    clean(0, 8).to_excel(stream := io.BytesIO(), engine="openpyxl")
    return stream.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing") / "table.csv"


def assert_sound_or_refused(first, second, options):
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            samples = load_samples(first, None if "by" in options else second, **options)
        except DiffsepError:
            return
        assert len(samples.variables) == len(set(samples.listed)) >= 2
        assert np.isfinite(samples.moments.covariances).all()
    for environment in samples.environments:
        assert environment.rows.shape == (len(environment.row_ids), len(samples.variables))


@given(damaged(texts()) | st.binary(max_size=60), OPTIONS)
def test_text_files(path, data, options):
    path.write_bytes(data)
    assert_sound_or_refused(path, path, options)


@given(damaged(st.just(workbook_bytes())))
def test_workbooks(path, data):
    path.write_bytes(data)
    assert_sound_or_refused(path, path, {})


@given(grids(OBJECTS), st.none() | grids(OBJECTS), OPTIONS)
def test_frames(first, second, options):
    frames = [pd.DataFrame(rows, columns=names) for names, *rows in (first, second or first)]
    assert_sound_or_refused(*frames, options)


@given(
    st.lists(st.text("abé体 ,;\"'/<=", min_size=1).map("x{}y".format), min_size=3, max_size=3, unique=True),
    st.integers(3, 150),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_what_pandas_writes_is_read_back(path, names, n, separator, decimal, encoding, index):
    frame = clean(0, n, names)
    frame.to_csv(path, sep=separator, decimal=decimal, encoding=encoding, index=index)
    assert_holds(load_samples(path, path), frame, frame)
