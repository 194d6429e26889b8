"""Text files as people, spreadsheets and other programs save them."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from diffsep.samples.loading import load_samples
from tests.tables.reference import assert_holds, clean, noticed, refusal

A, B = clean(0), clean(1)
TEXT = B.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines()
SEMICOLONS = TEXT.replace(",", ";")
GROUPED = "\n".join([HEADER.replace(",", ";"), *(";".join(f"{x:,.4f}" for x in row) for row in B.to_numpy())])


def joined(*lines):
    return "\n".join(lines) + "\n"


def with_line(number, text):
    lines = TEXT.splitlines()
    lines[number - 1] = text
    return joined(*lines)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="b.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME = {
    "plain": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "pipes": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", " "),
    "aligned": B.to_string(index=False),
    "space after comma": TEXT.replace(",", ", "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": B.to_csv(index=False, decimal=",", quoting=1),
    "thousands commas": GROUPED,
    "thousands points": GROUPED.translate(str.maketrans(",.", ".,")),
    "thousands spaces": GROUPED.translate(str.maketrans(",.", "\u00a0,")),
    "minus sign": TEXT.replace("-", "−"),
    "brackets": re.sub(r"-([\d.]+)", r"(\1)", TEXT),
    "exponents": B.to_csv(index=False, float_format="%.10E"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": TEXT.encode("utf-16-le"),
    "windows-1252": TEXT.encode("cp1252"),
    "decomposed accents": TEXT.replace("ö", "o\u0308"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "blank rows": joined("", HEADER, "", *LINES[:5], "", "  ", ",,", *LINES[5:], "", ",,"),
    "rows of separators": TEXT + ",,\n,,\n",
    "title": "Results, second run\n\n" + TEXT,
    "title with as many commas": "Results, second run, draft\n\n" + TEXT,
    "padded title": "Results;;\n;;\n" + SEMICOLONS,
    "metadata": "Exported,2024-01-01\nRows,40\n" + TEXT,
    "comments": "# made by a script\n# on Monday\n" + TEXT,
    "group names": "Input,,Output\n" + TEXT,
    "units": joined(HEADER, "(cm),(g),(s)", *LINES),
    "sep line": "sep=;\n" + SEMICOLONS,
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators in the body": joined(HEADER, *(line + "," for line in LINES)),
    "pandas index": B.to_csv(),
    "ids": B.rename(index="s{}".format).to_csv(),
    "R write.csv": B.rename(index=lambda k: str(k + 1)).to_csv(quoting=2),
    "R write.table": B.rename(index=lambda k: str(k + 1)).to_csv(sep=" ", quoting=2, index_label=False),
    "index saved twice": B.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "notes with separators and line ends": B.assign(note='a; "b",\nc').to_csv(index=False),
    "ids with a pipe": B.rename(index="TP53|{}".format).to_csv(),
    "pipes and decimal commas": B.to_csv(sep="|", decimal=",", index=False),
    "labelled total": B.rename(index=str).T.assign(Total=0).T.to_csv(),
    "bare total": TEXT + ",".join(map(str, B.sum())),
}


@pytest.mark.parametrize("form", SAME)
def test_saved_forms_give_the_same_numbers(form, saved):
    assert_holds(load_samples(A, saved(SAME[form])), A, B)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed(suffix, tmp_path):
    B.to_csv(path := tmp_path / f"b.csv.{suffix}", index=False)
    assert_holds(load_samples(A, path), A, B)


FAULTS = {
    "stray word": (with_line(7, "1.5,oops,2"), ["line 7", "'mass'", "'oops'"]),
    "stray word in the first row": (with_line(2, "1.5,oops,2"), ["line 2", "'mass'", "'oops'"]),
    "stray word under blank lines": ("Title\n\n" + with_line(7, "\n1.5,<0.1,2"), ["line 10", "'<0.1'"]),
    "stray decimal comma": (with_line(7, '1.5,"2,5",2'), ["line 7", "'2,5'", "--decimal"]),
    "inf": (with_line(9, "1,2,-inf"), ["line 9", "'y'", "inf"]),
    "overflow": (with_line(9, "1,2,1e999"), ["line 9", "'y'", "inf"]),
    "repeated name": (with_line(1, "Größe,mass,mass"), ["'mass'", "header"]),
    "repeated header": (TEXT + TEXT, ["line 42", "repeats the header"]),
    "short row": (with_line(39, "1,2"), ["line 39", "2 cells"]),
    "long row": (with_line(39, "1,2,3,4"), ["line 39", "4 cells"]),
    "long first row": (with_line(2, "1,2,3,4"), ["line 2", "4 cells"]),
    "short and long row": (with_line(5, "1,2\n1,2,3,4"), ["line 5", "2 cells"]),
    "cut off": (TEXT + "1.5", ["line 42", "1 cell"]),
    "commas for both jobs": (TEXT.replace(".", ","), ["line 2", "6 cells"]),
    "open quote": (with_line(4, '1,2,"3'), ["line 4", "quotation mark"]),
    "empty": ("", ["empty"]),
    "blank": ("\n \n", ["empty"]),
    "header only": (HEADER, ["no rows"]),
    "binary": (bytes(range(256)) * 4, ["text"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named_with_file_and_place(fault, saved):
    content, expected = FAULTS[fault]
    message = refusal(A, saved(content))
    assert all(part in message for part in ["b.csv", *expected]), message


def test_unreadable_files(saved, tmp_path):
    saved(TEXT, "after.csv")
    assert "Did you mean 'after.csv'" in refusal(A, tmp_path / "aftr.csv")
    assert "Cannot read" in refusal(A, tmp_path)
    assert "Cannot read" in refusal(A, saved(gzip.compress(TEXT.encode())[:-20], "b.csv.gz"))


def test_a_stray_word_deep_in_a_large_file_is_found(saved):
    path = saved(joined(HEADER, *LINES * 7000, "1,oops,2"))
    assert "line 280002, column 'mass': 'oops'" in refusal(A, path)


def test_a_stray_word_in_an_excluded_column_does_no_harm(saved):
    samples = load_samples(A, saved(with_line(7, "1.5,oops,2")), exclude="mass")
    assert samples.sizes == (40, 40)


def test_missing_cells_drop_their_rows_and_are_counted(saved):
    samples = load_samples(A, saved(joined(HEADER, "1,,2", "NA,NA,NA", *LINES, "n/a,1,2")))
    assert_holds(samples, A, B)
    (notice,) = samples.notices
    assert "3 of the 43 rows" in notice.message
    assert notice.rows == ("2", "3", "44")
    assert samples.environments[1].row_ids.tolist() == list(range(4, 44))


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_could_be_either_is_not_guessed(mark, other, saved):
    path = saved(f"a;b\n987;5\n1{mark}234;3\n2{mark}500;9\n12;4\n")
    assert all(part in refusal(path, path) for part in ["line 3", f"1{mark}234", "--decimal"])
    assert load_samples(path, path, decimal=mark).rows[0][:, 0].tolist() == [987, 1.234, 2.5, 12]
    assert load_samples(path, path, decimal=other).rows[0][:, 0].tolist() == [987, 1234, 2500, 12]


def test_a_late_thousands_point_is_not_read_as_a_fraction(saved):
    path = saved("a;b\n" + "".join(f"{k};{k % 7}\n" for k in range(700, 1000)) + "1.001;3\n")
    assert "line 302" in refusal(path, path)


def test_another_column_settles_the_mark(saved):
    path = saved("a;b\n987;0,5\n1.234;3\n2.500;9,25\n")
    assert load_samples(path, path).rows[0].tolist() == [[987, 0.5], [1234, 3], [2500, 9.25]]


def test_currency_and_percent(saved):
    path = saved('a,b\n$5,50%\n"$1,200.50",25%\n$7,100%\n')
    assert load_samples(path, path).rows[0].tolist() == [[5, 0.5], [1200.5, 0.25], [7, 1]]


def test_options_settle_separator_and_encoding(saved):
    first, second = (clean(seed, names=("身高", "体重", "y")) for seed in (0, 1))
    path = saved(second.to_csv(index=False, sep=":").encode("gbk"))
    assert_holds(load_samples(first, path, separator=":", encoding="gbk"), first, second)
    assert "ascii" in refusal(first, path, encoding="ascii")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["é", "€price", "°C", "µg/L", "½"])
def test_short_files_with_accents(name, encoding, saved):
    path = saved(f"x,{name}\n1,2\n3,5\n2,9\n".encode(encoding))
    assert load_samples(path, path).listed == ("x", name)


def test_a_file_without_a_header_keeps_its_first_row(saved):
    path = saved(joined(*LINES))
    samples = load_samples(path, B.to_numpy())
    np.testing.assert_array_equal(*samples.rows)
    assert [notice.kind for notice in samples.notices] == ["no-header"]


@pytest.mark.parametrize("names", [["0", "1", "2"], ["7157", "672", "1956"], ["x", "2020", "2021"]])
def test_names_that_are_numbers(names, saved):
    first, second = (clean(seed, names=names) for seed in (0, 1))
    assert_holds(load_samples(first, saved(second.to_csv(index=False))), first, second)


def test_a_file_of_words_alone(saved):
    frame = pd.DataFrame({"smokes": ["yes", "no"] * 6, "pain": ["None", "mild", "severe"] * 4})
    samples = load_samples(frame, saved("Survey\n" + frame.to_csv()), categorical=[])
    assert samples.categories == {"pain": ("None", "mild", "severe"), "smokes": ("no", "yes")}
    np.testing.assert_array_equal(*samples.rows)


def test_a_file_agrees_with_the_frame_it_was_written_from(saved):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)) * [1, 1e9, 1e-9, 1] + [0, 0, 0, 1e9])
    samples = load_samples(frame, saved(frame.to_csv(index=False)))
    assert (abs(samples.rows[0] - samples.rows[1]) <= 1e-15 * abs(frame).max().to_numpy()).all()


@pytest.mark.parametrize("options", [{}, {"index_label": "gene"}, {"header": False}])
def test_transposed(options, saved):
    paths = [saved(frame.T.to_csv(**options), f"{k}.csv") for k, frame in enumerate((A, B))]
    assert_holds(load_samples(*paths, transpose=True), A, B)


def test_transposed_with_names_that_are_numbers_or_come_last(saved):
    frame = clean(0, names=["7157", "672", "1956"])
    first = saved(frame.T.add_prefix("s").to_csv(index_label="Gene ID"), "a.csv")
    assert_holds(load_samples(first, first, transpose=True), frame, frame)
    last = saved(B.T.add_prefix("s").assign(gene=list(B)).to_csv(index=False))
    assert_holds(load_samples(last, last, transpose=True), B, B)


def test_transposed_with_a_description_and_a_row_of_groups(saved):
    both = pd.concat([A.assign(arm="u"), B.assign(arm="v")], ignore_index=True)[["arm", *A]].T
    both.insert(0, "description", "some words")
    samples = load_samples(saved(both.add_prefix("s").to_csv()), by="arm", transpose=True)
    assert_holds(samples, A, B)
    assert not noticed(samples, "missing")


def test_a_stray_word_in_a_transposed_file_is_placed_as_in_the_file(saved):
    spoilt = B.astype(object)
    spoilt.loc[5, "mass"] = "oops"
    message = refusal(A.T, saved(spoilt.T.add_prefix("s").to_csv()), transpose=True)
    assert "line 3 (mass), column 's5': 'oops'" in message


def test_groups_that_are_equal_only_as_numbers_stay_apart(saved):
    both = pd.concat([B.assign(version="1.2"), A.assign(version="1.1"), B.assign(version="1.10")])
    assert_holds(load_samples(saved(both.to_csv(index=False)), by="version", groups=["1.1", "1.2"]), A, B)
    assert_holds(load_samples(saved(both[: 2 * len(A)].to_csv(index=False)), by="version"), A, B)
