"""The scikit-learn interface."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sdhc.data.tables.examples import check_values, label_array
from sdhc.data.tables.scaling import Scaling
from sdhc.discovery.modes import Features, Modes
from sdhc.errors import InputError
from sdhc.execution.tables import find_modes, train_on_table
from sdhc.methods import METHODS
from sdhc.networks.model import Model
from sdhc.progress import OnProgress
from sdhc.randomness import numpy_stream
from sdhc.readers.limits import check_shape
from sdhc.runs import checkpoint
from sdhc.runs.run import Run

NETWORK_METHOD = "sd-hc-plus"
CLOSED_FORM_METHOD = "kernel-plus"
PLAIN_METHODS = ("base", "kernel")
"""These ignore the nuisance."""


class SDHCClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier for tables that predicts a class without leaning on a nuisance, which only `fit` needs.

    Features may be in any units and may hold NaN.

    Args:
        method: A name in the method table. "auto" is kernel-plus, or the network sd-hc-plus if `steps` is set or
            `fit` is given `modes`.
        steps: A network's training steps; None takes the default.
        device: Where a network trains: auto, cpu, cuda or mps.
        random_state: As elsewhere in scikit-learn.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        modes_: Each fitted row's mode within its class. A saved model does not keep them.
    """

    __metadata_request__fit: ClassVar = {"nuisance": True}

    def __init__(
        self, method: str = "auto", steps: int | None = None, device: str = "auto", random_state: Any = 0
    ) -> None:
        self.method = method
        self.steps = steps
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        nuisance: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        modes: ArrayLike | None = None,
        on_progress: OnProgress | None = None,
        validation: ArrayLike | None = None,
    ) -> Self:
        """Find the modes, then train.

        Args:
            X: Features, shape (rows, features).
            y: Each row's class.
            nuisance: Each row's nuisance. Fractional numbers are binned.
            groups: Each row's subject or recording, which the inner validation split keeps whole.
            modes: Each row's mode, where they are known.
            on_progress: Called as steps pass.
            validation: True for rows to keep out of training. They tell a network when to stop; by default some are
                drawn.
        """
        x, classes = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan")
        check_classification_targets(classes)
        check_shape(*x.shape)
        self.classes_, target = np.unique(classes, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class. It needs two or more.")
        check_values("target", "y", self.classes_.tolist())
        method = self._choose_method(has_modes=modes is not None)
        if nuisance is None and method not in PLAIN_METHODS:
            warnings.warn("With no nuisance there is nothing to remove. Call fit(X, y, nuisance=...).", stacklevel=2)
        nuisance_codes = _nuisance_codes(nuisance, len(x))
        recordings = np.arange(len(x)) if groups is None else label_array("group", groups, len(x)).codes
        validating = _validation_mask(validation, len(x))
        seed = int(check_random_state(self.random_state).randint(2**31))

        self.scaling_ = Scaling.fit(x[~validating] if validating.any() else x)
        features = Features(self.scaling_(x), target, nuisance_codes, len(self.classes_), recordings)
        if modes is not None:
            self.modes_ = Modes.from_clusters(features, label_array("mode", modes, len(x)).codes).within_class()
        elif nuisance is not None and (METHODS[method].modes or method == CLOSED_FORM_METHOD):
            self.modes_ = find_modes(features, numpy_stream(seed, "modes")).within_class()
        else:
            self.modes_ = np.zeros(len(x), int)
        (run,) = train_on_table(
            features,
            self.modes_,
            [method],
            seed,
            validating=validating,
            steps=self.steps,
            device=self.device,
            on_progress=on_progress,
        )
        was_validated = validating.any() or not METHODS[method].closed_form
        scores = {"validation": run.scores["validation"]} if was_validated else {}
        self.run_ = Run(run.config, scores, weights=run.weights)
        return self

    def _choose_method(self, has_modes: bool) -> str:
        needs_a_network = self.steps is not None or has_modes
        if self.method == "auto":
            return NETWORK_METHOD if needs_a_network else CLOSED_FORM_METHOD
        if needs_a_network and METHODS[self.method].closed_form:
            raise InputError(f"{self.method} takes no steps and no modes. Leave them out, or choose {NETWORK_METHOD}.")
        return self.method

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Class probabilities, for a world in which the nuisance says nothing about the mode."""
        x = self._inputs(X)
        return self._network.logits(x).softmax(1).numpy()

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The target's representation (z1)."""
        x = self._inputs(X)
        return self._network.encode(x).numpy()

    def to_run(self, extras: Mapping[str, Any] | None = None) -> Run:
        """The fitted model as a run that can be stored, with any further JSON values."""
        check_is_fitted(self)
        state = {
            "classes": self.classes_.tolist(),
            "centre": self.scaling_.centre.tolist(),
            "spread": self.scaling_.spread.tolist(),
            "features": list(getattr(self, "feature_names_in_", ())),
        }
        return replace(self.run_, extras={**self.run_.extras, **(extras or {}), "classifier": state})

    def save(self, path: str | Path) -> Path:
        """Write one safetensors file, which unlike a pickle is safe to open."""
        return checkpoint.save(self.to_run(), path)

    @classmethod
    def load(cls, source: str | Path | Run) -> Self:
        run = source if isinstance(source, Run) else checkpoint.load(source)
        is_network = run.config.recipe.encoder != "kernel"
        self = cls(run.config.method, run.config.recipe.steps if is_network else None)
        try:
            state = run.extras["classifier"]
            self.classes_ = np.array(state["classes"])
            self.run_ = replace(run)
            self.scaling_ = Scaling(np.array(state["centre"], float), np.array(state["spread"], float))
            self.n_features_in_ = len(self.scaling_.centre)
            if state["features"]:
                self.feature_names_in_ = np.array(state["features"], object)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("This run was not trained on a table. Use a model that an audit exported.") from error
        return self

    def _inputs(self, X: ArrayLike) -> torch.Tensor:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan")
        return torch.from_numpy(np.nan_to_num(self.scaling_(x), copy=False))

    @property
    def _network(self) -> Model:
        """In double precision, so that a row's result does not depend on the rows beside it."""
        return self.run_.model.double()

    @property
    def _n_features_out(self) -> int:
        return self.run_.model.spec.width

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _nuisance_codes(nuisance: ArrayLike | None, rows: int) -> np.ndarray:
    if nuisance is None:
        return np.zeros(rows, int)
    labels = label_array("nuisance", nuisance, rows)
    check_values("nuisance", "nuisance", labels.names)
    return labels.codes


def _validation_mask(validation: ArrayLike | None, rows: int) -> np.ndarray:
    mask = np.zeros(rows, bool) if validation is None else np.asarray(validation, bool)
    if mask.shape != (rows,) or mask.all():
        raise InputError(f"validation needs one truth value for each of the {rows:,} rows, and not all true.")
    return mask
