"""A closer look at a vibration's envelope than the descriptors take: its course over time, and its texture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hbench import Signal
from hbench_baselines.retrieval.descriptors import (
    FRAME_RATE,
    MODULATION_BANDS,
    TINY,
    Floats,
    band_filters,
    centred,
    envelope_of,
    measure_all,
)

PARTS = 12
SHARES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def courses_and_textures(signals: Sequence[Signal]) -> list[Floats]:
    return np.hsplit(measure_all(signals, _measure, Path(__file__)), [PARTS + len(SHARES)])


def _measure(samples: NDArray[np.float32], rate: int) -> Floats:
    envelope = envelope_of(centred(samples, rate), rate)
    relative = envelope / (envelope.max() + TINY)
    energy, logarithm = np.cumsum(relative**2), np.log(relative + 0.01)
    course = [part.mean() for part in np.array_split(np.sqrt(relative), PARTS)]
    arrivals = energy.searchsorted(energy[-1] * SHARES) / len(energy)
    levels = [np.quantile(logarithm, SHARES), np.log(np.quantile(envelope, SHARES) + 0.002)]
    return np.concatenate([course, arrivals, *levels, _moments(relative), _moments(logarithm / 4)])


def _moments(curve: Floats) -> Floats:
    """For each octave of modulation: its size, how steady it is, peaks against dips, and attacks against decays."""
    length = fft.next_fast_len(2 * len(curve))
    filters = band_filters(fft.rfftfreq(length, 1 / FRAME_RATE), MODULATION_BANDS)
    bands = fft.ifft(fft.rfft(curve - curve.mean(), length) * filters, length)
    sizes = np.abs(bands)
    rms = np.sqrt(np.mean(sizes**2, axis=1))
    skew = np.mean(bands * sizes**2, axis=1) / (np.mean(sizes**3, axis=1) + 1e-8)
    return np.concatenate([np.log(rms + 1e-3), sizes.mean(axis=1) / (rms + 1e-4), skew.real, skew.imag])
