"""Frozen waveforms and captions as a model gets them."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench._util.shuffling import opaque
from hbench.core.inputs import Signal, VibrationPair
from hbench.data.media_table import MediaTable
from hbench.formats.audio import decode_audio

SIGNAL_BATCH = 32


def signals_of(media: MediaTable, ids: Iterable[str]) -> list[Signal]:
    """New objects at each call, so that a model which edits samples in place spoils no other fold."""
    return [Signal(partial(_samples, media, name), *media.rates_and_digests[name]) for name in ids]


def pairs_of(media: MediaTable, captions: pl.DataFrame) -> list[VibrationPair]:
    ids = captions["id"].unique().to_list()
    signals = dict(zip(ids, signals_of(media, ids), strict=True))
    hidden = {name: opaque("unit", name) for name in {*captions["signal"].unique(), *captions["group"].unique()}}
    rows = captions.select("id", "text", "category", "signal", "group").sort("id", maintain_order=True)
    return [
        VibrationPair(signals[name], text, category, hidden[signal], hidden[group])
        for name, text, category, signal, group in rows.iter_rows()
    ]


def _samples(media: MediaTable, name: str) -> NDArray[np.float32]:
    return decode_audio(media.read(name), name)[0]
