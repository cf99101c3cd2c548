"""Many jobs' networks and losses as one, and the update phases of a step."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from sdhc.config import Recipe
from sdhc.methods.objective import BlockLabels, Objective, Outputs, Role, StackMember, Unit
from sdhc.networks.stacked import MixedWidthStack, StackedHead, stack
from sdhc.training.adam import ModuleRates, StackedAdam
from sdhc.training.job import Job

FADE_IN_END = 0.2
"""The share of the quick schedule over which constraints rise from nothing to their full strength."""
DECAY_START = 0.5
"""The share of the quick schedule after which the learning rates fall linearly to zero."""
PAPER_BETAS = (0.9, 0.999)
QUICK_BETAS = (0.8, 0.99)
QUICK_CRITIC_BETAS = (0.0, 0.99)
"""No momentum: with it the critic lags behind the encoders, and the two diverge on one seed in three."""


class Batch(NamedTuple):
    """All that one step reads."""

    x: Tensor
    """Shape (encoders, rows, ...)."""
    plans: Sequence[Sequence[Tensor]]
    """For each of the stack's objectives, this step's part of its `plan`."""

    def tensors(self) -> list[Tensor]:
        return [self.x, *(tensor for plan in self.plans for tensor in plan)]


class ModuleRecipes(NamedTuple):
    """A stacked module, and the recipe of each model along its first axis."""

    module: nn.Module
    recipes: Sequence[Recipe]


@dataclass(frozen=True)
class Phase:
    """One kind of update within a step: which losses it sums, and which optimisers follow their gradient."""

    objectives: Sequence[int]
    """Positions in the stack's list of objectives."""
    optimisers: Sequence[StackedAdam]
    repeats: int = 1
    runs_encoders: bool = True
    """If not, it reuses the representations of the phase before, which must have left the encoders unchanged."""
    freezes_encoders: bool = False
    records_losses: bool = True


class Stack:
    """Trains several jobs at once. Its tensors have a first axis that holds every encoder of every job."""

    def __init__(self, jobs: Sequence[Job], device: torch.device) -> None:
        self.recipe = jobs[0].recipe
        self.refit = jobs[0].stage.refit
        models = [job.model.to(device) for job in jobs]
        encoders: list[Any] = [encoder for model in models for encoder in model.encoders]
        heads: list[Any] = [head for model in models for head in model.heads]
        widths = [head.in_features for head in heads]
        self.encoders = stack(encoders) if len(set(widths)) == 1 else MixedWidthStack(encoders, widths, device)
        self.heads = StackedHead(heads)
        self.encoder_recipes = [job.recipe for job in jobs for _ in job.model.encoders]

        self.objectives = _build_objectives(jobs, device)
        self.loss_totals = [torch.zeros(len(objective.units), device=device) for objective in self.objectives]

        strengths = [recipe.strength for recipe in self.encoder_recipes]
        self.strengths = torch.tensor(strengths, device=device)[:, None, None]
        # What a constraint's gradient is multiplied by on its way to each encoder. An adversary's is reversed.
        self.gradient_scales = {"penalty": self.strengths.clone(), "adversary": -self.strengths}
        self.constraint_share = 1.0
        self.phases = self._build_phases()

    def plan(self, labels: BlockLabels) -> list[list[Tensor]]:
        """Each objective's plan for a block of steps."""
        return [[tensor.contiguous() for tensor in objective.plan(labels)] for objective in self.objectives]

    def step(self, batch: Batch) -> None:
        """Train every model on one batch. Nothing here waits for the device, so CUDA can capture it whole."""
        for phase in self.phases:
            if phase.runs_encoders:
                z = self.encoders(batch.x)
            for _ in range(phase.repeats):
                self._update(phase, batch, z.detach() if phase.freezes_encoders else z)

    def follow_quick_schedule(self, progress: float) -> None:
        """Set the constraints' strength and the learning rates for this point of the training, from 0 to 1.

        Constraints fade in because, at full strength, they can erase a mode before the encoder has learnt it.
        """
        constraint_share = min(progress / FADE_IN_END, 1.0)
        if constraint_share != self.constraint_share:
            self.constraint_share = constraint_share
            torch.mul(self.strengths, constraint_share, out=self.gradient_scales["penalty"])
            torch.mul(self.strengths, -constraint_share, out=self.gradient_scales["adversary"])
        if progress > DECAY_START:
            (phase,) = self.phases
            for optimiser in phase.optimisers:
                optimiser.scale_rates((1 - progress) / (1 - DECAY_START))

    def _update(self, phase: Phase, batch: Batch, z: Tensor) -> None:
        outputs: dict[Role, Outputs] = {}
        losses = []
        for position in phase.objectives:
            objective = self.objectives[position]
            if objective.role not in outputs:
                outputs[objective.role] = Outputs(batch.x, self._scale_gradient(z, objective.role), self.heads)
            loss = objective(outputs[objective.role], *batch.plans[position])
            losses.append(loss)
            if phase.records_losses:
                self.loss_totals[position].add_(loss.detach())
        parameters = [parameter for optimiser in phase.optimisers for parameter in optimiser.parameters]
        gradients = torch.autograd.grad(torch.cat(losses).sum(), parameters, materialize_grads=True)
        for optimiser in phase.optimisers:
            count = len(optimiser.parameters)
            optimiser.step(gradients[:count])
            gradients = gradients[count:]

    def _scale_gradient(self, z: Tensor, role: Role) -> Tensor:
        """The same values as z, through which a constraint's gradient passes multiplied by its scale."""
        if role == "supervised" or not z.requires_grad:
            return z
        return torch.lerp(z.detach(), z, self.gradient_scales[role])

    def _build_phases(self) -> list[Phase]:
        recipe = self.recipe
        supervised = self._positions_of("supervised")
        adversaries = self._positions_of("adversary")
        constraints = self._positions_of("penalty", "adversary")

        encoders = self._encoder_modules()
        heads = ModuleRecipes(self.heads, self.encoder_recipes)
        predictors = [heads, *self._objective_modules(self._positions_of("supervised", "penalty"))]
        main_optimiser = StackedAdam(
            _with_rates(predictors if self.refit else [*encoders, *predictors], "rate"),
            PAPER_BETAS if recipe.alternate else QUICK_BETAS,
            recipe.weight_decay,
        )
        critic_optimiser = StackedAdam(
            _with_rates(self._objective_modules(adversaries), "critic_rate"),
            PAPER_BETAS if recipe.alternate else QUICK_CRITIC_BETAS,
        )
        has_critics = bool(critic_optimiser.parameters)

        if not (recipe.alternate and constraints):
            optimisers = [main_optimiser, critic_optimiser] if has_critics else [main_optimiser]
            return [Phase(range(len(self.objectives)), optimisers, freezes_encoders=self.refit)]

        encoder_optimiser = StackedAdam(_with_rates(encoders, "constraint_rate"), PAPER_BETAS)
        critic_steps = recipe.critic_steps if has_critics else 0
        # Algorithm 1: lines 12-14, 15-17 and 18-20.
        return [
            Phase(supervised, [main_optimiser]),
            Phase(adversaries, [critic_optimiser], repeats=critic_steps, freezes_encoders=True, records_losses=False),
            Phase(constraints, [encoder_optimiser], runs_encoders=False),
        ]

    def _positions_of(self, *roles: Role) -> list[int]:
        return [position for position, objective in enumerate(self.objectives) if objective.role in roles]

    def _encoder_modules(self) -> list[ModuleRecipes]:
        if not isinstance(self.encoders, MixedWidthStack):
            return [ModuleRecipes(self.encoders, self.encoder_recipes)]
        return [
            ModuleRecipes(module, [self.encoder_recipes[slot] for slot in slots.tolist()])
            for module, slots in zip(self.encoders.stacks, self.encoders.slots, strict=True)
        ]

    def _objective_modules(self, positions: Sequence[int]) -> list[ModuleRecipes]:
        objectives = [self.objectives[position] for position in positions]
        return [ModuleRecipes(objective, [unit.member.recipe for unit in objective.units]) for objective in objectives]


def _with_rates(
    modules: Sequence[ModuleRecipes], field: Literal["rate", "critic_rate", "constraint_rate"]
) -> list[ModuleRates]:
    return [ModuleRates(module, [getattr(recipe, field) for recipe in recipes]) for module, recipes in modules]


def _build_objectives(jobs: Sequence[Job], device: torch.device) -> list[Objective]:
    """One objective for each loss that the jobs use, and for each group of its units that can be computed together."""
    groups: dict[tuple[type[Objective], Hashable], list[Unit]] = defaultdict(list)
    first_slot = 0
    for index, job in enumerate(jobs):
        encoder_count = len(job.model.encoders)
        member = StackMember(
            index=index,
            slots=tuple(range(first_slot, first_slot + encoder_count)),
            attributes=job.attributes,
            mode_counts=job.mode_counts,
            recipe=job.recipe,
            seed=job.seed,
            input_shape=job.model.prepared_shape,
            width=job.model.spec.width,
            device=device,
        )
        first_slot += encoder_count
        for term in job.stage.terms:
            for unit in term.objective.units_of(member, **term.options):
                groups[term.objective, term.objective.group_key(unit)].append(unit)
    return [objective_class(units) for (objective_class, _), units in groups.items()]
