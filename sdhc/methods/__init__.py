"""The method table, and the table of pre-trainings that discovery can start from."""

from dataclasses import replace
from functools import partial
from typing import Any

from sdhc.methods.independence import Independence, WassersteinIndependence
from sdhc.methods.kernel.ridge import solve_kernel_ridge
from sdhc.methods.method import ATTRIBUTES, Method, Stage, Term
from sdhc.methods.pretraining import BetaTcVae, BetaVae, InfoNce, Reconstruction
from sdhc.methods.sampling import Corrupt, Transport, balance_cells, balance_groups
from sdhc.methods.supervised import ModeLoss, WorstGroupLoss
from sdhc.methods.unconditional import AttributeAdversary, FactorisedSupport, MeanDiscrepancy, RepresentationAdversary
from sdhc.registry import Registry

MODES = Term(ModeLoss)
MODE_INDEPENDENCE = Term(Independence)


def _paper(label: str, colour: str, summary: str, *terms: Term, **fields: Any) -> Method:
    """A method of the paper: one stage, with the attribute loss and these terms."""
    return Method(label, (Stage((ATTRIBUTES, *terms)),), origin="paper", colour=colour, summary=summary, **fields)


def _variant(suffix: str, colour: str, summary: str, *terms: Term, modes: str = "discovered", **fields: Any) -> Method:
    """SD-HC, with these terms in place of its own if any are given."""
    terms = terms or (MODES, MODE_INDEPENDENCE)
    return _paper(f"SD-HC{suffix}", colour, summary, *terms, modes=modes, **fields)


def _literature(label: str, colour: str, summary: str, *stages: Stage, **fields: Any) -> Method:
    return Method(label, stages, origin="literature", colour=colour, summary=summary, **fields)


BASE = _paper("BASE", "#8A8F98", "Plain supervised training.")

METHODS = Registry[Method](
    "method",
    {
        "base": BASE,
        "mmd": _paper("MMD", "#AA4499", "Matches the representation across nuisance values.", Term(MeanDiscrepancy)),
        "dts": _paper(
            "DTS",
            "#B5467A",
            "Makes each attribute unpredictable from the other's representation.",
            Term(AttributeAdversary),
        ),
        "ide-vc": _paper(
            "IDE-VC",
            "#CC6677",
            "Makes each representation unpredictable from the other.",
            Term(RepresentationAdversary),
        ),
        "mi": _paper("MI", "#999933", "Makes the representations independent.", Term(Independence, given="nothing")),
        "a-cmi": _paper(
            "A-CMI",
            "#E69F00",
            "Makes the representations independent within each attribute value, blind to modes.",
            Term(Independence, given="values", all_attributes=True),
        ),
        "hfs": _paper(
            "HFS", "#A6761D", "Makes every pairing of the representations possible.", Term(FactorisedSupport)
        ),
        "sd-hc": _variant("", "#0072B2", "Discovers modes, and makes the representations independent within each."),
        "sd-hc-t": _variant(
            "-T", "#56B4E9", "SD-HC given the true modes, which real data does not offer.", modes="true"
        ),
        "sd-hc-mc": _variant("-MC", "#6F7FD8", "SD-HC without the mode-prediction loss.", MODE_INDEPENDENCE),
        "sd-hc-mp": _variant("-MP", "#8E6FD8", "SD-HC without the discrimination loss.", MODES),
        "sd-hc-a": _variant(
            "-A",
            "#3D8FA6",
            "SD-HC plus A-CMI's constraint on the nuisance.",
            MODES,
            Term(Independence, all_attributes=True),
        ),
        "sd-hc-mg": _variant("-MG", "#5577AA", "SD-HC with Marigold's k-means on BASE.", discovery="marigold"),
        "sd-hc-j": _variant("-J", "#7A9CC6", "SD-HC that clusters its own representation as it trains.", modes="own"),
        "sd-hc-id": _variant(
            "-ID", "#5B5BB0", "SD-HC with a critic for each mode.", MODES, Term(Independence, critics="mode")
        ),
        "sd-hc-sd": _variant(
            "-SD", "#44AAAA", "SD-HC with one critic for all modes.", MODES, Term(Independence, critics="one")
        ),
        "sd-hc-e": _variant(
            "-E",
            "#3399DD",
            "SD-HC with a WGAN-GP critic, updated once a batch.",
            MODES,
            Term(WassersteinIndependence),
            fixed={"critic_steps": 1},
        ),
        "sd-hc-plus": Method(
            "SD-HC+",
            (Stage((ATTRIBUTES, MODES), weigh=balance_cells, alter=Transport),),
            modes="discovered",
            origin="ours",
            colour="#009E73",
            summary="Not from the paper: balances the nuisance within each discovered mode, with no adversary.",
        ),
        "kernel": Method(
            "Kernel",
            (Stage(terms=(), solve=partial(solve_kernel_ridge, corrects_for_nuisance=False)),),
            encoder="kernel",
            origin="literature",
            colour="#7D7461",
            summary="Made for tables: kernel ridge regression, which knows nothing of the nuisance.",
        ),
        "kernel-plus": Method(
            "Kernel+",
            (Stage(terms=(), solve=partial(solve_kernel_ridge, corrects_for_nuisance=True)),),
            encoder="kernel",
            origin="ours",
            colour="#332288",
            summary="Made for tables, not from the paper: Kernel, with larger margins for rows whose nuisance is rare.",
        ),
        "balanced": _literature(
            "Balanced", "#D55E00", "Draws each visible (target, nuisance) group equally.", Stage(weigh=balance_groups)
        ),
        "george": _literature(
            "GEORGE",
            "#CC79A7",
            "GroupDRO on the discovered modes, crossed with the nuisance.",
            Stage((Term(WorstGroupLoss),), weigh=balance_cells),
            modes="discovered",
        ),
        "dfr": _literature(
            "DFR",
            "#B8A000",
            "BASE, with its last layer refitted on group-balanced validation rows.",
            Stage(),
            Stage(weigh=balance_groups, refit=True),
        ),
        "limit": replace(
            BASE,
            label="Limit",
            blind=True,
            origin="reference",
            colour="#5F6B66",
            summary="BASE on the same data with the nuisance taken out: what is possible without the shortcut.",
        ),
    },
)

PRETRAININGS = Registry[Stage](
    "pre-training",
    {
        "base": Stage(),
        "ae": Stage((ATTRIBUTES, Term(Reconstruction))),
        "infonce": Stage((ATTRIBUTES, Term(InfoNce)), alter=Corrupt, views=2),
        "beta-vae": Stage((Term(BetaVae),)),
        "beta-tcvae": Stage((Term(BetaTcVae),)),
    },
)
