"""Signals that are copies of each other, though they have different names and raters.

The paper made 121 signals by transforming others. Joining the groups of all such pairs could leave too few blocks
for five folds. So the test folds stay as they are frozen, and a copy sits out any fold that holds out its twin.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hbench import Signal
from hbench.sdk import decode_audio, find_copies, fold_names, linked_blocks, sha256_of, with_progress

SIDES = pl.Enum(["train", "validation", "test"])
UNUSED = "unused"


def copies_among(paths: Mapping[str, Path]) -> list[tuple[str, str]]:
    signals = {name: _signal(path) for name, path in with_progress(paths.items(), "Checking waveforms")}
    return [(first, second) for first, second, _ in find_copies(signals)]


def _signal(path: Path) -> Signal:
    """Decoded again when it is needed, so that the signals are never all in memory."""

    def decode() -> tuple[NDArray[np.float32], int]:
        return decode_audio(path.read_bytes(), str(path))

    return Signal(lambda: decode()[0], decode()[1], sha256_of(path))


def without_copies_across_folds(captions: pl.DataFrame, copies: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Of the sides that hold copies of one waveform, only the most held-out keeps them."""
    blocks = linked_blocks(captions["signal"].unique().to_list(), copies)
    waveform = pl.col("signal").replace_strict({name: block for block, names in blocks.items() for name in names})
    ranks = {fold: pl.col(fold).cast(SIDES).to_physical() for fold in fold_names(captions)}
    return captions.with_columns(
        pl.when(rank == rank.max().over(waveform)).then(fold).otherwise(pl.lit(UNUSED)).alias(fold)
        for fold, rank in ranks.items()
    )
