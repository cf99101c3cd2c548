"""Labels are the user's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sdhc.data.tables.examples import label_array
from sdhc.data.tables.prepare import prepare
from sdhc.data.tables.roles import Roles
from sdhc.errors import InputError
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import parse_table

LOOKALIKES = [("250.1", "250.10"), ("01", "001"), ("1", "1.0"), ("AA", "Aa"), ("e", "E"), ("St", "St.")]
PROGRAM_VALUES = ["a", "A", "a ", "a.", "01", "1", "1.0", 1, 2.5, "NA", "?", "None"]


def saved(frame, **options):
    return parse_table(frame.to_csv(index=False).encode(), "t.csv", ReadOptions(**options))


def examples(table, **roles):
    return prepare(table, Roles("grade", "site", **roles)).examples


def spelt(labels):
    return [labels.names[code] for code in labels.codes]


@pytest.mark.parametrize(("pair", "role"), list(zip(LOOKALIKES, ["grade", "site", "take"] * 2, strict=True)))
def test_two_common_spellings_in_a_role_wait_for_the_users_word(parts, pair, role):
    frame = parts.assign(**{"take": 0, role: np.resize([*pair, "7"], 200)})
    with pytest.raises(InputError, match=f"'{role}'.*'{pair[0]}' and '{pair[1]}'.*--spellings"):
        examples(saved(frame), recording="take")
    assert spelt(saved(frame, spellings="distinct").labels(role)) == frame[role].tolist()
    assert set(saved(frame, spellings="merge").labels(role).names) == {pair[0], "7"}


def test_lookalikes_in_a_feature_stay_apart(parts):
    found = examples(saved(parts.assign(vowel=np.resize(["e", "E", "i"], 200))))
    assert found.feature_names[-3:] == ("vowel = e", "vowel = E", "vowel = i")
    assert found.x[:3, -3:].tolist() == np.eye(3).tolist()


def test_a_few_typos_of_case_and_any_padding_are_one_label(parts):
    frame = parts.copy()
    frame.loc[:3, "grade"] = frame["grade"].str.upper()
    frame.loc[::2, "site"] += "  "
    found = examples(saved(frame))
    assert (spelt(found.target), spelt(found.nuisance)) == (parts["grade"].tolist(), parts["site"].tolist())


def test_a_rare_code_is_never_a_typo_for_one_of_equal_value(parts):
    with pytest.raises(InputError, match=r"'250\.1' and '250\.10'"):
        examples(saved(parts.assign(grade=["250.10", *["250.1", "401"] * 99, "401"])))


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PROGRAM_VALUES), min_size=1))
@example(PROGRAM_VALUES)
def test_the_values_of_a_frame_or_an_array_are_never_merged(values):
    column = pd.Series(values, dtype=object)
    for labels in (Table(column.to_frame("x")).labels("x"), label_array("nuisance", column, len(column))):
        assert pd.factorize(labels.codes)[0].tolist() == pd.factorize(column)[0].tolist()
        assert len(set(labels.names)) == column.nunique()


def test_na_is_a_label_unless_the_file_uses_it_for_missing_numbers():
    assert parse_table(b"x,region\n1,EU\n2,NA\n", "t.csv").labels("region").names == ("EU", "NA")
    assert parse_table(b"x,region\n1,EU\nNA,NA\n", "t.csv").labels("region").names == ("EU",)


def test_numbers_are_labels_in_order_of_value_and_long_ones_stay_apart():
    labels = parse_table(b"s,c\n10,a\n9,a\n90071992547409921,a\n90071992547409922,a\n", "t.csv").labels("s")
    assert (labels.values, labels.lookalikes) == ((9, 10, 90071992547409921, 90071992547409922), ())


@pytest.mark.parametrize(
    "measured", [np.arange(200) % 40 / 2, np.arange(200) % 40 + 18, np.minimum(np.arange(200) ** 2 // 1200, 30) * 2]
)
def test_measurements_are_no_classes_unless_the_user_says_so(parts, measured):
    table = saved(parts.assign(grade=measured))
    with pytest.raises(InputError, match=r"no set of classes.*--keep 'grade'"):
        examples(table)
    assert len(examples(table, keep="grade").target.names) == len(set(measured))


def test_many_numbered_classes_are_classes(parts):
    assert len(examples(saved(parts.assign(grade=np.arange(200) % 40))).target.names) == 40
