"""A model reads new files as it read its own, and answers in the user's own terms."""

import numpy as np
import pandas as pd
import pytest

import sdhc

pytestmark = pytest.mark.usefixtures("brief")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame, name="t.csv", **style):
    frame.to_csv(name, index=False, **style)
    return name


def model(data, **options):
    """Through a file, so that only what is stored can help."""
    return sdhc.audit(data, "grade", "site", **options).save_model("model.safetensors")


def test_the_decimal_mark_and_the_encoding_are_remembered(parts):
    frame = parts.rename(columns={"length": "длина"})
    file = saved(frame, sep="\t", decimal=",", float_format="%.3f", encoding="cp1251")
    trained = model(file, decimal=",", encoding="cp1251")
    expected = sdhc.predict(trained, frame)
    assert (expected["prediction"] == frame["grade"]).mean() > 0.95
    for again in (file, saved(frame, "clean.csv", float_format="%.3f")):
        assert sdhc.predict(trained, again)["probability"].tolist() == expected["probability"].tolist()


def test_another_unit_is_refused_and_a_bare_one_is_flagged(parts):
    def written(factor, unit):
        return saved(parts.assign(length=[f"{factor * value:.4f}{unit}" for value in parts["length"]]), "new.csv")

    trained = model(written(1, " mm"))
    with pytest.raises(sdhc.InputError, match="written in 'cm', but the model was trained on values in 'mm'"):
        sdhc.predict(trained, written(0.1, " cm"))
    assert not sdhc.predict(trained, written(1, ""))["out_of_range"].any()
    rows = sdhc.predict(trained, written(0.1, ""))
    assert rows["out_of_range"].all()
    assert "'length' is far outside its training range" in rows.attrs["notes"][-1]
    with pytest.raises(sdhc.InputError, match="written without a unit"):
        sdhc.predict(model(written(1, "%")), parts)


def test_only_the_rows_far_outside_are_flagged(parts):
    new = pd.DataFrame({"length": [2.3, parts["length"].max() + 0.1, 23, np.nan], "heat": [5, 5, 5, -9999]})
    assert sdhc.predict(model(parts), new)["out_of_range"].tolist() == [False, False, True, True]


def test_windows_are_cut_within_the_recordings_or_not_at_all():
    take = np.arange(1600) % 20
    signal = np.sin(np.arange(1600) // 20 * (0.2 + take % 2))
    frame = pd.DataFrame({"take": take, "signal": signal, "grade": take % 2, "site": take // 10})
    trained = model(frame, recording="take", window=16)
    assert (sdhc.predict(trained, frame[["take", "signal"]])["prediction"] == frame["grade"]).mean() > 0.95
    with pytest.raises(sdhc.InputError, match="within each 'take'"):
        sdhc.predict(trained, frame[["signal"]])


@pytest.mark.parametrize("labels", [(2, 10), (0.5, 1.5), (False, True), ("a", "b")])
@pytest.mark.parametrize("from_file", [False, True])
def test_predictions_line_up_with_pandas_in_the_labels_own_type(parts, labels, from_file):
    frame = parts.assign(grade=np.array(labels)[(parts["grade"] == "bad").astype(int)])
    rows = sdhc.predict(model(saved(frame) if from_file else frame), saved(frame))
    assert rows["prediction"].dtype == frame["grade"].dtype
    assert (rows["prediction"] == frame["grade"]).mean() > 0.95
    assert (rows["prediction"] == rows["grade"]).mean() > 0.95


def test_a_frame_keeps_its_index_and_its_cells(parts):
    frame = parts.set_axis([f"part {number}" for number in range(200)]).assign(serial="007", price="12,50 €")
    result = sdhc.audit(frame, "grade", "site")
    for rows in (result.to_pandas(), sdhc.predict(result.model, frame)):
        pd.testing.assert_frame_equal(rows[frame.columns], frame)


def test_a_known_label_is_never_a_slip_for_another_however_rare(parts):
    trained = model(saved(parts.assign(vowel=np.where(parts["grade"] == "bad", "e", "E"))), keep="vowel")
    new = pd.DataFrame({"length": 2.3, "heat": 5.0, "vowel": ["e"] * 59 + ["E"]})
    assert sdhc.predict(trained, saved(new))["prediction"].tolist() == ["bad"] * 59 + ["good"]


@pytest.mark.parametrize("names", [(0, 1, 2), ("Train", "val", "test")])
def test_a_split_column_is_honoured(parts, names):
    """The test rows' grades are swapped, so a model that never saw them gets them wrong."""
    part = np.resize([0, 0, 0, 1, 2], 200)
    swapped = parts["grade"].map({"good": "bad", "bad": "good"})
    frame = parts.assign(split=np.array(names)[part], grade=parts["grade"].mask(part == 2, swapped))
    result = sdhc.audit(frame, "grade", "site")
    assert (result.comparison["examples"] == 40).all() and (result.comparison["test2"] < 0.2).all()
    assert result.mode_table["examples"].sum() == 120
    assert (result.to_pandas()["mode"] != "").all()

    moved = frame.assign(heat=frame["heat"].mask(part == 2, 9))
    same_weights = sdhc.audit(moved, "grade", "site").model.weights
    assert all((weight == same_weights[name]).all() for name, weight in result.model.weights.items())
    assert sdhc.audit(frame, "grade", "site", ignore="split").mode_table["examples"].sum() == 200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: np.resize(["train", "tset"], 200), "does not say train"),
        (lambda frame: np.where(frame["grade"] == "bad", "test", "train"), "No training example .* has 'bad'"),
    ],
)
def test_a_split_that_cannot_be_honoured_is_refused(parts, change, message):
    with pytest.raises(sdhc.InputError, match=message):
        sdhc.audit(parts.assign(split=change), "grade", "site")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "one"}, "no sheet to choose"),
        ({"encoding": "cp1251"}, "no encoding to choose"),
        ({"spellings": "merge"}, "no spellings to choose"),
        ({"ignore": "heat", "keep": "heat"}, "both ignored and kept"),
        ({"keep": "site"}, "it is the nuisance"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(parts, options, message):
    with pytest.raises(sdhc.InputError, match=message):
        sdhc.audit(parts, "grade", "site", **options)
