"""Checks and statistics of trials x channels x samples arrays, none of which copies the array."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hbench import HbenchError

VALUES_AT_ONCE = 2**21


def blocks(X: NDArray[Any]) -> Iterator[NDArray[np.float64]]:
    """A few trials at a time, since X may be a memory map that workers share."""
    trials = max(1, VALUES_AT_ONCE // X[0].size)
    for start in range(0, len(X), trials):
        yield np.asarray(X[start : start + trials], dtype=np.float64)


def require_waveforms(X: NDArray[Any], model: str) -> None:
    if X.ndim != 3:
        raise HbenchError(
            f"{model} needs waveforms (trials x channels x samples), but the data has the shape {X.shape}. "
            "For a table of features, use the model `classic`."
        )
    if not all(np.isfinite(block).all() for block in blocks(X)):
        raise HbenchError(
            f"{model} cannot use waveforms with NaN or infinite samples. Interpolate them or drop those "
            "trials, or use the model `classic`."
        )


def channel_statistics(X: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each channel's mean and standard deviation over all trials and samples."""
    count = X.shape[0] * X.shape[2]
    mean = np.sum([block.sum((0, 2)) for block in blocks(X)], axis=0) / count
    squares = np.sum([np.square(block - mean[:, None]).sum((0, 2)) for block in blocks(X)], axis=0)
    return mean, np.sqrt(squares / count)


def binned_amplitudes(X: NDArray[Any], bins: int) -> NDArray[np.float64]:
    """Trials x channels x bins: the means of spans of time that are as equal as can be."""
    edges = np.unique(np.linspace(0, X.shape[2], bins + 1).astype(int))
    sums = np.concatenate([np.add.reduceat(block, edges[:-1], axis=2) for block in blocks(X)])
    return np.asarray(sums / np.diff(edges))
