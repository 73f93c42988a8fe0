"""The few directions in which the training signals differ."""

import numpy as np
from scipy.linalg import block_diag

from hbench_baselines.retrieval.descriptors import NAMES, Floats

# Pitch is kept apart from the envelope, since how much of it is felt depends on the actuator.
ENVELOPE_DIMENSIONS = 14
PITCH_DIMENSIONS = 6
# Added to the variances before whitening: little gives CCA, much gives partial least squares.
SHRINKAGES = (1.0, 30.0)
OUTLIER = 3.0


class SignalSpace:
    """Principal components of the standardised descriptors, and a few ways to weigh them (`metrics`)."""

    def __init__(self, descriptors: Floats) -> None:
        self._mean = descriptors.mean(axis=0)
        # The floor keeps a descriptor that barely varies from being blown up into noise.
        self._scale = descriptors.std(axis=0) + 0.01
        standard = self._standardised(descriptors)
        pitch = np.array([name.startswith("pitch.") for name in NAMES])
        axes, metrics = [], []
        for columns, count in ((~pitch, ENVELOPE_DIMENSIONS), (pitch, PITCH_DIMENSIONS)):
            _, lengths, directions = np.linalg.svd(standard * columns, full_matrices=False)
            axes.append(directions[:count] * columns)
            metrics.append(1 / np.add.outer(SHRINKAGES, lengths[:count] ** 2 / len(standard)))
        self._axes = np.concatenate(axes).T
        self.metrics: Floats = block_diag(*metrics)

    def __call__(self, descriptors: Floats) -> Floats:
        return np.asarray(self._standardised(descriptors) @ self._axes)

    def _standardised(self, descriptors: Floats) -> Floats:
        return np.asarray((descriptors - self._mean) / self._scale).clip(-OUTLIER, OUTLIER)
