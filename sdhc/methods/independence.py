"""L_d of Eq. 5: a critic tells joint (z_k, z_-k) pairs from pairs shuffled within a group, and the encoders fool it.

A group is what the independence is conditioned on: a mode for SD-HC, an attribute value for A-CMI, all rows for MI.
"""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sdhc.methods.objective import BlockLabels, Objective, Outputs, StackMember, Unit, perceptron
from sdhc.networks.critic import LEAKY_SLOPE, critic_logits

MIN_CRITIC_ROWS = 8
GRADIENT_PENALTY_WEIGHT = 10
GOLDEN_RATIO_FRACTION = 0.618034

Given = Literal["modes", "values", "nothing"]
Sharing = Literal["value", "mode", "one"]


class CriticSpec(NamedTuple):
    """One discriminator. It is told which of its groups a pair comes from."""

    given: Given
    groups: range
    rows: int
    """How many rows of each batch it reads."""


class Pairs(NamedTuple):
    """What the critics read, with a first axis of steps. Each critic gets its joint pairs, then its shuffled ones."""

    z_index: Tensor
    """Which representations make up each pair, counted through all encoders' rows."""
    conditions: Tensor
    """Each pair's group, one-hot, shape (steps, critics, 2 * rows, groups)."""
    weights: Tensor
    """Each pair's weight in the loss, shape (steps, critics, 2 * rows, 1). Padding has none."""


def shuffle_within(groups: Tensor) -> Tensor:
    """Pair each row with the next of its group, cyclically. Rows arrive sorted by group, and otherwise at random."""
    next_row = torch.arange(1, groups.shape[-1] + 1, device=groups.device)
    group_start = torch.searchsorted(groups, groups)
    group_stop = torch.searchsorted(groups, groups, right=True)
    return torch.where(next_row < group_stop, next_row, group_start)


class Independence(Objective):
    """Minimises I(z_k; z_-k | group). Each unit is one critic.

    Each critic reads an equal number of the batch's rows, so that all of them are one batched product. Its loss
    is weighted by its true share of the batch.
    """

    label = "discrimination"
    role = "adversary"
    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.rows = units[0].spec.rows
        self.max_groups = max(len(unit.spec.groups) for unit in units)
        self.first_group = self.per_unit(lambda unit: unit.spec.groups.start)[:, None]
        self.stop_group = self.per_unit(lambda unit: unit.spec.groups.stop)[:, None]
        self.given_modes = self.per_unit(lambda unit: unit.spec.given == "modes")[:, None]
        self.given_values = self.per_unit(lambda unit: unit.spec.given == "values")[:, None]
        self.pair_slots = self.per_unit(_pair_slots)
        # softplus(-logit) is the cross-entropy against 1, for joint pairs, and softplus(logit) that against 0.
        self.signs = torch.tensor([-1.0, 1.0], device=self.device).repeat_interleave(self.rows)[:, None]
        self.critics: Any = self.build_stacked(_build_critic)

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        """One unit for each critic.

        Options:
            given: What the groups are: "modes" (the default), attribute "values" or "nothing".
            critics: A critic for each attribute "value" (the default), for each "mode", or "one" for all.
            all_attributes: Constrain the nuisances' representations too.
        """
        given = options.get("given", "modes")
        sharing = options.get("critics", "value")
        attributes = range(len(member.attributes)) if options.get("all_attributes") else member.scored_attributes
        batch_size = member.recipe.batch
        units = []
        for attribute in attributes:
            group_counts = _groups_per_critic(member, attribute, given, sharing)
            equal_share = math.ceil(batch_size / len(group_counts))
            rows = min(max(equal_share, MIN_CRITIC_ROWS), batch_size)
            first_group = 0
            for count in group_counts:
                units.append(Unit(member, attribute, CriticSpec(given, range(first_group, first_group + count), rows)))
                first_group += count
        if given == "nothing" and len(member.attributes) == 2:
            return units[:1]  # I(z1; z2) and I(z2; z1) are the same constraint.
        return units

    @classmethod
    def group_key(cls, unit: Unit) -> Hashable:
        return unit.spec.rows

    def plan(self, labels: BlockLabels) -> Pairs:
        modes = self.select_labels(labels.modes)
        values = self.select_labels(labels.values)
        groups = modes * self.given_modes + values * self.given_values
        batch_size = groups.shape[-1]
        belongs = (groups >= self.first_group) & (groups < self.stop_group)
        rows, row_groups = self._choose_rows(groups, belongs)
        partners = shuffle_within(row_groups)

        is_padding = row_groups == self.max_groups
        is_alone = partners == torch.arange(self.rows, device=self.device)
        usable = ~(is_padding | is_alone)
        share_of_batch = belongs.sum(-1, keepdim=True) / batch_size
        weights = usable * (share_of_batch / usable.sum(-1, keepdim=True).clamp_min(1))

        # z_k comes from the same row in both kinds of pair. In a shuffled pair, all of z_-k comes from its partner.
        own_rows = rows.repeat(1, 1, 2)
        other_rows = torch.cat([rows, rows.gather(-1, partners)], -1)
        other_count = self.pair_slots.shape[1] - 1
        pair_rows = torch.stack([own_rows] + [other_rows] * other_count, -1)
        z_index = self.pair_slots[:, None] * batch_size + pair_rows

        one_hot_codes = torch.eye(self.max_groups + 1, self.max_groups, device=self.device)
        conditions = F.embedding(row_groups.repeat(1, 1, 2), one_hot_codes)
        return Pairs(z_index.flatten(1), conditions, weights.repeat(1, 1, 2)[..., None])

    def _choose_rows(self, groups: Tensor, belongs: Tensor) -> tuple[Tensor, Tensor]:
        """The first rows of the batch that belong to each critic, sorted by group, and their groups counted from 0.

        A critic that has too few is padded with other rows, whose group is `max_groups`.
        """
        chosen = belongs & (belongs.cumsum(-1) <= self.rows)
        local_groups = torch.where(chosen, groups - self.first_group, self.max_groups)
        sorted_groups, order = local_groups.sort(stable=True)
        return order[..., : self.rows], sorted_groups[..., : self.rows].contiguous()

    def critic_inputs(self, z: Tensor, z_index: Tensor, conditions: Tensor) -> Tensor:
        """(z_k, z_-k, group) for each pair, shape (critics, 2 * rows, inputs)."""
        critics, pairs, _ = conditions.shape
        representations = z.flatten(0, 1).index_select(0, z_index).view(critics, pairs, -1)
        return torch.cat([representations, conditions], 2)

    def forward(self, outputs: Outputs, z_index: Tensor, conditions: Tensor, weights: Tensor) -> Tensor:
        first_layer, activation, last_layer = self.critics
        hidden = activation(first_layer(self.critic_inputs(outputs.z, z_index, conditions)))
        logits = critic_logits(hidden, last_layer.weight, last_layer.bias)
        return (F.softplus(logits * self.signs) * weights).sum((1, 2))


def _groups_per_critic(member: StackMember, attribute: int, given: Given, sharing: Sharing) -> Sequence[int]:
    groups_per_value = {
        "modes": member.mode_counts[attribute],
        "values": (1,) * member.value_count(attribute),
        "nothing": (1,),
    }[given]
    total = sum(groups_per_value)
    return {"value": groups_per_value, "mode": (1,) * total, "one": (total,)}[sharing]


def _pair_slots(unit: Unit) -> list[int]:
    """The encoders behind a pair: that of z_k, then those of z_-k."""
    attributes = [unit.attribute, *unit.member.other_attributes(unit.attribute)]
    return [unit.member.slots[attribute] for attribute in attributes]


def _build_critic(unit: Unit) -> nn.Module:
    member = unit.member
    inputs = len(member.attributes) * member.width + len(unit.spec.groups)
    # The group comes in one-hot, so its weights serve as the first layer's bias.
    return perceptron(inputs, member.recipe.critic_width, 1, first_bias=False)


class WassersteinIndependence(Independence):
    """SD-HC-E (Appendix A.4): the same constraint through WGAN-GP, with a spectrally normalised critic."""

    label = "Wasserstein"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.singular_vector = torch.ones(len(units), units[0].member.recipe.critic_width, 1, device=self.device)
        # Rows come in random order, so fixed, evenly spread mixing shares serve as WGAN-GP's uniform draws.
        self.mixing_shares = (torch.arange(self.rows, device=self.device)[:, None] * GOLDEN_RATIO_FRACTION) % 1

    def forward(self, outputs: Outputs, z_index: Tensor, conditions: Tensor, weights: Tensor) -> Tensor:
        first_layer, _, last_layer = self.critics
        # Only the first layer is normalised. With both, just a linear critic has the unit gradient that the
        # penalty asks for, and a linear critic cannot tell a joint pair from a shuffled one.
        first_weight = self._spectrally_normalise(first_layer.weight)
        hidden = self.critic_inputs(outputs.z, z_index, conditions) @ first_weight
        scores = F.leaky_relu(hidden, LEAKY_SLOPE) @ last_layer.weight
        negative_distance = (scores * self.signs * weights).sum((1, 2))
        penalties = self._gradient_penalties(hidden.detach(), first_weight, last_layer.weight)
        return negative_distance + GRADIENT_PENALTY_WEIGHT * (penalties * weights[:, : self.rows]).sum((1, 2))

    def _spectrally_normalise(self, weight: Tensor) -> Tensor:
        """Divide by the largest singular value, which is tracked by one power iteration a call."""
        with torch.no_grad():
            singular_vector = F.normalize(weight.mT @ (weight @ self.singular_vector), dim=1)
            self.singular_vector.copy_(singular_vector)
        return weight / (weight @ singular_vector).norm(dim=1, keepdim=True)

    def _gradient_penalties(self, hidden: Tensor, first_weight: Tensor, last_weight: Tensor) -> Tensor:
        """(|gradient| - 1)^2 of the critic, at a point between each joint pair and its shuffled pair.

        The first layer is linear, so mixing its outputs is mixing the pairs, and the gradient has a closed form.
        """
        joint, shuffled = hidden.chunk(2, 1)
        mixed = joint.lerp(shuffled, self.mixing_shares)
        slopes = torch.where(mixed > 0, 1.0, LEAKY_SLOPE)
        gradients = (slopes * last_weight.mT) @ first_weight[:, : -self.max_groups].mT
        return (gradients.norm(dim=2, keepdim=True) - 1) ** 2
