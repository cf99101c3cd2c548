"""The discovery table: which features to cluster, and how."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sdhc.discovery.cellwise import cell_wise
from sdhc.discovery.kmeans import k_means, marigold
from sdhc.registry import Registry

Cluster = Callable[..., np.ndarray]
"""Features, target, nuisance, the count (None to choose it) and a generator, to each row's cluster in its target."""

DEFAULT_DISCOVERY = "cell-wise"


@dataclass(frozen=True)
class Discovery:
    label: str
    cluster: Cluster
    pretraining: str | None = None
    """Whose representation to cluster. None takes the inputs, or BASE's where the data set says they will not do."""
    reads: int = 1
    """How many reads of a row to average, where each read has new noise."""
    from_paper: bool = False
    uses_hidden_features: bool = False
    """Whether `cluster` takes a sixth argument: the first layer of a pre-trained BASE, to go with the inputs."""


DISCOVERIES = Registry[Discovery](
    "discovery",
    {
        "cell-wise": Discovery("Cell-wise", cell_wise, reads=8),
        "cell-wise-single": Discovery("Cell-wise, one read", cell_wise, uses_hidden_features=True),
        "cell-wise-base": Discovery("Cell-wise on BASE", cell_wise, "base"),
        "inputs": Discovery("k-means on inputs", k_means),
        "base": Discovery("k-means on BASE", k_means, "base", from_paper=True),
        "ae": Discovery("k-means on AE", k_means, "ae", from_paper=True),
        "infonce": Discovery("k-means on InfoNCE", k_means, "infonce", from_paper=True),
        "beta-vae": Discovery("k-means on β-VAE", k_means, "beta-vae", from_paper=True),
        "beta-tcvae": Discovery("k-means on β-TCVAE", k_means, "beta-tcvae", from_paper=True),
        "marigold": Discovery("Marigold on BASE", partial(k_means, refine=marigold), "base", from_paper=True),
    },
)
