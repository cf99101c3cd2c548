"""Which columns matter, and how noisy the labels are: automatic relevance determination by MacKay's evidence rule."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from sdhc.networks.kernel import matern

MAX_ROWS = 1000
MIN_RIDGE = 0.01
MAX_RIDGE = 10.0
MIN_STEPS = 3
PRIOR_VARIATION = 0.5
"""Added to both sides of each gain, so that the weight of a column that the fit hardly uses does not swing."""


class KernelSettings(NamedTuple):
    relevance: Tensor
    """A weight for each column. The weighted columns have a total variance of 1."""
    ridge: float


def learn_kernel_settings(x: Tensor, one_hot: Tensor) -> KernelSettings:
    """A column gains weight if the fit varies along it more than a fit to noise would.

    The gains compound, so one useful column among many is found in about log(columns) steps.
    """
    rows = _balanced_sample(one_hot)
    x = (x[rows] - x[rows].mean(0)).float()
    labels = (one_hot[rows] - one_hot[rows].mean(0)).float()
    ranges = x.amax(0) - x.amin(0)
    relevance = _with_unit_variance(torch.where(ranges > 0, 1 / ranges, 0), x)
    ridge = 2 * MIN_RIDGE
    if not (labels.any() and relevance.any()):
        return KernelSettings(relevance.double(), ridge)

    for _ in range(max(MIN_STEPS, round(math.log(x.shape[1])))):
        weighted = x * relevance
        distances = torch.cdist(weighted, weighted)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(matern(distances) + ridge * torch.eye(len(x))))
        dual_coefficients = inverse @ labels
        signal_variance = (dual_coefficients * labels).sum() / len(x)
        # If the labels were noise drawn from the kernel itself, `observed` would on average equal `inverse`.
        observed = dual_coefficients @ dual_coefficients.T / signal_variance
        kernel_slopes = (-distances).exp()
        observed_variation = _variation(observed * kernel_slopes, weighted)
        expected_variation = _variation(inverse * kernel_slopes, weighted)
        gains = ((observed_variation + PRIOR_VARIATION) / (expected_variation + PRIOR_VARIATION)).sqrt()
        relevance = _with_unit_variance(relevance * gains, x)
        noise_ratio = float(observed.trace() / inverse.trace())
        ridge = min(max(ridge * noise_ratio**2, MIN_RIDGE), MAX_RIDGE)
    return KernelSettings(relevance.double(), ridge)


def _balanced_sample(one_hot: Tensor) -> Tensor:
    """The first rows of each class in turn, so that a rare class is not missed."""
    rank_in_class = (one_hot.cumsum(0) * one_hot).sum(1)
    return rank_in_class.argsort(stable=True)[:MAX_ROWS]


def _with_unit_variance(relevance: Tensor, centred_x: Tensor) -> Tensor:
    total_variance = (centred_x * relevance).square().mean(0).sum()
    return relevance / total_variance.sqrt() if total_variance > 0 else relevance


def _variation(pair_weights: Tensor, x: Tensor) -> Tensor:
    """For each column, minus half the sum over pairs of rows of pair_weights[i, j] * (x[i] - x[j]) ** 2."""
    return ((x * (pair_weights @ x)).sum(0) - pair_weights.sum(1) @ x.square()).clamp_min(0)
