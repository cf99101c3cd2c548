"""The files that an audit exports."""

from base64 import b64encode
from collections.abc import Callable

from sdhc.auditing import Audit
from sdhc.plots import audit as plots
from sdhc.plots.photos import mode_sheets
from sdhc.reports.page import render
from sdhc.reports.sheets import to_csv
from sdhc.runs import checkpoint

BADGES = {"hidden-correlation": "red", "attribute-correlation": "orange", "none": "green", "undetermined": "gray"}


def audit_report(audit: Audit) -> str:
    """One HTML page that needs no network."""
    return render(
        "audit.html",
        title=f"Audit of {audit.examples.target_name} against {audit.examples.nuisance_name}",
        audit=audit,
        badge=BADGES[audit.verdict],
        plots=plots,
        sheets={name: b64encode(sheet).decode() for name, sheet in mode_sheets(audit).items()},
    )


FILES: dict[str, Callable[[Audit], bytes]] = {
    "report.html": lambda audit: audit_report(audit).encode(),
    "rows.csv": lambda audit: to_csv(audit.to_pandas()),
    f"model{checkpoint.SUFFIX}": lambda audit: checkpoint.to_bytes(audit.model),
}
