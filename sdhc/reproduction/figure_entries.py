"""The entries for the paper's figures. These print no numbers, so their claims are the trends that its text states."""

from typing import Any

from sdhc.data.dataset import TESTS
from sdhc.reproduction.conditions import A_CMI, BASE, EXACT_LIMIT, PLUS, SD_HC, SD_HC_OURS, SD_HC_T
from sdhc.reproduction.entry import Axis, Claim, Condition, Entry, along, under_reversal, versus

NOISE = {"toy": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5), "cmnist": (0.0, 0.5, 0.7)}
CORRELATIONS = {"toy": (0.0, 0.02, 0.06, 0.13, 0.28, 0.41), "cmnist": (0.0, 0.19, 0.37)}


def _settings(data: str) -> dict[str, Any]:
    """The figures leave attribute correlation out (Section 5.1). For images that is Table 15's strongest setting."""
    return {} if data == "toy" else {"cor_h": 0.37}


def _figure_5_conditions(data: str) -> tuple[Condition, ...]:
    in_paper = (BASE, A_CMI, SD_HC, SD_HC_T)
    ours = (SD_HC_OURS, PLUS, EXACT_LIMIT) if data == "toy" else (PLUS,)
    return in_paper + ours


def _noise_axis(data: str) -> Axis:
    return Axis("sigma", "noise level", "σ", NOISE[data])


def noise(data: str) -> Entry:
    low, *_, high = NOISE[data]
    middle = NOISE[data][len(NOISE[data]) // 2]
    claims = (
        Claim(
            "At moderate noise SD-HC beats BASE and A-CMI on test 3.",
            "above",
            versus(SD_HC, (BASE, A_CMI), "test3", x=middle),
        ),
        Claim("Without noise SD-HC matches SD-HC-T.", "near", versus(SD_HC, SD_HC_T, "test3", x=low)),
        Claim("At high noise SD-HC falls behind SD-HC-T.", "below", versus(SD_HC, SD_HC_T, "test3", x=high)),
        Claim("Noise lowers SD-HC-T too.", "below", along(SD_HC_T, "test3", high, low)),
        Claim(
            "At high noise BASE beats SD-HC-T on test 1, where the shortcut pays.",
            "above",
            versus(BASE, SD_HC_T, "test1", x=high),
        ),
    )
    note = "A method that ignores the nuisance draws the same line in all three panels."
    return Entry(
        "figure-5",
        data,
        "Noise and hidden correlation",
        _figure_5_conditions(data),
        TESTS,
        claims,
        axis=_noise_axis(data),
        part="noise",
        note=note,
        settings=_settings(data),
    )


def correlation(data: str) -> Entry:
    none, *_, strong = CORRELATIONS[data]
    claims = (
        Claim("Without hidden correlation A-CMI matches SD-HC.", "near", versus(A_CMI, SD_HC, "test3", x=none)),
        Claim("Hidden correlation lowers A-CMI.", "below", along(A_CMI, "test3", strong, none)),
        Claim(
            "Under strong hidden correlation SD-HC beats BASE and A-CMI on test 3.",
            "above",
            versus(SD_HC, (BASE, A_CMI), "test3", x=strong),
        ),
    )
    axis = Axis("cor_h", "hidden correlation", "cor_h", CORRELATIONS[data])
    return Entry(
        "figure-5",
        data,
        "Noise and hidden correlation",
        _figure_5_conditions(data),
        TESTS,
        claims,
        axis=axis,
        part="correlation",
        settings=_settings(data),
    )


def boundaries() -> Entry:
    claims = (
        Claim("BASE falls from test 1 to test 3.", "below", under_reversal(BASE)),
        Claim("A-CMI is steady from test 1 to test 3.", "near", under_reversal(A_CMI), margin=0.03),
        Claim("SD-HC-T is steady from test 1 to test 3.", "near", under_reversal(SD_HC_T), margin=0.03),
        Claim("SD-HC-T beats BASE and A-CMI on test 3.", "above", versus(SD_HC_T, (BASE, A_CMI), "test3")),
    )
    note = "The first seed's boundaries, over its training rows. Upright stripes ignore the nuisance, which is height."
    conditions = (BASE, A_CMI, SD_HC, SD_HC_T, SD_HC_OURS, PLUS)
    return Entry("figure-6", "toy", "Decision boundaries", conditions, TESTS, claims, picture="boundary", note=note)


def clustering(data: str) -> Entry:
    low, *_, high = NOISE[data]
    claims = (Claim("Noise lowers the ARI of k-means on BASE.", "below", along(SD_HC, "ari", high, low)),)
    note = "The modes that Figure 5's runs were given, scored against the true ones."
    scores = ("ari", "rarest_cell")
    return Entry(
        "figure-8",
        data,
        "Clustering",
        (SD_HC, PLUS),
        scores,
        claims,
        axis=_noise_axis(data),
        part="noise",
        note=note,
        settings=_settings(data),
    )


def assignments(data: str) -> Entry:
    layout = "" if data == "toy" else ", laid out by t-SNE of BASE's representation"
    note = f"The first seed's training rows of one target value{layout}."
    scores = ("ari", "rarest_cell")
    return Entry(
        "figure-8",
        data,
        "Clustering",
        (SD_HC, PLUS),
        scores,
        picture="assignment",
        part="modes",
        note=note,
        settings=_settings(data),
    )


def supervision(data: str) -> Entry:
    claims = (
        Claim("With no mode labels SD-HC already beats BASE.", "above", versus(SD_HC, BASE, "test3", x=0.0)),
        Claim("With no mode labels SD-HC trails SD-HC-T.", "below", versus(SD_HC, SD_HC_T, "test3", x=0.0)),
        Claim("2% of the labels raise the ARI.", "above", along(SD_HC, "ari", 0.02, 0.0)),
        Claim("2% of the labels raise test 3.", "above", along(SD_HC, "test3", 0.02, 0.0)),
    )
    axis = Axis("mode_labels", "share of true mode labels", "τ", (0.0, 0.02, 0.1))
    note = "BASE and SD-HC-T take no share of labels, so their lines are flat."
    conditions = (BASE, SD_HC, SD_HC_T, PLUS)
    return Entry(
        "figure-10",
        data,
        "A few mode labels",
        conditions,
        ("ari", "test3"),
        claims,
        axis=axis,
        note=note,
        settings=_settings(data),
    )


def mode_count(data: str, true_count: int) -> Entry:
    claims = (
        Claim("One mode does worse than the true count.", "below", along(SD_HC, "test3", 1, true_count)),
        Claim(
            "A mode or two too many changes little.",
            "near",
            along(SD_HC, "test3", true_count, true_count + 1, true_count + 2),
            margin=0.02,
        ),
    )
    axis = Axis("modes", "number of modes under each target value", "N_m", tuple(range(1, true_count + 3)))
    note = f"The true count is {true_count}."
    return Entry(
        "figure-11",
        data,
        "Sensitivity",
        (BASE, SD_HC, PLUS),
        ("test3",),
        claims,
        axis=axis,
        part="mode count",
        note=note,
        settings=_settings(data),
    )


def mode_weight(data: str) -> Entry:
    claims = (Claim("A small weight does better than a large one.", "above", along(SD_HC, "test3", 0.1, 10.0)),)
    axis = Axis("mode_weight", "weight of the mode-prediction loss", "w_m", (0.1, 1.0, 10.0))
    return Entry(
        "figure-11",
        data,
        "Sensitivity",
        (BASE, SD_HC),
        ("test3",),
        claims,
        axis=axis,
        part="mode weight",
        settings=_settings(data),
    )
