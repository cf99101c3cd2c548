import re
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

import sdhc
from benchmarks import results_page
from sdhc.plots.paper import figure
from sdhc.registry import Registry
from sdhc.reports import reproduction
from sdhc.reproduction import ENTRIES, reproducing
from sdhc.reproduction.outcome import SHIPPED, Outcome, recipe_digest
from sdhc.reproduction.published import published
from sdhc.reproduction.score_formats import FORMATS
from sdhc.studies.sweeping import request

shipped = cache(reproducing.shipped)
every_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.slug)


@pytest.fixture
def short(monkeypatch):
    """The real entries, trained for a few steps."""
    entries = [replace(entry, settings={**entry.settings, "steps": 10}) for entry in ENTRIES]
    monkeypatch.setattr(reproducing, "ENTRIES", entries)


@every_entry
def test_an_entry_claims_only_what_it_runs(entry):
    run = {(experiment.condition.label, experiment.x) for experiment in entry.grid()}
    assert len(run) == len(entry.grid())
    assert {(point.condition.label, point.x) for point in entry.claimed_points} <= run
    assert set(entry.needed_scores) <= set(FORMATS)
    assert [other.slug for other in ENTRIES].count(entry.slug) == 1


@every_entry
def test_the_papers_rows_use_the_papers_discovery(entry):
    for condition, _, settings in entry.grid():
        assert condition.ours or sdhc.DISCOVERIES[request(**settings).chosen_discovery].from_paper
    for claim in entry.claims:
        assert claim.ours or not any(point.condition.ours for pair in claim.pairs for point in pair)


def test_the_published_tables_agree_with_each_other():
    numbers = published()
    for (entry, data, label, score), (mean, _) in numbers.items():
        if entry in ("table-19", "table-20") and score.startswith("test3"):
            assert mean == numbers["table-1", data, label, score].mean
        if entry in ("table-19", "table-20") and score == "test2":
            assert 1 - mean == pytest.approx(numbers["table-3", data, label, "dci_i"].mean)
    assert numbers["table-1", "cmnist", "SD-HC", "test3"] == (0.829, 0.011)


def test_the_command_writes_a_self_contained_report_of_what_it_trained(command, short, trained, tmp_path):
    status, printed, said = command("reproduce", "figure-6", "table-20", "--seeds", "3,4", "--workers", 1)
    assert (status, len(trained)) == (0, 12)
    assert "Not measured: CFashion-MNIST (table-20)" in said
    page = re.sub(r"<script>.*?</script>", "", (tmp_path / printed.strip()).read_text("utf-8"), flags=re.DOTALL)
    assert "Quick schedule; generated data, σ 0.2, cor_h 0.28; seeds 3, 4." in page
    assert "plotly-graph-div" in page and "http" not in page
    means = pd.read_csv("sdhc-report/tables.csv").set_index(["arm", "score"])["mean"]
    compared = sdhc.compare(methods="sd-hc", discovery="base", seeds=[3, 4], options={"steps": 10}).to_pandas()
    assert means["SD-HC", "test3"] == pytest.approx(compared["test3"].mean(), abs=0.005)
    assert f"{100 * means['SD-HC', 'test3']:.1f}" in (tmp_path / "sdhc-report" / "tables.tex").read_text("utf-8")


def test_offline_digits_name_their_source_and_survive_saving(home, short, monkeypatch, tmp_path):
    (entry,) = [entry for entry in reproducing.ENTRIES if entry.slug == "figure-8-cmnist-modes"]
    entry = replace(entry, conditions=entry.conditions[:1])
    monkeypatch.setattr(reproducing, "ENTRIES", [entry])
    (outcome,) = sdhc.reproduce(seeds=[0], workers=1).outcomes
    assert "the offline sample" in outcome.caption
    assert outcome.ship(tmp_path)
    again = Outcome.load(entry, tmp_path)
    pd.testing.assert_frame_equal(again.summary, outcome.summary)
    assert {trace.name for trace in figure(again).data} == {"4", "2", "red", "blue", "cluster 1", "cluster 2"}
    assert Outcome.load(replace(entry, scores=("test1",)), tmp_path) is None


def test_shipping_the_offline_sample_keeps_a_whole_sets_results(tmp_path):
    (whole,) = reproducing.shipped("table-1", "cmnist").outcomes
    sample = replace(whole, setting="the offline sample")
    assert [outcome.ship(tmp_path) for outcome in (sample, whole, sample, whole)] == [True, True, False, True]
    assert not sample.ship(tmp_path) and Outcome.load(whole.entry, tmp_path).setting == whole.setting


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["table-99"], "Choose from table-1,"),
        (["table-20"], "--source cfashion=FOLDER"),
        (["table-1", "--data", "cmnist,cfashion"], "--source cfashion=FOLDER"),
        (["table-1", "--data", "toy"], "Choose from cmnist"),
        (["--source", "somewhere"], "Give each source with its data set"),
        (["--source", "mnist=somewhere"], "no data set 'mnist'"),
        (["table-20", "--source", "cfashion=somewhere"], "holds no train-images"),
        (["figure-6", "--schedule", "slow"], "schedule cannot be 'slow'"),
        (["--shipped", "--seeds", "7"], "their own seeds"),
    ],
)
def test_a_bad_command_is_refused_before_any_training(command, trained, words, message):
    status, _, said = command("reproduce", *words)
    assert (status, trained) == (2, [])
    assert message in said


def test_the_shipped_results_come_from_todays_recipes_or_say_that_they_kept_the_last_step(monkeypatch):
    """If not, run `sdhc reproduce --ship` with the sources, and then benchmarks/results_page.py."""
    outcomes = shipped().outcomes
    assert {path.stem for path in SHIPPED.glob("*.json")} == {outcome.entry.slug for outcome in outcomes}
    for outcome in outcomes:
        assert ("an earlier recipe" in outcome.caption) == (
            outcome.recipe_digest != recipe_digest(outcome.entry, outcome.schedule)
        )
    with monkeypatch.context() as patch:
        last_step = {
            name: replace(spec, quick=spec.quick.replace(early_stopping=False)) for name, spec in sdhc.DATASETS.items()
        }
        patch.setattr("sdhc.runs.request.DATASETS", Registry("data set", last_step))
        for outcome in outcomes:
            assert outcome.recipe_digest == recipe_digest(outcome.entry, outcome.schedule), outcome.entry.slug
    assert {"table-1-cmnist", "table-1-cfashion", "table-6-toy4-test-3"} <= {outcome.entry.slug for outcome in outcomes}
    assert all(set(outcome.seeds) >= set(range(outcome.entry.seeds)) for outcome in outcomes)


def test_a_shipped_result_is_what_training_gives(home):
    (outcome,) = reproducing.shipped("figure-6").outcomes
    fresh = sdhc.compare(methods="sd-hc-plus", seeds=2, cache=False).runs[0]
    stored = outcome.runs.set_index(["arm", "seed"]).loc[("SD-HC+", 2), "test3"]
    assert stored == pytest.approx(fresh.scores["test3"], abs=0.002)


def test_the_results_page_holds_the_shipped_results():
    assert results_page.PAGE.read_text("utf-8").endswith(reproduction.markdown(shipped()))


def test_a_tables_command_names_its_seeds_unless_they_are_the_usual_ones():
    (usual,) = shipped("table-1", "uci-har").outcomes
    first = replace(usual, runs=usual.runs[usual.runs["seed"] == 0])
    assert first.command == "sdhc reproduce table-1 --data uci-har --schedule quick --seeds 0 --source uci-har=FOLDER"
    assert "--seeds" not in usual.command
