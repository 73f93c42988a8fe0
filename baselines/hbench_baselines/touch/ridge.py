"""Ridge regression whose strength is chosen on inner folds by physical item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

Matrix = NDArray[np.float64]

STRENGTHS = np.logspace(-2, 1.5, 8)
"""Per feature, so that one grid serves features of any number."""
INNER_FOLDS = 5


@dataclass(frozen=True)
class Ridge:
    mean: Matrix
    scale: Matrix
    weights: Matrix
    error: float
    """The mean squared error on held-out items."""

    def deviations(self, features: ArrayLike) -> Matrix:
        """The predicted targets less their training mean, so that no class wins by being common."""
        standard: Matrix = (np.asarray(features) - self.mean) / self.scale
        return standard @ self.weights


def fit_ridge(features: ArrayLike, targets: ArrayLike, items: Sequence[str]) -> Ridge:
    features = np.asarray(features, dtype=np.float64)
    scaler = StandardScaler().fit(features)
    count = min(INNER_FOLDS, len(set(items)))
    # With a single item, only its images can be left out in turn.
    folds = list(GroupKFold(count).split(features, groups=items)) if count > 1 else None
    ridge = RidgeCV(STRENGTHS * features.shape[1], cv=folds, scoring="neg_mean_squared_error")
    ridge.fit(scaler.transform(features), np.asarray(targets, dtype=np.float64))
    return Ridge(scaler.mean_, scaler.scale_, np.atleast_2d(ridge.coef_).T, -float(ridge.best_score_))
