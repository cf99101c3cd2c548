"""The entries for the paper's tables, and one of our own. Each function gives the entry for one data set."""

from dataclasses import replace

from sdhc.reproduction import conditions
from sdhc.reproduction.conditions import A_CMI, BASE, CONSTRAINTS, LIMIT, PLUS, SD_HC, SD_HC_OURS, SD_HC_T, VARIANTS
from sdhc.reproduction.entry import Claim, Entry, Pairs, Point, under_reversal, versus, versus_published

BASELINES = (BASE, *CONSTRAINTS, SD_HC, SD_HC_OURS, PLUS)
SEVERAL_READS = (
    'Our discovery averages several reads of each image, unlike the paper\'s. "Beyond the paper" has one-read rows.'
)


def _caveat(data: str) -> str:
    return SEVERAL_READS if data in ("cmnist", "cfashion") else ""


def baselines(data: str, score: str = "test3") -> Entry:
    claims = (
        Claim("SD-HC beats BASE.", "above", versus(SD_HC, BASE, score)),
        Claim("SD-HC beats the six other constraints.", "above", versus(SD_HC, CONSTRAINTS, score)),
    )
    return Entry(
        "table-1", data, "Baselines", BASELINES, (score, f"{score}_f1"), claims, reference=SD_HC, note=_caveat(data)
    )


def all_tests(name: str, data: str) -> Entry:
    claims = (
        Claim("BASE falls from test 1 to test 3.", "below", under_reversal(BASE)),
        Claim("BASE beats SD-HC on test 1, where the shortcut pays.", "above", versus(BASE, SD_HC, "test1")),
        Claim("SD-HC beats BASE on test 2.", "above", versus(SD_HC, BASE, "test2")),
        Claim(
            "MMD, DTS, IDE-VC and MI fall below BASE on test 3.",
            "above",
            versus(BASE, conditions.UNCONDITIONAL, "test3"),
        ),
    )
    scores = ("test1", "test1_f1", "test2", "test2_f1", "test3", "test3_f1")
    return Entry(
        name, data, "Baselines on all three tests", BASELINES, scores, claims, reference=SD_HC, note=_caveat(data)
    )


def variants(data: str, score: str = "test3", true_modes: bool = True) -> Entry:
    def against_variants(*suffixes: str) -> Pairs:
        return versus(SD_HC, tuple(VARIANTS[suffix] for suffix in suffixes), score)

    claims = (
        Claim("The mode-prediction loss helps.", "above", against_variants("mc")),
        Claim("The discrimination loss helps.", "above", against_variants("mp")),
        Claim("A second constraint (-A) adds nothing.", "reaches", against_variants("a")),
        Claim("Marigold (-MG) adds nothing.", "reaches", against_variants("mg")),
        Claim("Clustering once beats clustering throughout (-J).", "above", against_variants("j")),
        Claim(
            "A critic for each target value beats one a mode (-ID) and one in all (-SD).",
            "above",
            against_variants("id", "sd"),
        ),
    )
    supervised = (SD_HC_T,) if true_modes else ()
    rows = (*VARIANTS.values(), SD_HC, conditions.SD_HC_E, *supervised, SD_HC_OURS, PLUS)
    note = "Marigold is an exact acceleration of k-means, so SD-HC-MG can differ from SD-HC only by rounding."
    return Entry("table-2", data, "Variants", rows, (score, f"{score}_f1"), claims, reference=SD_HC, note=note)


def disentanglement(data: str) -> Entry:
    claims = (
        Claim(
            "Every constraint but HFS lowers MI.",
            "above",
            versus(BASE, (*conditions.UNCONDITIONAL, A_CMI, SD_HC), "mi"),
        ),
        Claim("SD-HC has the lowest DCI-I.", "below", versus(SD_HC, (BASE, *CONSTRAINTS), "dci_i")),
        Claim("The six other constraints raise DCI-I.", "below", versus(BASE, CONSTRAINTS, "dci_i")),
    )
    note = (
        "Lower is better. MI is a probe's estimate of I(z1; a2) on test 2, at most 0.693 nats. The paper names no "
        "estimator, so compare the order of the rows and not the values. DCI-I is the target's error on test 2."
    )
    return Entry("table-3", data, "Disentanglement", BASELINES, ("mi", "dci_i"), claims, reference=SD_HC, note=note)


def pretrainings(data: str, best_in_paper: str) -> Entry:
    base = conditions.PRETRAININGS["base"]
    best = conditions.PRETRAININGS[best_in_paper]
    single_read = (conditions.CELL_WISE["cell-wise-single"], conditions.CELL_WISE["cell-wise-base"])
    our_claims = [
        Claim(
            f"{condition.label} beats the best ARI that the paper prints.",
            "above",
            versus_published(condition, best, "ari"),
            ours=True,
        )
        for condition in single_read
    ]
    claims = (
        Claim(
            "k-means on BASE finds the modes as well as printed.",
            "reaches",
            versus_published(base, base, "ari"),
            margin=0.05,
        ),
        Claim(f"{best.label} gives better modes than BASE.", "above", versus(best, base, "ari")),
        *our_claims,
    )
    note = (
        "Scores are averaged within each target value. Clusters that merely follow the nuisance get a fair ARI, but "
        "an NMI with the nuisance near 1, and they misfile the rarest (mode, nuisance) cell. Test 3 is SD-HC+ trained "
        "on each row's modes. The last row averages several reads of each image, which the paper does not, so no "
        "claim rests on it."
    )
    rows = (*conditions.PRETRAININGS.values(), *conditions.CELL_WISE.values())
    scores = ("cluster_accuracy", "ari", "nmi", "nuisance_nmi", "rarest_cell", "test3")
    return Entry("table-4", data, "Mode discovery", rows, scores, claims, note=note)


def four_attributes(test: int) -> Entry:
    scores = {attribute: f"test{test}_{attribute}" for attribute in ("a1", "a2", "a3", "a4")}
    a1_and_a2 = (scores["a1"], scores["a2"])
    limits = tuple((Point(PLUS, score), Point(PLUS, f"limit_{attribute}")) for attribute, score in scores.items())
    claims = (
        Claim("SD-HC beats BASE on a1 and a2.", "above", versus(SD_HC, BASE, *a1_and_a2)),
        Claim("A-CMI harms a4, which has no modes.", "below", versus(A_CMI, BASE, scores["a4"])),
        Claim("True modes beat discovered ones on a1 and a2.", "above", versus(SD_HC_T, SD_HC, *a1_and_a2)),
        Claim(
            "With our discovery, SD-HC beats BASE on a1 and a2.",
            "above",
            versus(SD_HC_OURS, BASE, *a1_and_a2),
            ours=True,
        ),
        Claim("SD-HC+ comes close to the limit on all four attributes.", "reaches", limits, margin=0.02, ours=True),
    )
    note = "The paper gives neither σ nor its joint table. Ours matches the five mutual informations that it states."
    rows = (BASE, A_CMI, SD_HC, SD_HC_T, SD_HC_OURS, PLUS)
    entry = Entry("table-6", "toy4", "Four attributes", rows, tuple(scores.values()), part=f"test {test}")
    return replace(entry, claims=claims, note=note) if test == 3 else entry


def beyond_the_paper(data: str) -> Entry:
    single_read = (conditions.PLUS_SINGLE, conditions.PLUS_BASE)
    claims = (
        *(
            Claim(
                f"{condition.label}, beats BASE and the paper's SD-HC.",
                "above",
                versus(condition, (BASE, SD_HC), "test3"),
                ours=True,
            )
            for condition in single_read
        ),
        Claim("With our discovery, SD-HC beats BASE.", "above", versus(SD_HC_OURS, BASE, "test3"), ours=True),
        Claim("SD-HC+ beats Balanced, GEORGE and DFR.", "above", versus(PLUS, conditions.RIVALS, "test3"), ours=True),
        Claim("SD-HC+ comes close to the limit.", "reaches", versus(PLUS, LIMIT, "test3"), margin=0.04, ours=True),
    )
    note = (
        "The default discovery averages several reads of each image, each with a new mask. The paper cannot, so only "
        "the one-read rows are compared with its SD-HC. The limit is BASE on the same images without their colour."
    )
    rows = (BASE, SD_HC, SD_HC_OURS, PLUS, *single_read, conditions.PLUS_LABELS, *conditions.RIVALS, LIMIT)
    scores = ("test1", "test2", "test3", "worst_cell", "ari")
    return Entry("ours", data, "Beyond the paper", rows, scores, claims, reference=PLUS, note=note)
