import numpy as np
import pandas as pd
import pytest

from sdhc.reports import reproduction
from sdhc.reports.results import table
from sdhc.reproduction.conditions import A_CMI, BASE, PLUS, SD_HC
from sdhc.reproduction.entry import Claim, Entry, Point, versus
from sdhc.reproduction.outcome import Outcome, tabulate
from sdhc.reproduction.reproducing import Reproduction
from sdhc.reproduction.verdicts import findings

SCORES = {
    "BASE": [0.700, 0.800, 0.900],
    "SD-HC": [0.721, 0.819, 0.920],
    "A-CMI": [0.900, 0.700, 0.830],
    "SD-HC+": [0.950, 0.950, np.nan],
}


def outcome(*claims, unit="seed", setting="made up"):
    entry = Entry("table-1", "cmnist", "Made up", (BASE, A_CMI, SD_HC, PLUS), ("test3",), claims, reference=SD_HC)
    rows = [
        {"arm": label, "seed": 0, unit: index, "test3": score, "failure": "diverged" if np.isnan(score) else None}
        for label, scores in SCORES.items()
        for index, score in enumerate(scores)
    ]
    return Outcome(entry, "quick", setting, "", tabulate(entry, pd.DataFrame(rows)), {})


@pytest.mark.parametrize("unit", ["seed", "fold"])
@pytest.mark.parametrize(
    ("relation", "condition", "rivals", "margin", "verdict"),
    [
        ("above", SD_HC, BASE, 0, "Holds"),
        ("below", SD_HC, BASE, 0, "Fails"),
        ("above", SD_HC, A_CMI, 0, "Unclear"),
        ("above", SD_HC, (BASE, A_CMI), 0, "Unclear"),
        ("above", BASE, (A_CMI, SD_HC), 0, "Fails"),
        ("near", SD_HC, BASE, 0.01, "Fails"),
        ("near", SD_HC, BASE, 0.03, "Holds"),
        ("reaches", SD_HC, BASE, 0.01, "Holds"),
        ("reaches", BASE, SD_HC, 0.01, "Fails"),
    ],
)
def test_the_rule(relation, condition, rivals, margin, verdict, unit):
    (found,) = findings(outcome(Claim("", relation, versus(condition, rivals, "test3"), margin), unit=unit))
    assert found.verdict == verdict


def test_the_weakest_comparison_is_shown_beside_the_papers_numbers_for_it():
    (found,) = findings(outcome(Claim("", "above", versus(SD_HC, (BASE, A_CMI), "test3"))))
    assert found.paper == "82.9 against 61.1"
    assert found.here.startswith("SD-HC 82.0 against A-CMI 81.0 (p = 0.9")


def test_a_printed_number_can_be_the_rival():
    (found,) = findings(outcome(Claim("", "above", ((Point(PLUS, "test3"), Point(SD_HC, "test3", published=True)),))))
    assert (found.verdict, found.paper) == ("Holds", "82.9")


def test_a_table_stars_differences_sets_ours_apart_and_owns_up_to_failures():
    result = table(outcome())
    assert [row[-1] for row in result.rows] == [
        ("80.0 ± 10.0*", "76.8"),
        ("81.0 ± 10.1", "61.1"),
        ("82.0 ± 10.0", "82.9"),
    ]
    assert [row[0].here for row in result.added] == ["SD-HC+"]
    assert "diverged, and are left out: 1" in outcome().caption


def test_text_stays_text_in_every_format(tmp_path):
    reproduction.write(Reproduction([outcome(setting=r"=<b>50% & \x_1")]), tmp_path)
    assert "=&lt;b&gt;50% &amp;" in (tmp_path / "report.html").read_text("utf-8")
    latex = (tmp_path / "tables.tex").read_text("utf-8")
    assert r"50\% \& \textbackslash{}x\_1" in latex and latex.isascii()
    assert pd.read_csv(tmp_path / "tables.csv")["setting"].str.startswith("'=").all()
