"""The labelled phrases as a sentence encoder reads them, so that any caption can be rated."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.special import softmax

from hbench_baselines.retrieval.descriptors import Floats
from hbench_baselines.retrieval.phrases import KINDS, PHRASES, RATINGS

PENALTY = 12.0
SHARPNESS = 7.0  # Multiplies a caption's cosine with each phrase.


class Standardiser:
    """An encoder's layers side by side, centred on some texts, of equal weight, and of length 1 on average."""

    def __init__(self, states: NDArray[np.float32]) -> None:
        self._mean = states.mean(axis=0)
        self._spread = np.sqrt(states.var(axis=0).sum(axis=1, keepdims=True) * states.shape[1]) + 1e-3

    def __call__(self, states: NDArray[np.float32]) -> Floats:
        return np.asarray((states - self._mean) / self._spread, np.float64).reshape(len(states), -1)


class Phrasebook:
    """`axes` are the directions in which each rating grows."""

    def __init__(self, encode: Callable[[Sequence[str]], NDArray[np.float32]]) -> None:
        self.standardised = Standardiser(states := encode(PHRASES))
        rows = self.standardised(states)
        kernel = rows @ rows.T + PENALTY * np.eye(len(rows))
        self.axes: Floats = solve(kernel, RATINGS - RATINGS.mean(axis=0), assume_a="pos").T @ rows
        self._directions = _unit(rows)

    def read(self, rows: Floats) -> list[Floats]:
        """Standardised captions' ratings by regression, the ratings of like phrases, and a likeness to each kind."""
        shares = softmax(SHARPNESS * (_unit(rows) @ self._directions.T), axis=1)
        return [rows @ self.axes.T, shares @ RATINGS, np.sqrt(shares @ KINDS)]


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
