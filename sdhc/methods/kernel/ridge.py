"""Kernel ridge regression on the classes, solved in closed form on the CPU.

The correction has two parts. A row whose nuisance is rare for its kind gets a larger margin: its output is scaled up.
(Weights would do nothing, since the regression fits nearly every row.) And each row is also shown moved to another
nuisance value.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sdhc.data.dataset import TARGET, Rows
from sdhc.discovery.projection import compact
from sdhc.discovery.rarity import estimate_rarity
from sdhc.methods.kernel.calibration import calibrate
from sdhc.methods.kernel.relevance import KernelSettings, learn_kernel_settings
from sdhc.networks.kernel import MAX_LANDMARKS, matern
from sdhc.networks.model import Model
from sdhc.randomness import numpy_stream

MAX_ROWS = 50_000
MAX_INPUT_VALUES = 2**25
"""Past either of these, it learns from a random sample of the rows."""
MAX_MARGIN = 3.0
FOLDS = 5
CALIBRATION_ROWS = 500
"""Folds are held out, one after another, until they hold this many rows."""
MIN_ROWS_FOR_OWN_LANDMARKS = 20
"""The mean of a smaller class says too much about its rows."""
ROWS_AT_ONCE = 4096
JITTER = 1e-4
"""Keeps the landmarks' kernel matrix positive definite."""


@dataclass(frozen=True)
class _Problem:
    """What the regression is asked to fit."""

    x: Tensor
    one_hot: Tensor
    rarity: Tensor
    moved_x: Tensor | None = None

    def take(self, rows: Tensor) -> "_Problem":
        moved_x = None if self.moved_x is None else self.moved_x[rows]
        return _Problem(self.x[rows], self.one_hot[rows], self.rarity[rows], moved_x)

    def inputs_and_outputs(self) -> tuple[Tensor, Tensor]:
        centred = self.one_hot - self.one_hot.mean(0)
        with_margins = centred * self.rarity.clamp_max(MAX_MARGIN)[:, None]
        if self.moved_x is None:
            return self.x, with_margins
        return torch.cat([self.x, self.moved_x]), torch.cat([with_margins, centred])


@dataclass(frozen=True)
class _Regression:
    relevance: Tensor
    landmarks: Tensor
    coefficients: Tensor
    """Shape (landmarks, classes)."""

    def scores(self, x: Tensor) -> Tensor:
        return matern(torch.cdist(x * self.relevance, self.landmarks)) @ self.coefficients


def solve_kernel_ridge(model: Model, rows: Rows, seed: int, corrects_for_nuisance: bool) -> None:
    """Fit a model whose encoder is `KernelFeatures`, in place."""
    rng = numpy_stream(seed, "kernel")
    max_rows = min(MAX_ROWS, MAX_INPUT_VALUES // rows.shape.numel())
    rows = rows.take(torch.from_numpy(rng.permutation(len(rows))[:max_rows]))
    classes = cast(nn.Linear, model.heads[TARGET]).out_features
    x = rows.read().flatten(1).double()
    one_hot = F.one_hot(rows.target, classes).double()
    settings = learn_kernel_settings(x, one_hot)

    problem = _Problem(x, one_hot, rarity=torch.ones_like(x[:, 0]))
    nuisance = compact(rows.nuisance.numpy())
    if corrects_for_nuisance and nuisance.any():
        rarity = estimate_rarity(x.numpy(), settings.relevance.numpy(), rows.target.numpy(), nuisance, rng)
        values = len(rarity.shifts)
        other_nuisance = (nuisance + rng.integers(1, values, len(x))) % values
        moves = torch.from_numpy(rarity.shifts[other_nuisance] - rarity.shifts[nuisance])
        problem = _Problem(x, one_hot, torch.from_numpy(rarity.of_rows), moved_x=x + moves)

    held_out, scores = _cross_validate(problem, rows.recordings, rng)
    # Weighting by rarity calibrates for a world in which the nuisance says nothing of the mode.
    calibration = calibrate(scores.numpy(), one_hot[held_out].numpy(), problem.rarity[held_out].numpy())
    regression = _regress(problem, settings, rng)

    unused_landmarks = MAX_LANDMARKS - len(regression.landmarks)
    model.encoders[TARGET].load_state_dict(
        {"relevance": regression.relevance, "landmarks": F.pad(regression.landmarks, (0, 0, 0, unused_landmarks))}
    )
    model.heads[TARGET].load_state_dict(
        {
            "weight": F.pad(calibration.slope * regression.coefficients.T, (0, unused_landmarks)),
            "bias": torch.from_numpy(calibration.biases),
        }
    )


def _cross_validate(problem: _Problem, recordings: Tensor | None, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Some row numbers, and those rows' scores from regressions that saw none of their recordings."""
    held_out = []
    scores = []
    for in_fold in _folds(recordings, len(problem.x), rng):
        rest = problem.take(~in_fold)
        # The settings are learnt anew, or the held-out rows would look too easy.
        regression = _regress(rest, learn_kernel_settings(rest.x, rest.one_hot), rng)
        held_out.append(in_fold.nonzero().flatten())
        scores.append(regression.scores(problem.x[in_fold]))
        if sum(map(len, held_out)) >= CALIBRATION_ROWS:
            break
    return torch.cat(held_out), torch.cat(scores)


def _folds(recordings: Tensor | None, rows: int, rng: np.random.Generator) -> Iterator[Tensor]:
    """A mask for each fold. With only one recording, rows are held out singly."""
    units = np.arange(rows) if recordings is None or len(recordings.unique()) == 1 else compact(recordings.numpy())
    fold_of_row = torch.from_numpy(rng.permutation(units.max() + 1)[units] % FOLDS)
    return (fold_of_row == fold for fold in fold_of_row.unique())


def _regress(problem: _Problem, settings: KernelSettings, rng: np.random.Generator) -> _Regression:
    """The Nyström approximation: the fit is a sum of kernels at the landmarks, which keeps its cost linear in rows."""
    inputs, outputs = problem.inputs_and_outputs()
    inputs = inputs * settings.relevance
    landmarks = _draw_landmarks(inputs, outputs.argmax(1).numpy(), rng)
    system = settings.ridge * (matern(torch.cdist(landmarks, landmarks)) + JITTER * torch.eye(len(landmarks)))
    moments = outputs.new_zeros(len(landmarks), outputs.shape[1])
    for some_inputs, their_outputs in zip(inputs.split(ROWS_AT_ONCE), outputs.split(ROWS_AT_ONCE), strict=True):
        features = matern(torch.cdist(some_inputs, landmarks))
        system += features.T @ features
        moments += features.T @ their_outputs
    return _Regression(settings.relevance, landmarks, torch.linalg.solve(system, moments))


def _draw_landmarks(x: Tensor, classes: np.ndarray, rng: np.random.Generator) -> Tensor:
    """Draws from a Gaussian with each class's mean and covariance.

    The rows themselves would score a little better, but a saved model would then give them away.
    """
    count = min(2 * len(x), MAX_LANDMARKS)
    class_of_landmark = rng.choice(classes, count)
    landmarks = []
    for label, draws in zip(*np.unique(class_of_landmark, return_counts=True), strict=True):
        rows = np.flatnonzero(classes == label)
        if len(rows) < MIN_ROWS_FOR_OWN_LANDMARKS:
            rows = np.arange(len(x))
        sample = x[torch.from_numpy(rng.permutation(rows)[:MAX_LANDMARKS])]
        mixing = torch.from_numpy(rng.standard_normal((draws, len(sample)))) / len(sample) ** 0.5
        landmarks.append(sample.mean(0) + mixing @ (sample - sample.mean(0)))
    return torch.cat(landmarks)
