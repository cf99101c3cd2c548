"""What defines a method: its stages of training, each with its losses and its way of drawing rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from torch import Tensor

from sdhc.config import Option
from sdhc.data.dataset import Rows
from sdhc.methods.custom import Constraint, CustomAdversary, CustomPenalty
from sdhc.methods.objective import Objective
from sdhc.methods.sampling import Alter, Weigh
from sdhc.methods.supervised import AttributeLoss
from sdhc.networks.model import Model


class Term:
    """A loss and its options. The loss is a stacked `Objective`, or a `Constraint` written for one model."""

    def __init__(self, loss: type[Objective] | type[Constraint], **options: Any) -> None:
        self.objective: type[Objective]
        if issubclass(loss, Constraint):
            self.objective = CustomAdversary if loss.adversarial else CustomPenalty
            self.options = {"constraint": loss, **options}
        else:
            self.objective = loss
            self.options = options


ATTRIBUTES = Term(AttributeLoss)


@dataclass(frozen=True)
class Stage:
    """One stretch of training: the losses to sum, and how batches are drawn."""

    terms: tuple[Term, ...] = (ATTRIBUTES,)
    weigh: Weigh | None = None
    """Gives each row's sampling weight. None draws every row once an epoch."""
    alter: Callable[[Rows, Tensor, int], Alter] | None = None
    """From the training rows, their modes and the seed, makes a function that augments each batch's inputs."""
    views: int = 1
    """How many times each row appears in its batch."""
    refit: bool = False
    """Train only the predictors, on the validation rows."""
    solve: Callable[[Model, Rows, int], None] | None = None
    """From the training rows and the seed, fits the model in closed form. Such a stage takes no gradient steps."""

    @property
    def reads_nuisances(self) -> bool:
        """Whether it needs an encoder for every attribute, the nuisances included."""
        return any(term.objective.pairs for term in self.terms)

    @property
    def constrained(self) -> bool:
        """Whether it has a penalty or an adversary."""
        return any(term.objective.role != "supervised" for term in self.terms)


@dataclass(frozen=True)
class Method:
    """One row of the method table."""

    label: str
    stages: tuple[Stage, ...] = (Stage(),)
    modes: Literal["discovered", "true", "own"] | None = None
    """Where its modes come from. "own" clusters its own representation again and again while it trains."""
    discovery: str | None = None
    """A discovery that is part of the method's definition, in place of the chosen one."""
    blind: bool = False
    """Whether it gets the data with the nuisance taken out."""
    fixed: Mapping[str, Option] = field(default_factory=dict)
    """Changes to the paper schedule's recipe that are part of the method's definition."""
    encoder: str | None = None
    """The encoder that a closed-form method fits. No setting of the recipe applies to such a method."""
    origin: Literal["paper", "ours", "literature", "reference", "plug-in"] = "plug-in"
    colour: str = "#8C8C8C"
    summary: str = ""

    @property
    def closed_form(self) -> bool:
        return any(stage.solve for stage in self.stages)

    @property
    def tunable(self) -> bool:
        """Whether the recipe's `strength` has any effect on it."""
        return any(term.objective.uses_strength() for stage in self.stages for term in stage.terms)
