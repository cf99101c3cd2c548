import subprocess
import sys

import numpy as np
import pytest
import torch

import sdhc
from sdhc.data.photos import canine
from sdhc.errors import InputError
from sdhc.networks.resnet import ResNet18
from sdhc.plots.photos import contact_sheet
from sdhc.reproduction import dataset_study
from sdhc.reproduction.photo_study import SETTINGS, PhotoStudy, study_photos
from sdhc.runs.request import Request
from sdhc.runs.run import dataset


@pytest.fixture
def asked(canine_source, tiny_models):
    return Request(data="canine-bg", source=canine_source, options={"masks": "ready", "steps": 20})


def test_table_16_is_mostly_attribute_correlation_and_a_chosen_cor_h_has_none():
    correlation = canine.CANINE_BG.correlation
    assert correlation.attribute(correlation.table()) == pytest.approx(0.131, abs=1e-3)
    assert correlation.hidden(correlation.table()) == pytest.approx(0.035, abs=1e-3)
    strong = np.array(correlation.table(canine.STRONG_COR_H))
    assert correlation.attribute(strong) == pytest.approx(0)
    assert strong[:, 0] == pytest.approx([0.9, 0.1, 0.9, 0.1, 0.1, 0.9, 0.1, 0.9], abs=1e-3)


def test_each_dog_is_in_one_split_and_each_test_dog_stands_on_both_backgrounds(asked):
    data = dataset(asked.data_config(), 0)
    train, validation, test = (
        {row.numpy().tobytes() for row in split.rows.stored} for split in (data.train, data.validation, data.test)
    )
    assert len(train | validation | test) == len(train) + len(validation) + len(test) == 64
    assert len(data.train.rows) == len(train)
    indoors, outdoors = data.test.rows.read().chunk(2)
    assert not torch.equal(indoors, outdoors)
    assert torch.equal(data.test.rows.under(1).read().chunk(2)[0], outdoors)


def test_the_study_gives_each_test_dog_the_answers_that_were_scored(asked, tmp_path, monkeypatch):
    study = study_photos(lambda *_: None, asked.replace(methods="base,sd-hc-plus"))
    answers = np.array(study.dogs.probabilities["base"]) > 0.5
    assert (answers[:, 0] != answers[:, 1]).mean() == pytest.approx(study.scores[0][1]["flip_rate"], abs=1e-4)
    assert np.sum(study.match) == len(study.dogs.modes) == 40
    monkeypatch.setattr(dataset_study, "SHIPPED", tmp_path)
    study.ship("tiny")
    assert asked.source not in (tmp_path / "tiny.json").read_text()
    assert PhotoStudy.shipped("tiny").against_base("test3").equals(study.against_base("test3"))


def test_the_whole_resnet_trains_through_the_same_loop(asked):
    options = {"masks": "ready", "steps": 2, "batch": 4}
    (run,) = sdhc.compare("canine-bg-pixels", methods="a-cmi", source=asked.source, options=options).runs
    name = "resnet.embedder.embedder.convolution.weight"
    assert not torch.equal(run.weights[f"encoders.0.{name}"], ResNet18(True).state_dict()[name])


def test_the_untrained_resnet_is_resnet_18(model_folder):
    assert sum(parameter.numel() for parameter in ResNet18(pretrained=False).parameters()) == 11_176_512


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": None}, "needs a source"),
        ({"source": "download"}, "cannot be downloaded"),
        ({"options": {"masks": "x"}}, "dino, sam"),
    ],
)
def test_a_bad_setting_is_named(asked, change, message):
    with pytest.raises(InputError, match=message):
        asked.replace(**change).configs()


def test_without_the_extra_other_data_trains_and_photographs_say_what_to_install(canine_source):
    script = (
        "import sys; sys.modules['transformers'] = None\n"
        "import sdhc, sdhc.cli\n"
        "sdhc.compare('toy', methods='base', options={'steps': 2})\n"
        "sdhc.cli.main()"
    )
    command = [sys.executable, "-c", script, "compare", "--data", "canine-bg", "--source", str(canine_source)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert '".[images]"' in done.stderr


@pytest.mark.parametrize(("name", "cor_h"), SETTINGS.items())
def test_the_shipped_study_was_made_with_todays_recipes(name, cor_h):
    for config, _ in PhotoStudy.shipped(f"canine-bg-{name}").scores:
        request = Request(data="canine-bg", options={"early_stopping": config.recipe.early_stopping})
        assert config == request.config(config.data, config.method, config.seed)
        assert config.data.table == canine.CANINE_BG.correlation.table(cor_h)


def test_a_contact_sheet_fills_rows_and_leaves_the_rest_clear():
    sheet = contact_sheet([np.full((4, 4, 3), shade, np.uint8) for shade in (10, 20, 30)], across=2)
    assert sheet[::6, ::6, 0].tolist() == [[10, 20], [30, 0]]
    assert sheet[::6, ::6, 3].tolist() == [[255, 255], [255, 0]]
