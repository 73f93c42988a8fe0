"""Signals that are one recording: rescaled, inverted, shifted, reversed, or at another rate.

None of these changes the shape of the power spectrum, and the overlap of two spectra is an upper bound on the
correlation of their waveforms. So spectra pick the candidates, and a correlation at every lag decides.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hbench.inputs import Signal
from hbench.kinds.encoding import unit_length
from hbench.kinds.neighbours import nearest_pairs
from hbench.progress import track

Wave = NDArray[np.float32]

RATE = 2000
"""Signals are compared below half of this, which is all that skin can feel."""
USABLE_BAND = 0.9
"""Of the frequencies that a rate can hold. A resampler's filter bends the rest."""
BAND_HZ = 2
SAME = 0.98
"""The correlation from which two signals are copies."""
OVERLAP = 0.85
"""The share of the energy that a shift must leave in common, as a geometric mean over the two."""
NEIGHBOURS = 12
OVERSAMPLING = 4


@dataclass(frozen=True)
class _Sketch:
    samples: NDArray[np.float16]
    rate: int
    seconds: float


def find_copies(signals: Mapping[str, Signal]) -> list[tuple[str, str, float]]:
    """Pairs of names, sorted, with their correlation. Of many copies, enough pairs to link them are listed."""
    first: dict[tuple[str, int], str] = {}
    copies, sketches = [], {}
    for name, signal in track(signals.items(), "Reading signals", len(signals)):
        if (original := first.setdefault((signal.digest, signal.rate), name)) != name:
            copies.append((original, name, 1.0))
        else:
            sketches[name] = _sketch(signal)
    names = sorted(sketches)
    for one, other in track(_candidates([sketches[name] for name in names]), "Comparing signals"):
        if (correlation := _correlation(sketches[names[one]], sketches[names[other]])) >= SAME:
            copies.append((names[one], names[other], min(1.0, correlation)))
    return sorted((min(one, other), max(one, other), correlation) for one, other, correlation in copies)


def _sketch(signal: Signal) -> _Sketch:
    samples, rate = _peak_of_one(signal.samples), min(signal.rate, RATE)
    del signal.samples  # They load again on demand. Thousands of signals would not fit in memory.
    samples -= samples.mean()
    seconds = len(samples) / signal.rate
    if rate < signal.rate:
        whole = math.ceil(seconds)
        samples = fft.irfft(fft.rfft(samples, whole * signal.rate), whole * rate)[: math.ceil(seconds * rate)]
    return _Sketch(_peak_of_one(samples).astype(np.float16), rate, seconds)


def _peak_of_one(samples: Wave) -> Wave:
    return np.asarray(samples / (np.abs(samples).max() or 1), np.float32)


def _candidates(sketches: list[_Sketch]) -> list[tuple[int, int]]:
    """Two signals are screened in the band that both rates hold."""
    spectra = np.array([_band_amplitudes(sketch) for sketch in sketches], np.float32)
    rates = np.array([sketch.rate for sketch in sketches])
    pairs = set()
    for rate in np.unique(rates):
        queries, others = np.flatnonzero(rates == rate), np.flatnonzero(rates >= rate)
        shapes = unit_length(spectra[:, : max(1, int(USABLE_BAND * rate / 2 / BAND_HZ))])
        for query, other in nearest_pairs(shapes[queries], shapes[others], SAME * OVERLAP, NEIGHBOURS + 1):
            pairs.add((min(queries[query], others[other]), max(queries[query], others[other])))
    return sorted((one, other) for one, other in pairs if one != other)


def _band_amplitudes(sketch: _Sketch) -> NDArray[np.float64]:
    padded = 2 * math.ceil(sketch.seconds)
    power = np.abs(fft.rfft(sketch.samples.astype(np.float32), padded * sketch.rate)) ** 2
    return np.sqrt(np.bincount(np.arange(len(power)) // (padded * BAND_HZ), power, RATE // 2 // BAND_HZ + 1))


def _correlation(one: _Sketch, other: _Sketch) -> float:
    """The best over every lag, both signs and both directions of time."""
    padded = fft.next_fast_len(math.ceil(one.seconds + other.seconds), real=True)
    bins = max(2, int(USABLE_BAND * min(one.rate, other.rate) / 2 * padded))

    def spectrum(samples: NDArray[np.float16], rate: int) -> NDArray[np.complex64]:
        values = fft.rfft(samples.astype(np.float32), padded * rate)[:bins]
        values[0] = 0
        return np.asarray(values / (np.linalg.norm(values) or 1))

    first, best = spectrum(one.samples, one.rate), 0.0
    for samples in (other.samples, other.samples[::-1]):
        cross = first * spectrum(samples, other.rate).conj()
        reach = np.abs(cross).cumsum()
        if reach[-1] >= SAME / 2 and best < SAME:
            cross = cross[: reach.searchsorted(0.9999 * reach[-1]) + 1]
            best = max(best, *_alignments(cross, padded, one, _Sketch(samples, other.rate, other.seconds)))
    return best


def _alignments(cross: NDArray[np.complex64], padded: int, one: _Sketch, other: _Sketch) -> Iterator[float]:
    lags, heights = _peaks(cross, padded, SAME / 2)
    yield 0.0
    if not len(lags):
        return
    if heights.max() >= SAME * OVERLAP:
        # A plain shift may push a part out of either file, so the correlation is that of the part in common.
        lags = np.where(lags > one.seconds, lags - padded, lags)
        common = np.sqrt(_energy(one, lags, lags + other.seconds) * _energy(other, -lags, one.seconds - lags))
        yield float((heights / np.maximum(common, OVERLAP)).max())
    if math.isclose(one.seconds, other.seconds, abs_tol=1 / min(one.rate, other.rate)):
        # A circular shift wraps that part around, so its correlation lies one signal's length away.
        wrapped = cross * (1 + np.exp(-2j * np.pi * np.arange(len(cross)) * one.seconds / padded))
        yield float(_peaks(wrapped.astype(np.complex64), padded, SAME / 2)[1].max(initial=0))


def _peaks(cross: NDArray[np.complex64], padded: int, floor: float) -> tuple[NDArray[np.float64], Wave]:
    """The lag in seconds and the height of each peak of the correlation, found between samples by a parabola."""
    size = fft.next_fast_len(2 * OVERSAMPLING * len(cross), real=True)
    curve = np.abs(fft.irfft(cross, size, norm="forward")) / 2
    high = np.flatnonzero(curve >= 0.9 * floor)
    before, at, after = curve[high - 1], curve[high], curve[(high + 1) % size]
    top = (at > before) & (at >= after)
    before, at, after = before[top], at[top], after[top]
    return high[top] * padded / size, at + (after - before) ** 2 / (8 * ((at - before) + (at - after)))


def _energy(sketch: _Sketch, start: NDArray[np.float64], end: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of it between two times."""
    total = np.r_[0, np.square(sketch.samples, dtype=np.float64).cumsum()]
    first, last = np.rint(np.array([start, end]) * sketch.rate).clip(0, len(total) - 1).astype(int)
    return np.asarray((total[last] - total[first]).clip(0) / total[-1])
