"""How each score is headed and written, and the numbers that the paper prints."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from sdhc.paths import ASSETS


class Score(NamedTuple):
    heading: str
    scale: int = 100
    digits: int = 1

    def write(self, value: float) -> str:
        return f"{value * self.scale:.{self.digits}f}"


SCORES = {
    **{f"test{test}": Score(f"Test {test}") for test in (1, 2, 3)},
    **{f"test{test}_f1": Score(f"Test {test} F1") for test in (1, 2, 3)},
    **{f"test{test}_a{k}": Score(f"a{k}") for test in (1, 2, 3) for k in (1, 2, 3, 4)},
    **{f"limit_a{k}": Score("limit") for k in (1, 2, 3, 4)},
    "accuracy": Score("Accuracy"),
    "accuracy_f1": Score("Macro F1"),
    "worst_cell": Score("Worst cell"),
    "mi": Score("MI", 1, 3),
    "dci_i": Score("DCI-I", 1, 3),
    "cluster_accuracy": Score("Cluster accuracy", 1, 3),
    "rarest_cell": Score("Rarest cell", 1, 3),
    "ari": Score("ARI", 1, 3),
    "nmi": Score("NMI", 1, 3),
    "nuisance_nmi": Score("NMI with nuisance", 1, 3),
    "silhouette": Score("Silhouette", 1, 2),
    "davies_bouldin": Score("Davies-Bouldin", 1, 2),
    "calinski_harabasz": Score("Calinski-Harabasz", 1, 0),
    "parameters": Score("Parameters", 1, 0),
    "seconds": Score("Seconds", 1, 1),
}


@cache
def published() -> dict[tuple[str, str, str, str], tuple[float, float]]:
    """Mean and standard deviation, by entry, data set, arm and score."""
    table = pd.read_csv(ASSETS / "published.csv")
    return {tuple(row[:4]): tuple(row[4:]) for row in table.itertuples(index=False, name=None)}
