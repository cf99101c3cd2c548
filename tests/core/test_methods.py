"""The contract that a method or discovery meets by being in its table, and the claims made for the defaults."""

import functools
import math
from dataclasses import replace

import pytest

import sdhc
from sdhc.data.dataset import Split
from sdhc.runs.request import applies
from sdhc.runs.run import dataset

METHODS = list(sdhc.METHODS)
DISCOVERIES = list(sdhc.DISCOVERIES)
SHORT = {"toy": {"steps": 120}, "toy4": {"steps": 60, "strength": 0.3}, "few-digits": {"steps": 40, "batch": 64}}


@pytest.fixture(autouse=True, scope="module")
def few_digits():
    """CMNIST with 1,600 training rows. With all of them, clustering takes most of the contract test's time."""
    cmnist = sdhc.DATASETS["cmnist"]

    def build(config, seed):
        data = cmnist.build(config, seed)
        first_rows = slice(1600)
        return replace(data, train=Split(data.train.rows.take(first_rows), data.train.true_modes[first_rows]))

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sdhc.DATASETS, "few-digits", replace(cmnist, build=build))
        yield


def methods_for(data):
    """The kernel methods are made for tables, and take long on images."""
    return [name for name in METHODS if not (data == "few-digits" and sdhc.METHODS[name].closed_form)]


@functools.cache
def everything(data):
    methods = [name for name in methods_for(data) if applies(name, sdhc.DATASETS[data])]
    result = sdhc.compare(data, methods=methods, options=SHORT[data], cache=False)
    assert not result.failures
    return {run.config.method: run for run in result.runs}


def means(score="test3", seeds=range(5), **settings):
    return sdhc.compare(seeds=seeds, cache=False, **settings).to_pandas().groupby("method")[score].mean()


@pytest.mark.parametrize(("method", "data"), [(method, data) for data in SHORT for method in methods_for(data)])
def test_a_method_learns_and_its_weights_give_its_scores(method, data):
    if data == "toy4" and method in ("limit", "kernel", "kernel-plus"):
        with pytest.raises(sdhc.InputError, match="cannot run"):
            sdhc.compare(data, methods=method)
        return
    run = everything(data)[method]
    assert run.scores["test1"] > 0.55
    assert all(math.isfinite(score) for score in run.scores.values())
    built = dataset(run.config.data, 0)
    rows = (built.blind() if sdhc.METHODS[method].blind else built).validation.rows
    assert (run.model.predict(rows) == rows.labels[:, 0]).float().mean() == pytest.approx(
        run.scores["validation"], abs=2e-3
    )
    assert (run.record()["ari"] is not None) == (sdhc.METHODS[method].modes in ("discovered", "own"))


def test_no_two_methods_are_secretly_the_same():
    assert len({run.scores["test3"] for run in everything("toy").values()}) == len(METHODS)


def test_every_method_runs_on_the_papers_schedule():
    result = sdhc.compare(methods=METHODS, schedule="paper", options={"steps": 20, "critic_width": 16}, cache=False)
    assert len(result.runs) == len(METHODS)
    assert {run.config.method: run.config.recipe.critic_steps for run in result.runs}["sd-hc-e"] == 1


@pytest.mark.parametrize("discovery", DISCOVERIES)
def test_a_discovery_gives_the_modes_asked_for_and_is_named(discovery):
    (run,) = sdhc.compare(methods="sd-hc-plus", discovery=discovery, options={"steps": 90}, cache=False).runs
    assert run.details["counts"] == [3, 3] and run.record()["discovery"] == discovery
    assert run.scores["ari"] > 0.25


def test_base_takes_the_shortcut_and_sd_hc_does_not():
    frame = sdhc.compare(seeds=range(5), cache=False).to_pandas().groupby("method")[["test1", "test3"]].mean()
    assert frame.test1["base"] >= 0.98 and frame.test3["base"] < 0.9
    assert frame.test3["sd-hc"] >= 0.94 and frame.test3["sd-hc"] > frame.test3["a-cmi"]
    assert frame.test3["sd-hc-plus"] >= 0.975


def test_without_hidden_correlation_no_default_method_is_harmed():
    assert (means(cor_h=0, methods="base,sd-hc,sd-hc-plus") > 0.975).all()


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"sigma": 0.4}, 0.809),
        ({"cor_h": 0.41}, 0.95),
        ({"modes": 6}, 0.97),
        ({"modes": 2}, 0.93),
        ({"sigma": 0}, 0.99),
    ],
)
def test_sd_hc_plus_stays_near_the_limit(settings, least):
    assert means(methods="sd-hc-plus", **settings).item() > least


def test_on_digits_sd_hc_plus_finds_the_modes_and_drops_the_shortcut():
    base, plus = sdhc.compare("cmnist", methods="base,sd-hc-plus", seeds=7, cache=False).runs
    assert plus.scores["ari"] > 0.85 and plus.scores["rarest_cell"] > 0.7
    assert plus.scores["test3"] > base.scores["test3"] + 0.05
    assert plus.scores["flip_rate"] < base.scores["flip_rate"]


def test_mode_labels_mend_a_poor_discovery():
    aris = [
        means(
            "ari",
            seeds=range(2),
            methods="sd-hc-mp",
            discovery="inputs",
            modes=2,
            mode_labels=share,
            options={"steps": 2},
        ).item()
        for share in (0, 0.05, 1)
    ]
    assert aris[0] < 0.7 < 0.9 < aris[1] and aris[2] == 1
