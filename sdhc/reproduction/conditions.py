"""The conditions that the tables and figures share. The paper's own use its discovery, k-means on BASE."""

from sdhc.discovery import DISCOVERIES
from sdhc.methods import METHODS
from sdhc.reproduction.entry import Condition


def _from_paper(method: str) -> Condition:
    return Condition(METHODS[method].label, method, {"discovery": "base"})


BASE = _from_paper("base")
A_CMI = _from_paper("a-cmi")
HFS = _from_paper("hfs")
SD_HC = _from_paper("sd-hc")
SD_HC_T = _from_paper("sd-hc-t")
UNCONDITIONAL = tuple(map(_from_paper, ("mmd", "dts", "ide-vc", "mi")))
CONSTRAINTS = (*UNCONDITIONAL, A_CMI, HFS)
VARIANTS = {suffix: _from_paper(f"sd-hc-{suffix}") for suffix in ("mc", "mp", "a", "mg", "j", "id", "sd")}
SD_HC_E = _from_paper("sd-hc-e")

SD_HC_OURS = Condition("SD-HC, our discovery", "sd-hc", ours=True)
PLUS = Condition("SD-HC+", "sd-hc-plus", ours=True)
PLUS_SINGLE = Condition("SD-HC+, one read", "sd-hc-plus", {"discovery": "cell-wise-single"}, ours=True)
PLUS_BASE = Condition("SD-HC+, one read on BASE", "sd-hc-plus", {"discovery": "cell-wise-base"}, ours=True)
PLUS_LABELS = Condition("SD-HC+, 2% mode labels", "sd-hc-plus", {"mode_labels": 0.02}, ours=True)
RIVALS = tuple(Condition(METHODS[method].label, method, ours=True) for method in ("balanced", "george", "dfr"))
LIMIT = Condition("Limit", "limit", ours=True)
EXACT_LIMIT = Condition("Exact limit", "limit", ours=True, substitute_score="limit")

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
