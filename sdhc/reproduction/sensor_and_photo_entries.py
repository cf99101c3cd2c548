"""The entries for the photographs and the sensor sets, all of which need a source."""

from dataclasses import replace

from sdhc.data.photos.canine import SEEN_BEFORE, STRONG_COR_H
from sdhc.reproduction import conditions, table_entries
from sdhc.reproduction.conditions import A_CMI, BASE, CONSTRAINTS, LIMIT, PLUS, SD_HC, SD_HC_E, SD_HC_OURS, SD_HC_T
from sdhc.reproduction.entry import Claim, Entry, versus, versus_published

SENSORS = ("uci-har", "realworld", "hhar", "mfd")
_BACKBONE_NOTE = f"The ResNet-18 is frozen here and the masks are DINOv2's; the paper trains it whole. {SEEN_BEFORE}"
_HEADLINE = (BASE, A_CMI, SD_HC, SD_HC_OURS, PLUS)


def _with_backbone_note(entry: Entry) -> Entry:
    return replace(entry, note=f"{entry.note} {_BACKBONE_NOTE}".strip())


def _canine_beyond_the_paper(part: str, **settings: float) -> Entry:
    claims = (
        Claim("SD-HC+ beats BASE on test 3.", "above", versus(PLUS, BASE, "test3"), ours=True),
        Claim("SD-HC+ beats Balanced, GEORGE and DFR.", "above", versus(PLUS, conditions.RIVALS, "test3"), ours=True),
    )
    rows = (*_HEADLINE, SD_HC_T, *conditions.RIVALS, LIMIT)
    scores = ("test1", "test2", "test3", "worst_cell", "ari")
    note = "The limit is BASE with every dog indoors."
    return Entry(
        "ours", "canine-bg", "Beyond the paper", rows, scores, claims, settings, reference=BASE, part=part, note=note
    )


def _sensors_beyond_the_paper() -> Entry:
    claims = (
        Claim("SD-HC beats BASE.", "above", versus(SD_HC, BASE, "accuracy")),
        Claim("SD-HC+ is at most 1 point below BASE.", "reaches", versus(PLUS, BASE, "accuracy"), ours=True),
    )
    note = "The main rows of Table 1, against BASE."
    scores = ("accuracy", "accuracy_f1")
    return Entry("ours", "uci-har", "Beyond the paper", _HEADLINE, scores, claims, reference=BASE, note=note)


def _pretrainings(data: str) -> Entry:
    rows = tuple(conditions.PRETRAININGS.values())
    base = conditions.PRETRAININGS["base"]
    as_printed = versus_published(base, base, "silhouette")
    claims = (Claim("k-means on BASE finds clusters as clear as printed.", "reaches", as_printed, margin=0.05),)
    note = "True modes are unknown, so these score the clusters' shape, in the representation that was clustered."
    scores = ("silhouette", "davies_bouldin", "calinski_harabasz")
    return Entry("table-5", data, "Mode discovery on signals", rows, scores, claims, note=note)


def _costs() -> Entry:
    others = (BASE, *(condition for condition in CONSTRAINTS if condition is not A_CMI), SD_HC)
    claims = (
        Claim("A-CMI has the most parameters.", "above", versus(A_CMI, others, "parameters")),
        Claim("SD-HC-E trains faster than SD-HC.", "below", versus(SD_HC_E, SD_HC, "seconds")),
    )
    note = (
        "Seconds are for one fold, with pre-training and discovery. SD-HC-E saves critic updates, which the quick "
        "schedule already cuts to one a batch, so judge that claim on the paper's schedule."
    )
    rows = (BASE, *CONSTRAINTS, SD_HC, SD_HC_E, PLUS)
    return Entry("figure-12", "uci-har", "Cost", rows, ("parameters", "seconds"), claims, seeds=1, note=note)


ENTRIES = (
    _with_backbone_note(table_entries.baselines("canine-bg")),
    _with_backbone_note(table_entries.variants("canine-bg")),
    _with_backbone_note(table_entries.all_tests("table-21", "canine-bg")),
    _with_backbone_note(_canine_beyond_the_paper("Table 16")),
    _with_backbone_note(_canine_beyond_the_paper("strong hidden correlation", cor_h=STRONG_COR_H)),
    *(table_entries.baselines(data, "accuracy") for data in SENSORS),
    *(table_entries.variants(data, "accuracy", true_modes=False) for data in SENSORS),
    *map(_pretrainings, SENSORS),
    _costs(),
    _sensors_beyond_the_paper(),
)
