"""The discovery table: which features to cluster, and how."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from sdhc.discovery.cellwise import cell_wise
from sdhc.discovery.kmeans import k_means, marigold
from sdhc.discovery.modes import Features, Modes
from sdhc.discovery.table_modes import table_modes
from sdhc.registry import Registry

Cluster = Callable[..., np.ndarray]
"""`cluster(x, target, nuisance, count, rng)` gives each row's cluster within its class. The count may be None."""


@dataclass(frozen=True)
class Discovery:
    label: str
    cluster: Cluster
    pretraining: str | None = None
    """Whose representation to cluster. None takes the inputs, or BASE's where the data set says they will not do."""
    reads: int = 1
    """How many reads of a row to average, where each read has new noise."""
    from_paper: bool = False
    extra_inputs: tuple[Literal["recordings", "hidden_features"], ...] = ()
    """The other fields of `Features` that `cluster` takes, as keyword arguments."""
    takes_gaps: bool = False
    """Whether a missing value reaches `cluster` as NaN, in place of its column's centre."""

    def fit(self, features: Features, count: int | None, rng: np.random.Generator) -> Modes:
        """Find `count` modes in each class. The result also assigns modes to new rows."""
        extras = {name: getattr(features, name) for name in self.extra_inputs}
        clusters = self.cluster(features.x, features.target, features.nuisance, count, rng, **extras)
        return Modes.from_clusters(features, np.asarray(clusters))


DISCOVERIES = Registry[Discovery](
    "discovery",
    {
        "cell-wise": Discovery("Cell-wise", cell_wise, reads=8),
        "cell-wise-single": Discovery("Cell-wise, one read", cell_wise, extra_inputs=("hidden_features",)),
        "cell-wise-base": Discovery("Cell-wise on BASE", cell_wise, "base"),
        "cell-wise-confirmed": Discovery(
            "Cell-wise, confirmed", table_modes, extra_inputs=("recordings",), takes_gaps=True
        ),
        "inputs": Discovery("k-means on inputs", k_means),
        "base": Discovery("k-means on BASE", k_means, "base", from_paper=True),
        "ae": Discovery("k-means on AE", k_means, "ae", from_paper=True),
        "infonce": Discovery("k-means on InfoNCE", k_means, "infonce", from_paper=True),
        "beta-vae": Discovery("k-means on β-VAE", k_means, "beta-vae", from_paper=True),
        "beta-tcvae": Discovery("k-means on β-TCVAE", k_means, "beta-tcvae", from_paper=True),
        "marigold": Discovery("Marigold on BASE", partial(k_means, refine=marigold), "base", from_paper=True),
    },
)
