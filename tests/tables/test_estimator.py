import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import sdhc
from sdhc.estimator import SDHCClassifier


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y, nuisance = rng.choice(["ill", "well"], 150), rng.uniform(size=150)
    x = pd.DataFrame({"a": rng.normal(5e6 * (y == "ill"), 1e6), "b": rng.normal(nuisance), "same": 1.0})
    x.loc[::10, "b"] = np.nan
    return x, y, nuisance


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("settings", [{}, {"steps": 20}], ids=["kernel", "network"])
def test_it_follows_scikit_learns_conventions(settings):
    check_estimator(SDHCClassifier(**settings))


def test_the_nuisance_reaches_it_through_a_pipeline_and_cross_validation(data):
    x, y, nuisance = data
    pipeline = make_pipeline(StandardScaler(), SDHCClassifier(steps=40))
    named = cross_val_score(pipeline, x, y, cv=2, params={"sdhcclassifier__nuisance": nuisance})
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(pipeline, x, y, cv=2, params={"nuisance": nuisance})
    assert named.tolist() == routed.tolist()
    assert named.min() > 0.9


def test_a_saved_classifier_predicts_as_before(data, tmp_path):
    x, y, nuisance = data
    fitted = SDHCClassifier(steps=20).fit(x, y, nuisance)
    path = fitted.save(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(SDHCClassifier.load(path).predict_proba(x), fitted.predict_proba(x))
    assert sdhc.predict(path, x)["prediction"].tolist() == fitted.predict(x).tolist()


@pytest.mark.parametrize(
    ("settings", "nuisance", "message"),
    [
        ({}, [0, 1], "one nuisance for each"),
        ({}, [1] * 150, "two or more"),
        ({}, [None, "a", "b"] * 50, "missing in 50 rows"),
        ({"method": "sd-hc-t"}, [0, 1] * 75, "cannot be trained on a table"),
        ({"steps": 0}, [0, 1] * 75, "steps"),
    ],
)
def test_bad_input_gets_a_message(data, settings, nuisance, message):
    with pytest.raises(sdhc.InputError, match=message):
        SDHCClassifier(**settings).fit(*data[:2], nuisance)
