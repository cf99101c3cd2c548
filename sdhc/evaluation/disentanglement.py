"""The two metrics of the paper's Table 3, both on test 2, where the nuisance says nothing of target or mode."""

import warnings

import numpy as np
from scipy.special import entr

from sdhc.data.dataset import Dataset
from sdhc.errors import InputError
from sdhc.networks.model import Model

PROBE_ITEMS = 3000
UNSUITED = "MI and DCI-I need data that can be rendered under any nuisance, such as toy or cmnist."


def probed_information(z: np.ndarray, labels: np.ndarray, items: np.ndarray, seed: int = 0) -> float:
    """I(z; labels) in nats: the labels' entropy less a small MLP's cross-entropy on rows that it has not seen.

    That is a lower bound, up to sampling error. Rows of one item stay on one side of the split.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import StandardScaler

    fitted = np.isin(items, np.random.default_rng(seed).permutation(np.unique(items))[::2])
    z = StandardScaler().fit_transform(z)
    probe = MLPClassifier((32,), alpha=0.1, learning_rate_init=0.01, max_iter=15, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        probe.fit(z[fitted], labels[fitted])
    held = labels[~fitted]
    chances = (probe.predict_proba(z[~fitted]) * (probe.classes_ == held[:, None])).sum(1)
    entropy = entr(np.bincount(held) / len(held)).sum()
    return max(float(entropy + np.log(chances.clip(1e-6)).mean()), 0.0)


def disentanglement(model: Model, data: Dataset, seed: int = 0) -> dict[str, float]:
    """`mi`, a probe's estimate of I(z1; a2), and `dci_i`, the error in predicting the target from z1.

    DCI-I (Eastwood and Williams, 2018) takes the model's own predictor. So does the paper: its Table 3 is one minus
    the test 2 accuracies of its Tables 19 and 20.
    """
    if data.twins < 2:
        raise InputError(UNSUITED)
    rows = data.test.rows
    each = len(data.test.rows) // data.twins
    z = model.encode(rows)
    labels = rows.labels.numpy()
    items = np.arange(len(rows)) % each
    wrong = model.heads[0](z).argmax(1).numpy() != labels[:, 0]
    read = items < PROBE_ITEMS
    return {
        "mi": probed_information(z.numpy()[read], labels[read, 1], items[read], seed),
        "dci_i": float(np.average(wrong, weights=data.tests["test2"].numpy())),
    }
