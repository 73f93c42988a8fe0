import numpy as np
import pytest


@pytest.fixture
def recordings():
    """Makes synthetic X, y and groups: each class has a bump at its own time, on a pattern of channels."""

    def make(subjects=4, trials=12, channels=6, samples=64, classes=2, seed=0):
        rng = np.random.default_rng(seed)
        y = np.arange(subjects * trials) % classes
        peaks = (y[:, None] + 1) / (classes + 1)
        bumps = np.exp(-(((np.linspace(0, 1, samples) - peaks) / 0.08) ** 2))
        pattern = np.linspace(-3, 3, channels)[:, None]
        X = rng.standard_normal((len(y), channels, samples)) + pattern * bumps[:, None]
        return X.astype(np.float32), y, np.repeat(np.arange(subjects) * 7, trials)

    return make
