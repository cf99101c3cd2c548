"""A verdict on the user's own data, and a model that does not lean on the nuisance."""

from sdhc.studies.audit.auditing import audit, audit_examples, audit_prepared
from sdhc.studies.audit.predicting import predict
from sdhc.studies.audit.result import Audit

__all__ = ["Audit", "audit", "audit_examples", "audit_prepared", "predict"]
