import numpy as np
import pandas as pd
import pytest

from sdhc.data.tables import windows
from sdhc.data.tables.examples import Examples, bin_evenly
from sdhc.data.tables.featurizer import Featurizer
from sdhc.data.tables.prepare import prepare
from sdhc.data.tables.roles import Roles
from sdhc.errors import InputError
from sdhc.readers.table import Table

N = 240


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": rng.normal(size=N),
            "colour": rng.choice(["red", "green", "blue"], N),
            "y": rng.choice(["good", "bad"], N),
            "site": rng.choice(["north", "south"], N),
        }
    )


def prepared(frame, **roles):
    return prepare(Table(frame), Roles(**{"target": "y", "nuisance": "site", **roles}))


def test_identifiers_leaks_and_constants_are_set_aside_by_name(frame):
    rng, good = np.random.default_rng(1), frame["y"] == "good"
    frame = frame.assign(
        counter=range(N),
        shuffled=rng.permutation(N),
        name=[f"n{i}" for i in range(N)],
        when="5 March 2024",
        same=3.0,
        void=np.nan,
        finer=frame["y"] + frame["colour"],
        jittered=good + rng.normal(0, 0.01, N),
        score=np.where(good, 1, -1) * rng.uniform(0, 1, N),
        place=frame["site"].str[0],
        easy=(good * 10 + rng.normal(size=N)).round(1) // 0.25,
    )
    result = prepared(frame)
    assert [column.name for column in result.featurizer.columns] == ["x", "colour", "easy"]
    assert [name for name, why in result.set_aside.items() if "target" in why] == ["finer", "jittered", "score"]
    assert [column.name for column in prepared(frame, keep="Score", ignore="x, easy").featurizer.columns] == [
        "colour",
        "score",
    ]


def test_rows_without_labels_are_left_out_and_named(frame):
    frame.loc[[2, 5], "y"] = None
    result = prepared(frame)
    assert np.flatnonzero(result.example_of_rows < 0).tolist() == [2, 5]
    assert "Left out 2 rows (2, 5) with no value of 'y'." in result.notes


def test_a_stored_recipe_gives_one_row_the_features_it_had_in_the_whole_table(frame):
    result = prepared(frame)
    recipe = Featurizer.model_validate_json(result.featurizer.model_dump_json())
    row = Table(pd.DataFrame({"COLOUR": [f" {frame['colour'][7].upper()}"], "x ": [str(frame["x"][7])]}))
    np.testing.assert_allclose(recipe.features(row, recipe.spans(row))[0], result.examples.x[7:8])


@pytest.mark.parametrize(
    ("columns", "message"), [({"x": [1.0]}, "needs the columns 'colour'"), ({"x": ["a"], "colour": ["red"]}, "numbers")]
)
def test_a_recipe_refuses_another_table(frame, columns, message):
    with pytest.raises(InputError, match=message):
        prepared(frame).featurizer.features(Table(pd.DataFrame(columns)), np.zeros((1, 1), int))


def test_a_continuous_nuisance_is_binned_evenly_but_subject_numbers_are_not(frame):
    frame = frame.assign(age=np.random.default_rng(1).uniform(20, 80, N), subject=np.arange(N) % 30)
    assert np.bincount(prepared(frame, nuisance="age").examples.nuisance.codes).tolist() == [80] * 3
    assert len(prepared(frame, nuisance="age", bins=5).examples.nuisance.names) == 5
    assert len(prepared(frame, nuisance="subject").examples.nuisance.names) == 30


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([0, 0, 0, 1.5, 2.5, 3.5], ("0", "1.5 to 3.5")),
        (1.7e9 + np.arange(1, 5), ("1700000001 to 1700000002", "1700000003 to 1700000004")),
        (51.5 + np.arange(1, 5) / 1e6, ("51.500001 to 51.500002", "51.500003 to 51.500004")),
        (pd.date_range("2024-01-01", periods=4), ("2024-01-01 to 2024-01-02", "2024-01-03 to 2024-01-04")),
        (pd.date_range("2024-01-01", periods=2, freq="h"), ("2024-01-01 00:00", "2024-01-01 01:00")),
        (pd.date_range("2024-01-01", periods=2, freq="s"), ("2024-01-01 00:00:00", "2024-01-01 00:00:01")),
        (pd.date_range("2024-01-01", periods=2, freq="ms"), ("2024-01-01 00:00:00", "2024-01-01 00:00:00.001000")),
    ],
)
def test_bins_are_named_apart(values, names):
    assert bin_evenly(pd.Series(values), 2).names == names


def test_dates_are_binned_alike_in_any_spelling_and_never_guessed(frame):
    days = pd.date_range("2024-01-01", periods=N)
    for spelling in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"):
        nuisance = prepared(frame.assign(site=days.strftime(spelling))).examples.nuisance
        assert nuisance.codes.tolist() == np.repeat([0, 1, 2], 80).tolist()
    serial = prepared(frame.assign(date=45292 + np.arange(N)), nuisance="date").examples.nuisance
    assert serial.names == nuisance.names
    with pytest.raises(InputError, match="day or the month first"):
        prepared(frame.assign(site=[f"{1 + i % 12}/{1 + i % 11}/2024" for i in range(N)]))


def test_repeated_measurements_are_grouped_without_being_asked(frame):
    mice = [f"{300 + i // 10}_{i % 10}" for i in range(N)]
    assert prepared(frame.assign(MouseID=mice)).examples.recordings.tolist() == (np.arange(N) // 10).tolist()
    assert prepared(pd.concat([frame, frame])).examples.recordings.tolist() == [*range(N)] * 2


def test_windows_neither_overlap_nor_cross_a_recording_or_a_label(frame):
    row = np.arange(N)
    frame = frame.assign(take=row % 2, y=row // 50 % 2, site=row // 120)
    result = prepared(frame, recording="take", window=8)
    members = frame[result.example_of_rows >= 0].groupby(result.example_of_rows[result.example_of_rows >= 0])
    assert (members.size() == 8).all()
    assert (members[["take", "y", "site"]].nunique() == 1).all(axis=None)
    np.testing.assert_allclose(result.examples.x[:, 0], members["x"].mean())
    assert np.unique(result.featurizer.spans(result.table)).tolist() == row.tolist()


def test_window_statistics_tell_slow_waves_from_fast():
    slow, fast = windows.describe(np.sin(2 * np.pi * np.arange(64) / np.array([[32], [8]])))
    band = windows.STATISTICS.index("slow waves")
    assert [*slow[band:], *fast[band:]] == pytest.approx([1, 0, 0, 1])


@pytest.mark.parametrize(
    ("change", "roles", "message"),
    [
        (lambda f: f.assign(y="good"), {}, "target 'y' has only the value 'good'"),
        (lambda f: f.assign(site=1), {}, "nuisance 'site' has only"),
        (lambda f: f.assign(y=None), {}, "no values"),
        (lambda f: f[:1], {}, "two or more"),
        (lambda f: f[:0], {}, "no rows"),
        (lambda f: f.assign(x=np.inf, colour="red"), {}, "No column is left"),
        (lambda f: f, {"target": "x"}, "no set of classes"),
        (lambda f: pd.concat([f.assign(y=range(N))] * 4), {}, "limit is 200"),
        (lambda f: f.assign(site=[f"s{i}" for i in range(N)]), {}, "limit is 200"),
        (lambda f: f, {"target": "color"}, "Did you mean 'colour'"),
        (lambda f: f, {"nuisance": "Y"}, "cannot be the nuisance"),
        (lambda f: f, {"window": 100}, "shorter window"),
        (lambda f: f, {"window": 0}, "at least 4"),
    ],
)
def test_unusable_tables_get_a_message(frame, change, roles, message):
    with pytest.raises(InputError, match=message):
        prepared(change(frame), **roles)


def test_examples_from_arrays_need_a_label_for_each_row():
    assert Examples.from_arrays(np.eye(3), [10, 2, 10], ["a", "b", "a"]).target.names == ("2", "10")
    with pytest.raises(InputError, match="each of its rows"):
        Examples.from_arrays(np.eye(3), [0, 1], [0, 1, 0])
