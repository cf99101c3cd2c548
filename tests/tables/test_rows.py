"""No row is lost, and what is written is read back."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sdhc.errors import InputError
from sdhc.readers.options import Dialect, ReadOptions
from sdhc.readers.table_files import open_table, parse_table
from sdhc.reports.sheets import to_csv

QUICKLY = settings(max_examples=12, derandomize=True, deadline=None, database=None)
AWKWARD = ["Total", "Average Joe", "# 12 Main St", "1001A", "007", "<0.6", "-12,50 €", " x ", "NA", "", 'a "5" pipe']


def is_unambiguous(cell):
    """A quoted line break with separators after it may look like swallowed rows, which are refused."""
    return ' "' not in cell and not ("\n" in cell and set(cell) & set(",;|"))


cells = st.sampled_from(AWKWARD) | st.text('aé€Bµ01.,;|" \n', max_size=8).filter(is_unambiguous)


def read(text, **options):
    return parse_table(text.encode(), "t.csv", ReadOptions(**options))


@QUICKLY
@given(
    st.lists(st.tuples(cells, cells), min_size=6, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
@example(list(zip(AWKWARD, reversed(AWKWARD), strict=True)), ";", "cp1252")
def test_every_cell_comes_back_as_written(pairs, separator, encoding):
    # No size is the sum or the mean of those above it, so a row named "Total" is data.
    rows = [[first, f"{4**number}.5", second, "ok"] for number, (first, second) in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["name", "size", "remark", "state"], *rows])
    exported = parse_table(text.getvalue().encode(encoding), "t.csv").export({})
    assert exported.to_numpy().tolist() == rows
    assert list(csv.reader(io.StringIO(to_csv(exported).decode("utf-8-sig"), newline="")))[1:] == rows


@pytest.mark.parametrize("word", ["Besançon", "Tromsø", "276,40 €", "µ-lab", "Œuvre", "naïve – “so”", "Þórshöfn"])
def test_windows_1252_keeps_its_letters(word):
    content = ("x;word\n" + f"1;{'plain' * 200}\n" * 240 + f"2;{word}\n").encode("cp1252")
    assert parse_table(content, "t.csv").cells["word"].iloc[-1] == word


@pytest.mark.parametrize(("word", "encoding"), [("Москва", "cp1251"), ("Łódź", "cp1250"), ("東京", "shift_jis")])
def test_another_encoding_is_named_once_and_remembered(word, encoding):
    text = f"x,word\n1,{word}\n"
    assert parse_table(text.encode(encoding), "t.csv", ReadOptions(encoding=encoding)).cells["word"][0] == word
    for later in (encoding, "utf-8"):
        table = parse_table(text.encode(later), "t.csv", ReadOptions(earlier=Dialect(encoding=encoding)))
        assert table.cells["word"][0] == word


def test_a_wrong_encoding_gets_a_message():
    with pytest.raises(InputError, match="not all in the encoding utf-8"):
        parse_table("x,y\n1,é\n".encode("cp1252"), "t.csv", ReadOptions(encoding="utf-8"))
    for name in ("klingon", "zip"):
        with pytest.raises(InputError, match=f"no encoding '{name}'"):
            ReadOptions(encoding=name)


@pytest.mark.parametrize("opens", [2, 40, 99, 100])
@pytest.mark.parametrize("closes", [None, 1, 30])
@pytest.mark.parametrize("column", [0, 2])
def test_a_stray_quote_is_refused_by_its_line(opens, closes, column):
    rows = [["name", "size", "remark"], *(["bolt", f"{number}.5", "fine"] for number in range(99))]
    rows[opens - 1][column] = '"bent'
    if closes and opens + closes <= len(rows):
        rows[opens + closes - 1][column] = 'cut to 5"'
    with pytest.raises(InputError, match=f"Line {opens} opens a quote"):
        read("\n".join(map(",".join, rows)))


def test_a_quote_inside_a_cell_and_a_quoted_line_break_are_only_text():
    table = read('size,remark,state\n1,5" pipe,ok\n2,"first, and\nsecond, third, fourth",ok\n3,x,ok\n')
    assert table.cells["remark"].tolist() == ['5" pipe', "first, and\nsecond, third, fourth", "x"]
    assert table.row_numbers.tolist() == [2, 3, 5]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Total Care Ltd,3,20", True),
        ("Total,4,21", True),
        ("Mean Machines,,", True),
        ("Jones,,", True),
        ("# 9,1,", True),
        ("Total,21,", False),
        ("Average,3.5,20", False),
        ("Source: the lab", False),
        ("# exported in May, by hand", False),
    ],
)
def test_a_last_row_is_skipped_only_on_evidence(last, kept):
    rows = "".join(f"firm {number},{number},20\n" for number in range(1, 7))
    assert len(read(f"name,size,heat\n{rows}{last}\n")) == 6 + kept


def test_a_first_row_with_words_for_numbers_is_no_row_of_units():
    assert len(read("size,heat,state\npending,n.d.,ok\n" + "1,2,ok\n" * 9)) == 10


@pytest.mark.parametrize(
    "text",
    [
        '"x" "y"\n"1" 1 -1\n"2" -1 1\n"3" 1 1\n',
        "x\ty\nMazda\t1\t-1\nFiat\t-1\t1\nVolvo\t1\t1\n",
        "3\nx y \n000001.jpg  1 -1\n000002.jpg -1  1\n000003.jpg  1  1\n",
    ],
    ids=["R", "R with tabs", "CelebA"],
)
def test_a_header_without_a_name_for_the_row_names_is_read(text):
    table = read(text)
    assert (table.numbers("x").tolist(), table.numbers("y").tolist()) == ([1, -1, 1], [-1, 1, 1])


def test_rows_are_numbered_as_pandas_numbers_them():
    text = "x,y,z\n1,2,3\n\n,,\n4,5,6\nx,y,z\n7,8,9\n"
    assert read(text).cells["x"].to_dict() == {0: "1", 2: "4", 4: "7"}
    assert pd.read_csv(io.StringIO(text))["x"][[0, 2, 4]].tolist() == ["1", "4", "7"]


def test_a_sheets_cells_come_back_with_their_types(tmp_path):
    frame = pd.DataFrame({"id": [1001, 1002], "x": [1.234, 2.5], "code": ["007", "1A"], "mixed": [1.234, "<0.6"]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert to_csv(open_table(tmp_path / "t.xlsx").export({})) == to_csv(frame)


@pytest.mark.parametrize("cell", ["=1+1", "-1+A1", "+cmd|x", "@SUM(1)", "-2 SUM(1)", "-A1", "\t1"])
def test_a_formula_is_never_written_as_one(cell):
    assert to_csv(pd.DataFrame({"x": [cell]})).decode("utf-8-sig") == f"x\n'{cell}\n"
