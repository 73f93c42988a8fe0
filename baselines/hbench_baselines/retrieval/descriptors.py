"""What a hand can tell about a vibration, as numbers: strength, rhythm, shape and pitch.

Times are in seconds and frequencies in hertz, so a signal has the same description at any sampling rate.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.signal import correlate, find_peaks, periodogram, spectrogram

from hbench import Signal
from hbench.sdk import in_threads, with_progress
from hbench_baselines.feature_cache import cached_features, digest_of
from hbench_baselines.retrieval import waveforms

Floats = NDArray[np.float64]

FRAME_RATE = 200
CARRIER_RATE = 4000  # The skin feels little above 1 kHz.
MODULATION_BANDS: Floats = np.exp2(np.arange(-2.0, 7))
CARRIER_BANDS = 20 * 2.0 ** np.arange(0, 7, 2 / 3)
TINY = 1e-12


def describe_all(signals: Sequence[Signal]) -> Floats:
    return measure_all(signals, lambda samples, rate: np.array(list(describe(samples, rate).values())))


def measure_all(
    signals: Sequence[Signal], measure: Callable[[NDArray[np.float32], int], Floats], *code: Path
) -> Floats:
    """One row a signal, from the feature cache where it is there. `code` is what else `measure` is made of."""

    def measured(missing: list[Signal]) -> Iterator[Floats]:
        rows = in_threads(lambda signal: measure(waveforms.read_once(signal), signal.rate), missing)
        return with_progress(rows, "Describing signals", len(missing))

    digest = digest_of(Path(__file__), Path(waveforms.__file__), *code)
    return np.stack(cached_features(digest, signals, [signal.digest for signal in signals], measured))


def describe(samples: NDArray[np.float32], rate: int) -> dict[str, float]:
    """Each name starts with its family: strength, rhythm, modulation, shape or pitch."""
    duration = len(samples) / rate
    samples = centred(samples, rate)
    carrier, envelope = waveforms.resample(samples, rate, CARRIER_RATE), envelope_of(samples, rate)
    relative = envelope / (np.quantile(envelope, 0.99) + TINY)
    families = {
        "strength": _strength(envelope, relative),
        "rhythm": _pulses(relative) | _repetition(relative) | {"duration": np.log(duration + 0.01)},
        "modulation": _modulation(relative),
        "shape": _shape(relative),
        "pitch": _pitch(carrier),
    }
    return {f"{family}.{name}": float(x) for family, part in families.items() for name, x in part.items()}


def envelope_of(samples: NDArray[np.float32], rate: int) -> Floats:
    """Of samples that are centred."""
    fine = _amplitude(samples, rate)
    # Closing fills the dips between the cycles of a low carrier, and keeps the edges of pulses.
    return np.asarray(ndimage.uniform_filter1d(ndimage.grey_closing(fine, size=5), 3).clip(0))


def centred(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    # An accelerometer's offset is gravity, not vibration.
    samples = samples - np.float32(samples.mean(dtype=np.float64)) if len(samples) else samples
    return samples if len(samples) > rate // 4 else np.pad(samples, (0, rate // 4 + 1 - len(samples)))


def _amplitude(samples: NDArray[np.float32], rate: int) -> Floats:
    """The root mean square of each frame."""
    starts = np.arange(len(samples) * FRAME_RATE // rate) * rate // FRAME_RATE
    widths = np.diff(starts, append=len(samples)).clip(1)
    return np.asarray(np.sqrt(np.add.reduceat(np.square(samples, dtype=np.float64), starts) / widths))


def _strength(envelope: Floats, relative: Floats) -> dict[str, float]:
    # Felt intensity grows about as the square root of amplitude, and builds up over some 200 ms.
    felt = np.sqrt(envelope)
    summed = np.sqrt(ndimage.uniform_filter1d(envelope, FRAME_RATE // 5).clip(0))
    return {
        "mean": felt.mean(),
        "rms": np.mean(envelope**2) ** 0.25,
        "peak": np.quantile(felt, 0.99),
        "while_on": np.sum(felt * relative) / (relative.sum() + TINY),
        "spread": felt.std(),
        **{f"summed_q{q}": np.quantile(summed, q / 100) for q in (10, 50, 90)},
        **{f"above_{level}": np.mean(relative > level) for level in (0.05, 0.3, 0.7)},
    }


def _pulses(relative: Floats) -> dict[str, float]:
    seconds = len(relative) / FRAME_RATE
    on = relative > 0.15
    found: dict[str, float] = {}
    for name, state in (("pulse", on), ("gap", ~on)):
        edges = np.flatnonzero(np.diff(state, prepend=False, append=False))
        lengths = np.diff(edges)[::2] / FRAME_RATE if len(edges) else np.zeros(1)
        logs = np.log(lengths + 0.02)
        found |= {f"{name}_typical": logs.mean(), f"{name}_longest": logs.max(), f"{name}_spread": logs.std()}
    for milliseconds in (10, 40, 150):
        smooth = ndimage.gaussian_filter1d(relative, milliseconds * FRAME_RATE / 1000)
        peaks, _ = find_peaks(np.pad(smooth, 1), prominence=0.15)
        intervals = np.log(np.diff(peaks)) if len(peaks) > 1 else np.zeros(1)
        found[f"rate_{milliseconds}"] = np.log(len(peaks) / seconds + 0.2)
        found[f"irregularity_{milliseconds}"] = np.sqrt(intervals.std())
    return found


def _repetition(relative: Floats) -> dict[str, float]:
    varying = relative - relative.mean()
    likeness = correlate(varying, varying, method="fft")[len(varying) - 1 :][: 6 * FRAME_RATE]
    likeness /= likeness[0] + 1e-3 * len(varying)
    peaks, _ = find_peaks(likeness, prominence=0.05)
    best = peaks[likeness[peaks].argmax()] if len(peaks) else len(likeness) - 1
    return {
        "period": np.log(best / FRAME_RATE),
        "periodicity": likeness[best],
        "memory": np.log(1 + np.argmax(likeness < 0.5)),
    }


def _modulation(relative: Floats) -> dict[str, float]:
    frequencies, power = periodogram(relative, FRAME_RATE, "hann", nfft=max(len(relative), 8 * FRAME_RATE))
    bands = band_filters(frequencies, MODULATION_BANDS) @ power * frequencies[1]
    shares = bands / (bands.sum() + 1e-3)
    return {
        **{f"{hertz:g}Hz": share**0.5 for hertz, share in zip(MODULATION_BANDS, shares, strict=True)},
        "centre": shares @ np.log2(MODULATION_BANDS),
        "depth": bands.sum() ** 0.5,
    }


def _shape(relative: Floats) -> dict[str, float]:
    found = {"trend": np.mean((relative - relative.mean()) * np.linspace(-1, 1, len(relative)))}
    for milliseconds in (15, 60, 250):
        slope = ndimage.gaussian_filter1d(relative, milliseconds * FRAME_RATE / 1000, order=1) * FRAME_RATE
        size = np.abs(slope)
        # Positive for a sharp attack that fades, negative for a swell that stops short.
        found[f"attack_{milliseconds}"] = np.sum(slope * size) / (np.sum(size**2) + 0.01 * len(size))
        found[f"change_{milliseconds}"] = np.sqrt(size.mean())
    # Ramps, as against flat tops and steps.
    slope = np.diff(ndimage.median_filter(relative, 15)) * FRAME_RATE
    slope = ndimage.median_filter(ndimage.uniform_filter1d(slope, 7), 31)
    return found | {"rising": np.mean(slope > 0.15), "falling": np.mean(slope < -0.15)}


def _pitch(carrier: NDArray[np.float32]) -> dict[str, float]:
    frequencies, _, power = spectrogram(carrier.astype(np.float64), CARRIER_RATE, "hann", 512, 384)
    octaves = np.log2(frequencies.clip(CARRIER_BANDS[0]) / 100)
    total = power.sum() + TINY
    spectrum, loudness = power.sum(axis=1) / total, power.sum(axis=0) / total
    centre = octaves @ spectrum
    melody = octaves @ power / (power.sum(axis=0) + TINY)
    shares = band_filters(frequencies, CARRIER_BANDS) @ spectrum
    return {
        **{f"{hertz:.0f}Hz": share**0.5 for hertz, share in zip(CARRIER_BANDS, shares, strict=True)},
        "centre": centre,
        "width": np.sqrt((octaves - centre) ** 2 @ spectrum),
        "movement": ((melody - centre) ** 2 @ loudness) ** 0.25,
        "noisiness": -spectrum @ np.log(spectrum + TINY),
    }


def band_filters(frequencies: Floats, centres: Floats) -> Floats:
    """Triangular filters on a logarithmic axis, which add up to one at every frequency."""
    axis = np.log(frequencies.clip(TINY))
    return np.stack([np.interp(axis, np.log(centres), peak) for peak in np.eye(len(centres))])


NAMES = tuple(describe(np.zeros(1, np.float32), 1000))
