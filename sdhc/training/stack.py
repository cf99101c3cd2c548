"""Many jobs' networks and losses as one, and the update phases of a step."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from sdhc.config import Recipe
from sdhc.methods.objective import Block, Member, Objective, Outputs, Unit
from sdhc.networks.stacked import Mixed, StackedHead, stack
from sdhc.training.adam import Adam
from sdhc.training.job import Job

Plans = Sequence[Sequence[Tensor]]
Part = tuple[nn.Module, Sequence[Recipe]]
"""A stacked module, and the recipe of each model along its first axis."""
WARM_UP = 0.2
PAPER_BETAS = (0.9, 0.999)
QUICK_BETAS = (0.8, 0.99)
QUICK_CRITIC_BETAS = (0.0, 0.99)
"""A critic with momentum lags the encoders that it chases, and the two spiral outwards on one seed in three."""


@dataclass(frozen=True)
class Phase:
    """One update: some losses, the optimisers that they move, and how often."""

    objectives: Sequence[int]
    optimisers: Sequence[Adam]
    repeats: int = 1
    encodes: bool = True
    """Whether it starts with a new pass through the encoders."""
    frozen: bool = False
    """Whether the encoders are left out of its gradient."""


class Stack:
    def __init__(self, jobs: Sequence[Job], device: torch.device) -> None:
        self.recipe = jobs[0].recipe
        self.refit = jobs[0].stage.refit
        models = [job.model.to(device) for job in jobs]
        encoders: list[Any] = [encoder for model in models for encoder in model.encoders]
        heads: list[Any] = [head for model in models for head in model.heads]
        widths = [head.in_features for head in heads]
        self.encoders = stack(encoders) if len(set(widths)) == 1 else Mixed(encoders, widths, device)
        self.heads = StackedHead(heads)
        self.objectives = _objectives(jobs, device)
        self.totals = [torch.zeros(len(objective.units), device=device) for objective in self.objectives]
        recipes = [job.recipe for job in jobs for _ in job.model.encoders]
        strengths = [recipe.strength for recipe in recipes]
        self.strengths = torch.tensor(strengths, device=device)[:, None, None]
        self.fading = False
        self.gains = {"penalty": self.strengths.clone(), "adversary": -self.strengths}
        self.phases = self._phases(recipes)

    def _phases(self, recipes: list[Recipe]) -> list[Phase]:
        """From each encoder's recipe."""
        recipe = self.recipe
        everything = range(len(self.objectives))
        critics = [at for at in everything if self.objectives[at].role == "adversary"]
        constraints = [at for at in everything if self.objectives[at].role != "supervised"]
        encoders: list[Part] = [(self.encoders, recipes)]
        if isinstance(mixed := self.encoders, Mixed):
            groups = zip(mixed.stacks, mixed.groups, strict=True)
            encoders = [(own, [recipes[at] for at in group.tolist()]) for own, group in groups]
        losses = [(one, [unit.member.recipe for unit in one.units]) for one in self.objectives]
        trained = [(self.heads, recipes), *(losses[at] for at in everything if at not in critics)]
        betas, critic_betas = (PAPER_BETAS, PAPER_BETAS) if recipe.alternate else (QUICK_BETAS, QUICK_CRITIC_BETAS)
        main = _adam(trained if self.refit else [*encoders, *trained], "rate", betas, recipe.weight_decay)
        critic = _adam([losses[at] for at in critics], "critic_rate", critic_betas)
        if not (recipe.alternate and constraints):
            return [Phase(everything, [main, critic] if critic.parameters else [main], frozen=self.refit)]
        # Algorithm 1, lines 12-20.
        return [
            Phase([at for at in everything if at not in constraints], [main]),
            Phase(critics, [critic], recipe.critic_steps if critic.parameters else 0, frozen=True),
            Phase(constraints, [_adam(encoders, "constraint_rate")], encodes=False),
        ]

    def pace(self, share: float) -> None:
        """The quick schedule, a share of the way through: constraints fade in, and rates fall over the second half.

        A constraint at full strength can flatten a mode before the encoder has found it.
        """
        if share < WARM_UP or self.fading:
            self.fading = share < WARM_UP
            for role, sign in (("penalty", 1), ("adversary", -1)):
                torch.mul(self.strengths, sign * min(share / WARM_UP, 1), out=self.gains[role])
        elif share > 0.5:
            for optimiser in self.phases[0].optimisers:
                optimiser.slow_to(2 * (1 - share))

    def plan(self, block: Block) -> list[tuple[Tensor, ...]]:
        return [tuple(part.contiguous() for part in objective.plan(block)) for objective in self.objectives]

    def step(self, x: Tensor, plans: Plans) -> None:
        """One batch for every model. Nothing here waits for the device, so CUDA can capture it whole."""
        for phase in self.phases:
            if phase.encodes:
                z = self.encoders(x)
            for _ in range(phase.repeats):
                self._update(phase, x, z.detach() if phase.frozen else z, plans)

    def _update(self, phase: Phase, x: Tensor, z: Tensor, plans: Plans) -> None:
        seen: dict[str, Outputs] = {}
        losses = []
        for at in phase.objectives:
            objective = self.objectives[at]
            if objective.role not in seen:
                seen[objective.role] = self._outputs(objective.role, x, z)
            losses.append(objective(seen[objective.role], *plans[at]))
        if phase is self.phases[0] or not phase.encodes:
            for at, loss in zip(phase.objectives, losses, strict=True):
                self.totals[at].add_(loss.detach())
        moved = [parameter for optimiser in phase.optimisers for parameter in optimiser.parameters]
        gradients = torch.autograd.grad(torch.cat(losses).sum(), moved, materialize_grads=True)
        for optimiser in phase.optimisers:
            count = len(optimiser.parameters)
            optimiser.step(gradients[:count])
            gradients = gradients[count:]

    def _outputs(self, role: str, x: Tensor, z: Tensor) -> Outputs:
        if role == "supervised":
            return Outputs(x, z, self.heads(z))
        # The same values, with each model's gradient scaled by its strength, and reversed for an adversary.
        return Outputs(x, torch.lerp(z.detach(), z, self.gains[role]) if z.requires_grad else z, z)


def _adam(parts: Sequence[Part], rate: str, *settings: Any) -> Adam:
    return Adam(((module, [getattr(recipe, rate) for recipe in recipes]) for module, recipes in parts), *settings)


def _objectives(jobs: Sequence[Job], device: torch.device) -> list[Objective]:
    kinds: dict[tuple[type[Objective], Hashable], list[Unit]] = defaultdict(list)
    first = 0
    for index, job in enumerate(jobs):
        slots = tuple(range(first, first := first + len(job.model.encoders)))
        network = job.model.prepared_shape, job.model.spec.width, device
        member = Member(index, slots, job.attributes, job.counts, job.recipe, job.seed, *network)
        for term in job.stage.terms:
            for unit in term.objective.units_of(member, **term.options):
                kinds[term.objective, term.objective.kind(unit)].append(unit)
    return [objective(units) for (objective, _), units in kinds.items()]
