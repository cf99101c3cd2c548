"""t-SNE for the panels."""

import numpy as np

MIN_ROWS = 8


def tsne(z: np.ndarray, seed: int = 0) -> np.ndarray:
    """Two coordinates for each row, by openTSNE with fewer and coarser steps than its defaults."""
    from openTSNE import TSNE

    spread = float(z.std(0).max())
    if len(z) < MIN_ROWS or not spread > 1e-9:
        return np.zeros((len(z), 2), np.float32)
    # Identical rows, as from saturated units, would give non-finite coordinates.
    jitter = 1e-4 * np.random.default_rng(seed).standard_normal(z.shape)
    z = (z - z.mean(0)) / spread + jitter
    embedder = TSNE(
        perplexity=min(20, (len(z) - 1) / 3),
        neighbors="exact",
        negative_gradient_method="bh",
        early_exaggeration_iter=50,
        n_iter=150,
        theta=0.9,
        random_state=seed,
    )
    return np.asarray(embedder.fit(z), np.float32)
