"""One trained model, in plain `torch.nn`: an encoder and a predictor for each attribute."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from sdhc.data.dataset import Rows
from sdhc.errors import InputError
from sdhc.networks import ENCODERS
from sdhc.networks.stacked import ELEMENTWISE, stackable
from sdhc.randomness import seeded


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
            spec = self.spec if scored is None or attribute < scored else self.spec.companion or self.spec
            with seeded(seed, f"weights {attribute}"):
                self.encoders.append(spec.build(self.prepared_shape))
                self.heads.append(nn.Linear(spec.width, count))

    @classmethod
    def restore(cls, encoder: str, weights: Mapping[str, Tensor]) -> "Model":
        heads = sum(name.startswith("heads.") and name.endswith(".bias") for name in weights)
        model = cls(encoder, weights["centre"].shape, [len(weights[f"heads.{k}.bias"]) for k in range(heads)])
        model.load_state_dict(weights)
        return model.eval()

    def weights(self, attributes: int | None = None) -> dict[str, Tensor]:
        """A copy of the state on the CPU, for all attributes or only the first few."""
        dropped = range(attributes or len(self.heads), len(self.heads))
        prefixes = tuple(f"{part}.{k}." for part in ("encoders", "heads") for k in dropped)
        return {
            name: tensor.to("cpu", copy=True).contiguous()
            for name, tensor in self.state_dict().items()
            if not name.startswith(prefixes)
        }

    def target_parameters(self) -> list[nn.Parameter]:
        return [*self.encoders[0].parameters(), *self.heads[0].parameters()]

    @torch.no_grad()
    def check(self, x: Tensor, name: str) -> None:
        """Fail before training, and clearly, if the encoder does not suit these inputs."""
        wrong = f"The encoder {name!r} cannot read inputs of shape {tuple(x.shape[1:])} into {self.spec.width} features"
        try:
            shape = self.encoders[0].eval()(self.prepare(x)).shape
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(f"{wrong}. Choose another.") from error
        if shape != (len(x), self.spec.width):
            raise InputError(f"{wrong}. Choose another.")

    def fit_scaling(self, rows: Rows) -> None:
        if self.spec.standardise:
            x = rows.read(slice(None, None, len(rows) // 20_000 + 1))
            spread = x.std(0)
            self.centre.copy_(x.mean(0))
            self.scale.copy_(spread.where(spread > 1e-6, 1))

    def prepare(self, x: Tensor) -> Tensor:
        """The fixed steps before the encoders."""
        x = (x - self.centre) / self.scale if self.spec.standardise else x
        return self.spec.reduce(x) if self.spec.reduce else x

    def forward(self, x: Tensor) -> Tensor:
        return self.heads[0](self.encoders[0](self.prepare(x)))

    def encode(self, x: Tensor | Rows, attribute: int = 0) -> Tensor:
        """An attribute's representation (z_i), on the CPU."""
        return self._apply_to(x, self.encoders[attribute])

    def first_layer(self, x: Tensor | Rows, attribute: int = 0) -> Tensor:
        """A perceptron's first activations, which keep more of the input than z does. Other encoders give z."""
        encoder = self.encoders[attribute]
        if isinstance(encoder, nn.Sequential) and stackable(encoder):
            ends = (at + 1 for at, layer in enumerate(encoder) if isinstance(layer, ELEMENTWISE))
            encoder = encoder[: next(ends, None)]
        return self._apply_to(x, encoder)

    def logits(self, x: Tensor | Rows, attribute: int = 0) -> Tensor:
        return self._apply_to(x, nn.Sequential(self.encoders[attribute], self.heads[attribute]))

    def predict(self, x: Tensor | Rows, attribute: int = 0) -> Tensor:
        return torch.from_numpy(self.logits(x, attribute).numpy().argmax(1))

    @torch.no_grad()
    def _apply_to(self, x: Tensor | Rows, module: nn.Module) -> Tensor:
        module.eval()
        rows = x if isinstance(x, Rows) else Rows(x, torch.empty(len(x), 0))
        parts = rows.chunks(self.centre.device)
        return torch.cat([module(self.prepare(part.to(self.centre))) for part in parts]).cpu()
