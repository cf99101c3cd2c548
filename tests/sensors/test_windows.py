import numpy as np
import pytest
import torch

from sdhc.data.sensors.windows import Recording, cut_windows, scale_to_training, split_fold
from sdhc.errors import InputError
from sdhc.networks.signals import activity_encoder, vibration_encoder


@pytest.fixture
def windows():
    """Every sample has its own value, so two windows overlap exactly when they share a value."""
    signals = np.arange(24 * 200).reshape(24, 200, 1)
    return cut_windows([Recording(signal, i % 2, f"user {i // 4}") for i, signal in enumerate(signals)], 8, 4)


@pytest.mark.parametrize("seed", range(5))
def test_no_sample_is_in_two_splits(windows, seed):
    split = split_fold(windows, 3, seed % 3, np.random.default_rng(seed))
    train, validation, test = (set(windows.x[rows].ravel()) for rows in (split.train, split.validation, split.test))
    assert not train & validation
    assert not test & (train | validation)
    assert len(split.validation) / (len(split.train) + len(split.validation)) == pytest.approx(0.2, abs=0.02)


def test_each_user_is_tested_once_and_never_trained_on_in_that_fold(windows):
    splits = [split_fold(windows, 3, fold, np.random.default_rng(0)) for fold in range(3)]
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(windows.x)))
    for split in splits:
        assert not set(windows.nuisance[split.test]) & set(windows.nuisance[np.r_[split.train, split.validation]])


def test_too_few_users_are_refused(windows):
    with pytest.raises(InputError, match="too few for 7 folds"):
        split_fold(windows, 7, 0, np.random.default_rng(0))


def test_scaling_learns_nothing_from_other_rows():
    x = np.array([[[0.0, 2.0], [5, 5]], [[4.0, 2.0], [5, 5]], [[400.0, 2.0], [5, 6]]])
    assert scale_to_training(x, np.array([0, 1])).tolist() == [
        [[-1, 0], [-1, -1]],
        [[1, 0], [-1, -1]],
        [[199, 0], [-1, 1]],
    ]


@pytest.mark.parametrize(
    ("build", "shape", "weights"),
    [
        (activity_encoder, (3, 150), 3 * 128 * 8 + 128 * 256 * 5 + 256 * 128 * 3),
        (vibration_encoder, (1, 5120), 64 * 32 + 64 * 128 * 8 + 128 * 128 * 8),
    ],
)
def test_encoders_have_table_7s_shapes(build, shape, weights):
    encoder = build(shape[0])
    assert encoder(torch.randn(2, *shape)).shape == (2, 128)
    assert sum(parameter.numel() for parameter in encoder.parameters() if parameter.ndim == 3) == weights
