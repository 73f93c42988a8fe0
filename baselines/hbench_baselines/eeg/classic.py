"""The EEG baselines that need no torch."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hbench_baselines.eeg.waveforms import binned_amplitudes
from hbench_baselines.settings import checked_count


class Majority:
    """Always answers the commonest training class; in a tie, the first."""

    takes_missing = True

    def fit(self, X: NDArray[Any], y: ArrayLike) -> Self:
        classes, counts = np.unique(y, return_counts=True)
        self.answer_ = classes[counts.argmax()]
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.full(len(X), self.answer_)


class ShrinkageLda:
    """Linear discriminant analysis with Ledoit-Wolf shrinkage and equal priors.

    It takes features as they are, and waveforms as each channel's mean amplitude in `bins` spans of time.
    """

    takes_missing = True

    def __init__(self, bins: int = 16) -> None:
        self.bins = checked_count("bins", bins)

    def fit(self, X: NDArray[Any], y: ArrayLike) -> Self:
        n_classes = len(np.unique(y))
        lda = LinearDiscriminantAnalysis("lsqr", "auto", priors=np.full(n_classes, 1 / n_classes))
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        self.pipeline_ = make_pipeline(imputer, StandardScaler(), lda).fit(self._features(X), y)
        self.classes_ = lda.classes_
        self.parameters = int(lda.coef_.size + lda.intercept_.size)
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.pipeline_.predict(self._features(X)))

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(self.pipeline_.predict_proba(self._features(X)))

    def _features(self, X: NDArray[Any]) -> NDArray[np.float64]:
        X = np.asarray(X)
        features = binned_amplitudes(X, self.bins).reshape(len(X), -1) if X.ndim == 3 else X.astype(float)
        return np.where(np.isfinite(features), features, np.nan)
