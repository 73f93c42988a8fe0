"""The standard linear head for `probe:MODEL`: logistic regression on what the encoder's `transform` gives."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from xxhash import xxh3_128_intdigest

from hbench.kinds.eeg.flat import takes_only_tables
from hbench.kinds.eeg.ring import Trials
from hbench.kinds.eeg.subjects import Integers
from hbench.kinds.encoding import Vectors
from hbench.kinds.frozen import FrozenEncoder, Head
from hbench.kinds.heads import INNER_FOLDS, Rows, Standardiser, inner_folds
from hbench.kinds.logistic import fitted_logistic

BATCH = 64


class EegHead(Head):
    def __init__(self, encoder: FrozenEncoder) -> None:
        super().__init__(encoder)
        self.needs = encoder.model.attribute("needs")
        self.takes_missing = encoder.model.attribute("takes_missing", takes_only_tables(encoder.model.inner))

    def fit(self, X: Trials, y: Integers, groups: Integers) -> Self:
        features = self._encoded(X)
        self.standard_ = Standardiser(features)
        self.regression_ = fitted_logistic(self.standard_(features), y, _folds(y, groups))
        self.classes_ = self.regression_.classes_
        return self

    def predict(self, X: Trials) -> Integers:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_proba(self, X: Trials) -> NDArray[np.float64]:
        return np.asarray(self.regression_.predict_proba(self.standard_(self._encoded(X))))

    def _encoded(self, trials: Trials) -> Vectors:
        trials = np.ascontiguousarray(trials, np.float32)
        if takes_only_tables(self.encoder.model.inner):
            trials = trials.reshape(len(trials), -1)
        keys = [(trial.shape, xxh3_128_intdigest(trial)) for trial in trials]
        return self.features(keys, trials.__getitem__, BATCH, np.stack).astype(np.float64)


def _folds(labels: Integers, groups: Integers) -> list[tuple[Rows, Rows]]:
    """By subject. The trials of a single subject are split in their order."""
    count = min(INNER_FOLDS, np.unique(labels, return_counts=True)[1].min())
    return inner_folds(groups.tolist()) or (list(StratifiedKFold(count).split(labels, labels)) if count > 1 else [])
