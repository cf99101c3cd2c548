"""The pretrained image models, which need the `images` extra, and the input they expect."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sdhc.errors import InputError, import_extra

RESNET = "microsoft/resnet-18"
DINO = "facebook/dinov2-small"
SAM = "facebook/sam-vit-base"


def require_extra() -> None:
    """Say what to install before any long work, without the seconds that importing transformers takes."""
    if find_spec("transformers") is None:
        import_extra("transformers", "images")


def load_pretrained(name: str) -> Any:
    """A model from the Hugging Face hub, or from the folder `$SDHC_MODELS/<name>`. Only safetensors are read."""
    transformers = import_extra("transformers", "images")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = os.environ.get("SDHC_MODELS")
    try:
        model = transformers.AutoModel.from_pretrained(f"{folder}/{name}" if folder else name, use_safetensors=True)
    except OSError as error:
        raise InputError(
            f"Could not load the model {name} from {folder or 'huggingface.co'}. Connect to the internet once, "
            f"or set SDHC_MODELS to a folder that holds {name}/config.json and model.safetensors."
        ) from error
    return model.eval()


def channels_first(pictures: Sequence[np.ndarray]) -> Tensor:
    """Pictures as one uint8 tensor of shape (rows, 3, side, side)."""
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)


def normalise(pixels: Tensor) -> Tensor:
    """Values of 0 to 255 in (rows, 3, side, side), standardised as ImageNet's were."""
    mean = (0.485, 0.456, 0.406)
    std = (0.229, 0.224, 0.225)
    return torch.stack([(pixels[:, channel] / 255 - mean[channel]) / std[channel] for channel in range(3)], dim=1)
