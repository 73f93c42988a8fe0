"""Waveforms, drawn and playable."""

from base64 import urlsafe_b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from statistics import median_low

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.progress import with_progress
from hbench._util.threads import one_ahead
from hbench._util.wording import those_that_hold
from hbench.data.media_table import MediaTable
from hbench.formats.audio import decode_audio
from hbench.formats.embedding import PLAYBACK_RATE, sound_address

LONGEST_SECONDS = 15
MOST_COLUMNS, FEWEST_COLUMNS, COLUMNS_IN_ALL = 400, 150, 1_000_000
"""Of a drawing. Thousands of signals are drawn more coarsely."""
SPIKE_SECONDS = 0.002
"""What is briefer than this sets no scale."""
STRONGEST, WEAKEST = 4, 0.1
"""The shared scale is for signals up to this multiple of the median one, and down to this share of the scale."""
OVERSHOOT = 1.2
"""A peak up to this multiple of its scale hardly shows as cut off."""
BATCH = 32
Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Waveform:
    outline: str
    """Each column's highest value, then each lowest, as signed bytes in base 64. A slash could pass for a path."""
    sound: str | None
    caption: str


@dataclass(frozen=True)
class _Measured:
    envelope: Samples
    level: float
    """Its peak, without any spike."""
    seconds: float
    rate: int


def waveforms(media: MediaTable, ids: Sequence[str], most_seconds: float) -> dict[str, Waveform]:
    """On one scale where they can be, since strength is much of what a caption describes. The first ones get sound."""

    def batches(names: Sequence[str], doing: str) -> Iterator[list[tuple[str, bytes]]]:
        stored = with_progress(media.batches(pl.Series(names, dtype=pl.String), BATCH), doing)
        return ([(name, media.read(name)) for name in batch] for batch in stored)

    measure = partial(_measured, min(max(COLUMNS_IN_ALL // len(ids), FEWEST_COLUMNS), MOST_COLUMNS))
    measured = dict(chain.from_iterable(one_ahead(measure, batches(ids, "Reading waveforms"))))
    levels = [one.level for one in measured.values() if one.level] or [1.0]
    limit = STRONGEST * median_low(levels)
    shared = max(level for level in levels if level <= limit)
    scales = {name: _scale(one, shared) for name, one in measured.items()}
    seconds = np.cumsum([min(measured[name].seconds, LONGEST_SECONDS) for name in ids])
    audible = batches(ids[: int(seconds.searchsorted(most_seconds, "right"))], "Encoding sound")
    sounds = dict(chain.from_iterable(one_ahead(lambda file: _sound(file, scales[file[0]]), audible)))
    return {
        name: Waveform(_outline(one.envelope / scales[name]), sounds.get(name), _caption(one, scales[name], shared))
        for name, one in measured.items()
    }


def _centred(whole: Samples, rate: int) -> Samples:
    """An accelerometer's trace holds gravity. A spike must not move the estimate of it."""
    samples = whole[: LONGEST_SECONDS * rate]
    return np.asarray(samples - np.float32(samples.clip(*np.quantile(samples, [0.05, 0.95])).mean(dtype=np.float64)))


def _measured(columns: int, file: tuple[str, bytes]) -> tuple[str, _Measured]:
    name, content = file
    whole, rate = decode_audio(content, name)
    samples = _centred(whole, rate)
    starts = np.arange(columns) * len(samples) // columns
    envelope = np.stack([np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)])
    place = -1 - min(max(2, round(SPIKE_SECONDS * rate)), len(samples) // 20)
    level, peak = float(np.partition(np.abs(samples), place)[place]), float(np.abs(envelope).max())
    # A lone click in silence has no level to share.
    return name, _Measured(envelope, level if level > 1e-6 * peak else 0.0, len(whole) / rate, rate)


def _scale(signal: _Measured, shared: float) -> float:
    """A signal that would be flat, or cut off in a tenth of its columns, gets a scale of its own."""
    sizes = np.abs(signal.envelope).max(axis=0)
    if min(signal.level, bulk := float(np.quantile(sizes, 0.9))) > OVERSHOOT * shared:
        return min(signal.level, 2 * bulk)
    return float(sizes.max()) if 1e-6 < sizes.max() / shared < WEAKEST else shared


def _sound(file: tuple[str, bytes], scale: float) -> tuple[str, str]:
    from scipy.signal import resample_poly

    name, content = file
    whole, rate = decode_audio(content, name)
    samples = resample_poly((_centred(whole, rate) / scale).clip(-1, 1), PLAYBACK_RATE, rate)
    return name, sound_address((0.8 * samples).clip(-1, 1))


def _outline(envelope: Samples) -> str:
    return urlsafe_b64encode(np.rint(127 * envelope.clip(-1, 1)).astype(np.int8).tobytes()).decode()


def _caption(signal: _Measured, scale: float, shared: float) -> str:
    peak = float(np.abs(signal.envelope).max())
    facts = {
        f"{signal.seconds:.3g} s at {signal.rate:,} Hz": True,
        f"the first {LONGEST_SECONDS} s shown": signal.seconds > LONGEST_SECONDS,
        f"peak {peak:.2g}": True,
        f"magnified {shared / scale:,.0f} times": scale < shared,
        f"reduced {scale / shared:,.1f} times": scale > shared,
        f"cut off at {scale:.2g}": peak > OVERSHOOT * scale,
    }
    return ", ".join(those_that_hold(facts))
