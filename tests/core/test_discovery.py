from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import sdhc
from sdhc.discovery.cellwise import cell_wise
from sdhc.discovery.kmeans import count_curves, k_means, lloyd, marigold
from sdhc.discovery.modes import Features, Modes
from sdhc.discovery.table_modes import table_modes
from sdhc.evaluation.accuracy import contingency
from sdhc.evaluation.clustering import normalised_information
from sdhc.networks.model import Model
from sdhc.randomness import numpy_stream
from sdhc.runs.discovery_inputs import averaged_inputs
from sdhc.runs.run import dataset


def blobs(seed, counts=(3, 2), values=2, rows=3000, columns=20, shift=6.0, missing=(), apart=False, lean=2.0):
    """Gaussian modes correlated with a nuisance that shifts the features or, if `apart`, has columns of its own."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(values, lean), sum(counts)) + 0.1 / values
    for cell in missing:
        chances[cell] = 0
    mode = rng.integers(sum(counts), size=rows)
    nuisance = (rng.random((rows, 1)) > (chances / chances.sum(1, keepdims=True)).cumsum(1)[mode]).sum(1)
    x = 3 * rng.standard_normal((sum(counts), columns))[mode] + rng.standard_normal((rows, columns))
    if apart:
        x = (np.eye(values)[nuisance][:, :, None] * x[:, None]).reshape(rows, -1)
    else:
        x += shift * rng.standard_normal((values, columns))[nuisance]
    return x.astype(np.float32), np.repeat(np.arange(len(counts)), counts)[mode], nuisance, mode


def ari(found, target, mode):
    return np.mean([adjusted_rand_score(mode[target == v], found[target == v]) for v in np.unique(target)])


def discover(problem, count, cluster=cell_wise):
    return cluster(*problem[:3], count, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"values": 25, "rows": 8000},
        {"missing": [(0, 0), (3, 1)]},
        {"missing": [(0, 0), (1, 1)]},
        {"values": 4, "missing": [(3, 2), (4, 2)]},
        {"apart": True},
        {"apart": True, "values": 3},
        {"apart": True, "missing": [(0, 0)]},
    ],
    ids=str,
)
def test_modes_and_their_counts_are_found_whatever_the_nuisance_does(settings, seed):
    problem = _, target, _, mode = blobs(seed, **settings)
    for count in (None, 3) if seed else (None,):
        found = discover(problem, count)
        assert ari(found[target == 0], target[target == 0], mode[target == 0]) > 0.95
        assert count or (ari(found, target, mode) > 0.95 and found[target == 1].max() == 1)


def test_k_means_is_fooled_where_cell_wise_is_not():
    problem = _, target, _, mode = blobs(0, counts=(2, 2))
    assert ari(discover(problem, 2, k_means), target, mode) < 0.5 < 0.99 < ari(discover(problem, 2), target, mode)


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_single_modes_stay_single_and_forced_ones_do_not_copy_the_nuisance(seed, apart):
    problem = blobs(seed, counts=(1, 1), apart=apart)
    assert discover(problem, None).max() == 0
    forced, first = discover(problem, 3), problem[1] == 0
    assert forced.max() == 2
    assert normalised_information(contingency(forced[first], problem[2][first])) < 0.15


@pytest.mark.parametrize("sigma", [0.1, 0.3])
def test_auto_finds_three_modes_on_toy_data(sigma):
    for seed in range(5):
        rows = dataset(sdhc.Request(sigma=sigma).data_config(), seed).train.rows
        found = discover((rows.read().numpy(), *rows.labels.numpy().T), None)
        assert contingency(rows.labels[:, 0].numpy(), found).astype(bool).sum(1).tolist() == [3, 3]


@pytest.mark.parametrize("cluster", [cell_wise, k_means, table_modes])
@pytest.mark.parametrize("count", [None, 1, 4])
@pytest.mark.parametrize(
    "x", [np.zeros((300, 20)), np.ones((1, 3)), np.eye(3), np.arange(40.0)[:, None] % 2], ids=lambda x: str(x.shape)
)
def test_degenerate_features_still_get_labels(x, count, cluster):
    rows = np.arange(len(x))
    found = discover((x.astype(np.float32), rows % 3 // 2, rows // 2 % 2), count, cluster)
    assert found.shape == (len(x),) and 0 <= found.min() <= found.max() < (count or 10)


def test_new_rows_get_the_modes_of_old_ones():
    x, target, nuisance, mode = blobs(1)
    old, new = slice(2000), slice(2000, None)
    modes = Modes.from_clusters(Features(x[old], target[old], nuisance[old], classes=3), mode[old])
    assert modes.counts == (3, 2, 1)
    assert (modes.assign(Features(x[new], target[new], nuisance[new], classes=3)) == mode[new]).all()


@pytest.mark.parametrize("seed", range(4))
def test_marigold_gives_lloyds_result(seed):
    x = np.random.default_rng(seed).standard_normal((400, 70)).cumsum(1)
    assert (marigold(x, x[:6]) == lloyd(x, x[:6])).all()


def test_the_elbow_and_bic_curves_turn_at_the_true_count():
    x, target, _, _ = blobs(0, counts=(3,), shift=0, rows=600, columns=4)
    curve = count_curves(x, target, np.random.default_rng(0))
    assert min(curve, key=lambda row: row["bic"])["count"] == 3
    assert curve[1]["inertia"] - curve[2]["inertia"] > 3 * (curve[2]["inertia"] - curve[3]["inertia"])


def test_the_papers_automatic_count_is_the_bics_and_never_looks_at_the_nuisance():
    """Each of the 3 and 2 modes lies in two places, one for each nuisance value. Only our discovery joins them."""
    x, target, nuisance, _ = blobs(0, rows=1200, columns=4, shift=12.0, lean=0.0)
    found = k_means(x, target, nuisance, None, np.random.default_rng(0))
    assert [len(set(found[target == value])) for value in (0, 1)] == [6, 4]
    assert (k_means(x, target, 0 * nuisance, None, np.random.default_rng(0)) == found).all()


@pytest.mark.parametrize("name", sdhc.DISCOVERIES)
def test_every_discovery_fits_features_and_assigns_new_rows(name):
    x, target, nuisance, mode = blobs(2, counts=(2, 2), rows=600, columns=6, shift=0.0, lean=0.0)
    old, new = (Features(x[rows], target[rows], nuisance[rows], classes=2) for rows in (slice(400), slice(400, None)))
    modes = sdhc.DISCOVERIES[name].fit(old, 2, np.random.default_rng(0))
    assert modes.counts == (2, 2)
    assert adjusted_rand_score(mode, np.r_[modes.labels, modes.assign(new)]) > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_a_rare_nuisance_value_far_from_the_rest_is_not_a_mode(seed):
    rng = np.random.default_rng(seed)
    nuisance = (rng.random(500) < 0.1).astype(int)
    x = np.outer(nuisance, [0, 1]) + 0.05 * rng.standard_normal((500, 2))
    assert discover((x, nuisance * 0, nuisance), None).max() == 0


def digits(seed, reads, **settings):
    train = dataset(sdhc.Request(data="cmnist", **settings).data_config(), seed).train
    return averaged_inputs(train.rows, reads, seed), *train.rows.labels.numpy().T, train.true_modes[:, 0].numpy()


def test_a_generous_count_does_not_mix_the_digits_of_lopsided_cells():
    """On this seed the necks alone speak for four modes of one class, which then match badly across the colours."""
    problem = _, target, nuisance, mode = digits(100, 8, cor_h=0.37)
    found, cells = cell_wise(*problem[:3], 4, numpy_stream(100, "discovery")) + 4 * target, 2 * mode + nuisance
    shares = contingency(found, mode, 1 / np.bincount(cells)[cells])
    assert shares.max(1).sum() / shares.sum() > 0.9


def test_one_read_is_all_that_the_single_read_discovery_sees(monkeypatch):
    seen, first_layer = {}, Model.first_layer

    def cluster(x, target, nuisance, count, rng, hidden_features):
        seen.update(x=x, hidden_features=hidden_features)
        return np.zeros(len(x), int)

    def watched(model, x, attribute):
        seen["shown"] = x.flatten(1).numpy()
        return first_layer(model, x, attribute)

    monkeypatch.setattr(Model, "first_layer", watched)
    monkeypatch.setitem(sdhc.DISCOVERIES, "spy", replace(sdhc.DISCOVERIES["cell-wise-single"], cluster=cluster))
    sdhc.compare("cmnist", methods="sd-hc-plus", discovery="spy", options={"steps": 3})
    assert np.array_equal(seen["x"], digits(0, 1)[0]) and np.array_equal(seen["shown"], seen["x"])
    assert seen["hidden_features"].shape == (len(seen["x"]), 128)


def test_hidden_features_find_modes_that_the_rows_own_noise_hides():
    x, target, nuisance, mode = blobs(0, counts=(2, 2), apart=True, lean=20)
    rng = np.random.default_rng(0)
    noisy = (x + 9 * (x != 0) * rng.standard_normal(x.shape)).astype(np.float32)
    hidden_features = (3 * rng.standard_normal((4, 30))[mode] + rng.standard_normal((len(x), 30))).astype(np.float32)
    alone, uses_hidden_features = (cell_wise(noisy, target, nuisance, 2, rng, aid) for aid in (None, hidden_features))
    assert ari(alone, target, mode) < 0.7 < 0.95 < ari(uses_hidden_features, target, mode)
