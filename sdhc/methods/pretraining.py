"""The losses behind Table 4's pre-trainings."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sdhc.methods.objective import BlockLabels, Objective, Outputs, Unit, perceptron
from sdhc.networks.stacked import stack
from sdhc.randomness import stream

LATENT_WIDTH = 16
BETA = 4.0
DECODER_VARIANCE = 0.1
"""Of the VAEs' Gaussian decoder, as a share of the inputs' variance."""
TEMPERATURE = 0.2


class Reconstruction(Objective):
    """AE: the input can be decoded from the representation."""

    label = "reconstruction"

    def __init__(self, units: Sequence[Unit], code_width: int | None = None) -> None:
        super().__init__(units)
        member = units[0].member
        inputs = code_width or member.width
        self.input_size = member.input_shape.numel()
        self.decoder = self.build_stacked(lambda _: perceptron(inputs, member.width, self.input_size))

    def reconstruction_error(self, code: Tensor, outputs: Outputs) -> Tensor:
        """Each unit's mean squared error, relative to the inputs' variance."""
        x = outputs.x[self.slots].flatten(2)
        row_errors = (self.decoder(code) - x).square().mean(2)
        variance = x.var(1).mean(1, keepdim=True)
        return (row_errors / (variance + 1e-8)).mean(1)

    def forward(self, outputs: Outputs) -> Tensor:
        return self.reconstruction_error(outputs.z[self.slots], outputs)


class InfoNce(Objective):
    """InfoNCE: two views of a row, which fill the two halves of a batch, are closer than any others."""

    label = "InfoNCE"

    def forward(self, outputs: Outputs) -> Tensor:
        z = F.normalize(outputs.z[self.slots], dim=2)
        half = z.shape[1] // 2
        similarity = z[:, :half] @ z[:, half : 2 * half].mT / TEMPERATURE
        return -similarity.log_softmax(2).diagonal(dim1=1, dim2=2).mean(1)


class BetaVae(Reconstruction):
    """beta-VAE (Higgins et al., 2016). The posterior's mean is what gets clustered."""

    label = "beta-VAE"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units, LATENT_WIDTH)
        self.posteriors = self.build_modules(lambda unit: nn.Linear(unit.member.width, 2 * LATENT_WIDTH), "posterior")
        self.stacked_posterior = stack(self.posteriors)
        self.generators = [stream(unit.member.seed, f"posterior {unit.attribute}") for unit in units]

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        """The noise with which codes are drawn from the posterior."""
        _, _, steps, rows = labels.values.shape
        noise = [torch.randn(steps, rows, LATENT_WIDTH, generator=generator) for generator in self.generators]
        return (torch.stack(noise, 1).to(self.device),)

    def forward(self, outputs: Outputs, noise: Tensor) -> Tensor:  # type: ignore[override]
        mean, log_variance = self.stacked_posterior(outputs.z[self.slots]).chunk(2, 2)
        log_variance = log_variance.clamp(-10, 10)
        code = mean + (log_variance / 2).exp() * noise
        negative_log_likelihood = self.reconstruction_error(code, outputs) * (0.5 / DECODER_VARIANCE) * self.input_size
        kl = (mean.square() + log_variance.exp() - log_variance - 1).sum(2).mean(1) / 2
        return negative_log_likelihood + kl + (BETA - 1) * self.beta_term(kl, code, mean, log_variance)

    def beta_term(self, kl: Tensor, code: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
        """The part of the KL divergence that has weight beta. Here that is all of it."""
        return kl

    def features(self, unit: int, z: Tensor) -> Tensor:
        mean, _ = self.posteriors[unit](z.to(self.device)).chunk(2, 1)
        return mean.detach().cpu()


class BetaTcVae(BetaVae):
    """beta-TCVAE (Chen et al., 2018): beta weighs only the total correlation, estimated on the batch."""

    label = "beta-TCVAE"

    def beta_term(self, kl: Tensor, code: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
        # Each row's code under each row's posterior, shape (units, rows, rows, latent dimensions).
        deviations = code[:, :, None] - mean[:, None]
        log_q = -(deviations.square() * (-log_variance).exp()[:, None] + log_variance[:, None]) / 2
        log_rows = math.log(code.shape[1])
        log_joint = log_q.sum(3).logsumexp(2) - log_rows
        log_product_of_marginals = (log_q.logsumexp(2) - log_rows).sum(2)
        return (log_joint - log_product_of_marginals).mean(1)
