"""The `paper` schedule against Algorithm 1, lines 9-22, written from the paper's text in plain PyTorch.

The reference follows the departures that docs/paper.md lists under "Critics' rows". It shares no code with the
engine, and takes from it only the initial weights and the order of the batches.
"""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from sdhc import METHODS
from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.data.dataset import Rows
from sdhc.networks.model import Model
from sdhc.training.job import Job
from sdhc.training.loop import train

CPU = torch.device("cpu")
STEPS = 8
VALUES = 2
MODES_PER_VALUE = 3
WIDTH = 16
# No two of the rates are equal, so an update that takes the wrong one shows.
RECIPE = Recipe.paper(
    "toy-paper", batch=32, rate=3e-3, critic_rate=7e-3, constraint_rate=2e-3, critic_steps=3, mode_weight=0.7
)


class Reference(nn.Module):
    """The networks of Table 7 for toy data, with the losses of Eq. 4 and 5."""

    def __init__(self):
        super().__init__()
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.Flatten(), nn.Linear(2, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
            for _ in range(2)
        )
        self.heads = nn.ModuleList(nn.Linear(WIDTH, VALUES) for _ in range(2))
        self.mode_head = nn.Linear(WIDTH, VALUES * MODES_PER_VALUE)
        # The mode comes in one-hot, so its weights are the first layer's bias.
        inputs = 2 * WIDTH + MODES_PER_VALUE
        self.discriminators = nn.ModuleList(
            nn.Sequential(nn.Linear(inputs, 512, bias=False), nn.LeakyReLU(0.2), nn.Linear(512, 1), nn.Sigmoid())
            for _ in range(VALUES)
        )

    def prediction_losses(self, x, a1, a2, m1):
        """L_ac and L_mc."""
        z1, z2 = (encoder(x) for encoder in self.encoders)
        attribute_loss = F.cross_entropy(self.heads[0](z1), a1) + F.cross_entropy(self.heads[1](z2), a2)
        return attribute_loss, F.cross_entropy(self.mode_head(z1), m1)

    def discrimination_loss(self, x, a1, m1):
        """L_d."""
        z1, z2 = (encoder(x) for encoder in self.encoders)
        loss = 0
        for value, discriminator in enumerate(self.discriminators):
            of_value = torch.nonzero(a1 == value).flatten()
            read = of_value[: len(x) // VALUES]
            joint = []
            marginal = []
            for mode in m1[read].unique():
                rows = read[m1[read] == mode]
                if len(rows) > 1:
                    condition = F.one_hot(m1[rows] % MODES_PER_VALUE, MODES_PER_VALUE)
                    joint.append(torch.cat([z1[rows], z2[rows], condition], 1))
                    marginal.append(torch.cat([z1[rows], z2[rows.roll(-1)], condition], 1))
            for pairs, label in ((joint, 1.0), (marginal, 0.0)):
                p = discriminator(torch.cat(pairs))
                loss = loss + len(of_value) / len(x) * F.binary_cross_entropy(p, torch.full_like(p, label))
        return loss


def algorithm_1(net, batches):
    """Train in place, with S_c = S_f = 1. Gives the losses of lines 13 and 19 at each step."""
    predicting = nn.ModuleList([net.encoders, net.heads, net.mode_head])
    adam_c = torch.optim.Adam(predicting.parameters(), RECIPE.rate)
    adam_d = torch.optim.Adam(net.discriminators.parameters(), RECIPE.critic_rate)
    adam_f = torch.optim.Adam(net.encoders.parameters(), RECIPE.constraint_rate)

    def minimise(loss, optimiser):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    losses = {"attributes": [], "modes": [], "discrimination": []}
    for x, a1, a2, m1 in batches:
        attribute_loss, mode_loss = net.prediction_losses(x, a1, a2, m1)
        minimise(attribute_loss + RECIPE.mode_weight * mode_loss, adam_c)
        for _ in range(RECIPE.critic_steps):
            minimise(net.discrimination_loss(x, a1, m1), adam_d)
        discrimination_loss = net.discrimination_loss(x, a1, m1)
        minimise(-discrimination_loss, adam_f)
        losses["attributes"].append(attribute_loss.item())
        losses["modes"].append(RECIPE.mode_weight * mode_loss.item())
        losses["discrimination"].append(discrimination_loss.item())
    return losses


def make_rows():
    """Points whose nuisance follows their mode. One mode is rare, so that some batches have one row of it."""
    generator = torch.Generator().manual_seed(0)
    m1 = torch.multinomial(torch.tensor([4.0, 3, 0.7, 3, 4, 2]), 100, replacement=True, generator=generator)
    a2 = (torch.rand(100, generator=generator) < 0.2 + 0.6 * (m1 % 2)).long()
    x = torch.stack([m1 - 2.5, a2], 1) + 0.3 * torch.randn(100, 2, generator=generator)
    return x, m1 // MODES_PER_VALUE, a2, m1


def make_job(stage, recipe, seed=0):
    x, a1, a2, m1 = make_rows()
    model = Model(recipe.encoder, torch.Size([2]), [VALUES, VALUES], seed)
    rows = Rows(x, torch.stack([a1, a2], 1))
    counts = ((MODES_PER_VALUE,) * VALUES, (1, 1))
    return Job(model, stage, recipe, rows, toy.ATTRIBUTES, torch.stack([m1, a2], 1), counts, seed, STEPS)


def weights_of(job):
    """A trained job's weights, under the reference's names."""
    weights = {name: weight.detach() for name, weight in job.model.named_parameters()}
    for objective, unit in job.objectives:
        if objective.label == "modes":
            weights["mode_head.weight"] = objective.head.weight[unit].T
            weights["mode_head.bias"] = objective.head.bias[unit, 0]
    critics = [(objective.critics, unit) for objective, unit in job.objectives if objective.label == "discrimination"]
    for value, (layers, unit) in enumerate(critics):
        weights[f"discriminators.{value}.0.weight"] = layers[0].weight[unit].T
        weights[f"discriminators.{value}.2.weight"] = layers[2].weight[unit].T
        weights[f"discriminators.{value}.2.bias"] = layers[2].bias[unit, 0]
    return weights


def initial_weights_and_batches(stage):
    """From a run whose rates are too small to move a weight, and which notes the rows that it draws."""
    drawn = []

    def note_rows(x, index, attribute):
        if attribute == 0:
            drawn.extend(index)
        return x

    still = RECIPE.replace(rate=1e-30, critic_rate=1e-30, constraint_rate=1e-30)
    job = make_job(replace(stage, alter=lambda *_: note_rows), still)
    train([job], CPU)
    return weights_of(job), [[column[index] for column in make_rows()] for index in drawn[:STEPS]]


@pytest.mark.parametrize("stacked", [False, True], ids=["alone", "stacked with other runs"])
def test_the_paper_schedule_gives_the_losses_and_weights_of_a_plain_algorithm_1(stacked):
    (stage,) = METHODS["sd-hc"].stages
    initial, batches = initial_weights_and_batches(stage)
    reference = Reference()
    reference.load_state_dict(initial)
    expected = algorithm_1(reference, batches)

    job = make_job(stage, RECIPE)
    others = [
        make_job(METHODS["a-cmi"].stages[0], RECIPE, seed=1),
        make_job(stage, RECIPE.replace(rate=0.02, critic_rate=1e-4, constraint_rate=0.01, mode_weight=0.1), seed=2),
    ]
    train([*others, job] if stacked else [job], CPU)

    assert job.losses == {label: pytest.approx(values, abs=1e-5) for label, values in expected.items()}
    torch.testing.assert_close(weights_of(job), dict(reference.state_dict()), atol=1e-4, rtol=0)
    moves = torch.cat([(weight - initial[name]).flatten() for name, weight in reference.state_dict().items()])
    assert moves.abs().median() > 5e-3, "The weights must move far more than the tolerance, or a match says nothing."
