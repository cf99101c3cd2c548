import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from sdhc.data.tables.synthetic import REPORTING_SEEDS, population


def test_the_reporting_tables_have_the_hidden_correlation_they_claim():
    cor_h = {kind: [population(kind, seed).cor_h for seed in seeds] for kind, seeds in REPORTING_SEEDS.items()}
    assert cor_h["calm"] + cor_h["trap"] == pytest.approx([0] * 40, abs=1e-12)
    assert len(cor_h["hidden"]) == 40
    assert min(cor_h["hidden"]) >= 0.1


def test_drawn_rows_show_the_stated_hidden_correlation():
    source = population("hidden", 1)
    frame, modes = source.sample(0, rows=20_000)
    measured = sum(
        len(rows) / len(frame) * mutual_info_score(modes[rows.index], rows["nuisance"])
        for _, rows in frame.groupby("target")
    )
    assert measured == pytest.approx(source.cor_h, abs=0.015)


def test_reversing_makes_the_commonest_mode_of_a_cell_rare():
    source = population("hidden", 1)
    counts = []
    for reverse in (False, True):
        frame, modes = source.sample(0, reverse=reverse)
        counts.append(np.bincount(modes[(frame["target"] == "class 0") & (frame["nuisance"] == "site 0")]))
    assert counts[1][counts[0].argmax()] < counts[0].max() / 2
