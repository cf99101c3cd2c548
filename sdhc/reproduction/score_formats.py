"""How each score is headed and written in a table."""

from typing import NamedTuple


class ScoreFormat(NamedTuple):
    heading: str
    scale: int = 100
    """100 shows a share in percent."""
    digits: int = 1

    def format(self, value: float) -> str:
        return f"{value * self.scale:.{self.digits}f}"


FORMATS = {
    **{f"test{test}": ScoreFormat(f"Test {test}") for test in (1, 2, 3)},
    **{f"test{test}_f1": ScoreFormat(f"Test {test} F1") for test in (1, 2, 3)},
    **{f"test{test}_a{attribute}": ScoreFormat(f"a{attribute}") for test in (1, 2, 3) for attribute in (1, 2, 3, 4)},
    **{f"limit_a{attribute}": ScoreFormat("limit") for attribute in (1, 2, 3, 4)},
    "accuracy": ScoreFormat("Accuracy"),
    "accuracy_f1": ScoreFormat("Macro F1"),
    "worst_cell": ScoreFormat("Worst cell"),
    "mi": ScoreFormat("MI", scale=1, digits=3),
    "dci_i": ScoreFormat("DCI-I", scale=1, digits=3),
    "cluster_accuracy": ScoreFormat("Cluster accuracy", scale=1, digits=3),
    "rarest_cell": ScoreFormat("Rarest cell", scale=1, digits=3),
    "ari": ScoreFormat("ARI", scale=1, digits=3),
    "nmi": ScoreFormat("NMI", scale=1, digits=3),
    "nuisance_nmi": ScoreFormat("NMI with nuisance", scale=1, digits=3),
    "silhouette": ScoreFormat("Silhouette", scale=1, digits=2),
    "davies_bouldin": ScoreFormat("Davies-Bouldin", scale=1, digits=2),
    "calinski_harabasz": ScoreFormat("Calinski-Harabasz", scale=1, digits=0),
    "parameters": ScoreFormat("Parameters", scale=1, digits=0),
    "seconds": ScoreFormat("Seconds", scale=1, digits=1),
}
