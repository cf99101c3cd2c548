"""Numbers are read right, or questioned."""

import numpy as np
import pandas as pd
import pytest

from sdhc.errors import InputError
from sdhc.readers.options import Dialect, ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import parse_table


def read(text, **options):
    return parse_table(text.encode(), "t.csv", ReadOptions(**options))


def column(cells):
    return read("x\tc\n" + "".join(f"{cell}\ta\n" for cell in cells))


def checked(table):
    table.check_numbers("x", np.arange(len(table)))
    return table.numbers("x").tolist()


@pytest.mark.parametrize(
    ("marks", "form"),
    [
        (".,", "{}"),
        (",.", "{}"),
        (",.", "{} €"),
        (".,", "${}"),
        (", ", "{} kg"),
        (".'", "{}mm"),
        (",\N{NO-BREAK SPACE}", "{} °C"),
        (", ", "{} m²"),
        (".'", "EUR {}"),
    ],
)
def test_an_amount_is_read_back(marks, form):
    magnitudes = 10 ** np.arange(1, 10).repeat(4)
    values = [0, *(np.random.default_rng(0).integers(-magnitudes, magnitudes) / 100)]
    written = [form.format(f"{value:,.2f}".translate(str.maketrans(".,", marks))) for value in values]
    assert checked(column(written)) == values


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12%", 0.12),
        ("-$5.50", -5.5),
        ("(3.5)", -3.5),
        ("($3.5)", -3.5),
        ("3.5-", -3.5),
        ("−2e3", -2000),
        ("\uff11", 1),
    ],
)
def test_signs_and_symbols_are_read_as_people_mean_them(cell, value):
    assert checked(column([cell])) == [value]


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize(
    ("usual", "odd", "cause"),
    [
        ("{}", "<0.6", "a limit"),
        ("{}", "≥ 90", "a limit"),
        ("{}", "5+", "a limit"),
        ("{}%", "0.12", "another unit"),
        ("${}", "€7.5", "another unit"),
        ("{} kg", "700 g", "another unit"),
        ("{} mW", "2 MW", "another unit"),
        ("{}", "14.6 9", "no number"),
        ("{}", "10-20", "no number"),
        ("{}", "10²", "no number"),
    ],
)
def test_a_cell_that_would_be_misread_is_questioned(usual, odd, cause, count):
    table = column([*(usual.format(number + 0.5) for number in range(70)), *[odd] * count])
    assert table.kinds["x"] == "number"
    with pytest.raises(InputError, match=f"'x', .*72.* is .*{cause}"):
        checked(table)
    table.check_numbers("x", np.arange(70))


def test_words_among_numbers_are_missing_and_named():
    table = column([*(f"{number}.5" for number in range(30)), "inf", *["not found"] * 30])
    assert np.isnan(checked(table)).tolist() == [False] * 30 + [True] * 31
    assert "'inf', 'not found'" in table.notes[-1]


def test_a_few_grades_are_categories():
    table = column(["0", "1", "2", "3+"] * 20)
    assert (table.kinds["x"], table.labels("x").names) == ("text", ("0", "1", "2", "3+"))


@pytest.mark.parametrize(
    ("form", "kind"), [("{}A", "text"), ("{}b", "text"), ("{}.png", "text"), ("{} A", "number"), ("{}kg", "number")]
)
def test_letters_after_whole_numbers_make_codes_unless_they_are_a_unit(form, kind):
    assert column(map(form.format, range(1001, 1050))).kinds["x"] == kind


def test_a_unit_is_found_in_the_cells_or_under_the_header():
    assert (table := column(["16A", "16.5A", "0"])).unit("x") == "A"
    assert checked(table) == [16, 16.5, 0]
    assert read("x,y,c\n[mm],-,\n" + "1,2,a\n" * 9).unit("x") == "mm"


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("x;y\n1.234;2,5", {}, 1234),
        ("x;y\n1.234;2.5", {}, 1.234),
        ("x,y\n1.234,2", {}, 1.234),
        ("x;y\n1,234;2", {"decimal": ","}, 1.234),
        ("x;y\n1,234;2", {"decimal": "."}, 1234),
        ("x;y\n1.234;2,5\n0.5;1", {"decimal": ","}, 1.234),
        ("x;y\n1,234;2", {"earlier": Dialect(";", ",")}, 1.234),
        ("x;y\n1,234;2.5", {"earlier": Dialect(";", ",")}, 1234),
        ("x,y\n1.234,2", {"earlier": Dialect(";", ",")}, 1.234),
    ],
)
def test_a_doubtful_decimal_mark_is_settled(text, options, value):
    assert read(text, **options).numbers("x")[0] == value


@pytest.mark.parametrize("text", ["x;y\n1,234;2", "x;y\n1.234;2", 'x,y\n"1,234",2', "x;y\n1,234;2,5\n2.5;1"])
def test_a_decimal_mark_that_nothing_settles_is_asked_for(text):
    with pytest.raises(InputError, match=r"'x', row 2, '1.234'.*--decimal"):
        read(text).numbers("x")


@pytest.mark.parametrize(
    ("text", "decimal"), [("x,y\n1.234,2.5", ","), ("x;y\n1,234;2,5", "."), ("x;y\n1,234;2.5", ",")]
)
def test_a_decimal_mark_that_contradicts_the_file_is_refused(text, decimal):
    with pytest.raises(InputError, match=r"column 'y', row 2 holds '2.5'"):
        read(text, decimal=decimal)


def test_a_stored_number_says_nothing_of_the_decimal_mark_of_text():
    table = Table(pd.DataFrame({"x": [1.234, 2.5, "1,234"]}), ReadOptions(decimal=","))
    assert checked(table) == [1.234, 2.5, 1.234]


def test_one_typo_in_hundreds_of_rows_is_a_gap_and_many_are_refused():
    def table(typos):
        cells = ["14.6 9"] * typos + [f"{row}.5" for row in range(400)]
        return Table(pd.DataFrame({"depth": cells}))

    table(1).check_numbers("depth", np.arange(401))
    assert np.isnan(table(1).numbers("depth")).tolist() == [True] + [False] * 400
    with pytest.raises(InputError, match=r"'14\.6 9' is no number"):
        table(5).check_numbers("depth", np.arange(405))
