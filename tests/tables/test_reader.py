import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdhc.errors import InputError
from sdhc.readers import limits
from sdhc.readers.options import ReadOptions
from sdhc.readers.table_files import parse_table, read_table, sheet_names

NAMES = ["Größe", "price", "city", "label"]
CITIES = ["Zürich", "São Paulo", "Besançon; Doubs", 'The "Hague", NL']
rows = st.lists(
    st.tuples(
        st.integers(-(10**6), 10**6).map(lambda n: n / 100),
        st.none() | st.integers(0, 10**9).map(lambda n: n / 100),
        st.sampled_from(CITIES),
        st.sampled_from(["Good", "None"]),
    ),
    min_size=6,
    max_size=12,
).map(lambda drawn: [(1.25, 2.5, city, "Good") for city in CITIES] + drawn)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(
    rows=rows,
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    thousands=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["Survey"], []], [["Exported", "by the lab"]]]),
    blank=st.sampled_from([None, [], ["", "", "", ""]]),
    respell=st.sampled_from([str, str.upper, " {}  ".format]),
    missing=st.sampled_from(["", "NA", "#N/A", "-"]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    rows, separator, comma, thousands, encoding, newline, title, blank, respell, missing
):
    def number(value):
        text = missing if value is None else f"{value:{',' if thousands else ''}.2f}"
        return text.translate(str.maketrans(".,", ",.")) if comma else text

    lines = [[number(a), number(b), city, respell(c) if i % 3 else c] for i, (a, b, city, c) in enumerate(rows)]
    if blank is not None:
        lines = [*lines[:2], blank, *lines[2:], blank]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows([*title, NAMES, *lines])
    table = parse_table(text.getvalue().encode(encoding), "table.csv", ReadOptions(spellings="merge"))

    assert list(table.kinds.items()) == list(zip(NAMES, ["number", "number", "text", "text"], strict=True))
    for column, name in enumerate(NAMES):
        expected = [row[column] for row in rows]
        if column < 2:
            np.testing.assert_array_equal(table.numbers(name), np.array(expected, dtype=float))
        else:
            labels = table.labels(name)
            assert [labels.names[code].lower() for code in labels.codes] == [text.lower() for text in expected]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.binary(max_size=60) | st.text('ab1.,;" \n\t#-', max_size=40).map(str.encode),
    st.sampled_from(["a.csv", "a.csv", "a.csv", "a.xlsx", "a.parquet", "a.npz", "a.csv.gz"]),
)
def test_any_bytes_give_a_table_or_a_message(content, name):
    try:
        table = parse_table(content, name)
        summary = table.summary()
    except InputError:
        return
    assert len(summary) == table.cells.shape[1] > 0


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def test_every_format_gives_the_same_values():
    frame = pd.DataFrame({"x": [1.234, np.nan, 3.0], "n": [1, 2, 1], "label": ["a", "b ", "b"]})
    files = {
        "t.tsv": frame.to_csv(sep="\t", index=False).encode(),
        "t.csv.gz": gzip.compress(frame.to_csv(index=False).encode()),
        "t.XLSX": saved(lambda file: frame.to_excel(file, index=False, startrow=2, startcol=1)),
        "t.parquet": saved(frame.to_parquet),
        "t.npz": saved(lambda file: np.savez(file, x=frame["x"], n=frame["n"], label=np.array([b"a", b"b ", b"b"]))),
    }
    for name, content in files.items():
        table = parse_table(content, name)
        np.testing.assert_array_equal(table.numbers("x"), frame["x"], name)
        assert table.labels("n").names == ("1", "2")
        assert table.labels("label").codes.tolist() == [0, 1, 1]


def test_rows_that_are_not_data_are_skipped_and_named():
    data = "1.5,2,a\n2.5,3,b\n3.5,4,a\n"
    table = parse_table(f"North,,\nx,y,c\nmm,kg,\n{data},,\nSouth,,\nX,Y,C\n{data}Total,18,\n".encode(), "t.csv")
    assert table.row_numbers.tolist() == [4, 5, 6, 10, 11, 12]
    assert [note.partition(":")[0] for note in table.notes[1:]] == [f"Skipped row {n}" for n in (1, 9, 8, 13, 3, 7)]


def test_a_first_row_of_data_is_not_taken_for_names():
    table = parse_table(b"1.5 2 a\n2.5  3 b\n3.5 4 a\n", "t.txt")
    assert table.numbers("column 1").tolist() == [1.5, 2.5, 3.5]
    assert list(parse_table(pd.DataFrame(np.eye(2)).to_csv().encode(), "t.csv").kinds) == ["column 1", "0", "1"]


@pytest.mark.parametrize("row", [3, 500])
@pytest.mark.parametrize("extra", [",c", ",c,d,e"])
def test_a_row_with_a_stray_separator_is_refused_by_number(row, extra):
    lines = ["x,y,label", *["1,2,a"] * 600]
    lines[row - 1] += extra
    with pytest.raises(InputError, match=rf"(Row|line) {row}\b"):
        parse_table("\n".join(lines).encode(), "t.csv")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    return saved(book.save)


def test_one_of_several_sheets_must_be_chosen():
    content = workbook(one={"A1": "x", "A2": 1}, two={"A1": "x", "A2": 2})
    assert sheet_names(content, "t.xlsx") == ["one", "two"]
    assert parse_table(content, "t.xlsx", ReadOptions(sheet="two")).numbers("x").tolist() == [2]
    with pytest.raises(InputError, match=r"'one', 'two'.*--sheet"):
        parse_table(content, "t.xlsx")


def test_a_label_merged_down_several_rows_belongs_to_each():
    frame = pd.DataFrame({"label": ["a", "a", "b", "b"], "n": [1, 2, 3, 4], "x": 0.5}).set_index(["label", "n"])
    assert parse_table(saved(frame.to_excel), "t.xlsx").labels("label").codes.tolist() == [0, 0, 1, 1]


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_loaded():
    with pytest.raises(InputError, match="limit"):
        parse_table(workbook(one={"A1": "x", "ZZ1000000": 1}), "t.xlsx")


def test_an_array_that_claims_a_huge_shape_is_refused_before_it_is_loaded():
    def write(file):
        with zipfile.ZipFile(file, "w") as archive, archive.open("x.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})

    with pytest.raises(InputError, match="limit"):
        parse_table(saved(write), "t.npz")


def test_python_objects_are_never_unpickled():
    with pytest.raises(InputError, match="Python objects"):
        parse_table(saved(lambda file: np.savez(file, x=np.array([{}, {}]))), "t.npz")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_each_limit_holds_in_every_format(monkeypatch, limit):
    frame = pd.DataFrame({name: [name * 300] * 100 for name in "abc"})
    files = {
        "t.csv": frame.to_csv(index=False).encode(),
        "t.csv.gz": gzip.compress(frame.to_csv(index=False).encode()),
        "t.parquet": saved(frame.to_parquet),
        "t.npz": saved(lambda file: np.savez_compressed(file, x=frame.to_numpy(str))),
        "t.xlsx": saved(frame.to_excel),
    }
    monkeypatch.setattr(limits, limit, 20_000 if limit == "MAX_BYTES" else 2)
    for name, content in files.items():
        with pytest.raises(InputError, match="limit"):
            parse_table(content, name)


def test_a_path_that_is_no_table_is_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Could not open"):
            read_table(path)
    with pytest.raises(InputError, match=r"'\.pkl'"):
        parse_table(b"", "t.pkl")


def test_lowered_limits_stop_a_small_file_that_unpacks_large_and_then_end():
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 300_000)
    with limits.divided_by(500), pytest.raises(InputError, match="limit of 1 MB"):
        parse_table(packed, "t.csv.gz")
    assert limits.max_bytes() == limits.MAX_BYTES
