"""The estimator that gives any EEG network the paper's recipe and scikit-learn's methods."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from hbench import HbenchError
from hbench.sdk import ModelError
from hbench_baselines.eeg.construction import Blueprint, NetworkSource
from hbench_baselines.eeg.lanes import folds_that_fit
from hbench_baselines.eeg.recipe import split_settings
from hbench_baselines.eeg.training import Training, class_scores, train
from hbench_baselines.eeg.trials import Scaling, Trials, validation_trials
from hbench_baselines.eeg.waveforms import require_waveforms
from hbench_baselines.torch_support import choose_device

FOLDS_ON_A_GPU = 8


class NetworkClassifier:
    needs = "waveforms"

    def __init__(
        self, network: NetworkSource, settings: Mapping[str, Any], seed: int = 0, device: str | None = None
    ) -> None:
        self.recipe, network_settings = split_settings(settings)
        self.blueprint = Blueprint(network, network_settings)
        self.seed = seed
        self.device = choose_device(device)
        on_gpu = self.device.type == "cuda" and self.recipe.fast
        self.folds_at_once = self.recipe.folds_at_once or (FOLDS_ON_A_GPU if on_gpu else 1)
        self.note = f"{self.recipe.epochs} epoch{'s' if self.recipe.epochs > 1 else ''}"
        self.parameters: int | None = None

    def shorten(self) -> None:
        self.recipe = replace(self.recipe, epochs=1)

    def fit(self, X: NDArray[Any], y: ArrayLike, groups: ArrayLike | None = None, sfreq: float | None = None) -> Self:
        self.fit_together([self], [{"X": X, "y": y, "groups": groups, "sfreq": sfreq}])
        return self

    @staticmethod
    def fit_together(models: Sequence["NetworkClassifier"], trainings: Sequence[Mapping[str, Any]]) -> None:
        """Fit each model with its own keywords of `fit`. The results are those of fitting one by one."""
        folds = list(zip(models, trainings, strict=True))
        room = folds_that_fit(models[0].device, max(np.asarray(given["X"]).nbytes for given in trainings))
        at_once = min(len(folds), room)
        try:
            for start in range(0, len(folds), at_once):
                train(
                    [
                        model.prepare(given["X"], given["y"], given.get("groups"), given.get("sfreq"))
                        for model, given in folds[start : start + at_once]
                    ]
                )
        except torch.OutOfMemoryError as error:
            raise HbenchError(
                f"The GPU ran out of memory with {at_once} fold(s) at once. Lower folds_at_once (as in "
                "--set folds_at_once=1) or batch_size, or use --device cpu."
            ) from error

    def prepare(
        self, X: NDArray[Any], y: ArrayLike, groups: ArrayLike | None = None, sfreq: float | None = None
    ) -> Training:
        """Everything of `fit` up to the first step."""
        X, y = self._checked(X, y)
        groups = None if groups is None else np.asarray(groups)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.trial_shape_ = X.shape[1:]
        self.scaling_ = Scaling.of(X, self.recipe.standardize, self.device)
        trials = Trials(X, self.scaling_)
        example = trials.clean(torch.tensor([0, len(X) - 1], device=self.device)).cpu()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            network = self.blueprint.build(example, len(self.classes_), sfreq, self.recipe.fast)
            # Dropout and noise go on from here, so as not to repeat the numbers that made the weights.
            training_seed = int(torch.randint(2**31, ()))
        self.network_ = network.to(self.device)
        self.parameters = sum(parameter.numel() for parameter in network.parameters())
        held_out = validation_trials(labels, groups, self.recipe.validation_fraction, self.seed)
        training = Training(network, trials, labels, held_out, len(self.classes_), self.recipe, training_seed)
        self.validation_losses_ = training.validation_losses
        if not held_out.any() and "validation" not in self.note:
            self.note += "; no validation subject, so a constant learning rate"
        return training

    def adapt(self, X: NDArray[Any], y: ArrayLike) -> Self:
        """Fine-tune on a few trials. So few say little about batch-norm statistics, which stay as they are."""
        known = np.isin(np.asarray(y), self.classes_)  # The network has no output for any other class.
        if known.any():
            X, y = self._checked(X, y)
            labels = np.searchsorted(self.classes_, y[known])
            training = Training(
                self.network_,
                self._new_trials(X[known]),
                labels,
                np.zeros(len(labels), dtype=bool),
                len(self.classes_),
                self.recipe.for_adaptation(),
                self.seed,
                freeze_statistics=True,
            )
            train([training])
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float32]:
        X = np.asarray(X)
        require_waveforms(X, self.blueprint.name)
        rows = torch.arange(len(X), device=self.device)
        scores = class_scores(self.network_, self._new_trials(X), rows, self.recipe.batch_size)
        probabilities = scores.softmax(1)
        if probabilities.isnan().any():
            raise ModelError(f"{self.blueprint.name} gave scores that are not numbers. Lower learning_rate.")
        return probabilities.cpu().numpy()

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        predictions: NDArray[Any] = self.classes_[self.predict_proba(X).argmax(1)]
        return predictions

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        X, y = np.asarray(X), np.asarray(y)
        require_waveforms(X, self.blueprint.name)
        if y.shape != (len(X),):
            raise HbenchError(f"There are {len(X)} trials, but labels of shape {y.shape}. Give one a trial.")
        return X, y

    def _new_trials(self, X: NDArray[Any]) -> Trials:
        if X.shape[1:] != self.trial_shape_:
            raise HbenchError(
                f"The network was fitted on channels x samples of {self.trial_shape_}, not {X.shape[1:]}."
            )
        return Trials(X, self.scaling_)
