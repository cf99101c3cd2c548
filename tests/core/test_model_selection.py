"""Which step a run keeps, and the modes that it is validated on."""

import pytest
import torch

import sdhc
from sdhc.methods import PRETRAININGS
from sdhc.runs.callbacks import validate
from sdhc.runs.run import dataset
from sdhc.training.loop import train


@pytest.mark.parametrize("name", sdhc.DATASETS)
def test_fixed_data_keeps_its_best_validation_step_on_both_schedules(name):
    spec = sdhc.DATASETS[name]
    has_fixed_rows = spec.sigma is None  # Data with a noise setting is drawn anew for each seed.
    assert [spec.quick.early_stopping, spec.paper.early_stopping] == [has_fixed_rows] * 2


def test_early_stopping_ends_on_the_best_step_and_not_the_last():
    """A constant rate that is far too high makes the steps differ."""
    request = sdhc.Request(methods="base", sigma=0.4)
    (config,) = request.configs()
    validation = dataset(config.data, config.seed).validation.rows
    options = {"steps": 40, "rate": 3.0, "alternate": True}
    seen = []

    def watch(progress):
        for job in progress.live.values():
            if progress.activity == "Training":
                seen.append(validate(job.model, validation, validation.labels)["validation_balanced"])

    sdhc.compare(methods="base", sigma=0.4, options=options, cache=False, on_progress=watch)
    (best,) = sdhc.compare(methods="base", sigma=0.4, options=options | {"early_stopping": True}, cache=False).runs
    assert best.scores["validation_balanced"] == pytest.approx(max(seen))
    assert max(seen) > seen[-1]


def test_sd_hc_j_labels_validation_rows_as_it_last_labelled_the_training_rows():
    (run,) = sdhc.compare(methods="sd-hc-j", sigma=0.3, modes=5, seeds=1, cache=False).runs
    data = dataset(run.config.data, run.config.seed)
    distances = torch.cdist(run.model.encode(data.validation.rows), run.model.encode(data.train.rows))
    distances[data.validation.rows.target[:, None] != data.train.rows.target] = torch.inf
    of_nearest_training_row = run.arrays["modes"][distances.argmin(1)]
    assert (run.arrays["validation_modes"] == of_nearest_training_row).float().mean() > 0.93


def test_a_run_whose_pretraining_diverged_is_a_failure_and_not_a_run_with_meaningless_modes(monkeypatch):
    def spoiling_pretraining(jobs, device, report):
        train(jobs, device, report)
        for job in jobs:
            if job.stage is PRETRAININGS["base"]:
                job.model.heads[0].bias.data.fill_(torch.nan)

    monkeypatch.setattr("sdhc.runs.fitting.train", spoiling_pretraining)
    result = sdhc.compare(methods="sd-hc,sd-hc-t", discovery="base", options={"steps": 5}, cache=False)
    assert [failure.config.method for failure in result.failures] == ["sd-hc"]
