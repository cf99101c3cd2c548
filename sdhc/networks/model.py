"""One trained model, in plain `torch.nn`: an encoder and a predictor for each attribute."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from sdhc.data.dataset import TARGET, Rows
from sdhc.errors import InputError
from sdhc.networks import ENCODERS
from sdhc.networks.stacked import ELEMENTWISE, stackable
from sdhc.randomness import seeded

MAX_SCALING_ROWS = 20_000
"""The inputs' mean and standard deviation are taken from at most so many rows, evenly spaced."""


class Model(nn.Module):
    """F and the C_i of the paper's Figure 4. Calling it gives the target's logits.

    Args:
        encoder: A name in the encoder table.
        shape: Of one input.
        values: How many values each predicted attribute has.
        seed: For the initial weights. An attribute's weights do not depend on how many others there are.
        scored: How many attributes, from the first, are predicted for their own sake. Default: all.
    """

    centre: Tensor
    scale: Tensor

    def __init__(
        self, encoder: str, shape: torch.Size, values: Sequence[int], seed: int = 0, scored: int | None = None
    ) -> None:
        super().__init__()
        self.spec = ENCODERS[encoder]
        self.encoders = nn.ModuleList()
        self.heads = nn.ModuleList()
        self.register_buffer("centre", torch.zeros(shape))
        self.register_buffer("scale", torch.ones(shape))
        self.prepared_shape = self.prepare(self.centre[None]).shape[1:]
        for attribute, count in enumerate(values):
            spec = self.spec
            if scored is not None and attribute >= scored and spec.companion is not None:
                spec = spec.companion
            with seeded(seed, f"weights {attribute}"):
                self.encoders.append(spec.build(self.prepared_shape))
                self.heads.append(nn.Linear(spec.width, count))

    @classmethod
    def restore(cls, encoder: str, weights: Mapping[str, Tensor]) -> "Model":
        """The model that `weights` came from, ready to predict."""
        head_count = sum(name.startswith("heads.") and name.endswith(".bias") for name in weights)
        values = [len(weights[f"heads.{attribute}.bias"]) for attribute in range(head_count)]
        model = cls(encoder, weights["centre"].shape, values)
        model.load_state_dict(weights)
        return model.eval()

    def weights(self, attributes: int | None = None) -> dict[str, Tensor]:
        """A copy of the state on the CPU, for all attributes or only the first few."""
        dropped = range(attributes or len(self.heads), len(self.heads))
        prefixes = tuple(f"{part}.{attribute}." for part in ("encoders", "heads") for attribute in dropped)
        return {
            name: tensor.to("cpu", copy=True).contiguous()
            for name, tensor in self.state_dict().items()
            if not name.startswith(prefixes)
        }

    def target_parameters(self) -> list[nn.Parameter]:
        return [*self.encoders[TARGET].parameters(), *self.heads[TARGET].parameters()]

    @torch.no_grad()
    def check(self, x: Tensor, name: str) -> None:
        """Fail before training, and clearly, if the encoder does not suit these inputs."""
        message = (
            f"The encoder {name!r} cannot read inputs of shape {tuple(x.shape[1:])} into {self.spec.width} features. "
            "Choose another."
        )
        encoder = self.encoders[TARGET].eval()
        try:
            z = encoder(self.prepare(x))
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(message) from error
        if z.shape != (len(x), self.spec.width):
            raise InputError(message)

    def fit_scaling(self, rows: Rows) -> None:
        """Take each input's mean and standard deviation from these rows, if the encoder standardises."""
        if not self.spec.standardise:
            return
        stride = len(rows) // MAX_SCALING_ROWS + 1
        x = rows.read(slice(None, None, stride))
        deviation = x.std(0)
        self.centre.copy_(x.mean(0))
        self.scale.copy_(torch.where(deviation > 1e-6, deviation, 1))

    def prepare(self, x: Tensor) -> Tensor:
        """The fixed steps before the encoders."""
        if self.spec.standardise:
            x = (x - self.centre) / self.scale
        if self.spec.reduce is not None:
            x = self.spec.reduce(x)
        return x

    def forward(self, x: Tensor) -> Tensor:
        z = self.encoders[TARGET](self.prepare(x))
        return self.heads[TARGET](z)

    def encode(self, x: Tensor | Rows, attribute: int = TARGET) -> Tensor:
        """An attribute's representation (z_i), on the CPU."""
        return self._run_in_chunks(x, self.encoders[attribute])

    def first_layer(self, x: Tensor | Rows, attribute: int = TARGET) -> Tensor:
        """A perceptron's first activations, which keep more of the input than z does. Other encoders give z."""
        encoder = self.encoders[attribute]
        if isinstance(encoder, nn.Sequential) and stackable(encoder):
            for position, layer in enumerate(encoder):
                if isinstance(layer, ELEMENTWISE):
                    return self._run_in_chunks(x, encoder[: position + 1])
        return self._run_in_chunks(x, encoder)

    def logits(self, x: Tensor | Rows, attribute: int = TARGET) -> Tensor:
        return self._run_in_chunks(x, nn.Sequential(self.encoders[attribute], self.heads[attribute]))

    def predict(self, x: Tensor | Rows, attribute: int = TARGET) -> Tensor:
        return self.logits(x, attribute).argmax(1)

    @torch.no_grad()
    def _run_in_chunks(self, x: Tensor | Rows, module: nn.Module) -> Tensor:
        """Run a module in evaluation mode on the prepared inputs, a chunk at a time."""
        module.eval()
        rows = x if isinstance(x, Rows) else Rows(x, torch.empty(len(x), 0))
        chunks = rows.chunks(self.centre.device)
        return torch.cat([module(self.prepare(chunk.to(self.centre))) for chunk in chunks]).cpu()
