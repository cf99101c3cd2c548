"""The rows that the tables and figures share. The paper's rows use the paper's discovery, k-means on BASE."""

from sdhc.discovery import DISCOVERIES
from sdhc.methods import METHODS
from sdhc.reproduction.entry import Condition


def _paper(method: str) -> Condition:
    return Condition(METHODS[method].label, method, {"discovery": "base"})


BASE, A_CMI, HFS, SD_HC, SD_HC_T = map(_paper, ("base", "a-cmi", "hfs", "sd-hc", "sd-hc-t"))
UNCONDITIONAL = tuple(map(_paper, ("mmd", "dts", "ide-vc", "mi")))
CONSTRAINTS = (*UNCONDITIONAL, A_CMI, HFS)
VARIANTS = {suffix: _paper(f"sd-hc-{suffix}") for suffix in ("mc", "mp", "a", "mg", "j", "id", "sd")}
SD_HC_E = _paper("sd-hc-e")

SD_HC_OURS = Condition("SD-HC, our discovery", "sd-hc", ours=True)
PLUS = Condition("SD-HC+", "sd-hc-plus", ours=True)
PLUS_SINGLE = Condition("SD-HC+, one read", "sd-hc-plus", {"discovery": "cell-wise-single"}, ours=True)
PLUS_BASE = Condition("SD-HC+, one read on BASE", "sd-hc-plus", {"discovery": "cell-wise-base"}, ours=True)
PLUS_LABELS = Condition("SD-HC+, 2% mode labels", "sd-hc-plus", {"mode_labels": 0.02}, ours=True)
RIVALS = tuple(Condition(METHODS[method].label, method, ours=True) for method in ("balanced", "george", "dfr"))
LIMIT = Condition("Limit", "limit", ours=True)
EXACT_LIMIT = Condition("Exact limit", "limit", ours=True, reads="limit")

# A discovery's scores do not depend on the method that follows it, so these take the cheapest that uses modes.
PRETRAININGS = {
    name: Condition(label, "sd-hc-plus", {"discovery": name})
    for name, label in {
        "base": "BASE",
        "ae": "AE",
        "infonce": "InfoNCE",
        "beta-vae": "β-VAE",
        "beta-tcvae": "β-TCVAE",
    }.items()
}
CELL_WISE = {
    name: Condition(DISCOVERIES[name].label, "sd-hc-plus", {"discovery": name}, ours=True)
    for name in ("cell-wise-single", "cell-wise-base", "cell-wise")
}
