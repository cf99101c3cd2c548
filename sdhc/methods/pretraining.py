"""The losses behind Table 4's pre-trainings."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sdhc.methods.objective import Block, Objective, Outputs, Unit, perceptron
from sdhc.networks.stacked import stack
from sdhc.randomness import stream

LATENT = 16
BETA = 4.0
TEMPERATURE = 0.2


class Reconstruction(Objective):
    """AE: the input can be decoded from the representation."""

    label = "reconstruction"

    def __init__(self, units: Sequence[Unit], code: int | None = None) -> None:
        super().__init__(units)
        member = units[0].member
        self.decoder = self.stacked(lambda _: perceptron(code or member.width, member.width, member.shape.numel()))

    def error(self, code: Tensor, out: Outputs) -> Tensor:
        """Each row's squared error for each input value, relative to the inputs' variance."""
        x = out.x[self.slots].flatten(2)
        return (self.decoder(code) - x).square().mean(2) / (x.var(1).mean(1, keepdim=True) + 1e-8)

    def forward(self, out: Outputs) -> Tensor:
        return self.error(out.z[self.slots], out).mean(1)


class Contrast(Objective):
    """InfoNCE: two views of a row, which fill the two halves of a batch, are closer than any others."""

    label = "InfoNCE"

    def forward(self, out: Outputs) -> Tensor:
        half = out.z.shape[1] // 2
        z = F.normalize(out.z[self.slots], dim=2)
        similarity = z[:, :half] @ z[:, half : 2 * half].mT / TEMPERATURE
        return -similarity.log_softmax(2).diagonal(dim1=1, dim2=2).mean(1)


class BetaVae(Reconstruction):
    """beta-VAE (Higgins et al., 2016). The posterior's mean is what gets clustered."""

    label = "beta-VAE"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units, LATENT)
        self.layers = self.built(lambda unit: nn.Linear(unit.member.width, 2 * LATENT), "posterior")
        self.posterior = stack(self.layers)
        self.streams = [stream(unit.member.seed, f"posterior {unit.attribute}") for unit in units]

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        draws = [torch.randn(*block.values.shape[2:], LATENT, generator=one) for one in self.streams]
        return (torch.stack(draws, 1).to(self.device),)

    def forward(self, out: Outputs, noise: Tensor) -> Tensor:  # type: ignore[override]
        mean, log_variance = self.posterior(out.z[self.slots]).chunk(2, 2)
        log_variance = log_variance.clamp(-10, 10)
        code = mean + (log_variance / 2).exp() * noise
        # A Gaussian decoder whose variance is a tenth of the inputs'.
        surprise = self.error(code, out).mean(1) * 5 * out.x[0, 0].numel()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(2).mean(1) / 2
        return surprise + divergence + (BETA - 1) * self.penalised(divergence, code, mean, log_variance)

    def penalised(self, divergence: Tensor, code: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
        return divergence

    def features(self, unit: int, z: Tensor) -> Tensor:
        return self.layers[unit](z.to(self.device))[:, :LATENT].detach().cpu()


class BetaTcVae(BetaVae):
    """beta-TCVAE (Chen et al., 2018): beta weighs only the total correlation, estimated on the batch."""

    label = "beta-TCVAE"

    def penalised(self, divergence: Tensor, code: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
        gaps = code[:, :, None] - mean[:, None]
        log_q = -(gaps.square() * (-log_variance).exp()[:, None] + log_variance[:, None]) / 2
        log_rows = math.log(code.shape[1])
        return (log_q.sum(3).logsumexp(2) - log_rows - (log_q.logsumexp(2) - log_rows).sum(2)).mean(1)
