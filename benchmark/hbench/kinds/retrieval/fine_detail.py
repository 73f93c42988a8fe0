"""What tells a copy from a signal that is only alike."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

Wave = NDArray[np.float32]

WINDOW = 64
USABLE_BINS = slice(2, 27)
"""Without an offset's, and without those that a resampler's filter bends."""
STANDS_OUT = 10
"""A cell of the spectrogram with this many times the median power is part of the signal, and not of its noise."""
CLEAN = 1e-6
"""A smaller share of the energy is rounding, and no noise."""
CHANCE = 5
"""Unrelated noise stays below this many standard deviations at every lag."""


def complexity(wave: Wave) -> float:
    """Its effective duration times its effective bandwidth: near 1 for a tone, a click or a steady rhythm."""
    size = 2 * len(wave)
    envelope, spectrum = np.abs(signal.hilbert(wave, size)), np.abs(fft.rfft(wave, size))
    return _extent(envelope) * _extent(spectrum) / size


def shared_noise(one: Wave, other: Wave) -> bool | None:
    """Whether the two have the same noise. None if one has too little of it to tell.

    A copy has its original's noise, and perhaps more. Two takes each have their own.
    """
    noises = [_noise(wave) for wave in (one, other)]
    least, most = sorted(float(np.square(noise).sum()) for noise in noises)
    if least < CLEAN:
        return None
    expected = np.sqrt(least / most)
    chance = CHANCE / np.sqrt(3 * min(map(_extent, noises)))
    if expected < 1.25 * chance:
        return None
    found = max(np.abs(signal.fftconvolve(noises[0], noise)).max() for noise in (noises[1], noises[1][::-1]))
    return bool(found / np.sqrt(least * most) >= max(chance, expected / 3))


def _noise(wave: Wave) -> Wave:
    """What is left of a signal of unit energy without all that stands out in its spectrogram."""
    padded = np.pad(wave / (np.linalg.norm(wave) or 1), (0, max(0, WINDOW - len(wave))))
    cells = signal.stft(padded, nperseg=WINDOW, noverlap=3 * WINDOW // 4)[2]
    power = np.abs(cells[USABLE_BINS]) ** 2
    levels = np.median(power, axis=0)
    sounding = levels[levels > CLEAN / len(padded) / WINDOW / 100]  # Padding is silent, and sets no level.
    quiet = np.zeros(cells.shape, bool)
    quiet[USABLE_BINS] = power < STANDS_OUT * (np.median(sounding) if len(sounding) else 0)
    return np.asarray(signal.istft(cells * quiet, nperseg=WINDOW, noverlap=3 * WINDOW // 4)[1])


def _extent(values: NDArray[np.floating]) -> float:
    """Over how many of them the energy is spread."""
    energy = np.square(values, dtype=np.float64)
    return float(energy.sum() ** 2 / (np.square(energy).sum() or 1))
