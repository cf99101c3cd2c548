"""From a regression's scores to probabilities that mean what they say."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax


class Calibration(NamedTuple):
    """logits = slope * scores + biases."""

    slope: float
    biases: np.ndarray


def calibrate(scores: np.ndarray, one_hot: np.ndarray, weights: np.ndarray) -> Calibration:
    """Temperature scaling with a bias for each class, fitted to weighted rows that the regression has not seen."""
    # One imagined row, spread over all rows and classes, keeps the slope finite when every score is right.
    counts = weights[:, None] * one_hot + 1 / one_hot.size

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
        errors = np.exp(log_probabilities) * counts.sum(1, keepdims=True) - counts
        return -(counts * log_probabilities).sum(), np.r_[(errors * scores).sum(), errors.sum(0)]

    bounds = [(0, None)] + [(None, None)] * scores.shape[1]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return Calibration(float(best[0]), best[1:])
