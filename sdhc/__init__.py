"""See, teach and remove hidden correlations.

Names are imported when first used, so that `sdhc --help` does not wait for torch.
"""

import importlib
from typing import Any

from sdhc.openmp import limit_spin_waiting

_MODULE_OF = {
    "compare": "sdhc.execution.comparing",
    "sweep": "sdhc.studies.sweeping",
    "tune": "sdhc.studies.tuning",
    "reproduce": "sdhc.reproduction.reproducing",
    "audit": "sdhc.auditing",
    "audit_report": "sdhc.reports.audit",
    "predict": "sdhc.auditing",
    "SDHCClassifier": "sdhc.estimator",
    "load": "sdhc.runs.checkpoint",
    "save": "sdhc.runs.checkpoint",
    "Request": "sdhc.runs.request",
    "Run": "sdhc.runs.run",
    "Comparison": "sdhc.runs.run",
    "Failure": "sdhc.runs.run",
    "InputError": "sdhc.errors",
    "load_plugins": "sdhc.registry",
    "DATASETS": "sdhc.data",
    "DISCOVERIES": "sdhc.discovery",
    "ENCODERS": "sdhc.networks",
    "METHODS": "sdhc.methods",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'sdhc' has no attribute {name!r}")
    limit_spin_waiting()  # Most of these modules import torch.
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
