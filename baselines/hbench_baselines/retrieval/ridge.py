"""Ridge regression from captions to points of the signal space."""

from typing import Any

import numpy as np

from hbench_baselines.retrieval.descriptors import Floats

STEPS = 15


class Ridge:
    """Conjugate gradients on all targets at once; scikit-learn solves a sparse problem target by target."""

    def __init__(self, inputs: Any, targets: Floats, penalty: float) -> None:
        residual = inputs.T @ (targets - targets.mean(axis=0)).astype(np.float32)
        weights, direction, error = np.zeros_like(residual), residual.copy(), _dot(residual, residual)
        for _ in range(STEPS):
            fitted = inputs @ direction
            curvature = inputs.T @ (fitted - fitted.mean(axis=0)) + penalty * direction
            step = error / (_dot(direction, curvature) + 1e-20)
            weights += step * direction
            residual -= step * curvature
            previous, error = error, _dot(residual, residual)
            direction = residual + error / (previous + 1e-20) * direction
        self.weights = weights.astype(np.float64)
        self._offset = (inputs @ self.weights).mean(axis=0)

    def __call__(self, inputs: Any) -> Floats:
        """How far each caption's signal is expected to lie from the mean one."""
        return np.asarray(inputs @ self.weights - self._offset)


def _dot(left: Any, right: Any) -> Any:
    return np.einsum("ij,ij->j", left, right)
