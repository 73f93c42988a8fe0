"""Waveforms, drawn and playable."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hbench._util.progress import with_progress
from hbench._util.threads import in_threads
from hbench.data.media_table import MediaTable
from hbench.formats.audio import decode_audio
from hbench.formats.embedding import PLAYBACK_RATE, sound_address

LONGEST_SECONDS = 15
COLUMNS, HALF_HEIGHT = 400, 40
Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Waveform:
    outline: str
    """The points of an SVG polygon, COLUMNS wide and HALF_HEIGHT to either side of 0."""
    sound: str
    caption: str


def waveforms(media: MediaTable, ids: Sequence[str]) -> dict[str, Waveform]:
    """All on one scale, because strength is much of what a caption describes."""
    from scipy.signal import resample_poly

    envelopes, sounds, captions = {}, {}, {}
    for name in with_progress(ids, "Reading waveforms"):
        whole, rate = decode_audio(media.read(name), name)
        samples = whole[: LONGEST_SECONDS * rate]
        samples = samples - samples.mean()  # An accelerometer's trace holds gravity.
        envelopes[name], sounds[name] = _envelope(samples), resample_poly(samples, PLAYBACK_RATE, rate)
        cut = f"the first {LONGEST_SECONDS} s of " if len(samples) < len(whole) else ""
        captions[name] = f"{cut}{len(whole) / rate:.3g} s at {rate:,} Hz, peak {np.abs(samples).max():.2g}"
    peak = max(float(np.abs(values).max()) for values in (*envelopes.values(), *sounds.values())) or 1.0

    def finished(name: str) -> Waveform:
        return Waveform(_outline(envelopes[name] / peak), sound_address(0.9 * sounds[name] / peak), captions[name])

    return dict(zip(ids, with_progress(in_threads(finished, ids), "Encoding sound", len(ids)), strict=True))


def _envelope(samples: Samples) -> Samples:
    """The highest and the lowest value in each column."""
    starts = np.arange(COLUMNS + 1) * (len(samples) - 1) // COLUMNS
    return np.stack([np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)])


def _outline(envelope: Samples) -> str:
    top, bottom = (list(enumerate(edge)) for edge in np.rint(-HALF_HEIGHT * envelope).astype(int).tolist())
    return " ".join(f"{x},{y}" for x, y in top + bottom[::-1])
