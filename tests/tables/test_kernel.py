"""The kernel learner, which is the classifier's default."""

import numpy as np
import pandas as pd
import pytest
import torch

import sdhc
from sdhc import SDHCClassifier
from sdhc.discovery.rarity import estimate_rarity
from sdhc.methods.kernel.relevance import learn_kernel_settings
from sdhc.paths import ASSETS

PUMPS = ASSETS / "examples" / "pumps.csv"


def four_modes(usual_share, rows, seed):
    """Four modes along a line, the classes taking turns. Neighbours lean to opposite sites, which shift column 1."""
    rng = np.random.default_rng(seed)
    mode = rng.integers(4, size=rows)
    usual_site = np.array([0, 1, 1, 0])[mode]
    site = np.where(rng.random(rows) < usual_share, usual_site, 1 - usual_site)
    x = rng.normal(size=(rows, 3)) + np.outer(mode, [3, 0, 0]) + np.outer(site, [0, 6, 0])
    return x, mode % 2, site, site == usual_site


def test_the_correction_holds_when_the_correlation_is_reversed_and_the_plain_learner_does_not():
    x, y, site, _ = four_modes(0.95, 600, seed=0)
    reversed_x, reversed_y, *_ = four_modes(0.05, 3000, seed=1)
    plain, corrected = (SDHCClassifier(method).fit(x, y, site) for method in ("kernel", "kernel-plus"))
    assert corrected.score(reversed_x, reversed_y) > max(0.82, plain.score(reversed_x, reversed_y) + 0.08)


def test_rarity_is_large_only_for_rows_that_go_against_their_mode():
    x, y, site, is_usual = four_modes(0.9, 2000, seed=0)
    rarity = estimate_rarity(x, np.array([1, 1, 0.1]), y, site, np.random.default_rng(0))
    assert np.median(rarity.of_rows[is_usual]) < 0.7 and np.median(rarity.of_rows[~is_usual]) > 2.5
    assert rarity.shifts[1] - rarity.shifts[0] == pytest.approx([0, 6, 0], abs=0.5)

    x, y, site, _ = four_modes(0.5, 2000, seed=0)
    uncorrelated = estimate_rarity(x, np.array([1, 1, 0.1]), y, site, np.random.default_rng(0))
    assert np.quantile(uncorrelated.of_rows, [0.05, 0.95]) == pytest.approx([1, 1], abs=0.2)


@pytest.mark.parametrize("share", [0.5, 0.01])
def test_relevance_finds_the_one_useful_column_of_200_for_a_common_or_a_rare_class(share):
    rng = np.random.default_rng(0)
    y = rng.random(5000) < share
    x = rng.normal(size=(5000, 200))
    x[:, 17] += 3 * y
    relevance = learn_kernel_settings(torch.from_numpy(x), torch.eye(2).double()[y.astype(int)]).relevance
    assert relevance[17] > 5 * relevance[np.arange(200) != 17].max()


def test_confidence_matches_accuracy_on_noisy_labels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4500, 20))
    y = x[:, :3].sum(1) + 2 * rng.normal(size=4500) > 0
    model = SDHCClassifier("kernel").fit(x[:500], y[:500])
    assert model.predict_proba(x[500:]).max(1).mean() == pytest.approx(model.score(x[500:], y[500:]), abs=0.04)


def test_with_groups_it_is_unsure_where_it_could_only_memorise_the_subjects():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 8)
    x = 5 * rng.normal(size=(40, 6))[subject] + rng.normal(size=(320, 6))
    y = subject % 2
    by_row, by_subject = (SDHCClassifier("kernel").fit(x, y, groups=groups) for groups in (None, subject))
    assert by_row.predict_proba(x).max(1).mean() > 0.9
    assert by_subject.predict_proba(x).max(1).mean() < 0.75


def test_a_saved_model_predicts_as_before_and_holds_none_of_the_rows(tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 12))
    y = np.r_[2, x[1:, 0] > 0]  # One class has a single row.
    model = SDHCClassifier("kernel").fit(x, y)
    loaded = SDHCClassifier.load(model.save(tmp_path / "model.safetensors"))
    np.testing.assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
    assert loaded.get_params() == model.get_params()

    weights = loaded.run_.weights
    rows = torch.from_numpy(model.scaling_(x)) * weights["encoders.0.relevance"]
    assert torch.cdist(rows, weights["encoders.0.landmarks"]).min() > 0.05


def test_validation_rows_are_not_learnt_from():
    x, y, site, _ = four_modes(0.9, 120, seed=0)
    validation = np.arange(120) < 40
    honest, mislabelled = (
        SDHCClassifier().fit(x, labels, site, validation=validation) for labels in (y, np.where(validation, 1 - y, y))
    )
    np.testing.assert_array_equal(honest.predict_proba(x), mislabelled.predict_proba(x))


def test_the_default_is_the_kernel_unless_an_argument_needs_a_network():
    x, y, site, _ = four_modes(0.9, 60, seed=0)
    assert SDHCClassifier().fit(x, y, site).run_.config.method == "kernel-plus"
    assert SDHCClassifier(steps=3).fit(x, y, site).run_.config.method == "sd-hc-plus"
    with pytest.raises(sdhc.InputError, match="takes no steps and no modes"):
        SDHCClassifier("kernel-plus").fit(x, y, site, modes=site)


def test_it_is_compared_on_a_table_and_exported_by_an_audit_but_predicts_only_one_attribute(brief, tmp_path):
    frame = pd.read_csv(PUMPS, nrows=250)
    frame.to_csv(tmp_path / "pumps.csv", index=False)
    columns = {"target": "condition", "nuisance": "plant"}
    (run,) = sdhc.compare("table", source=tmp_path / "pumps.csv", methods="kernel-plus", options=columns).runs
    assert run.scores["accuracy"] > 0.75

    audit = sdhc.audit(frame, **columns, method="kernel-plus")
    assert audit.comparison["method"].tolist()[-1] == "kernel-plus"
    assert (sdhc.predict(audit.model, frame)["prediction"] == frame["condition"]).mean() > 0.8

    with pytest.raises(sdhc.InputError, match="several attributes"):
        sdhc.compare("toy4", methods="kernel-plus")


@pytest.mark.filterwarnings("error")
def test_yes_or_no_columns_fit_without_a_warning():
    rng = np.random.default_rng(0)
    x = (rng.random((900, 30)) < 0.2).astype(float)
    y = x[:, :3].any(1)
    assert SDHCClassifier().fit(x[:600], y[:600], rng.integers(2, size=600)).score(x[600:], y[600:]) > 0.98
