import numpy as np
import pytest

from sdhc.data.sensors import sets
from sdhc.errors import InputError
from sdhc.execution.comparing import compare_configs
from sdhc.reproduction.dataset_study import DatasetStudy
from sdhc.reproduction.reproducing import choose
from sdhc.reproduction.sensor_study import SensorStudy, in_phase, study_sensors
from sdhc.runs.request import Request
from sdhc.runs.run import dataset


@pytest.fixture
def asked(har_source):
    return Request(data="uci-har", source=har_source)


def test_a_fold_tests_on_an_unseen_user_and_is_scaled_by_its_training_rows(asked):
    data = dataset(asked.data_config().replace(fold=1), 0)
    users = data.attributes[1].values
    assert {users[code] for code in data.test.rows.nuisance} == {"user 02"}
    assert set(data.train.rows.nuisance.tolist()) == {0, 1, 2, 3}
    assert data.train.rows.read().amin((0, 2)).tolist() == [-1] * 3
    assert data.train.rows.read().amax((0, 2)).tolist() == [1] * 3


def test_a_run_is_known_by_its_files_bytes(asked, har_arrays, tmp_path):
    np.savez(tmp_path / "uci_har.npz", **har_arrays)
    assert asked.replace(source=tmp_path).configs()[0].key != asked.configs()[0].key


def test_the_word_download_fetches_the_official_archive(tmp_path, monkeypatch, zipped, har_files):
    def download(url, checksum, folder):
        (path := tmp_path / url.rsplit("/", 1)[1]).write_bytes(archive)
        return path

    archive = zipped({"UCI HAR Dataset.zip": zipped(har_files)})
    monkeypatch.setattr(sets, "download", download)
    assert len(dataset(Request(data="uci-har", source="download").configs()[0].data, 0).test.rows) == 60


@pytest.mark.parametrize("name", ["uci-har", "realworld", "hhar", "mfd"])
@pytest.mark.parametrize(("source", "message"), [(None, "needs a source"), ("no-such-folder", "does not exist")])
def test_a_missing_source_is_named(name, source, message):
    with pytest.raises(InputError, match=message):
        Request(data=name, source=source).configs()


def test_the_study_learns_the_activities_and_accounts_for_every_training_window(asked):
    options = {"steps": 30, "batch": 16, "rate": 0.003}
    study = study_sensors(lambda *_: None, asked.replace(methods="sd-hc-plus", folds=0, modes=2, options=options))
    config, scores = study.scores[0]
    assert scores["accuracy"] > 0.9
    assert sum(mode.rows for mode in study.waveforms) == len(dataset(config.data, 0).train.rows)
    assert [mode.target for mode in study.waveforms] == sorted([*range(6)] * 2)
    assert len(study.maps["sd-hc-plus"]) == len(study.map_targets)


def test_every_row_of_table_5_scores_its_modes_on_signals(asked):
    (entry,) = choose("table-5", "uci-har")
    brief = asked.replace(folds=0, modes=2, options={"steps": 3, "batch": 8})
    configs = [brief.replace(methods=row.method, **row.settings).configs()[0] for row in entry.conditions]
    scores = compare_configs(configs).to_pandas()[list(entry.scores)]
    assert scores.shape == (5, 3)
    assert np.isfinite(scores).all(axis=None)


def test_windows_out_of_step_keep_their_amplitude_when_averaged():
    x = np.sin((np.arange(128) + np.arange(25)[:, None, None]) * 2 * np.pi / 25)
    assert abs(x.mean(0)).max() < 0.01
    assert abs(in_phase(x).mean(0)).max() > 0.99


def test_gains_pair_the_folds_of_one_seed(asked):
    accuracy = {"base": [0.5, 0.6, 0.7, 0.8, 0.9], "a-cmi": [0.51, 0.62, 0.71, 0.82, 0.915]}
    configs = asked.replace(methods="base,a-cmi").configs()
    scores = [(config, {"accuracy": accuracy[config.method][config.data.fold]}) for config in configs]
    row = DatasetStudy(scores=scores, failures=[]).against_base("accuracy").loc["a-cmi"]
    assert row[["gain", "gain_std"]].tolist() == pytest.approx([1.5, 0.5])
    assert row["p"] < 0.01


def test_the_shipped_study_was_made_with_todays_recipes_and_holds_no_raw_window():
    study = SensorStudy.shipped("uci-har")
    for config, _ in study.scores:
        request = Request(data="uci-har", options={"early_stopping": config.recipe.early_stopping})
        assert config == request.config(config.data, config.method, config.seed)
    assert not any(mode.examples for mode in study.waveforms)
