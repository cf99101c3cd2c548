"""An NVIDIA GPU that PyTorch cannot use, simulated by a stand-in for nvidia-smi and PyTorch's own answers."""

import pytest
import torch

import sdhc
from sdhc import gpu
from sdhc.cli import main
from sdhc.training import devices


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def simulate(cuda="13.2", available=True, capability=(8, 6), card=True):
        if card:
            (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA Test Card, 470.1'\n")
            (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80", "sm_90a", "compute_120"])

    def forget():
        gpu.cuda_works.cache_clear()
        gpu.unused_gpu_notice.cache_clear()

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    forget()
    yield simulate
    forget()


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"cuda": None, "available": False}, "built without CUDA.*Install a CUDA build"),
        ({"available": False}, r"CUDA 13\.2.*driver 470\.1.*Update the NVIDIA driver"),
        ({"capability": (6, 1)}, "no code for a card of this generation"),
        ({"capability": (7, 0)}, "no code for a card of this generation"),
        ({"capability": (10, 0)}, "no code for a card of this generation"),
    ],
)
def test_auto_falls_back_to_the_cpu_and_cuda_is_refused_with_the_cause(machine, state, cause):
    machine(**state)
    assert devices.resolve("auto").type == "cpu"
    with pytest.raises(sdhc.InputError, match=f"NVIDIA Test Card.*{cause}"):
        devices.resolve("cuda")


@pytest.mark.parametrize("capability", [(7, 5), (8, 9), (9, 0), (13, 0)])
def test_a_supported_card_is_used(machine, capability):
    machine(capability=capability)
    assert (devices.resolve("auto").type, gpu.unused_gpu_notice()) == ("cuda", None)


def test_a_machine_without_a_card_gets_no_notice(machine):
    machine(available=False, card=False)
    assert gpu.unused_gpu_notice() is None


@pytest.mark.parametrize(("device", "told"), [("auto", True), ("cpu", False)])
def test_a_command_says_that_it_trains_on_the_cpu(machine, capsys, device, told):
    machine(available=False)
    with pytest.raises(SystemExit, match="0"):
        main(["compare", "--methods=base", "--json", f"--device={device}"])
    out, error = capsys.readouterr()
    assert out.startswith("{")
    assert ("Training on the CPU. This machine's NVIDIA Test Card" in error) == told
