"""xDAWN filters, covariances in the tangent space, and logistic regression."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hbench import HbenchError
from hbench.sdk import needs_extra
from hbench_baselines.eeg.waveforms import blocks, require_waveforms
from hbench_baselines.settings import checked_count

with needs_extra("eeg", "The model xdawn"):
    from pyriemann.estimation import XdawnCovariances
    from pyriemann.tangentspace import TangentSpace

# Directions with less variance than this, relative to the largest, hold only float32's rounding.
RANK_TOLERANCE = 1e-10


class XdawnTangentSpace:
    """`filters` is the number of spatial filters for each class."""

    needs = "waveforms"

    def __init__(self, filters: int = 4) -> None:
        self.filters = checked_count("filters", filters)

    def fit(self, X: NDArray[Any], y: ArrayLike) -> Self:
        X, y = np.asarray(X), np.asarray(y)
        require_waveforms(X, "xDAWN")
        self.whitener_ = _whitener(X)
        self.classes_ = np.unique(y)

        # xDAWN needs only each class's mean and the data's covariance, which whitening made the identity.
        means = np.stack([X.mean(0, dtype=float, where=(y == label)[:, None, None]) for label in self.classes_])
        rank = len(self.whitener_)
        self.xdawn_ = XdawnCovariances(min(self.filters, rank), estimator="oas", baseline_cov=np.eye(rank))
        self.xdawn_.fit(self.whitener_ @ means, self.classes_)

        regression = LogisticRegression(class_weight="balanced", max_iter=1000)
        self.classifier_ = make_pipeline(TangentSpace(), regression).fit(self._covariances(X), y)
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        X = np.asarray(X)
        require_waveforms(X, "xDAWN")
        return np.asarray(self.classifier_.predict(self._covariances(X)))

    def _covariances(self, X: NDArray[Any]) -> NDArray[np.float64]:
        return np.concatenate([self.xdawn_.transform(self.whitener_ @ block) for block in blocks(X)])


def _whitener(X: NDArray[Any]) -> NDArray[np.float64]:
    """Components x channels. An average reference, a flat channel or ICA leaves fewer components."""
    centred = (block - block.mean(2, keepdims=True) for block in blocks(X))
    scatter = np.sum([(block @ block.mT).sum(0) for block in centred], axis=0)
    variances, directions = np.linalg.eigh(scatter / (X.shape[0] * X.shape[2]))
    kept = variances > RANK_TOLERANCE * variances[-1]
    if not kept.any():
        raise HbenchError("xDAWN cannot be fitted: every channel is flat. Check the task's data.")
    whitener: NDArray[np.float64] = (directions[:, kept] / np.sqrt(variances[kept])).T
    return whitener
