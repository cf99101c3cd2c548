import numpy as np
import pytest
from sklearn import metrics
from sklearn.manifold import trustworthiness

from sdhc.evaluation.accuracy import accuracy_and_f1, cell_accuracy
from sdhc.evaluation.clustering import score_modes
from sdhc.evaluation.embedding import tsne

RNG = np.random.default_rng(0)


def test_weighted_accuracy_and_macro_f1_are_scikit_learns():
    truth, predicted, weights = RNG.choice([0, 1, 3], 200), RNG.choice([0, 1, 3, 4], 200), RNG.random(200)
    accuracy = metrics.accuracy_score(truth, predicted, sample_weight=weights)
    f1 = metrics.f1_score(truth, predicted, average="macro", sample_weight=weights)
    assert accuracy_and_f1(truth, predicted, weights) == pytest.approx((accuracy, f1))


def test_an_empty_cell_has_no_accuracy():
    cells = cell_accuracy(np.array([True, False, True]), np.array([0, 0, 1]), np.array([0, 0, 1]))
    np.testing.assert_array_equal(cells, [[0.5, np.nan], [np.nan, 1]])


def test_modes_are_scored_within_each_target_value():
    target, nuisance, x = np.arange(2000) % 2, RNG.integers(2, size=2000), RNG.random((2000, 2))
    truth, guess = (2 * target + RNG.integers(2, size=2000) for _ in "ab")
    assert metrics.adjusted_rand_score(truth, guess) > 0.15
    assert score_modes(x, target, nuisance, guess, truth)["ari"] == pytest.approx(0, abs=0.01)
    renamed = score_modes(x, target, nuisance, truth ^ 1, truth)
    assert [renamed[name] for name in ("ari", "nmi", "cluster_accuracy", "rarest_cell")] == pytest.approx([1] * 4)


def test_clusters_that_copy_the_nuisance_are_exposed_by_the_rarest_cell():
    truth = np.repeat([0, 1], 200)
    nuisance = truth ^ (np.arange(400) % 10 == 0)
    scores = score_modes(nuisance[:, None] + RNG.random((400, 1)) / 9, truth * 0, nuisance, nuisance, truth)
    assert scores["ari"] > 0.6 and scores["rarest_cell"] == 0 and scores["nuisance_nmi"] == pytest.approx(1)
    assert scores["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(truth, nuisance))
    assert scores["silhouette"] > 0.9


def test_one_cluster_has_no_silhouette():
    zeros = np.zeros(9, int)
    assert "silhouette" not in score_modes(RNG.random((9, 2)), zeros, zeros, zeros, None)


def test_tsne_keeps_neighbours_and_survives_a_collapsed_model():
    z = RNG.standard_normal((300, 8)) + 5 * RNG.standard_normal((4, 8))[np.arange(300) % 4]
    assert trustworthiness(z, tsne(z)) > 0.95
    for collapsed in (np.ones((100, 4)), np.repeat(np.eye(2), 50, 0), z[:3]):
        assert np.isfinite(tsne(collapsed)).all()
