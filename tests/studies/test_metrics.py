import numpy as np
import pytest
from scipy import stats

import sdhc
from sdhc.evaluation.disentanglement import disentanglement, probed_information
from sdhc.evaluation.significance import paired_p
from sdhc.runs.run import dataset

ROWS = np.arange(6000)


def test_the_probe_recovers_the_information_of_a_noisy_channel():
    rng = np.random.default_rng(0)
    labels = ROWS % 2
    z = np.c_[labels ^ (rng.random(len(ROWS)) < 0.1), rng.normal(size=(len(ROWS), 3))]
    assert probed_information(z, labels, ROWS) == pytest.approx(np.log(2) - stats.bernoulli(0.1).entropy(), abs=0.04)


def test_the_probe_sees_a_nonlinear_code_and_nothing_in_noise():
    z = np.random.default_rng(0).normal(size=(len(ROWS), 4))
    assert probed_information(z, (z[:, 0] * z[:, 1] > 0).astype(int), ROWS) > 0.5
    assert probed_information(z, ROWS % 3, ROWS) < 0.01
    assert probed_information(np.zeros_like(z), ROWS % 2, ROWS) < 0.01


def test_base_holds_the_nuisance_and_the_limit_does_not():
    base, limit = sdhc.compare(methods="base,limit", cache=False).runs
    data = dataset(base.config.data, 0)
    seeing, blind = disentanglement(base.model, data), disentanglement(limit.model, data.blind())
    assert blind["mi"] < 0.01 < 0.3 < seeing["mi"] <= np.log(2)
    assert seeing["dci_i"] == pytest.approx(1 - base.scores["test2"], abs=1e-3)


def test_the_t_test_is_paired_and_drops_incomplete_pairs():
    first, second = np.array([0.5, 0.7, 0.9, 0.6]), np.array([0.49, 0.68, 0.89, 0.58])
    assert paired_p(first, second) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired_p([*first, np.nan], [*second, 0.1]) == paired_p(first, second) < 0.05


def test_the_t_test_without_spread_or_pairs():
    assert paired_p([0.5, 0.6], [0.5, 0.6]) == 1
    assert paired_p([0.5, 0.6], [0.4, 0.5]) == 0
    assert np.isnan(paired_p([0.5], [0.4]))
