"""A user's table is a data set like any other."""

import numpy as np
import pandas as pd
import pytest

import sdhc
from sdhc.data.tables.scaling import Scaling
from sdhc.paths import ASSETS
from sdhc.runs.fitting import RunInput, fit
from sdhc.runs.run import dataset
from sdhc.training import devices

PUMPS = ASSETS / "examples" / "pumps.csv"
COLUMNS = {"target": "condition", "nuisance": "plant"}


def built(file, **options):
    return dataset(sdhc.Request(data="table", source=file, options=COLUMNS | options).data_config(), seed=0)


def test_a_table_is_compared_with_the_modes_that_its_audit_finds():
    result = sdhc.compare("table", source=PUMPS, methods="base,sd-hc-plus", options=COLUMNS | {"steps": 60})
    base, plus = result.runs
    assert (plus.config.discovery, plus.details["counts"]) == ("cell-wise-confirmed", [2, 2])
    assert "ari" not in plus.scores, "a table has no true modes"
    assert min(base.scores["accuracy"], plus.scores["accuracy"]) > 0.8


def test_a_table_is_swept_and_tuned():
    settings = {"data": "table", "source": PUMPS, "methods": "sd-hc", "steps": 5, "workers": 1, **COLUMNS}
    frame = sdhc.sweep({"discovery": ["cell-wise-confirmed", "inputs"]}, modes=3, **settings)
    assert frame["accuracy"].notna().tolist() == [True, True]
    assert len(sdhc.tune(trials=2, **settings).trials) == 2


def test_a_tables_splits_share_no_recording_and_keep_its_gaps_for_discovery(tmp_path):
    frame = pd.read_csv(PUMPS, nrows=600).assign(machine=np.arange(600) // 10)
    frame.loc[::7, "vibration_mm_s"] = np.nan
    frame.to_csv(tmp_path / "pumps.csv", index=False)
    data = built(tmp_path / "pumps.csv", recording="machine")
    splits = [data.train.rows, data.validation.rows, data.test.rows]
    assert sum(len(rows.recordings.unique()) for rows in splits) == 60
    assert sum(rows.gaps.sum() for rows in splits) >= 86
    assert all(rows.read().isfinite().all() for rows in splits)


def test_a_changed_file_is_another_run(tmp_path):
    file = tmp_path / "pumps.csv"
    keys = set()
    for rows in (300, 301):
        pd.read_csv(PUMPS, nrows=rows).to_csv(file, index=False)
        keys.add(sdhc.Request(data="table", source=file, methods="base", options=COLUMNS).configs()[0].key)
    assert len(keys) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": COLUMNS}, "needs its file"),
        ({"source": PUMPS}, "Name the table's two columns"),
        ({"source": PUMPS, "options": COLUMNS | {"target": "grade"}}, "no column 'grade'"),
        ({"source": PUMPS, "options": COLUMNS | {"window": "wide"}}, "whole number"),
        ({"source": PUMPS, "options": COLUMNS, "methods": "sd-hc-t"}, "no true modes"),
    ],
)
def test_a_bad_table_request_is_named(settings, message):
    with pytest.raises(sdhc.InputError, match=message):
        sdhc.compare("table", **settings)


def test_a_config_that_lacks_its_discovery_is_refused_and_never_given_the_true_modes():
    (config,) = sdhc.Request(methods="sd-hc").configs()
    with pytest.raises(sdhc.InputError, match="no discovery"):
        fit([RunInput(config.replace(discovery=None), dataset(config.data, 0))], devices.resolve("cpu"))


def test_scaling_ignores_outliers_and_gaps_and_keeps_a_rare_category_small():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(50, 5, 1000), np.arange(1000) < 3, np.full(1000, np.nan), np.full(1000, 7.0)])
    x[:2, 0] = -9999, np.nan
    scaling = Scaling.fit(x)
    assert scaling.centre == pytest.approx([50, 0, 0, 7], abs=0.5)
    assert scaling.spread == pytest.approx([5, 1, 1, 1], abs=0.3)
    assert scaling(x)[0, 0] == -10 and np.isnan(scaling(x)[1, 0])
