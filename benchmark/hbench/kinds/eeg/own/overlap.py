"""How far trials overlap in time. A fold within a subject must not train on samples that it tests."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

COMPARED_SAMPLES = 32
FEWEST_SAMPLES = 8
COMPARED_CHANNELS = 8
ALIKE = 0.999


def overlap_of(onsets: NDArray[Any], length: float) -> int:
    """The most later trials that begin before one has ended. `onsets` rise."""
    return int((onsets.searchsorted(onsets + length) - np.arange(len(onsets)) - 1).max(initial=0))


def overlap_in(trials: NDArray[np.float32]) -> int:
    """Of waveforms that come without their times: a trial's first samples are searched in the one before."""
    if trials.ndim != 3 or trials.shape[2] < 2 * FEWEST_SAMPLES:
        return 0
    live = np.flatnonzero(np.ptp(trials, axis=2).any(axis=0))[:COMPARED_CHANNELS]
    # Steps ignore a baseline, and their correlation ignores a gain.
    steps = (np.diff(trial[live].astype(float)) for trial in trials)
    return overlap_of(np.cumsum([0, *(_delay(*pair) for pair in pairwise(steps))]), trials.shape[2])


def _delay(earlier: NDArray[np.float64], later: NDArray[np.float64]) -> int:
    """In samples. A whole trial where they share none."""
    samples = int(earlier.shape[1]) + 1
    width = min(COMPARED_SAMPLES, samples // 2)
    likeness = []
    for channel, head in zip(earlier, later[:, :width], strict=True):
        if head.any():
            sizes = np.sqrt(np.correlate(channel**2, np.ones(width)) * (head @ head) + 1e-300)
            likeness.append(np.correlate(channel, head) / sizes)
            if likeness[-1][1:].max() < 1 - COMPARED_CHANNELS * (1 - ALIKE):  # No other channel can make up for it.
                return samples
    if not likeness or (mean := np.mean(likeness, axis=0)[1:]).max() < ALIKE:
        return samples
    return int(mean.argmax()) + 1
