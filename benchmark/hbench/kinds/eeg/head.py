"""The standard linear head for `probe:MODEL`: logistic regression on what the encoder's `transform` gives."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from xxhash import xxh3_128_intdigest

from hbench.kinds.eeg.flat import takes_only_tables
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Integers
from hbench.kinds.encoding import Vectors
from hbench.kinds.frozen import FrozenEncoder, Head

BATCH = 64
INNER_FOLDS = 3
STRENGTHS = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
"""scikit-learn's C, from the strongest penalty to the weakest. A tie goes to the stronger."""


class EegHead(Head):
    def __init__(self, encoder: FrozenEncoder) -> None:
        super().__init__(encoder)
        self.needs = encoder.model.attribute("needs")
        self.takes_missing = encoder.model.attribute("takes_missing", takes_only_tables(encoder.model.inner))

    def fit(self, X: Trials, y: Integers, groups: Integers) -> Self:
        self.scaler_ = StandardScaler()
        features = self.scaler_.fit_transform(self._encoded(X))
        self.classes_ = np.unique(y)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            losses = sum((_losses(features, y, *split) for split in _splits(y, groups)), np.zeros(len(STRENGTHS)))
            self.regression_ = _regression().set_params(C=STRENGTHS[int(losses.argmin())]).fit(features, y)
        return self

    def predict(self, X: Trials) -> Integers:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_proba(self, X: Trials) -> NDArray[np.float64]:
        return np.asarray(self.regression_.predict_proba(self.scaler_.transform(self._encoded(X))))

    def _encoded(self, trials: Trials) -> Vectors:
        trials = np.ascontiguousarray(trials, np.float32)
        if takes_only_tables(self.encoder.model.inner):
            trials = trials.reshape(len(trials), -1)
        keys = [(trial.shape, xxh3_128_intdigest(trial)) for trial in trials]
        return self.features(keys, trials.__getitem__, BATCH, np.stack).astype(np.float64)


def _regression() -> Any:
    return LogisticRegression(class_weight="balanced", max_iter=300, warm_start=True)


def _splits(labels: Integers, groups: Integers) -> Iterator[tuple[Integers, Integers]]:
    """By subject. The trials of a single subject are split in their order."""
    counts = np.unique(labels, return_counts=True)[1]
    if (subjects := len(np.unique(groups))) > 1:
        splits = GroupKFold(min(INNER_FOLDS, subjects)).split(labels, labels, groups)
    else:
        splits = StratifiedKFold(min(INNER_FOLDS, counts.min())).split(labels, labels) if counts.min() > 1 else ()
    return (split for split in splits if len(np.unique(labels[split[0]])) == len(counts))


def _losses(features: Vectors, labels: Integers, train: Integers, held_out: Integers) -> NDArray[np.float64]:
    """For each strength, the log loss on the held-out trials, with every class weighing the same."""
    regression, losses = _regression(), []
    _, truth, counts = np.unique(labels, return_inverse=True, return_counts=True)
    for strength in STRENGTHS:
        regression.set_params(C=strength).fit(features[train], labels[train])
        right = regression.predict_proba(features[held_out])[np.arange(len(held_out)), truth[held_out]]
        losses.append(-np.log(np.maximum(right, 1e-15)) @ (1 / counts[truth[held_out]]))
    return np.array(losses)
