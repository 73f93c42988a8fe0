"""The few directions in which the training signals differ."""

import numpy as np

from hbench_baselines.retrieval.descriptors import Floats

DIMENSIONS = 24
OUTLIER = 3.0


class SignalSpace:
    """Principal components of the standardised descriptors."""

    def __init__(self, descriptors: Floats) -> None:
        self._mean = descriptors.mean(axis=0)
        # The floor keeps a descriptor that barely varies from being blown up into noise.
        self._scale = descriptors.std(axis=0) + 0.01
        standard = self._standardised(descriptors)
        _, lengths, axes = np.linalg.svd(standard, full_matrices=False)
        self._axes = axes[:DIMENSIONS].T
        self.variances = lengths[:DIMENSIONS] ** 2 / len(standard)

    def __call__(self, descriptors: Floats) -> Floats:
        return np.asarray(self._standardised(descriptors) @ self._axes)

    def _standardised(self, descriptors: Floats) -> Floats:
        return ((descriptors - self._mean) / self._scale).clip(-OUTLIER, OUTLIER)
