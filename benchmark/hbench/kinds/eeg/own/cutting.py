"""Trials from a continuous recording: filtered, cut, resampled, and set to their baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hbench.kinds.eeg.own.epochs import MICROVOLTS
from hbench.kinds.eeg.own.events import Spans
from hbench.kinds.eeg.own.raws import Header, opened_raw
from hbench.kinds.eeg.own.spec import Span

VALUES_AT_ONCE = 16_000_000
RESAMPLER_REACH = 10
"""In samples of the new rate, to each side."""
Samples = NDArray[np.int64]


@dataclass(frozen=True)
class Cut:
    window: Span
    baseline: Span | None
    band: Span | None
    rate: float

    def samples(self, span: Span) -> range:
        """From the event, with both ends, as in MNE."""
        return range(round(span[0] * self.rate), round(span[1] * self.rate) + 1)

    @property
    def extent(self) -> Span:
        """Of the window and the baseline together."""
        baseline = self.baseline or self.window
        return min(self.window[0], baseline[0]), max(self.window[1], baseline[1])


def unbroken_stretches(header: Header, breaks: Spans) -> Samples:
    """Rows of a first sample and the one after the last."""
    stretches, start = [], 0
    for begins, ends in sorted(np.round(breaks * header.sfreq).clip(0, header.samples).astype(int).tolist()):
        if begins > start:
            stretches.append((start, begins))
        start = max(start, ends)
    return np.array([*stretches, (start, header.samples)], np.int64)


def cut_trials(
    header: Header, cut: Cut, onsets: Samples, stretches: Samples, sources: list[str], mixing: NDArray[Any] | None
) -> Iterator[NDArray[np.float64]]:
    """In microvolts, one for each onset. `mixing` turns the channels `sources` into those of a trial.

    The file is read in pieces. Each has the filter's length to spare, so it comes out as it would of the whole.
    """
    resampler = _Resampler(header.sfreq, cut)
    with opened_raw(header.path, header.name) as raw:
        from mne.filter import create_filter, filter_data

        band = [edge if edge and isfinite(edge) else None for edge in cut.band or (0, 0)]
        spare = len(create_filter(None, header.sfreq, *band)) if any(band) else 0
        picks = [raw.ch_names.index(name) for name in sources]
        longest = max(VALUES_AT_ONCE // len(picks), 2 * spare)
        for (first, last), group in _pieces(onsets, stretches, longest, round(np.mean(cut.extent) * header.sfreq)):
            start = max(first, group[0] + resampler.taken[0] - spare)
            piece = raw.get_data(picks, start, min(last, group[-1] + resampler.taken[-1] + 1 + spare))
            if any(band):
                piece = filter_data(piece, header.sfreq, *band, copy=False)
            for onset in group:
                trial = resampler(piece.take(onset - start + resampler.taken, axis=1, mode="clip")) * MICROVOLTS
                yield _in_window(trial if mixing is None else mixing @ trial, cut)


def _pieces(onsets: Samples, stretches: Samples, longest: int, middle: int) -> Iterator[tuple[list[int], list[int]]]:
    """Trials that are read together, with the unbroken stretch that holds them."""
    homes, at = stretches[:, 0].searchsorted(onsets + middle, "right") - 1, 0
    while at < len(onsets):
        stop = min(int(homes.searchsorted(homes[at], "right")), int(onsets.searchsorted(onsets[at] + longest)))
        yield stretches[homes[at]].tolist(), onsets[at:stop].tolist()
        at = stop


def _in_window(trial: NDArray[np.float64], cut: Cut) -> NDArray[np.float64]:
    def part(span: Span) -> NDArray[np.float64]:
        samples, first = cut.samples(span), cut.samples(cut.extent).start
        return trial[:, samples.start - first : samples.stop - first]

    return part(cut.window) - (part(cut.baseline).mean(axis=1, keepdims=True) if cut.baseline else 0)


class _Resampler:
    """Each trial is resampled alone, so that its event falls exactly on a sample."""

    def __init__(self, sfreq: float, cut: Cut) -> None:
        from scipy.signal import firwin

        self.up, self.down = Fraction(cut.rate / sfreq).limit_denominator(max(4096, ceil(sfreq))).as_integer_ratio()
        wanted, most = cut.samples(cut.extent), max(self.up, self.down)
        reach = RESAMPLER_REACH if most > 1 else 0
        blocks = (wanted.start - reach) // self.up
        self.taken = np.arange(blocks * self.down, ceil((wanted.stop - 1 + reach) * self.down / self.up) + 1)
        """The recording's samples that a trial needs, from its event."""
        self.kept = slice(wanted.start - blocks * self.up, wanted.stop - blocks * self.up)
        self.taps = firwin(2 * reach * most + 1, 1 / most, window=("kaiser", 8)) if reach else None

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        from scipy.signal import resample_poly

        if self.taps is not None:
            values = resample_poly(values, self.up, self.down, axis=1, window=self.taps, padtype="mean")
        return values[:, self.kept]
