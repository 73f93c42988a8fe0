"""Signals that are one recording: rescaled, inverted, shifted, reversed, or at another rate.

None of these changes the shape of the power spectrum, and the overlap of two spectra is an upper bound on the
correlation of their waveforms. So spectra pick the candidates, and a correlation at every lag decides.
A tone or a click correlates well with any other like it, so such simple signals must also share their noise.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hbench._util.progress import with_progress
from hbench.core.inputs import Signal
from hbench.kinds.encoding import unit_length
from hbench.kinds.neighbours import Copy, Likeness, nearest_pairs

Wave = NDArray[np.float32]

RATE = 2000
"""Signals are compared below half of this, which is all that skin can feel."""
USABLE_BAND = 0.9
"""Of the frequencies that a rate can hold. A resampler's filter bends the rest."""
BAND_HZ = 2
SAME = 0.98
"""The correlation from which two signals may be copies."""
EXACT = 0.999
"""The same for simple signals that have no noise to compare."""
INTRICATE = 4
"""The complexity from which two signals do not correlate at `SAME` by chance."""
OVERLAP = 0.85
"""The share of the energy that a shift must leave in common, as a geometric mean over the two."""
NEIGHBOURS = 12
OVERSAMPLING = 4


@dataclass(frozen=True)
class _Sketch:
    samples: NDArray[np.float16]
    rate: int
    seconds: float
    saved_at: int
    """The signal's own rate."""


def find_copies(signals: Mapping[str, Signal]) -> list[Copy]:
    """The signals that are copies of each other, as sorted pairs of names. Enough pairs to link them are listed."""
    first: dict[tuple[str, int], str] = {}
    copies, sketches = [], {}
    for name, signal in with_progress(signals.items(), "Reading signals", len(signals)):
        if (original := first.setdefault((signal.digest, signal.rate), name)) != name:
            copies.append((original, name, Likeness(1.0, "equal samples")))
        else:
            sketches[name] = _sketch(signal)
    names = sorted(sketches)
    for one, other in with_progress(_candidates([sketches[name] for name in names]), "Comparing signals"):
        if likeness := _likeness(sketches[names[one]], sketches[names[other]]):
            copies.append((names[one], names[other], likeness))
    return sorted((min(one, other), max(one, other), likeness) for one, other, likeness in copies)


def _likeness(one: _Sketch, other: _Sketch) -> Likeness | None:
    correlation, lag, is_reversed = _correlation(one, other)
    if correlation < SAME:
        return None
    from hbench.kinds.retrieval.fine_detail import complexity, shared_noise

    moves = ["reversed"] if is_reversed else []
    moves += [f"shifted by {abs(lag):.3f} s"] if abs(lag) >= 0.001 else []
    evidence = f"correlation {min(1.0, correlation):.4f}" + (f" once {' and '.join(moves)}" if moves else "")
    rate = min(one.rate, other.rate)
    waves = [_in_band(sketch, rate) for sketch in (one, other)]
    if min(map(complexity, waves)) < INTRICATE:
        noise = shared_noise(*waves)
        if not (correlation >= EXACT if noise is None else noise):
            return None
        evidence += ", with the same background noise" if noise else ""
    # A designer reverses a rising pattern to get a falling one, and saves both at one rate.
    return Likeness(min(1.0, correlation), evidence, is_proof=not is_reversed or one.saved_at != other.saved_at)


def _in_band(sketch: _Sketch, rate: int) -> Wave:
    whole = math.ceil(sketch.seconds)
    spectrum = fft.rfft(sketch.samples.astype(np.float32), whole * sketch.rate)
    return np.asarray(fft.irfft(spectrum, whole * rate)[: math.ceil(sketch.seconds * rate)])


def _sketch(signal: Signal) -> _Sketch:
    samples, rate = _peak_of_one(signal.samples), min(signal.rate, RATE)
    del signal.samples  # They load again on demand. Thousands of signals would not fit in memory.
    samples -= samples.mean()
    seconds = len(samples) / signal.rate
    if rate < signal.rate:
        whole = math.ceil(seconds)
        samples = fft.irfft(fft.rfft(samples, whole * signal.rate), whole * rate)[: math.ceil(seconds * rate)]
    return _Sketch(_peak_of_one(samples).astype(np.float16), rate, seconds, signal.rate)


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


def _correlation(one: _Sketch, other: _Sketch) -> tuple[float, float, bool]:
    """The best over every lag, both signs and both directions of time, with its lag and whether it is reversed."""
    padded = fft.next_fast_len(math.ceil(one.seconds + other.seconds), real=True)
    bins = max(2, int(USABLE_BAND * min(one.rate, other.rate) / 2 * padded))

    def spectrum(samples: NDArray[np.float16], rate: int) -> NDArray[np.complex64]:
        values = fft.rfft(samples.astype(np.float32), padded * rate)[:bins]
        values[0] = 0
        return np.asarray(values / (np.linalg.norm(values) or 1))

    first, best = spectrum(one.samples, one.rate), (0.0, 0.0, False)
    for is_reversed, samples in ((False, other.samples), (True, other.samples[::-1])):
        cross = first * spectrum(samples, other.rate).conj()
        reach = np.abs(cross).cumsum()
        if reach[-1] >= SAME / 2 and best[0] < EXACT:
            cross = cross[: reach.searchsorted(0.9999 * reach[-1]) + 1]
            for height, lag in _alignments(cross, padded, one, replace(other, samples=samples)):
                best = max(best, (height, lag, is_reversed))
    return best


def _alignments(
    cross: NDArray[np.complex64], padded: int, one: _Sketch, other: _Sketch
) -> Iterator[tuple[float, float]]:
    lags, heights = _peaks(cross, padded, SAME / 2)
    if not len(lags):
        return
    if heights.max() >= SAME * OVERLAP:
        # A plain shift may push a part out of either file, so the correlation is that of the part in common.
        lags = np.where(lags > one.seconds, lags - padded, lags)
        common = np.sqrt(_energy(one, lags, lags + other.seconds) * _energy(other, -lags, one.seconds - lags))
        yield _highest(lags, heights / np.maximum(common, OVERLAP))
    if math.isclose(one.seconds, other.seconds, abs_tol=1 / min(one.rate, other.rate)):
        # A circular shift wraps that part around, so its correlation lies one signal's length away.
        wrapped = cross * (1 + np.exp(-2j * np.pi * np.arange(len(cross)) * one.seconds / padded))
        lags, heights = _peaks(wrapped.astype(np.complex64), padded, SAME / 2)
        yield _highest(np.minimum(lags, padded - lags), heights)


def _highest(lags: NDArray[np.float64], heights: NDArray[np.floating]) -> tuple[float, float]:
    return (float(heights.max()), float(lags[heights.argmax()])) if len(lags) else (0.0, 0.0)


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
