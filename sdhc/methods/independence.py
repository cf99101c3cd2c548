"""L_d of Eq. 5: a critic tells true (z_k, z_-k) pairs from pairs shuffled within a group, and the encoders fool it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.methods.objective import Block, Member, Objective, Outputs, Unit, perceptron
from sdhc.networks.critic import SLOPE, verdict

MIN_ROWS = 8


class Critic(NamedTuple):
    """One discriminator. It judges the groups from `first` to before `last`, and is told which a pair is from."""

    given: Literal["modes", "values", "nothing"]
    first: int
    last: int
    rows: int


def shuffle_within(groups: Tensor) -> Tensor:
    """Pair each row with the next of its group, cyclically. Rows arrive sorted by group, and otherwise at random."""
    following = torch.arange(1, groups.shape[-1] + 1, device=groups.device)
    start = torch.searchsorted(groups, groups)
    end = torch.searchsorted(groups, groups, right=True)
    return torch.where(following < end, following, start)


class Independence(Objective):
    """Minimises I(z_k; z_-k | group).

    Each critic reads an equal number of the batch's rows, so that all of them are one batched product. Its loss
    is weighted by its true share of the batch.
    """

    label = "discrimination"
    role = "adversary"
    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.rows = units[0].part.rows
        self.first, self.last = self.each(lambda u: [u.part.first, u.part.last]).T[..., None]
        self.by_mode, self.by_value = self.each(lambda u: [u.part.given == "modes", u.part.given == "values"]).T
        self.read = self.each(lambda u: [u.member.slots[k] for k in (u.attribute, *u.member.others(u.attribute))])
        self.tags = max(unit.part.last - unit.part.first for unit in units)
        self.signs = torch.tensor([-1.0, 1.0], device=self.device).repeat_interleave(self.rows)[:, None]
        inputs = self.read.shape[1] * units[0].member.width
        hidden = units[0].member.recipe.critic_width
        # One tag is always on, so the tags' weights are the first layer's bias.
        self.critics: Any = self.stacked(lambda u: perceptron(inputs + u.part.last - u.part.first, hidden, 1, False))

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        """Options: `given` (see `Critic`); `critics`, one for each "value" or "mode", or "one"; `all_attributes`."""
        given = options.get("given", "modes")
        sharing = options.get("critics", "value")
        units = []
        for k in range(len(member.attributes)) if options.get("all_attributes") else member.scored:
            sizes = {"modes": member.counts[k], "values": (1,) * member.values(k), "nothing": (1,)}[given]
            sizes = {"value": sizes, "mode": (1,) * sum(sizes), "one": (sum(sizes),)}[sharing]
            rows = min(max(math.ceil(member.recipe.batch / len(sizes)), MIN_ROWS), member.recipe.batch)
            units += [
                Unit(member, k, Critic(given, sum(sizes[:at]), sum(sizes[: at + 1]), rows)) for at in range(len(sizes))
            ]
        return units[: 1 if given == "nothing" and len(member.attributes) == 2 else None]

    @classmethod
    def kind(cls, unit: Unit) -> Hashable:
        return unit.part.rows

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        groups = self.own(block.modes) * self.by_mode[:, None] + self.own(block.values) * self.by_value[:, None]
        batch = groups.shape[-1]
        mine = (groups >= self.first) & (groups < self.last)
        taken = mine & (mine.cumsum(-1) <= self.rows)
        # Sorting one packed key orders the taken rows by group, and leaves the rest after them.
        keys = (groups - self.first).where(taken, self.tags) * batch + torch.arange(batch, device=self.device)
        keys = _sorted(keys)[..., : self.rows]
        tags = (keys // batch).contiguous()
        chosen = keys - tags * batch
        partners = shuffle_within(tags)
        usable = (tags < self.tags) & (partners != torch.arange(self.rows, device=self.device))
        weights = usable * (mine.sum(-1, keepdim=True) / batch / usable.sum(-1, keepdim=True).clamp_min(1))
        left = chosen.repeat(1, 1, 2)
        right = torch.cat([chosen, chosen.gather(-1, partners)], -1)
        index = torch.stack([left, *[right] * (self.read.shape[1] - 1)], -1) + self.read[:, None] * batch
        tagged = F.embedding(tags.repeat(1, 1, 2), torch.eye(self.tags + 1, self.tags, device=self.device))
        return index.flatten(1), tagged, weights.repeat(1, 1, 2)[..., None]

    def paired(self, z: Tensor, index: Tensor, tags: Tensor) -> Tensor:
        """The true pairs and then the shuffled ones, tagged, shape (critics, 2 * rows, inputs)."""
        return torch.cat([z.flatten(0, 1).index_select(0, index).view(*tags.shape[:2], -1), tags], 2)

    def forward(self, out: Outputs, index: Tensor, tags: Tensor, weights: Tensor) -> Tensor:
        first, _, last = self.critics
        logits = verdict(first(self.paired(out.z, index, tags)), last.weight) + last.bias
        return (F.softplus(logits * self.signs) * weights).sum((1, 2))


def _sorted(keys: Tensor) -> Tensor:
    if keys.device.type != "cpu":
        return keys.sort().values
    ordered = keys.numpy().astype("int32")  # NumPy's vectorised sort is several times as fast as torch's
    ordered.sort()
    return torch.from_numpy(ordered).long()


class WassersteinIndependence(Independence):
    """SD-HC-E (Appendix A.4): the same constraint through WGAN-GP, with a spectrally normalised critic."""

    label = "Wasserstein"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        hidden = self.critics[0].weight.shape[-1]
        self.direction = torch.ones(len(units), hidden, 1, device=self.device)
        # Rows come in random order, so fixed points along the segments serve as uniform draws.
        self.along = (torch.arange(self.rows, device=self.device)[:, None] * 0.618034) % 1

    def forward(self, out: Outputs, index: Tensor, tags: Tensor, weights: Tensor) -> Tensor:
        # Only the first layer is normalised. With both, just a linear critic has the unit gradient that the
        # penalty asks for, and a linear critic cannot tell a pair from a shuffled one.
        first = self.critics[0].weight
        last = self.critics[2].weight
        with torch.no_grad():
            direction = F.normalize(first.mT @ (first @ self.direction), dim=1)
            self.direction.copy_(direction)
        first = first / (first @ direction).norm(dim=1, keepdim=True)
        hidden = self.paired(out.z, index, tags) @ first
        distance = (F.leaky_relu(hidden, SLOPE) @ last * self.signs * weights).sum((1, 2))
        # The first layer is linear, so mixing its outputs is mixing the pairs, and the gradient has a closed form.
        true, shuffled = hidden.detach().chunk(2, 1)
        slopes = torch.where(true.lerp(shuffled, self.along) > 0, 1.0, SLOPE)
        gradients = (slopes * last.mT) @ first[:, : -self.tags].mT
        return distance + 10 * ((gradients.norm(dim=2, keepdim=True) - 1) ** 2 * weights[:, : self.rows]).sum((1, 2))
