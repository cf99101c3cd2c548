import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdhc
from sdhc.auditing import shift_tests
from sdhc.auditing.dependence import measure_dependence
from sdhc.auditing.mode_profiles import describe_modes
from sdhc.auditing.verdict import weigh_evidence
from sdhc.cli import main
from sdhc.data.tables.examples import Examples
from sdhc.data.tables.scaling import Scaling
from sdhc.data.tables.splitting import hold_out
from sdhc.data.tables.synthetic import population
from sdhc.execution.tables import find_modes, scaled_features
from sdhc.paths import ASSETS
from sdhc.plots.audit import class_maps
from sdhc.reports.audit import FILES

PUMPS = ASSETS / "examples" / "pumps.csv"


def evidence(x, target, nuisance, groups=None):
    examples, rng = Examples.from_arrays(x, target, nuisance, groups), np.random.default_rng(0)
    features = scaled_features(examples, Scaling.fit(examples.x))
    return weigh_evidence(examples, features.x, find_modes(features, rng).within_class(), rng)


@pytest.fixture(scope="module")
def pumps():
    return sdhc.audit(PUMPS, "condition", "plant")


def test_the_example_has_its_two_loads_and_their_tie_to_the_plant(pumps):
    assert pumps.verdict == "hidden-correlation"
    assert pumps.evidence.hidden.low < np.log(2) + 0.9 * np.log(0.9) + 0.1 * np.log(0.1) < pumps.evidence.hidden.high
    assert len(pumps.mode_table) == 4
    assert pumps.mode_table["marks"].str.match("(high|low) vibration").all()
    assert not pumps.mode_table["marks"].str.contains("casing_temp").any()
    assert list(pumps.prepared.set_aside) == ["reading_id"]
    assert "Use the exported model" in pumps.advice


def test_the_exported_model_is_right_where_the_shortcut_is_wrong(pumps, tmp_path):
    rng = np.random.default_rng(1)
    faulty, loaded = rng.random((2, 2000)) < 0.5
    south = faulty == loaded
    frame = pd.read_csv(PUMPS)
    reversed_rows = frame.sample(2000, replace=True, random_state=0, ignore_index=True).assign(
        vibration_mm_s=rng.normal(3 + 1.3 * faulty + 2.8 * loaded, 0.55),
        current_a=rng.normal(18 + 1.6 * faulty + 3.5 * loaded, 1.6),
        casing_temp_c=rng.normal(41 + 14 * south, 2.5),
        humidity_pct=rng.normal(62 - 16 * south, 7),
    )
    rows = sdhc.predict(pumps.save_model(tmp_path / "model"), reversed_rows.drop(columns=["plant", "condition"]))
    columns = ["vibration_mm_s", "current_a", "casing_temp_c", "humidity_pct"]
    base = sdhc.SDHCClassifier("base").fit(frame[columns], frame["condition"] == "faulty")
    assert ((rows["prediction"] == "faulty") == faulty).mean() > base.score(reversed_rows[columns], faulty) + 0.05


TRAPS = {
    "a shift": lambda x, y, a, rng: x + 9 * a,
    "a shift for each class": lambda x, y, a, rng: x + 6 * a * rng.normal(size=(2, 5))[y],
    "a gain": lambda x, y, a, rng: (x + 3) * (1 + a / 2),
    "more noise": lambda x, y, a, rng: x + 2 * a * rng.normal(size=x.shape),
    "gaps": lambda x, y, a, rng: np.where(rng.random(x.shape) < 0.15, np.nan, x + 9 * a),
    "wild values": lambda x, y, a, rng: np.where(rng.random(x.shape) < 0.002, -9999, x + 9 * a),
    "a yes-or-no feature": lambda x, y, a, rng: np.hstack([x, rng.random(a.shape) < 0.2 + 0.6 * a]),
}


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize(("tied", "verdict"), [(0.5, "none"), (0.8, "hidden-correlation")])
def test_what_the_nuisance_does_to_the_features_does_not_decide_the_verdict(trap, tied, verdict):
    rng = np.random.default_rng(0)
    target, mode = rng.integers(2, size=(2, 1000))
    nuisance = rng.random(1000) < np.where(target == mode, tied, 1 - tied)
    x = rng.normal(size=(1000, 5)) + np.outer(mode, [6, -6, 3, 0, 0]) + np.outer(target, [2, 0, 0, 1, 0])
    assert evidence(TRAPS[trap](x, target, nuisance[:, None], rng), target, nuisance).verdict == verdict


def test_a_generated_table_gets_its_own_hidden_correlation():
    source = population("hidden", 3)
    frame, _ = source.sample(0)
    found = evidence(frame.iloc[:, :-2], frame["target"], frame["nuisance"])
    assert found.hidden.value == pytest.approx(source.cor_h, abs=0.04)


@pytest.mark.parametrize("sigma", [0.2, 0.4])
def test_the_papers_toy_table_with_three_empty_cells_is_not_explained_away(sigma):
    rows = sdhc.DATASETS["toy"].build(sdhc.Request(cor_h=0.41, sigma=sigma).data_config(), 0).train.rows
    assert evidence(rows.read(), *rows.labels.numpy().T).hidden.value == pytest.approx(0.41, abs=0.03)


def test_a_tie_to_the_classes_alone_is_an_attribute_correlation():
    rng = np.random.default_rng(0)
    target = rng.integers(2, size=600)
    nuisance = rng.random(600) < 0.2 + 0.6 * target
    x = rng.normal(size=(600, 3)) + np.outer(nuisance, [8, 0, 0])
    assert evidence(x, target, nuisance).verdict == "attribute-correlation"
    assert evidence(x[:60], target[:60], nuisance[:60]).verdict == "undetermined"


def test_subjects_are_not_taken_for_modes():
    rng, subject = np.random.default_rng(0), np.repeat(range(40), 25)
    x = rng.normal(size=(1000, 6)) + 4 * rng.normal(size=(40, 6))[subject]
    assert evidence(x, subject % 2, subject // 2 % 2, subject).verdict == "undetermined"


def test_repeating_rows_within_groups_adds_no_certainty():
    rng = np.random.default_rng(0)
    labels, nuisance, groups = (np.repeat(one, 50) for one in (*rng.integers(2, size=(2, 30)), np.arange(30)))
    grouped, naive = (measure_dependence(labels, nuisance, 0 * labels, by, rng) for by in (groups, np.arange(1500)))
    assert naive.p < 0.01 < 0.1 < grouped.p


def test_the_reversed_test_swaps_the_shares_of_the_cells():
    modes = np.repeat([0, 0, 1, 1], [9000, 1000, 1000, 9000])
    nuisance = np.repeat([0, 1, 0, 1], [9000, 1000, 1000, 9000])
    shares = [
        np.bincount(2 * modes + nuisance, w)
        for w in shift_tests.shift_weights(modes, nuisance, modes >= 0, modes >= 0).values()
    ]
    np.testing.assert_allclose(shares, [[0.45, 0.05, 0.05, 0.45], [0.25] * 4, [0.05, 0.45, 0.45, 0.05]], atol=0.002)


def test_a_split_keeps_groups_whole_and_every_class_in_training():
    groups = np.repeat(range(50), 4)
    target = np.where(groups < 10, groups + 2, groups % 2)
    held = hold_out(target, target, groups, 0.3, np.random.default_rng(0))
    assert held.any()
    assert not set(groups[held]) & set(groups[~held])
    assert set(target[~held]) == set(target)


def test_names_from_a_file_stay_text_in_every_export(brief):
    frame = pd.read_csv(PUMPS, nrows=300).rename(columns={"plant": "<img src=x>", "vibration_mm_s": "=1+1"})
    frame["condition"] = frame["condition"].replace("faulty", "=</script><b>bad")
    frame["<img src=x>"] = frame["<img src=x>"].replace("north", "<a href=y>")
    result = sdhc.audit(frame, "condition", "<img src=x>")
    report = FILES["report.html"](result).decode().partition("<body>")[2]
    assert "&lt;b&gt;bad" in report
    assert not any(tag in report for tag in ("<img src=x", "<b>bad", "<a href=y", "\\u003ca href=y", "\\u003cb"))
    rows = pd.read_csv(io.BytesIO(FILES["rows.csv"](result)))
    assert "'=1+1" in rows
    assert not rows[["condition", "mode"]].stack().str.startswith("=").any()


@pytest.mark.parametrize("rows", [2, 7])
def test_a_tiny_table_is_undetermined_and_still_has_a_report(brief, rows):
    frame = pd.DataFrame({"x": np.arange(rows) ** 2, "y": np.arange(rows) % 2, "site": np.arange(rows) < 1})
    result = sdhc.audit(frame, "y", "site")
    assert result.verdict == "undetermined"
    assert "Too few examples" in sdhc.audit_report(result)


def test_the_commands_agree_on_a_clean_and_a_european_file(brief, tmp_path, capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, words)])
        return stopped.value.code, *capsys.readouterr()

    frame = pd.read_csv(PUMPS, nrows=300).replace("north", "Liège")
    clean, other = tmp_path / "clean.csv", tmp_path / "other.csv"
    frame.to_csv(clean, index=False)
    frame.loc[::37, "condition"] = " " + frame["condition"].str.upper()
    other.write_text("Pumps\n\n" + frame.to_csv(sep=";", decimal=",", index=False), "cp1252")
    results, predictions = [], []
    for file in (clean, other):
        audit = "audit", file, "--target=condition", "--nuisance=plant", "--json", "--out", tmp_path / file.stem
        results.append(json.loads(run(*audit)[1]) | {"notes": None, "files": None})
        text = run("predict", tmp_path / "clean" / "model.safetensors", file)[1]
        predictions.append(pd.read_csv(io.StringIO(text))[["prediction", "probability"]])
    assert results[0] == results[1]
    assert (results[0]["rows"], results[0]["features"]) == (300, 6)
    pd.testing.assert_frame_equal(*predictions)

    for words, message in ((audit, "--force"), (("predict", clean, clean), "not an SD-HC run")):
        code, _, error = run(*words)
        assert code == 2
        assert message in error


def test_a_windowed_model_predicts_every_row_of_a_recording(brief):
    time = np.arange(4003)
    fast = time // 200 % 2
    frame = pd.DataFrame({"signal": np.sin(time * (0.1 + fast)), "pace": fast, "user": time // 2000 % 2})
    result = sdhc.audit(frame, "pace", "user", window=20)
    assert result.sizes["examples"] == 200
    assert (result.to_pandas()["mode"] == "").sum() == 3
    rows = sdhc.predict(result.model, frame[["signal"]])
    assert rows["prediction"].notna().all()
    assert (rows["prediction"] == fast).mean() > 0.95


def test_a_model_without_a_recipe_is_refused(pumps):
    with pytest.raises(sdhc.InputError, match="which columns"):
        sdhc.predict(replace(pumps, prepared=None).model, PUMPS)


def test_a_mark_tells_close_means_apart():
    modes = np.arange(200) // 2 % 2
    x = (51.5 + modes / 1e4)[:, None]
    examples = Examples.from_arrays(x, np.arange(200) % 2, np.arange(200) // 100, feature_names=["latitude"])
    marks = describe_modes(examples, Scaling.fit(x)(x), modes)["marks"]
    assert marks[1] == "high latitude (mean 51.5001, others 51.5)"


@pytest.mark.parametrize(("apart", "labels"), [(0.01, ["#1", "#2"]), (1, ["#1", "#1", "#2", "#2"])])
def test_a_map_numbers_a_mode_once_for_each_place_that_it_is_in(pumps, apart, labels):
    mode, nuisance = np.arange(40) % 2, np.arange(40) // 20
    points = pd.DataFrame(
        {"class": "a", "mode": mode, "nuisance": nuisance, "across": mode + apart * nuisance, "up": 0}
    )
    assert [one.text for one in class_maps(replace(pumps, maps=points)).layout.annotations] == ["a", *labels]


def judged(target, modes, nuisance):
    """The verdict on known modes, with no discovery."""
    examples = Examples.from_arrays(np.zeros((len(target), 1)), target, nuisance)
    return weigh_evidence(examples, examples.x, modes, np.random.default_rng(0))


def planted(rows_per_mode, usual_shares):
    """Two modes for each share: the share of each one's rows that have its usual nuisance value."""
    target, modes, position = np.indices((len(usual_shares), 2, rows_per_mode)).reshape(3, -1)
    is_usual = position < rows_per_mode * np.array(usual_shares)[target]
    return target, modes, np.where(is_usual, modes, 1 - modes)


@pytest.mark.parametrize(
    ("rows_per_mode", "usual_shares", "verdict"),
    [
        (2000, [0.65, 0.65], "hidden-correlation"),
        (2000, [0.55, 0.55], "none"),  # Significant, but 0.005 nats is too weak to matter.
        (150, [0.8] + [0.5] * 11, "hidden-correlation"),  # Under 0.02 nats overall, but strong in one class.
        (20, [0.65, 0.65, 0.6], "undetermined"),  # Over 0.02 nats, but not significant.
        (40, [0.5, 0.5], "undetermined"),  # Classes of 80 are too small to rule modes out.
        (20, [1.0, 1.0], "undetermined"),  # Too few examples for any verdict.
    ],
)
def test_a_verdict_needs_both_significance_and_size(rows_per_mode, usual_shares, verdict):
    assert judged(*planted(rows_per_mode, usual_shares)).verdict == verdict


def test_modes_that_only_inherit_their_classes_correlation_are_no_hidden_correlation():
    target, modes, position = np.indices((2, 2, 500)).reshape(3, -1)
    found = judged(target, modes, np.where(position < 450, target, 1 - target))
    assert (found.verdict, found.hidden.value) == ("attribute-correlation", 0)
    assert found.hidden.high < 0.005
