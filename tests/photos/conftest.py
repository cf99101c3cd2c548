"""A small Canine-BG source of drawn "dogs", and tiny untrained models in place of the pretrained ones."""

import numpy as np
import pytest
import torch
from PIL import Image

from sdhc.data.photos.composites import BREEDS
from sdhc.data.photos.pretrained import DINO, RESNET, SAM


def texture(generator, colour, spread=60):
    """Blotches around a colour, so that no two pictures are near copies."""
    blotches = (colour + generator.uniform(-spread, spread, (8, 8, 1))).clip(0, 255).astype(np.uint8)
    return np.array(Image.fromarray(blotches).resize((64, 64), Image.Resampling.BILINEAR))


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)


@pytest.fixture(scope="session")
def canine_source(tmp_path_factory):
    """Each dog is a reddish disc on green, as bright as its surroundings. `masks` holds the true discs."""
    folder, generator = tmp_path_factory.mktemp("canine"), np.random.default_rng(0)
    y, x = np.mgrid[:64, :64]
    for number, breed in enumerate(BREEDS):
        for index in range(8):
            disc = np.hypot(y - generator.integers(26, 38), x - generator.integers(26, 38)) < 20
            dog, lawn = texture(generator, (190, 60, 60 + 8 * number)), texture(generator, (60, 190, 80))
            save(folder / "dogs" / breed / f"{index}.png", np.where(disc[..., None], dog, lawn))
            save(folder / "masks" / breed / f"{index}.png", disc)
    for place, colour in {"living_room": (190, 190, 60), "rainforest": (60, 60, 190)}.items():
        for index in range(12):
            save(folder / "backgrounds" / place / f"{index}.png", texture(generator, colour))
    return folder


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    transformers = pytest.importorskip("transformers", reason="the images extra is not installed")
    folder = tmp_path_factory.mktemp("models")
    vision = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    configs = {
        RESNET: transformers.ResNetConfig(embedding_size=8, depths=[1] * 4, hidden_sizes=[8, 8, 16, 512]),
        DINO: transformers.Dinov2Config(patch_size=14, **vision),
        SAM: transformers.SamConfig(
            vision_config={"image_size": 64, "mlp_dim": 16, "output_channels": 32, "num_pos_feats": 16, **vision},
            prompt_encoder_config={"image_size": 64, "hidden_size": 32},
            mask_decoder_config={"hidden_size": 32, "mlp_dim": 16, "num_attention_heads": 1},
        ),
    }
    with torch.random.fork_rng():
        torch.manual_seed(0)
        for name, config in configs.items():
            transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    return folder


@pytest.fixture
def tiny_models(monkeypatch, model_folder):
    monkeypatch.setenv("SDHC_MODELS", str(model_folder))
