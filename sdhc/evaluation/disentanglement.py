"""The two metrics of the paper's Table 3, both on test 2, where the nuisance says nothing of target or mode."""

import warnings

import numpy as np
from scipy.special import entr

from sdhc.data.dataset import NUISANCE, TARGET, Dataset
from sdhc.errors import InputError
from sdhc.networks.model import Model

PROBE_ITEMS = 3000
NEEDS_RENDERABLE_DATA = "MI and DCI-I need data that can be rendered under any nuisance, such as toy or cmnist."


def probed_information(z: np.ndarray, labels: np.ndarray, items: np.ndarray, seed: int = 0) -> float:
    """I(z; labels) in nats: the labels' entropy less a small MLP's cross-entropy on rows that it has not seen.

    That is a lower bound, up to sampling error. Rows of one item stay on one side of the split.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import StandardScaler

    training_items = np.random.default_rng(seed).permutation(np.unique(items))[::2]
    in_training = np.isin(items, training_items)
    z = StandardScaler().fit_transform(z)
    probe = MLPClassifier((32,), alpha=0.1, learning_rate_init=0.01, max_iter=15, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        probe.fit(z[in_training], labels[in_training])
    test_labels = labels[~in_training]
    is_true_class = probe.classes_ == test_labels[:, None]
    true_class_probability = (probe.predict_proba(z[~in_training]) * is_true_class).sum(1)
    cross_entropy = -np.log(true_class_probability.clip(1e-6)).mean()
    entropy = entr(np.bincount(test_labels) / len(test_labels)).sum()
    return max(float(entropy - cross_entropy), 0.0)


def disentanglement(model: Model, data: Dataset, seed: int = 0) -> dict[str, float]:
    """`mi`, a probe's estimate of I(z1; a2), and `dci_i`, the error in predicting the target from z1.

    DCI-I (Eastwood and Williams, 2018) takes the model's own predictor. So does the paper: its Table 3 is one minus
    the test 2 accuracies of its Tables 19 and 20.
    """
    if data.twins < 2:
        raise InputError(NEEDS_RENDERABLE_DATA)
    rows = data.test.rows
    item_count = len(rows) // data.twins
    z = model.encode(rows)
    labels = rows.labels.numpy()
    items = np.arange(len(rows)) % item_count
    predicted = model.heads[TARGET](z).argmax(1).numpy()
    wrong = predicted != labels[:, TARGET]
    probed = items < PROBE_ITEMS
    return {
        "mi": probed_information(z.numpy()[probed], labels[probed, NUISANCE], items[probed], seed),
        "dci_i": float(np.average(wrong, weights=data.tests["test2"].numpy())),
    }
