"""A verdict on the user's own data, and a model that does not lean on the nuisance."""

from sdhc.auditing.pipeline import audit, audit_examples, audit_prepared
from sdhc.auditing.predicting import predict
from sdhc.auditing.result import Audit

__all__ = ["Audit", "audit", "audit_examples", "audit_prepared", "predict"]
