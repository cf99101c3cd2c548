"""Whether PyTorch can use this machine's NVIDIA GPU and, if it cannot, why."""

import os
import subprocess
import warnings
from functools import cache
from typing import NamedTuple

import torch

INSTALL_PAGE = "https://pytorch.org/get-started/locally/"


class Card(NamedTuple):
    name: str
    driver: str


@cache
def cuda_works() -> bool:
    """Whether PyTorch sees a GPU, and has code that the GPU can run."""
    with warnings.catch_warnings(action="ignore"):  # `unused_gpu_notice` says the same in plainer words.
        return torch.cuda.is_available() and _has_code_for_card()


def best_device() -> torch.device:
    return torch.device("cuda" if cuda_works() else "cpu")


@cache
def unused_gpu_notice() -> str | None:
    """The cause and the fix, if the machine has an NVIDIA GPU that PyTorch cannot use."""
    hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden_on_purpose or cuda_works() or (card := _installed_card()) is None:
        return None
    pytorch = f"PyTorch {torch.__version__}"
    if torch.version.cuda is None:
        cause = f"{pytorch} was built without CUDA, as PyPI's is on Windows"
        fix = "Install a CUDA build"
    elif torch.cuda.is_available():
        cause = f"{pytorch} has no code for a card of this generation"
        fix = "Install a build for a CUDA version that supports the card"
    else:
        cause = (
            f"{pytorch} needs a driver for CUDA {torch.version.cuda}, and could not start it on driver {card.driver}"
        )
        fix = "Update the NVIDIA driver, or install a build for an older CUDA"
    return f"This machine's {card.name} cannot be used: {cause}. {fix}, as {INSTALL_PAGE} shows."


def _has_code_for_card() -> bool:
    """Binary code (sm_80) runs on cards of its own major version, and PTX (compute_80) on any later card."""
    if torch.version.cuda is None:  # A ROCm build, whose architectures have other names.
        return True
    major, minor = torch.cuda.get_device_capability()
    for architecture in torch.cuda.get_arch_list():
        kind, _, number = architecture.partition("_")
        built_for = divmod(int(number.rstrip("af")), 10)
        if built_for <= (major, minor) and (kind == "compute" or built_for[0] == major):
            return True
    return False


def _installed_card() -> Card | None:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        cards = subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    name, _, driver = cards.partition("\n")[0].rpartition(", ")
    return Card(name, driver) if name else None
